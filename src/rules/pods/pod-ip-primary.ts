import { sameAddress } from "../../address/ip.ts";
import { kubectl } from "../../advice/kubectl.ts";
import { Pod } from "../../resources/core/pod.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { quoted } from "../../util/words.ts";
import { everyObject, rule } from "../rule.ts";

export const podIPPrimary = rule({
  id: "pod-ip-primary",
  subject: Pod,
  summary: "A pod's podIP is not the first of its podIPs.",
  docs: {
    fires:
      "`status.podIP` and `status.podIPs` are both set and name different first addresses. An apiserver repairs " +
      "this on every write, so it appears only in edited or damaged data.",
    severity: "Warning.",
    computed: "`podIPs[0]`.",
    quietOn: "Two spellings of one address, and pods that have only one of the fields.",
    fix: "Export the pod again, and find what changed the data.",
  },
  judges: everyObject,
  compares: ["pod IPs"],
  check(pod) {
    const [first] = pod.podIPs;
    if (!pod.podIP || !first || sameAddress(pod.podIP, first)) return;
    return {
      severity: "warning",
      field: "status.podIP",
      reported: [pod.podIP.text],
      computed: [(first.ip ?? first).text],
      message: `${qualifiedName(pod)} has a podIP that is not the first of its podIPs. An apiserver never serves this, so the data was edited or damaged.`,
      remedy: `Export pod ${qualifiedName(pod)} again, and find what changed the data.`,
      kubectl: [kubectl("get", pod, "-o", "yaml")],
      evidence: [`status.podIP is ${quoted(pod.podIP.text)} and status.podIPs[0] is ${quoted(first.text)}`],
      cause: "edited",
    };
  },
});
