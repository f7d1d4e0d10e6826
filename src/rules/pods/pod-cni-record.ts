import { parsedIPs, texts } from "../../address/ip.ts";
import { recreatePod } from "../../advice/remedies.ts";
import { cniRecordOf } from "../../facts/networks/index.ts";
import { usesItsIP } from "../../facts/pods/ip-users.ts";
import { hasFamily } from "../../facts/pods/pod-families.ts";
import { networkDetails } from "../../inputs/details.ts";
import { POD_RECORDS } from "../../inputs/networks.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { Pod, podAddresses } from "../../resources/core/pod.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { listed } from "../../util/words.ts";
import { sincePodDisturbed } from "../grace.ts";
import { rule } from "../rule.ts";

export const podCNIRecord = rule({
  id: "pod-cni-record",
  subject: Pod,
  summary: "The CNI's record of a pod has other IPs than the pod's status.",
  docs: {
    fires:
      "A running pod's CiliumEndpoint, or the network `default` in its annotation `k8s.ovn.org/pod-networks`, has " +
      "other IPs than `status.podIPs`.",
    severity: "Error. Warning if the status only lacks a family.",
    computed: "The IPs in the record.",
    quietOn: "The endpoint of an earlier pod of the same name or of a further interface, and OVN's other networks.",
    fix: "Recreate the pod. Never edit the record.",
  },
  needs: [networkDetails],
  consults: [allNodes, ...POD_RECORDS],
  grace: sincePodDisturbed,
  compares: ["pod IPs"],
  check(pod, cluster) {
    const reported = parsedIPs(podAddresses(pod));
    if (reported.length === 0 || !usesItsIP(pod, cluster)) return;
    const record = cniRecordOf(pod, cluster);
    if (!record || "code" in record) return record;
    const recorded = texts(record.ips);
    const hasOtherIP = reported.some(({ text }) => !recorded.includes(text));
    const lacking = record.ips.find(({ family }) => !hasFamily(pod, family))?.family;
    if (recorded.length === 0 || (!hasOtherIP && !lacking)) return;
    const effect = hasOtherIP ? record.effect : `${lacking ?? ""} Services leave the pod out.`;
    const lead = hasOtherIP
      ? "Leave the record as it is, and"
      : "Check that the container runtime passes on both families. Then";
    return {
      severity: hasOtherIP ? "error" : "warning",
      field: "status.podIPs",
      reported: texts(podAddresses(pod)),
      computed: recorded,
      message: `${qualifiedName(pod)} has ${listed(texts(reported))} in its status, but ${listed(recorded)} in ${record.description}. ${effect}`,
      ...recreatePod(lead, pod),
      sharedRemedy: `${lead} recreate these pods.`,
      evidence: [`${record.description} lists ${listed(recorded)}`],
      related: record.object && [record.object],
      disputed: [...recorded, ...texts(reported)],
      cause: hasOtherIP ? undefined : lacking,
    };
  },
});
