import { CNI_APPS } from "../facts/networks/cni-signs.ts";
import { showsNoSandbox } from "../facts/pods/events.ts";
import { isLivePod } from "../facts/pods/liveness.ts";
import { isAuthoritative, podCIDRAuthority, undecidedAuthority } from "../facts/nodes/pod-cidr-authority.ts";
import { turnsOnNodeMates } from "../facts/pods/pod-order.ts";
import { serviceRanges } from "../facts/ranges/service-ranges.ts";
import { unique } from "../util/collections.ts";
import { KINDS } from "../model/kinds.ts";
import { type Kind, type Node, type ObjectOf, type Pod, podCIDRTexts } from "../model/objects.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Query } from "../model/source.ts";
import { type Input, type InputInfo, INPUTS } from "../rules/inputs.ts";
import { picksObjects, type Scope, subjectsOf } from "./scope.ts";

/** Beyond this many requests of one sort, a single wider one is cheaper. */
export const MAX_NARROW_READS = 10;
/** kube-system holds 10,000 pods on a large cluster. */
const MAX_SYSTEM_PODS = 10;
const POD_SAMPLE_SIZE = 100;

/** What has been read so far, and what for. */
export interface Progress {
  readonly scope: Scope;
  readonly inputs: ReadonlySet<Input>;
  readonly cluster: Snapshot;
}

export type Round = Partial<Record<Input, (progress: Progress) => Query[]>>;

/** How each input is read from a live cluster. A later round asks only for what the earlier ones left in doubt. */
export const ROUNDS: readonly Round[] = [
  {
    nodes: () => [{ kind: "Node" }],
    "namespace-pods": ({ scope }) => [{ kind: "Pod", namespace: scope.namespace }],
    "node-pods": ({ scope }) => podsOn(scope.names),
    "namespace-services": ({ scope }) => [{ kind: "Service", namespace: scope.namespace }],
    "all-services": () => [{ kind: "Service" }],
    "endpoint-slices": ({ scope }) => [{ kind: "EndpointSlice", namespace: scope.namespace }],
    "ip-addresses": () => [{ kind: "IPAddress" }],
    "service-cidrs": ({ cluster }) => (cluster.supplied.serviceCIDRs ? [] : [{ kind: "ServiceCIDR" }]),
  },
  {
    "node-mates": nodeMates,
    "pod-events": podEvents,
    "node-events": nodeEvents,
    "control-plane-pods": when(
      lacksSettings,
      systemPods(["component", "k8s-app"], ["kube-apiserver", "kube-controller-manager"]),
    ),
    "kubeadm-config": when(lacksSettings, named("kubeadm-config")),
    "openshift-network": when(isOpenShift, named("openshift-network")),
    "cni-pods": when(mayUsePodCIDRs, systemPods(["k8s-app"], CNI_APPS)),
    "cilium-config": when(mayUsePodCIDRs, named("cilium-config")),
    "proxy-pods": when(hasExternalIPs, systemPods(["component", "k8s-app"], ["kube-proxy"])),
    "proxy-config": when(hasExternalIPs, named("proxy-config")),
    "pod-sample": when((progress) => mayUsePodCIDRs(progress) && progress.cluster.all("Pod").length === 0, podSample),
  },
  {
    "pod-sample": when(
      ({ cluster }) => !cluster.coversAllNamespaces("Pod") && undecidedAuthority(cluster) !== undefined,
      podSample,
    ),
  },
];

type Plan = (progress: Progress) => Query[];

function when(isWanted: (progress: Progress) => boolean, plan: Plan): Plan {
  return (progress) => (isWanted(progress) ? plan(progress) : []);
}

function named(input: Input): Plan {
  const { kind, name }: InputInfo = INPUTS[input];
  return () => [{ kind, namespace: KINDS[kind].isNamespaced ? "kube-system" : undefined, name }];
}

function systemPods(labels: readonly string[], values: readonly string[]): Plan {
  const query = { kind: "Pod", namespace: "kube-system", limit: MAX_SYSTEM_PODS } as const;
  return ({ cluster }) =>
    cluster.gap("Pod", "kube-system")
      ? labels.map((key) => ({ ...query, labelSelector: `${key} in (${values.join()})` }))
      : [];
}

