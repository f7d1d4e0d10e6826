import { serverReleases } from "../../facts/control-plane.ts";
import { asEvidence } from "../../facts/fact.ts";
import { controlPlanePods } from "../../inputs/ranges.ts";
import { isHeadless, panicsOnHeadlessConversion } from "../../replay/apiserver/service-families.ts";
import { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { rule, unknownFact } from "../rule.ts";

export const serviceHeadlessConversion = rule({
  id: "service-headless-conversion",
  subject: Service,
  summary: "Changing this headless Service to ExternalName would panic the apiserver.",
  docs: {
    fires:
      "A headless Service has two families, as one without a selector has by default, and the apiserver is 1.20.0 " +
      "to 1.20.11, 1.21.0 to 1.21.5 or 1.22.0 to 1.22.2. The fix has no release " +
      "note, so those patch numbers are inferred from the dates of its backports. The release comes from " +
      "`--server-version`, the server itself or the kube-apiserver pod's image tag, never from a kubelet.",
    severity: "Info: nothing is wrong yet.",
    quietOn: "Headless Services with one family.",
    fix: "Set `ipFamilyPolicy: SingleStack` before changing the type, or upgrade the apiserver.",
  },
  consults: [controlPlanePods],
  check(service, cluster) {
    if (!isHeadless(service) || service.ipFamilies.length < 2) return;
    const releases = serverReleases(cluster);
    const affected = releases.find(panicsOnHeadlessConversion);
    if (!affected) {
      const isKnown = releases.length > 0 && releases.every((release) => panicsOnHeadlessConversion(release) === false);
      return isKnown ? undefined : unknownFact("the apiserver's exact release is unknown; pass --server-version");
    }
    const name = qualifiedName(service);
    return {
      severity: "info",
      field: "spec.ipFamilies",
      reported: service.ipFamilies,
      computed: [],
      message: `${name} is headless with two families. Nothing is wrong yet, but changing it to ExternalName panics this apiserver, and the client sees INTERNAL_ERROR.`,
      remedy: `Before such a change, set ipFamilyPolicy: SingleStack on ${name} in an update of its own, or upgrade the apiserver to 1.20.12, 1.21.6, 1.22.3 or later.`,
      evidence: [asEvidence(affected)],
      cause: "release",
    };
  },
});
