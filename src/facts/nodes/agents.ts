// The programs that each node needs for its network: kube-proxy, and the agent of the CNI.
import type { Snapshot } from "../../model/snapshot.ts";
import { type Gap, isReadFailure, mayLackSomeGap } from "../../model/source.ts";
import { shouldRunOn } from "../../replay/controllers/daemon-set.ts";
import { DaemonSet } from "../../resources/apps/workloads.ts";
import { Node } from "../../resources/core/node.ts";
import { isFinished, Pod, revisionOf } from "../../resources/core/pod.ts";
import type { Labels } from "../../resources/shapes/structures.ts";
import { groupBy, indexBy, unique } from "../../util/collections.ts";
import { latest, type Time } from "../../util/time.ts";
import { oncePerObject, oncePerSnapshot } from "../fact.ts";

export const KUBE_PROXY = "kube-proxy";

/** The values by which each label marks the pods of a CNI's agent. A value also serves as the agent's name. */
export const CNI_LABELS: Readonly<Record<string, readonly string[]>> = {
  "k8s-app": ["aws-node", "azure-cns", "calico-node", "canal", "cilium", "flannel", "kindnet", "kube-router"],
  app: ["flannel", "kindnet", "kube-ovn-cni", "ovnkube-node", "sdn", "terway-eniip"],
  component: ["antrea-agent"],
  name: ["weave-net"],
};
const CNI_LABEL_ENTRIES = Object.entries(CNI_LABELS);

/** Each of these marks kube-proxy's pods in kube-system. */
export const PROXY_LABELS: readonly Labels[] = [{ "k8s-app": KUBE_PROXY }, { component: KUBE_PROXY }];

/** The agent that a hostNetwork pod with these labels runs. */
function agentName(namespace: string, labels: Labels): string | undefined {
  if (namespace === "kube-system" && (labels["k8s-app"] === KUBE_PROXY || labels.component === KUBE_PROXY)) {
    return KUBE_PROXY;
  }
  if (namespace === "openshift-kube-proxy" && labels.app === KUBE_PROXY) return KUBE_PROXY;
  const [key] = CNI_LABEL_ENTRIES.find(([each, values]) => values.includes(labels[each] ?? "")) ?? [];
  return key && labels[key];
}

interface AgentPod {
  readonly name: string;
  readonly pod: Pod;
}

const agentPods = oncePerSnapshot((cluster): AgentPod[] =>
  cluster
    .all(Pod)
    // A backup leaves a pod's status out, and then says nothing of how the pod is.
    .filter((pod) => pod.hostNetwork && pod.phase !== undefined && !isFinished(pod))
    .flatMap((pod) => {
      const name = agentName(pod.namespace, pod.labels);
      return name === undefined ? [] : { name, pod };
    }),
);

const agentPodsByNode = oncePerSnapshot((cluster) => indexBy(agentPods(cluster), ({ pod }) => [pod.nodeName ?? ""]));

export function agentPodsOn({ name }: Node, cluster: Snapshot): readonly AgentPod[] {
  return agentPodsByNode(cluster).get(name) ?? [];
}

const namesOfAgentPods = oncePerSnapshot((cluster) => unique(agentPods(cluster).map(({ name }) => name)));

export interface PlacedSet {
  readonly daemonSet: DaemonSet;
  /** Whether its controller has counted every node as one that should have a pod. */
  readonly isOnAllNodes: boolean;
}

export interface AgentSet extends PlacedSet {
  readonly name: string;
}

export const hostNetworkSets = oncePerSnapshot((cluster): PlacedSet[] => {
  const nodeCount = cluster.provesAbsence(Node) ? cluster.all(Node).length : NaN;
  return cluster
    .all(DaemonSet)
    .filter(({ placement }) => placement.hostNetwork)
    .map((daemonSet) => ({ daemonSet, isOnAllNodes: daemonSet.counts.desired === nodeCount }));
});

export const agentSets = oncePerSnapshot((cluster): AgentSet[] =>
  hostNetworkSets(cluster).flatMap((set) => {
    const name = agentName(set.daemonSet.namespace, set.daemonSet.podLabels);
    return name === undefined ? [] : { name, ...set };
  }),
);

/** Windows nodes get agents of their own, even where a DaemonSet for Linux forgets to leave them out. */
export function covers({ daemonSet: { placement }, isOnAllNodes }: PlacedSet, node: Node): boolean {
  if (node.isVirtual) return false;
  if (node.isWindows && placement.nodeSelector["kubernetes.io/os"] !== "windows") return false;
  return isOnAllNodes || shouldRunOn(placement, node);
}

/** Whether its controller has found a ready pod on each node that it covers, so that those need not be read. */
export const isAllReady = oncePerObject((set: AgentSet, cluster): boolean => {
  const { desired, ready } = set.daemonSet.counts;
  // A controller that is down has not counted the nodes that have joined since.
  return ready >= desired && desired >= cluster.all(Node).filter((node) => covers(set, node)).length;
});

/** An agent without a ready pod on a node. It has a pod that is not ready, or a DaemonSet that has given it none. */
export type DownAgent = { readonly name: string; readonly since: Time | undefined } & (
  { readonly pod: Pod; readonly daemonSet?: undefined } | { readonly pod?: undefined; readonly daemonSet: DaemonSet }
);

