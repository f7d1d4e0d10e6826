// kube-proxy or the CNI's agent is down on a node. What either has set up stays in the kernel, and only grows stale.
import { kubectl } from "../../advice/kubectl.ts";
import { oncePerObject } from "../../facts/fact.ts";
import { cniOn, type DownAgent, podsOfDaemonSet, proxyOn } from "../../facts/nodes/agents.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { AgentLog, type LoggedCause } from "../../resources/agent-log.ts";
import type { DaemonSet } from "../../resources/apps/workloads.ts";
import { isReadyMachine, type Node } from "../../resources/core/node.ts";
import { Pod } from "../../resources/core/pod.ts";
import { qualifiedName } from "../../resources/reference.ts";
import type { FaultWording } from "../fault.ts";
import { whyNotReady } from "../service/readiness.ts";
import { hasLasted, isBeingRemoved, type NodeFault } from "./node-state.ts";

export interface AgentFault extends NodeFault {
  readonly node: Node;
  readonly agent: DownAgent;
  /** Why it is down, as a clause that names neither the node nor the pod. */
  readonly reason: string;
  /** The line of its log that names the cause. */
  readonly logged?: AgentLog;
}

export const proxyFaults = oncePerObject((node: Node, cluster): AgentFault[] =>
  proxyOn(node, cluster).down.map((agent) => {
    const fault = { ...agentFault(agent, node, cluster), link: "addresses" } as const;
    if (!hasNoServiceRules(agent, node, cluster)) return fault;
    const because = `${agent.name} has never run on node ${node.name}: ${fault.reason}`;
    return { ...fault, effect: "blocks", isInferred: true, because };
  }),
);

export const cniFaults = oncePerObject((node: Node, cluster): AgentFault[] =>
  cniOn(node, cluster).down.map((agent) => agentFault(agent, node, cluster)),
);

/** Whether it is neither an agent that is starting, nor a pod that files may just lack. */
export function isEstablished(fault: AgentFault, cluster: Snapshot): boolean {
  return hasLasted(fault, cluster) && !(fault.restsOn && cluster.mayLackSome(Pod));
}

const LOGGED_REMEDIES: Record<LoggedCause, string> = {
  "rules-refused":
    "The kernel refuses its rules. Load the module that the line names, or use a mode of kube-proxy that this kernel has.",
  "no-ipvs": "Load the ip_vs modules on the node, or use another mode of kube-proxy.",
  "no-pod-cidr": "Have kube-controller-manager give the nodes podCIDRs, with --allocate-node-cidrs and --cluster-cidr.",
  "other-network": "Set Network in Flannel's net-conf.json to the cluster CIDR, and restart its pods.",
  "no-br-netfilter": 'On the node, run "modprobe br_netfilter", and list that module in /etc/modules-load.d.',
  "address-taken":
    "Set Calico's IP_AUTODETECTION_METHOD to an interface with an address of the node's own, or delete the other node if it is gone.",
  "small-mtu": "Lower the MTU of the cluster's network, or raise that of the node's uplink.",
};

function agentFault(agent: DownAgent, node: Node, cluster: Snapshot): AgentFault {
  const wording = agent.pod ? whyUnready(agent.pod, cluster) : whyNoPod(agent.daemonSet, node, cluster);
  const logged = agent.pod && cluster.get(AgentLog, agent.pod.name, agent.pod.namespace);
  return {
    link: "backends",
    effect: "threatens",
    rule: isReadyMachine(node) && !isBeingRemoved(node) ? "node-agent-down" : undefined,
    because: `${agent.name} is down on node ${node.name}: ${wording.because}`,
    details: logged && [`Its log says: ${logged.line}`],
    remedy: logged ? LOGGED_REMEDIES[logged.cause] : wording.remedy,
    logged,
    kubectl: wording.kubectl,
    restsOn: wording.restsOn,
    since: agent.since,
    node,
    agent,
    reason: wording.because,
  };
}

/** An agent's probe is seldom wrong itself. It fails for what the agent finds on its node. */
function whyUnready(pod: Pod, cluster: Snapshot): FaultWording {
  const wording = whyNotReady(pod, cluster);
  if (pod.isTerminating || !pod.obstacle?.type.endsWith("probe")) return wording;
  return { ...wording, remedy: "See in the pod's events what the probe reports, and in its log why." };
}

function whyNoPod(daemonSet: DaemonSet, node: Node, cluster: Snapshot): FaultWording {
  const name = `DaemonSet ${qualifiedName(daemonSet)}`;
  const because = `${name} has no pod there`;
  const restsOn = { absenceOf: Pod, what: `a pod of ${name} on node ${node.name}` };
  // A pod that waits for a node does not name it, so only a single one is surely meant for this node.
  const [waiting, ...others] = podsOfDaemonSet(daemonSet, cluster).filter(({ nodeName }) => nodeName === undefined);
  if (waiting && others.length === 0) {
    const { remedy, kubectl, because: reason } = whyNotReady(waiting, cluster);
    return { because: `${because}, and for its pod ${waiting.name} ${reason}`, remedy, kubectl, restsOn };
  }
  return {
    because,
    remedy: "See in the DaemonSet's events why it starts none, and check that kube-controller-manager is healthy.",
    kubectl: [kubectl("describe", daemonSet)],
    restsOn,
  };
}

/** The CNIs that leave Services to kube-proxy. The others can translate their addresses themselves. */
export const NEED_KUBE_PROXY = ["aws-node", "azure-cns", "canal", "flannel", "kindnet", "weave-net"];
const NEVER_STARTED = /Image|^ContainerCreating$|^CreateContainer/;
const FIRST_POD_WITHIN_MS = 60_000;

/** Whether the pod came with the node and has not started once, and nothing else there takes over its work. */
function hasNoServiceRules({ pod }: DownAgent, node: Node, cluster: Snapshot): boolean {
  if (pod?.created === undefined || node.created === undefined) return false;
  // Such a snapshot does not show a container's earlier runs.
  if (cluster.supplied.lacks?.["client-details"]) return false;
  const { obstacle, phase } = pod;
  const isWaiting = obstacle?.type === "stopped" && NEVER_STARTED.test(obstacle.reason) && !obstacle.lastReason;
  const isFirstPod = Math.abs(pod.created - node.created) <= FIRST_POD_WITHIN_MS;
  const cni = cniOn(node, cluster);
  const isNeeded = !cni.gap && cni.names.every((name) => NEED_KUBE_PROXY.includes(name));
  return phase === "Pending" && isWaiting && isFirstPod && isNeeded;
}
