import { type Family, type IP, parsedIPs } from "../address/ip.ts";
import { oncePerSnapshot } from "../facts/fact.ts";
import { foundNoAWSAddress } from "../facts/networks/aws/index.ts";
import { nodesWithRangeHolding } from "../facts/nodes/planned-ranges.ts";
import { podProgress, showsNoSandbox } from "../facts/pods/events.ts";
import { dependsOnOtherPodsOfNode } from "../facts/pods/pod-order.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Query } from "../model/source.ts";
import { hostIPs } from "../replay/kubelet/host-ips.ts";
import { Node } from "../resources/core/node.ts";
import { Pod, podAddresses } from "../resources/core/pod.ts";
import { unique } from "../util/collections.ts";
import { podEvents } from "./events.ts";
import { listInput, MAX_NARROW_READS, MAX_READS_OF_QUESTION, type Progress } from "./input.ts";
import { allNodes } from "./nodes.ts";

/** A few pods of a component are enough, and kube-system holds 10,000 pods on a large cluster. */
export const MAX_SYSTEM_PODS = 10;
export const ALL_PODS: Query = { resource: Pod };

/** Only for a run that names nodes. */
export const podsOfNamedNodes = listInput({
  description: "pods of the node",
  resource: Pod,
  queries: ({ scope }) => podsOnNodes(scope.names),
});

/** A question gets all that could clash with its pods. A sweep has that anyway, unless it is of one namespace. */
export const podsOnSameNode = listInput({
  description: "other pods on the same node or with the same IP",
  resource: Pod,
  after: [allNodes],
  queries({ cluster, subjects, picksObjects, isQuestion }) {
    if (cluster.coversAllNamespaces(Pod)) return [];
    const pods = subjects(Pod);
    if (isQuestion) return podsBeside(pods, cluster);
    const allNodeNames = nodeNamesOf(pods);
    if (picksObjects && allNodeNames.length <= MAX_NARROW_READS) return podsOnNodes(allNodeNames);
    return podsOnNodes(nodeNamesOf(pods.filter((pod) => dependsOnOtherPodsOfNode(pod, cluster))));
  },
  followUp(progress) {
    const { cluster, subjects, isQuestion } = progress;
    if (!isQuestion) return [];
    if (cluster.failureOf(Pod)) return podsOfNamespaceInstead(progress);
    // The CNI's own plan has been read by now, and can point to further nodes.
    return podsBeside(subjects(Pod), cluster);
  },
});

/** A user who may not look into other namespaces can still compare the pods of this one. */
export function podsOfNamespaceInstead({ cluster, scope: { namespace } }: Progress): Query[] {
  return cluster.failureOf(Pod) && cluster.gap(Pod, namespace) ? [{ resource: Pod, namespace }] : [];
}

/** Asks for the other pods on the nodes of these, and for those that have one of their IPs. */
function podsBeside(pods: readonly Pod[], cluster: Snapshot): Query[] {
  return podsWithIPs(ownIPsOf(pods), cluster, nodeNamesOf(pods));
}

export function ownIPsOf(pods: readonly Pod[]): IP[] {
  return pods.flatMap((pod) => (pod.hostNetwork ? [] : parsedIPs(podAddresses(pod))));
}

/**
 * Asks for the pods that have one of these IPs, and for those on `moreNodes`. The apiserver can select only by a pod's
 * first IP, so for one that could come second, this asks for the pods of the nodes that hand it out.
 */
export function podsWithIPs(ips: readonly IP[], cluster: Snapshot, moreNodes: readonly string[] = []): Query[] {
  if (cluster.coversAllNamespaces(Pod) || ips.length + moreNodes.length === 0) return [];
  const leading = leadingFamilies(cluster);
  const podIPs = unique(ips.filter(({ family }) => leading.has(family) || leading.size === 0).map(({ text }) => text));
  if (podIPs.length + moreNodes.length > MAX_READS_OF_QUESTION) return [ALL_PODS];
  const couldBeSecond = ips.filter(({ family }) => [...leading].some((first) => first !== family));
  const nodeNames = unique([...moreNodes, ...nodesWithRangeHolding(couldBeSecond, cluster).map(({ name }) => name)]);
  const queries = [
    ...nodeNames.filter((name) => !cluster.holdsAllPodsOn(name)).map((nodeName) => ({ resource: Pod, nodeName })),
    ...podIPs.filter((text) => !cluster.holdsAllPodsWith(text)).map((podIP) => ({ resource: Pod, podIP })),
  ];
  return queries.length > MAX_READS_OF_QUESTION ? [ALL_PODS] : queries;
}

/** The families that a pod can list first. A kubelet takes that of its node's primary address. */
const leadingFamilies = oncePerSnapshot((cluster): ReadonlySet<Family> => {
  const ofNodes = cluster.all(Node).map(({ addresses }) => hostIPs(addresses)[0]);
  const ofPods = cluster.all(Pod).map(({ podIP }) => podIP?.ip);
  return new Set([...ofNodes, ...ofPods].flatMap((ip) => ip?.family ?? []));
});

export function nodeNamesOf(pods: readonly Pod[]): string[] {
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

/** Pods that show how the CNI hands out addresses. A question about nodes takes theirs first. */
export function podSampleQueries({ cluster, subjects, scope }: Progress): Query[] {
  if (cluster.coversAllNamespaces(Pod)) return [];
  const unread = scope.names.length > 0 ? subjects(Node).filter(({ name }) => !cluster.holdsAllPodsOn(name)) : [];
  return unread.length > 0 ? podsOnNodes(unread.map(({ name }) => name)) : [{ resource: Pod, limit: POD_SAMPLE_SIZE }];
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
