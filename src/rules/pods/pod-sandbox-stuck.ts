import { kubectl, nodeRef } from "../../advice/kubectl.ts";
import { foundNoAWSAddress } from "../../facts/networks/aws/index.ts";
import { hitBlockLimit } from "../../facts/networks/calico/events.ts";
import { isPulling, podProgress, showsNoSandbox } from "../../facts/pods/events.ts";
import { nodeGap, nodeOf } from "../../facts/pods/liveness.ts";
import { podEvents } from "../../inputs/events.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { podsOnNodesShortOfIPs } from "../../inputs/pods.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isReadFailure } from "../../model/source.ts";
import { foundNoAddress, ranOutOfIPs, type SyncProgress } from "../../replay/kubelet/sandbox-stages.ts";
import { Event } from "../../resources/core/event.ts";
import { Node } from "../../resources/core/node.ts";
import { Pod } from "../../resources/core/pod.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { HIDDEN } from "../../util/secrets.ts";
import { sincePodDisturbed } from "../grace.ts";
import { type Discrepancy, rule } from "../rule.ts";
import { awsShortage } from "../wording/aws.ts";
import { eventEvidence } from "../wording/evidence.ts";

export const podSandboxStuck = rule({
  id: "pod-sandbox-stuck",
  subject: Pod,
  summary: "A scheduled pod does not get its sandbox.",
  docs: {
    fires:
      "A live pod is neither pulling an image nor running a container, and its sandbox condition is False or, " +
      "without that condition, it is a pod-network pod without an IP. The newest of its events that belongs to a " +
      "stage of the kubelet's sync (runtime network, volumes, sandbox, images) says why. Under the AWS VPC CNI, the finding compares the pod IPs that the node did get with its `maxPods`, and names custom networking if it is on.",
    severity:
      "Error if that event blames the network; info if it blames something else, such as a missing ConfigMap; " +
      "warning if nothing says why, as with a bare timeout.",
    quietOn: "Old failures of a pod that now runs.",
    fix: "Act on the event, which the finding quotes.",
  },
  consults: [allNodes, podEvents, podsOnNodesShortOfIPs],
  grace: sincePodDisturbed,
  check(pod, cluster) {
    if (!showsNoSandbox(pod) || isPulling(pod, cluster)) return;
    // Where the files have other nodes, the pod's own may have been deleted, and nothing waits there any more.
    const gap = cluster.holdsAny(Node) && nodeGap(pod, cluster);
    if (gap) return gap;
    const progress = podProgress(pod, cluster);
    return {
      field: pod.sandbox ? `status.conditions[${pod.sandbox.type}]` : "status.podIPs",
      reported: pod.sandbox ? [pod.sandbox.status] : [],
      computed: [],
      kubectl: [kubectl("describe", pod)],
      ...(progress && progress.stage !== "images" ? explained(pod, progress, cluster) : unexplained(pod, cluster)),
    };
  },
});

type Explanation = Pick<Discrepancy, "severity" | "message" | "remedy" | "evidence" | "cause" | "sharedRemedy">;

const SEVERITIES = { network: "error", nothing: "warning", "something else": "info" } as const;

function explained(pod: Pod, progress: SyncProgress, cluster: Snapshot): Explanation {
  const { name: node } = nodeRef(pod);
  const awsNode = foundNoAWSAddress(progress) ? nodeOf(pod, cluster) : undefined;
  const [why, remedy] = awsNode ? awsShortage(awsNode, cluster) : diagnosis(node, progress);
  return {
    severity: SEVERITIES[progress.blames],
    message: `${qualifiedName(pod)} has no sandbox on node ${node}: ${why}.`,
    remedy,
    evidence: [eventEvidence(progress.event)],
    cause: progress.stage === "volumes" ? progress.event.message : `${node} ${sharedPart(pod, progress)}`,
  };
}

/** An event's message without what differs between pods that fail alike: names, ids and addresses. */
function sharedPart({ name, namespace }: Pod, { event }: SyncProgress): string {
  const words = event.message.replaceAll(HIDDEN, "").split(/[^\p{L}\d.-]+/u);
  return words.filter((word) => word !== name && word !== namespace && !/\d/.test(word)).join(" ");
}

function diagnosis(node: string, progress: SyncProgress): [why: string, remedy: string] {
  if (progress.stage === "volumes") {
    return [
      "it waits for a volume, and the network has not been tried yet",
      "Create or repair the ConfigMap, Secret or volume that the event names.",
    ];
  }
  if (progress.stage === "runtime network")
    return ["the node's network is not ready", `Check the CNI's pod on ${node}, and its file in /etc/cni/net.d there.`];
  if (progress.blames === "nothing") {
    return [
      "the runtime does not finish it, and does not say why",
      `Look for the pod in the logs of the container runtime and the CNI on ${node}: either may hang, or the node be overloaded.`,
    ];
  }
  if (progress.blames === "something else")
    return ["the runtime fails, and does not blame the CNI", `Check the container runtime's log on ${node}.`];
  if (hitBlockLimit(progress)) {
    return [
      "the node's blocks are full, and it has as many as Calico's maxBlocksPerHost allows",
      `See with "pools" whether addresses have leaked. Otherwise raise maxBlocksPerHost in Calico's IPAM configuration, or run fewer pods on ${node}.`,
    ];
  }
  if (foundNoAddress(progress) && !ranOutOfIPs(progress)) {
    return ["the CNI has no free IP for it", 'See which range is full with the commands "pools" and "ranges".'];
  }
  return ranOutOfIPs(progress)
    ? [
        "the CNI has run out of IPs there",
        `On ${node}, compare the leases in /var/lib/cni/networks with the running pods. If they have leaked, drain the node before you clear them; otherwise run fewer pods there.`,
      ]
    : ["the CNI fails to set up its network", `Act on the CNI's error, and check the CNI's pod and log on ${node}.`];
}

function unexplained(pod: Pod, cluster: Snapshot): Explanation {
  const { name: node } = nodeRef(pod);
  const gap = cluster.gap(Event, pod.namespace);
  const state = pod.sandbox ? `${pod.sandbox.type} is False` : "the pod has no IP";
  const events = gap && isReadFailure(gap) ? gap.reason : "no event that was read names a cause";
  return {
    severity: "warning",
    message: `${qualifiedName(pod)} has no sandbox on node ${node}, and nothing says why.`,
    remedy: `Look at the pod's events, which last about an hour, and for the pod in the kubelet's log on ${node}.`,
    evidence: [`${state} and no container runs`, events],
    cause: node,
  };
}
