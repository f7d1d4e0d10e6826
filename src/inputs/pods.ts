import { foundNoAWSAddress } from "../facts/networks/aws/index.ts";
import { podProgress, showsNoSandbox } from "../facts/pods/events.ts";
import { dependsOnOtherPodsOfNode } from "../facts/pods/pod-order.ts";
import { selectedPods } from "../facts/services/selection.ts";
import { selectsNoPod } from "../facts/serving/workloads.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Query } from "../model/source.ts";
import { Node } from "../resources/core/node.ts";
import { Pod } from "../resources/core/pod.ts";
import { Service } from "../resources/core/service.ts";
import { labelTexts } from "../resources/metadata.ts";
import { unique } from "../util/collections.ts";
import { podEvents } from "./events.ts";
import { listInput, MAX_NARROW_READS, type Progress } from "./input.ts";
import { allNodes } from "./nodes.ts";

/** A few pods of a component are enough, and kube-system holds 10,000 pods on a large cluster. */
const MAX_SYSTEM_PODS = 10;
const MAX_MATCHES_ELSEWHERE = 100;

export const podsOfNamespace = listInput({
  description: "pods of the namespace",
  resource: Pod,
  queries: ({ scope }) => [{ resource: Pod, namespace: scope.namespace }],
});

/** Only for a run that reports on pods. It has no query of its own, because it widens the list of those. */
export const podsOfAllNamespaces = listInput({
  description: "pods of all namespaces",
  resource: Pod,
  widensScope: true,
  queries: () => [],
});

/** Only for a run that names nodes. */
export const podsOfNamedNodes = listInput({
  description: "pods of the node",
  resource: Pod,
  queries: ({ scope }) => podsOnNodes(scope.names),
});

/** Asks for the nodes of the pods whose IP order is in doubt, or for those of all picked pods if they are few. */
export const podsOnSameNode = listInput({
  description: "other pods on the same node",
  resource: Pod,
  after: [allNodes],
  queries({ cluster, subjects, picksObjects }) {
    if (cluster.coversAllNamespaces(Pod)) return [];
    const pods = subjects(Pod);
    const allNodeNames = nodeNamesOf(pods);
    if (picksObjects && allNodeNames.length <= MAX_NARROW_READS) return podsOnNodes(allNodeNames);
    return podsOnNodes(nodeNamesOf(pods.filter((pod) => dependsOnOtherPodsOfNode(pod, cluster))));
  },
});

/** Shows whether a pod of another namespace has the IP of a Service's backend. A CNI repeats an IP only within a node. */
export const podsBesideBackends = listInput({
  description: "other pods on the nodes of a Service's backends",
  resource: Pod,
  after: [podsOfNamespace],
  queries: ({ cluster, subjects }) =>
    podsOnNodes(nodeNamesOf(subjects(Service).flatMap((service) => selectedPods(service, cluster)))),
});

/** Shows whether a Service that selects no pod was created in the wrong namespace. */
export const podsMatchingElsewhere = listInput({
  description: "pods of other namespaces that a Service's selector would match",
  resource: Pod,
  after: [podsOfNamespace],
  queries({ cluster, subjects }) {
    const unmatched = subjects(Service).filter((service) => selectsNoPod(service, cluster));
    return unmatched.slice(0, MAX_NARROW_READS).map(({ selector = {} }) => ({
      resource: Pod,
      labelSelector: labelTexts(selector).join(),
      limit: MAX_MATCHES_ELSEWHERE,
    }));
  },
});

function nodeNamesOf(pods: readonly Pod[]): string[] {
  return unique(pods.flatMap((pod) => pod.nodeName ?? []));
}

export function podsOnNodes(nodeNames: readonly string[]): Query[] {
  return nodeNames.slice(0, MAX_NARROW_READS).map((nodeName) => ({ resource: Pod, nodeName }));
}

/** Asks for some pods of kube-system that have one of the values in one of the labels, unless all of them were read. */
export function systemPods(cluster: Snapshot, labels: readonly string[], values: readonly string[]): Query[] {
  if (!cluster.gap(Pod, "kube-system")) return [];
  const query = { resource: Pod, namespace: "kube-system", limit: MAX_SYSTEM_PODS };
  return labels.map((label) => ({ ...query, labelSelector: `${label} in (${values.join()})` }));
}

const POD_SAMPLE_SIZE = 100;

/** A run that names objects never lists pods across the cluster. It takes those of the named nodes, if any. */
export function podSampleQueries({ cluster, scope, subjects }: Progress): Query[] {
  if (cluster.coversAllNamespaces(Pod)) return [];
  if (scope.names.length === 0) return [{ resource: Pod, limit: POD_SAMPLE_SIZE }];
  return podsOnNodes(subjects(Node).map(({ name }) => name));
}

/** Shows how many pods such a node has served. */
export const podsOnNodesShortOfIPs = listInput({
  description: "pods of a node on which the AWS VPC CNI has no IP left",
  resource: Pod,
  after: [podEvents],
  queries({ cluster, subjects }) {
    if (cluster.coversAllNamespaces(Pod)) return [];
    const waiting = subjects(Pod).filter((pod) => showsNoSandbox(pod) && foundNoAWSAddress(podProgress(pod, cluster)));
    return podsOnNodes(nodeNamesOf(waiting));
  },
});