export interface AgentState {
  /** The agents that are known to belong on the node, whether they are up or not. */
  readonly names: readonly string[];
  readonly down: readonly DownAgent[];
  /** Why an agent could be down without showing here. */
  readonly gap?: Gap;
}

export const proxyOn = oncePerObject((node: Node, cluster): AgentState => {
  const state = stateOf(node, cluster, (name) => name === KUBE_PROXY);
  if (state.names.length > 0 || state.gap) return state;
  // Without a DaemonSet, kube-proxy can still run as a static pod.
  const gaps = cluster.holdsAllPodsOn(node.name)
    ? []
    : PROXY_LABELS.map((each) => podsGap("kube-system", cluster, each));
  return { ...state, gap: gaps.find(Boolean) };
});

export const cniOn = oncePerObject((node: Node, cluster) => stateOf(node, cluster, (name) => name !== KUBE_PROXY));

function stateOf(node: Node, cluster: Snapshot, isWanted: (name: string) => boolean): AgentState {
  if (node.isVirtual) return { names: [], down: [] };
  const present = agentPodsOn(node, cluster).filter(({ name }) => isWanted(name));
  // During a rollout with a surge, a node has two pods of one agent.
  const unready = groupBy(present, ({ name }) => name)
    .filter((same) => !same.some(({ pod }) => pod.isReady))
    .map((same) => same.find(({ pod }) => !pod.isTerminating) ?? same[0])
    .map(({ name, pod }) => ({ name, pod, since: unreadySince(pod, node) }));

  const expected = agentSets(cluster).filter((set) => isWanted(set.name) && covers(set, node));
  const withoutPod = expected.filter((set) => !present.some(({ name }) => name === set.name));
  const outcomes = withoutPod.flatMap((set) => judgeAbsence(set, node, cluster) ?? []);
  const missing = outcomes.filter((outcome) => "name" in outcome);
  const names = unique([...present, ...expected].map(({ name }) => name));
  const gap = names.length > 0 ? outcomes.find((outcome) => "code" in outcome) : daemonSetsGap(cluster, isWanted);
  return { names, down: [...unready, ...missing], gap };
}

/** A pod that keeps crashing is Ready for a moment after each restart, so its conditions are never old. */
function unreadySince(pod: Pod, node: Node): Time | undefined {
  const { obstacle, isTerminating, created, lastChanged } = pod;
  const isStopped = obstacle?.type === "stopped" && !isTerminating;
  const keepsCrashing = isStopped && (obstacle.reason === "CrashLoopBackOff" || obstacle.lastReason !== undefined);
  return latest(keepsCrashing ? created : lastChanged, node.created, node.ready?.since);
}

/** What it means that no pod of this DaemonSet was read on a node that it covers. */
function judgeAbsence(set: AgentSet, node: Node, cluster: Snapshot): DownAgent | Gap | undefined {
  const { name, daemonSet } = set;
  const { namespace, podLabels, counts } = daemonSet;
  const gap = cluster.holdsAllPodsOn(node.name) ? undefined : podsGap(namespace, cluster, podLabels);
  if (gap || cluster.mayLackSome(Pod)) {
    if (isAllReady(set, cluster)) return undefined;
    if (gap) return gap;
    if (counts.scheduled >= counts.desired) return mayLackSomeGap(Pod);
  }
  const since = latest(node.created, node.ready?.since, daemonSet.created, lastRolloutStep(daemonSet, cluster));
  return { name, daemonSet, since };
}

function podsGap(namespace: string, cluster: Snapshot, labels: Labels): Gap | undefined {
  const gap = cluster.gap(Pod, namespace, labels);
  // Plain files that list some namespaces can record a failure in any other, which says nothing of this one.
  const mayBeElsewhere = !cluster.supplied.isLiveRead && cluster.holdsAny(Pod);
  if (!gap || (isReadFailure(gap) && !mayBeElsewhere)) return gap;
  return { code: "not-in-input", reason: `the input holds no pods of ${namespace}` };
}

/** For a node without any sign of an agent. Where no other node has one either, the cluster runs none as a pod. */
function daemonSetsGap(cluster: Snapshot, isWanted: (name: string) => boolean): Gap | undefined {
  const gap = cluster.supplied.lacks?.["client-details"] ? UNSAVED_PLACEMENT : cluster.gap(DaemonSet);
  const failure = cluster.failureOf(DaemonSet);
  if (failure && isReadFailure(failure)) return failure;
  return namesOfAgentPods(cluster).some(isWanted) ? gap : undefined;
}

const UNSAVED_PLACEMENT: Gap = {
  code: "not-in-input",
  reason: "the snapshot was saved without the nodes that each DaemonSet covers",
};

export const podsOfDaemonSet = oncePerObject(({ namespace, name }: DaemonSet, cluster): Pod[] =>
  agentPods(cluster).flatMap(({ pod }) =>
    pod.namespace === namespace && pod.owner === `DaemonSet/${name}` ? pod : [],
  ),
);

/** A rollout leaves one node after another without a pod for a moment. Undefined if none is under way. */
const lastRolloutStep = oncePerObject((daemonSet: DaemonSet, cluster): Time | undefined => {
  const pods = podsOfDaemonSet(daemonSet, cluster);
  return unique(pods.map(revisionOf)).length > 1 ? latest(...pods.map(({ created }) => created)) : undefined;
});
