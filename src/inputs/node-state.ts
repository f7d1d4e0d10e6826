// What `--exec` reads on the nodes. It first takes the pods of their agents, as it goes in through those.
import { agentSets, covers, PROXY_LABELS } from "../facts/nodes/agents.ts";
import { readingOfNodes } from "../facts/nodes/state.ts";
import { allEndpoints } from "../facts/services/offers.ts";
import type { Query } from "../model/source.ts";
import { DaemonSet } from "../resources/apps/workloads.ts";
import { EndpointSlice } from "../resources/core/endpoint-slice.ts";
import { isReadyMachine, Node } from "../resources/core/node.ts";
import { Pod } from "../resources/core/pod.ts";
import { Service } from "../resources/core/service.ts";
import { NodeState } from "../resources/node-state/state.ts";
import { spreadSample, unique } from "../util/collections.ts";
import { CNI_QUERIES } from "./agents.ts";
import { type Input, listInput, MAX_NARROW_READS, type Progress } from "./input.ts";
import { allNodes } from "./nodes.ts";
import { podsOnNodes } from "./pods.ts";

/** Reads the nodes that `nodesOf` gives once the inputs in `after` are there. */
export function nodeStateInputs(nodesOf: (progress: Progress) => readonly Node[], after: readonly Input[]): Input[] {
  const wanted = (progress: Progress): readonly Node[] =>
    progress.mayExec ? nodesOf(progress).filter(({ name }) => !progress.cluster.get(NodeState, name)) : [];
  const withUnreadPods = (progress: Progress): Node[] =>
    wanted(progress).filter(({ name }) => !progress.cluster.holdsAllPodsOn(name));

  const daemonSets = listInput({
    description: "DaemonSets",
    resource: DaemonSet,
    queries: ({ mayExec }) => (mayExec ? [{ resource: DaemonSet }] : []),
    onlyAddsEvidence: () => true,
  });
  const pods = listInput({
    description: "pods of kube-proxy and the CNI",
    resource: Pod,
    after: [allNodes, daemonSets, ...after],
    queries(progress) {
      const nodes = withUnreadPods(progress);
      // A sweep of one namespace must not come to judge by the pods of all the others.
      const isOfNamespace = !progress.isQuestion && progress.scope.resources.includes(Pod);
      const areFew = !isOfNamespace && nodes.length <= MAX_NARROW_READS;
      return areFew ? podsOnNodes(nodes.map(({ name }) => name)) : byLabels(nodes, progress);
    },
    // A user who may not list the pods of all namespaces may still list those of the agents' own.
    followUp(progress) {
      const nodes = withUnreadPods(progress);
      return progress.cluster.failureOf(Pod) ? byLabels(nodes, progress) : [];
    },
    // A node that cannot be entered for lack of them says so itself.
    onlyAddsEvidence: () => true,
  });
  // It has no permission, because `pods/exec` is too powerful for the read-only role.
  const states: Input = {
    description: "the node itself (with `--exec`)",
    resource: NodeState,
    after: [pods],
    queries: () => [],
    // This comes after the pods' own follow-up.
    followUp: (progress) => (wanted(progress).length > 0 ? [readingOfNodes(wanted(progress), progress.cluster)] : []),
    gap: () => undefined,
  };
  return [daemonSets, pods, states];
}

function byLabels(nodes: readonly Node[], { cluster }: Progress): Query[] {
  if (nodes.length === 0) return [];
  const ofSets = agentSets(cluster)
    .filter((set) => nodes.some((node) => covers(set, node)))
    .map(({ daemonSet }) => ({ resource: Pod, namespace: daemonSet.namespace, labels: daemonSet.podLabels }));
  const ofProxy = PROXY_LABELS.map((labels) => ({ resource: Pod, namespace: "kube-system", labels }));
  const unread = [...ofSets, ...ofProxy].filter(({ namespace, labels }) => cluster.gap(Pod, namespace, labels));
  return [...unread, ...(cluster.failureOf(DaemonSet) ? CNI_QUERIES : [])];
}

/** A question about a Service or a connection reads no more nodes of one sort, so that it stays quick on a large cluster. */
export const MAX_NODES_OF_QUESTION = 8;

/** For the rules on nodes. */
export const STATES_OF_SUBJECTS = nodeStateInputs(
  ({ subjects, scope }) => (scope.service ? spreadSample(subjects(Node), MAX_NODES_OF_QUESTION) : subjects(Node)),
  [],
);

/** For a verdict on a Service: some nodes of its backends, and some on which its clients could be. */
export const STATES_FOR_VERDICT = nodeStateInputs(({ cluster, subjects }) => {
  const names = subjects(Service).flatMap((service) => allEndpoints(service, cluster).map(({ nodeName }) => nodeName));
  const nodes = cluster.all(Node).filter(isReadyMachine);
  const ofBackends = nodes.filter(({ name }) => names.includes(name));
  return unique([ofBackends, nodes].flatMap((some) => spreadSample(some, MAX_NODES_OF_QUESTION)));
}, STATES_OF_SUBJECTS);

/** Many Services take as long to list as their rules do to fetch, so these two are read while the nodes are. */
const besideNodes = { after: STATES_OF_SUBJECTS };

/** A question about one Service has read that Service already, and is spared the others. */
export const servicesForNodes = listInput({
  ...besideNodes,
  description: "Services of all namespaces (with `--exec`)",
  resource: Service,
  queries: ({ mayExec, scope }) => (mayExec && !scope.service ? [{ resource: Service }] : []),
});

/** They show at which addresses and ports the pods serve. */
export const slicesForNodes = listInput({
  ...besideNodes,
  description: "EndpointSlices of all namespaces (with `--exec`)",
  resource: EndpointSlice,
  queries: ({ mayExec, scope }) => (mayExec && !scope.service ? [{ resource: EndpointSlice }] : []),
  onlyAddsEvidence: () => true,
});
