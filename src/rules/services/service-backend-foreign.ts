import { declaredPortTexts, foreignBackends, targetText } from "../../connections/port/declared-ports.ts";
import { selectedPodsGap } from "../../facts/services/selection.ts";
import { PODS_OF_SERVICES } from "../../inputs/backends.ts";
import { podDetails } from "../../inputs/details.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { Service } from "../../resources/core/service.ts";
import { labelTexts } from "../../resources/metadata.ts";
import { listed } from "../../util/words.ts";
import { sinceBackendsChanged, sinceChangeOf } from "../grace.ts";
import { rule } from "../rule.ts";
import { asFinding } from "../wording/finding.ts";

export const serviceBackendForeign = rule({
  id: "service-backend-foreign",
  subject: Service,
  summary: "A Service also selects the pods of another workload.",
  docs: {
    fires:
      "Its ready backends have several owners, and only some of those declare or probe a numeric target port. " +
      "An owner is the top controller of any kind, such as a Deployment or a Job. The finding names the other owners.",
    severity: "Warning.",
    quietOn:
      "Canaries, which declare the port too, pods whose arguments or variables name it, Services without ports, and pods that `--exec` finds listening there.",
    fix: "Add a label to the selector that only the right pods have.",
  },
  needs: [podDetails],
  consults: [...PODS_OF_SERVICES, allNodes],
  grace: sinceBackendsChanged,
  check(service, cluster) {
    if (!service.selector) return;
    const gap = selectedPodsGap(service, cluster);
    if (gap) return gap;
    const [foreign] = foreignBackends(service, cluster);
    if (!foreign) return;
    const { pods, rightful } = foreign;
    const theirs = declaredPortTexts(pods);
    return {
      ...asFinding(service, "sends some connections astray", foreign),
      severity: "warning",
      field: "spec.selector",
      reported: labelTexts(service.selector),
      computed: [],
      evidence: [
        `${rightful.length} of ${rightful.length + pods.length} ready backends declare or probe port ${targetText(foreign)}`,
        `pod ${listed(pods.map(({ name }) => name))} declares ${theirs.length > 0 ? listed(theirs) : "no port"}`,
      ],
      related: pods,
      since: sinceChangeOf(service, pods),
    };
  },
});
