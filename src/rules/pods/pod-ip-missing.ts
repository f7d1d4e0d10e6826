import { nodeRef } from "../../advice/kubectl.ts";
import { recreatePod, repairNodeAddress } from "../../advice/remedies.ts";
import { nodeOf, sharesHostNetwork } from "../../facts/pods/liveness.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import { Pod, podAddresses } from "../../resources/core/pod.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { sincePodDisturbed } from "../grace.ts";
import { rule } from "../rule.ts";
import { addressEvidence } from "../wording/evidence.ts";

export const podIPMissing = rule({
  id: "pod-ip-missing",
  subject: Pod,
  summary: "A pod runs without an IP.",
  docs: {
    fires: "A live pod has a running container, but its status has no IP. No Service can send it traffic.",
    severity: "Error.",
    quietOn: "Windows hostNetwork pods that are not HostProcess.",
    fix: "For a hostNetwork pod, give the node an address. Otherwise restart the kubelet, or recreate the pod.",
  },
  consults: [allNodes],
  grace: sincePodDisturbed,
  check(pod, cluster) {
    if (!pod.hasRunningContainer || podAddresses(pod).length > 0) return;
    const node = nodeOf(pod, cluster);
    if (pod.hostNetwork && !sharesHostNetwork(pod, node)) return;
    const nodeWithoutIP = pod.hostNetwork && node && hostIPs(node.addresses).length === 0 ? node : undefined;
    const { name: nodeName } = nodeRef(pod);
    const restart = `Restart the kubelet on ${nodeName}, which makes it read the IP again.`;
    const why = nodeWithoutIP ? ` It shares the network of node ${nodeName}, which has no address to give it.` : "";
    return {
      severity: "error",
      field: "status.podIPs",
      reported: [],
      computed: [],
      message: `${qualifiedName(pod)} runs but reports no IP, so no Service sends it traffic.${why}`,
      ...(nodeWithoutIP
        ? repairNodeAddress(nodeWithoutIP)
        : { ...recreatePod(`${restart} If that does not help,`, pod), sharedRemedy: restart }),
      evidence: [
        "a container is running and status.podIPs is empty",
        ...(nodeWithoutIP ? [addressEvidence(nodeWithoutIP)] : []),
      ],
      related: [nodeRef(pod)],
      cause: `${nodeName} ${why}`,
    };
  },
});
