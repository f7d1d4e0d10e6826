// What shows whether kube-proxy and the CNI's agent are up. The DaemonSets come first, as their counts vouch for all of
// their pods, and a large cluster has thousands of those.
import { deadNode } from "../connections/nodes/node-state.ts";
import {
  agentSets,
  CNI_LABELS,
  cniOn,
  covers,
  isAllReady,
  KUBE_PROXY,
  PROXY_LABELS,
  proxyOn,
} from "../facts/nodes/agents.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { isReadFailure, type Query } from "../model/source.ts";
import { AgentLog } from "../resources/agent-log.ts";
import { DaemonSet } from "../resources/apps/workloads.ts";
import { EndpointSlice } from "../resources/core/endpoint-slice.ts";
import { isReadyMachine, Node } from "../resources/core/node.ts";
import { Pod } from "../resources/core/pod.ts";
import { Service } from "../resources/core/service.ts";
import { unique } from "../util/collections.ts";
import { type Input, listInput, MAX_NARROW_READS, type Progress } from "./input.ts";
import { allNodes } from "./nodes.ts";
import { podsOnNodes } from "./pods.ts";

/** Reads the agents of the nodes that `nodeNames` gives once the inputs in `after` are there. */
export function agentInputs(nodeNames: (progress: Progress) => readonly string[], after: readonly Input[]): Input[] {
  const nodesOf = (progress: Progress): Node[] =>
    unique(nodeNames(progress))
      .flatMap((name) => progress.cluster.get(Node, name) ?? [])
      .filter(({ isVirtual }) => !isVirtual);
  const onlyAddsEvidence = (progress: Progress): boolean =>
    nodesOf(progress).every((node) => !hasUnreadAgent(node, progress.cluster));

  const daemonSets = listInput({
    description: "DaemonSets",
    resource: DaemonSet,
    queries: () => [{ resource: DaemonSet }],
    onlyAddsEvidence,
  });
  const pods = listInput({
    description: "pods of kube-proxy and the CNI",
    resource: Pod,
    after: [allNodes, daemonSets, ...after],
    queries(progress) {
      const unread = withUnreadPods(nodesOf(progress), progress.cluster);
      const areFew = progress.isQuestion && unread.length <= MAX_NARROW_READS;
      return areFew ? podsOnNodes(unread.map(({ name }) => name)) : byLabels(unread, progress.cluster);
    },
    // A user who may not list the pods of all namespaces may still list those of the agents' own.
    followUp(progress) {
      const { cluster } = progress;
      return cluster.failureOf(Pod) ? byLabels(withUnreadPods(nodesOf(progress), cluster), cluster) : [];
    },
    onlyAddsEvidence,
  });
  return [daemonSets, pods];
}

function hasUnreadAgent(node: Node, cluster: Snapshot): boolean {
  return [proxyOn(node, cluster), cniOn(node, cluster)].some(({ gap }) => gap !== undefined && isReadFailure(gap));
}

function withUnreadPods(nodes: readonly Node[], cluster: Snapshot): Node[] {
  return nodes.filter(({ name }) => !cluster.holdsAllPodsOn(name));
}

/** Asks for the agents of these nodes that no DaemonSet vouches for. */
function byLabels(nodes: readonly Node[], cluster: Snapshot): Query[] {
  if (nodes.length === 0) return [];
  const sets = agentSets(cluster);
  const ofDaemonSets = sets
    .filter((set) => !isAllReady(set, cluster) && nodes.some((node) => covers(set, node)))
    .map(({ daemonSet }) => ({ resource: Pod, namespace: daemonSet.namespace, labels: daemonSet.podLabels }));

  const proxySets = sets.filter(({ name }) => name === KUBE_PROXY);
  const mayBeStatic = nodes.some((node) => !proxySets.some((set) => covers(set, node)));
  const ofProxy = mayBeStatic
    ? PROXY_LABELS.map((labels) => ({ resource: Pod, namespace: "kube-system", labels }))
    : [];

  const unread = [...ofDaemonSets, ...ofProxy].filter(({ namespace, labels }) => cluster.gap(Pod, namespace, labels));
  return [...unread, ...(cluster.failureOf(DaemonSet)?.code === "forbidden" ? CNI_QUERIES : [])];
}

/** Without the DaemonSets, nothing says which CNI to look for, or in which namespace. */
export const CNI_QUERIES: readonly Query[] = Object.entries(CNI_LABELS).map(([label, values]) => ({
  resource: Pod,
  labelSelector: `${label} in (${values.join()})`,
}));

/** Agents that are down on many nodes mostly are for one reason. */
const MAX_LOGS = 10;

/** It has no permission, because logs can hold secrets. */
export function agentLogs(nodesOf: (progress: Progress) => readonly Node[], after: readonly Input[]): Input {
  return {
    description: "logs of agents that are down (with `--exec`, if allowed)",
    resource: AgentLog,
    after,
    queries(progress) {
      const { cluster, mayExec } = progress;
      const down = (mayExec ? nodesOf(progress).filter(isReadyMachine) : []).flatMap((node) => [
        ...proxyOn(node, cluster).down,
        ...cniOn(node, cluster).down,
      ]);
      return down.flatMap(({ pod }) => logQuery(pod) ?? []).slice(0, MAX_LOGS);
    },
    gap: () => undefined,
  };
}

function logQuery(pod: Pod | undefined): Query | undefined {
  if (!pod?.obstacle || !("container" in pod.obstacle)) return undefined;
  const { namespace, name, obstacle } = pod;
  const isPrevious = obstacle.type === "stopped" && obstacle.reason === "CrashLoopBackOff";
  return { resource: AgentLog, namespace, log: { namespace, name, container: obstacle.container, isPrevious } };
}

/** For the rules on nodes. */
export const AGENTS_OF_SUBJECTS = agentInputs(({ subjects }) => subjects(Node).map(({ name }) => name), []);

export const LOGS_OF_SUBJECTS = agentLogs(({ subjects }) => subjects(Node), AGENTS_OF_SUBJECTS);

/** For a verdict on a Service, whose clients can be on any node. The verdict stands if the agents may not be read. */
export const AGENTS_OF_ALL_NODES: readonly Input[] = agentInputs(
  ({ cluster }) => cluster.all(Node).map(({ name }) => name),
  [],
).map((input) => ({ ...input, onlyAddsEvidence: () => true }));

/** A run on Services reads their slices anyway. Any other decodes only those that name one of its dead nodes. */
export const slicesOnDeadNodes = listInput({
  description: "EndpointSlices, if a node is down",
  resource: EndpointSlice,
  after: [allNodes],
  queries({ scope, subjects }) {
    const mentions = subjects(Node).flatMap((node) => (deadNode(node)?.rule ? node.name : []));
    if (mentions.length === 0 || scope.resources.includes(Service)) return [];
    // With a selector, the answer does not count as the whole list.
    return [{ resource: EndpointSlice, labelSelector: "kubernetes.io/service-name", mentions }];
  },
  onlyAddsEvidence: () => true,
});
