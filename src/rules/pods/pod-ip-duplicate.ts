import { texts } from "../../address/ip.ts";
import { nodeRef } from "../../advice/kubectl.ts";
import { sharedIPs } from "../../connections/nodes/pod-address.ts";
import { describeOwn } from "../../facts/networks/index.ts";
import { POD_NETWORK_PLAN } from "../../inputs/networks.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { podsOnSameNode } from "../../inputs/pods.ts";
import { Node } from "../../resources/core/node.ts";
import { Pod, podAddresses } from "../../resources/core/pod.ts";
import { unique } from "../../util/collections.ts";
import { earliest } from "../../util/time.ts";
import { listed } from "../../util/words.ts";
import { sinceGiven } from "../grace.ts";
import { rule } from "../rule.ts";
import { otherPodsUnseen } from "../wording/unseen.ts";

export const podIPDuplicate = rule({
  id: "pod-ip-duplicate",
  subject: Pod,
  summary: "Two running pods, or a pod and a node, hold one IP.",
  docs: {
    fires:
      "A live pod-network pod with a running container has the IP of another such pod, of a node, or of a tunnel or router that the CNI has on a Ready node. Each pod is " +
      "reported. Where nodes are unread, only Ready pods count.",
    severity: "Error.",
    quietOn:
      "hostNetwork, finished and terminating pods; pods whose sandbox has gone; a KubeVirt machine in live " +
      "migration; separate Kube-OVN VPCs; Fargate, where a pod has its node's IP; the further InternalIPs of its own node on AWS or Azure.",
    fix: "Repair the CNI's record of IPs in use, then recreate the pods.",
  },
  consults: [allNodes, podsOnSameNode, ...POD_NETWORK_PLAN],
  grace: sinceGiven("the latest creation, scheduling, sandbox transition or node Ready transition of either pod"),
  unseen(run) {
    // A CNI repeats an IP only within a node, unless the nodes' ranges overlap, which other rules report.
    const hasUnreadNeighbours = ({ hostNetwork, nodeName }: Pod): boolean =>
      !hostNetwork && nodeName !== undefined && !run.cluster.holdsAllPodsOn(nodeName);
    const isInDoubt = run.subjects(Pod).some(hasUnreadNeighbours);
    return isInDoubt ? otherPodsUnseen(run, "A pod of another namespace could hold one of these IPs too") : [];
  },
  compares: ["pod IPs"],
  check(pod, cluster) {
    const fault = sharedIPs(pod, cluster);
    // Finding no clash proves nothing if the other pods could not be listed, so the pod is then left unchecked.
    const hasNeighbours = pod.hostNetwork || cluster.holdsAllPodsOn(pod.nodeName ?? "");
    if (!fault) return hasNeighbours ? undefined : cluster.gap(Pod, pod.namespace);
    const { clashes } = fault;
    const [first] = clashes;
    const pods = unique(clashes.flatMap((clash) => clash.pods));
    const nodes = unique(clashes.flatMap((clash) => clash.nodes));
    const places = unique([pod, ...pods].map((each) => nodeRef(each).name));
    return {
      severity: "error",
      field: "status.podIPs",
      reported: texts(podAddresses(pod)),
      computed: [],
      message: fault.message,
      ...fault.ownAdvice,
      sharedRemedy: fault.remedy,
      evidence: [
        `${pods.length > 0 ? "each pod has" : "the pod has"} a running container, on node ${listed(places)}`,
        ...nodes.slice(0, 1).map(({ name }) => `node ${name} has that IP in status.addresses`),
        ...(first.ownAddress ? [`${describeOwn(first.ownAddress)} has ${first.ip.text}`] : []),
      ],
      related: [...pods, ...nodes],
      rereads: first.ownAddress && [{ ...Node.ref, name: first.ownAddress.node }],
      cause: texts(clashes.map(({ ip }) => ip))
        .sort()
        .join(),
      since: earliest(clashes.map(({ since }) => since)),
    };
  },
});