function inScope<K extends "Pod" | "Node" | "Service">(kind: K, { scope, cluster }: Progress): ObjectOf<K>[] {
  const subjects = scope.kinds.includes(kind) ? subjectsOf(kind, scope, cluster) : [];
  return subjects.filter((object): object is ObjectOf<K> => object.kind === (kind as Kind));
}

function hasPodCIDR(node: Node): boolean {
  return podCIDRTexts(node).length > 0;
}

/** Whether a rule still lacks the Service range, the cluster CIDR or the apiserver's release. */
function lacksSettings({ inputs, cluster }: Progress): boolean {
  const { supplied } = cluster;
  return (
    (inputs.has("service-cidrs") && !serviceRanges(cluster)) ||
    (inputs.has("openshift-network") && !supplied.clusterCIDRs && cluster.all("Node").some(hasPodCIDR)) ||
    supplied.serverVersion === undefined
  );
}

function isOpenShift({ cluster }: Progress): boolean {
  return cluster.all("Node").some((node) => hasPodCIDR(node) && node.labels["node.openshift.io/os_id"] !== undefined);
}

function mayUsePodCIDRs({ cluster }: Progress): boolean {
  return cluster.supplied.podCIDRs === undefined && cluster.all("Node").some(hasPodCIDR);
}

function hasExternalIPs(progress: Progress): boolean {
  return inScope("Service", progress).some(({ externalIPs }) => externalIPs.length > 0);
}

function podsOn(nodeNames: readonly string[]): Query[] {
  return nodeNames.slice(0, MAX_NARROW_READS).map((nodeName) => ({ kind: "Pod", nodeName }));
}

/** Naming an object never lists the cluster's pods. */
function podSample(progress: Progress): Query[] {
  if (progress.cluster.coversAllNamespaces("Pod")) return [];
  if (progress.scope.names.length === 0) return [{ kind: "Pod", limit: POD_SAMPLE_SIZE }];
  return podsOn(inScope("Node", progress).map(({ name }) => name));
}

/** Asks for the other pods on the nodes of doubtful pods, and on those of all picked pods if they are few. */
function nodeMates(progress: Progress): Query[] {
  const { scope, cluster } = progress;
  if (cluster.coversAllNamespaces("Pod")) return [];
  const pods = inScope("Pod", progress);
  const nodesOf = (some: readonly Pod[]): string[] => unique(some.flatMap((pod) => pod.nodeName ?? []));
  const takesAll = picksObjects(scope) && nodesOf(pods).length <= MAX_NARROW_READS;
  return podsOn(nodesOf(takesAll ? pods : pods.filter((pod) => turnsOnNodeMates(pod, cluster))));
}

function podEvents(progress: Progress): Query[] {
  const pods = inScope("Pod", progress).filter((pod) => showsNoSandbox(pod) && isLivePod(pod, progress.cluster));
  const query = { kind: "Event", fieldSelector: "involvedObject.kind=Pod" } as const;
  if (pods.length <= MAX_NARROW_READS)
    return pods.map(({ namespace, name }) => ({
      ...query,
      namespace,
      fieldSelector: `${query.fieldSelector},involvedObject.name=${name}`,
    }));
  const namespaces = unique(pods.map(({ namespace }) => namespace));
  return namespaces.length <= MAX_NARROW_READS ? namespaces.map((namespace) => ({ ...query, namespace })) : [query];
}

function nodeEvents(progress: Progress): Query[] {
  const mayNeedPodCIDR = (node: Node): boolean => {
    const authority = podCIDRAuthority(node, progress.cluster);
    return isAuthoritative(authority) || authority.code === "unknown-fact";
  };
  const isInDoubt = (node: Node): boolean =>
    node.networkUnavailable?.status === "True" || (!hasPodCIDR(node) && !node.isVirtual && mayNeedPodCIDR(node));
  // The events of objects without a namespace are kept in this one.
  const query = { kind: "Event", namespace: "default", fieldSelector: "involvedObject.kind=Node" } as const;
  return inScope("Node", progress).some(isInDoubt) ? [query] : [];
}
