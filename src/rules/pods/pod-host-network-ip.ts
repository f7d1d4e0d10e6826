import { texts } from "../../address/ip.ts";
import { formerNodeIPs } from "../../connections/nodes/pod-address.ts";
import { nodeGap, nodeOf, sharesHostNetwork } from "../../facts/pods/liveness.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import { Pod, podAddresses } from "../../resources/core/pod.ts";
import { sincePodDisturbed } from "../grace.ts";
import { rule } from "../rule.ts";
import { addressEvidence } from "../wording/evidence.ts";

export const podHostNetworkIP = rule({
  id: "pod-host-network-ip",
  subject: Pod,
  summary: "A hostNetwork pod holds an IP that its node no longer has.",
  docs: {
    fires:
      "A live hostNetwork pod has an IP that is not among its node's addresses. The kubelet remembers the IP that " +
      "the pod started with, and EndpointSlices go on publishing it after the node's address changes.",
    severity: "Error.",
    computed: "The node's host IPs.",
    quietOn:
      "Another order than `hostIPs`, an IP that the node still has but is no longer a host IP, and Windows pods " +
      "that are not HostProcess.",
    fix: "Restart the kubelet on the node, or recreate the pod.",
  },
  needs: [allNodes],
  grace: sincePodDisturbed,
  compares: ["pod IPs", "node addresses"],
  check(pod, cluster) {
    const node = nodeOf(pod, cluster);
    if (!sharesHostNetwork(pod, node)) return;
    if (!node) return nodeGap(pod, cluster);
    const fault = formerNodeIPs(pod, cluster);
    if (!fault) return;
    const { message, remedy, kubectl, sharedRemedy, ips } = fault;
    return {
      severity: "error",
      field: "status.podIPs",
      reported: texts(podAddresses(pod)),
      computed: texts(hostIPs(node.addresses)),
      message,
      remedy,
      kubectl,
      sharedRemedy,
      evidence: [addressEvidence(node)],
      related: [node],
      cause: `${node.name} ${texts(ips).join()}`,
    };
  },
});
