import { texts } from "../../address/ip.ts";
import { OLD_VARIABLES, repairNodeAddress } from "../../advice/remedies.ts";
import { oncePerObject } from "../../facts/fact.ts";
import { hasRoutableHostIP } from "../../facts/nodes/node-ip.ts";
import { nodeGap, nodeOf } from "../../facts/pods/liveness.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import type { Node } from "../../resources/core/node.ts";
import { Pod, podHostAddresses } from "../../resources/core/pod.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { sameList } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { sincePodDisturbed } from "../grace.ts";
import { rule } from "../rule.ts";
import { addressEvidence } from "../wording/evidence.ts";

const hostIPsOf = oncePerObject((node: Node) => texts(hostIPs(node.addresses)));

export const podHostIP = rule({
  id: "pod-host-ip",
  subject: Pod,
  summary: "A pod's hostIP or hostIPs differ from its node's host IPs.",
  docs: {
    fires:
      "A live pod's `status.hostIP` or `status.hostIPs` is set and is not what the node's addresses give. The " +
      "kubelet rewrites both at each sync, about once a minute, so a lasting difference means that it is not " +
      "writing status. An address change has no timestamp: run again after a minute to rule out a race.",
    severity: "Warning.",
    computed: "The node's host IPs.",
    quietOn: "Pods without `hostIPs`, which kubelets write by default only from 1.29.",
    fix: "Read the kubelet's log on the node for failed status updates, and restart it.",
  },
  needs: [allNodes],
  grace: sincePodDisturbed,
  compares: ["host IPs", "node addresses"],
  check(pod, cluster) {
    const node = nodeOf(pod, cluster);
    if (!node) return nodeGap(pod, cluster);
    const computed = hostIPsOf(node, cluster);
    const singularAgrees = !pod.hostIP || pod.hostIP.ip?.text === (computed[0] ?? "");
    const plural = pod.hostIPs.map(({ ip }) => ip?.text);
    const pluralAgrees = plural.length === 0 || sameList(plural, computed);
    if (singularAgrees && pluralAgrees) return;

    const reported = texts(pluralAgrees && pod.hostIP ? [pod.hostIP] : podHostAddresses(pod));
    const actual = computed.length > 0 ? `gives ${listed(computed)}` : "has no host IP";
    const awaitKubelet = `The kubelet corrects this within about a minute. If it stays, look for failed status updates in the kubelet's log on ${node.name} and restart it. ${OLD_VARIABLES}`;
    return {
      severity: "warning",
      field: pluralAgrees ? "status.hostIP" : "status.hostIPs",
      reported,
      computed,
      message: `${qualifiedName(pod)} reports its host as ${listed(reported)}, but node ${node.name} ${actual}.`,
      ...(hasRoutableHostIP(node) ? { remedy: awaitKubelet } : repairNodeAddress(node)),
      evidence: [addressEvidence(node)],
      related: [node],
      cause: `${node.name} ${reported.join()}`,
    };
  },
});
