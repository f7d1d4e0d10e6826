import type { Family } from "../address/ip.ts";
import { hasSelectivePool } from "../facts/networks/calico/selectors.ts";
import { ADAPTERS, networkPlans, planOf } from "../facts/networks/index.ts";
import { secondaryIPsOf } from "../facts/networks/multus/attachments.ts";
import type { NetworkRead, Topic } from "../facts/networks/types.ts";
import { someServicesIn, unservedFamily } from "../facts/networks/unserved-family.ts";
import { mayHaveVirtualIP } from "../facts/nodes/peer-addresses.ts";
import { selectedPodsGap } from "../facts/services/selection.ts";
import type { Query } from "../model/source.ts";
import { Namespace } from "../resources/core/namespace.ts";
import { FLANNEL_CONFIG_NAMES } from "../resources/core/network-settings.ts";
import { Node } from "../resources/core/node.ts";
import { Pod } from "../resources/core/pod.ts";
import { Service } from "../resources/core/service.ts";
import { MetalLBPool } from "../resources/metallb/pools.ts";
import type { Resource } from "../resources/resource.ts";
import { unique } from "../util/collections.ts";
import { type Input, listInput, MAX_NARROW_READS, MAX_READS_OF_QUESTION, onlyWhen, type Progress } from "./input.ts";
import { allNodes } from "./nodes.ts";
import { ALL_PODS, podSampleQueries, podsOnNodes } from "./pods.ts";

// What the adapters of facts/networks/ want read, as inputs.

const DESCRIPTIONS: Record<Topic, string> = {
  "pod network": "the CNI's pools and node ranges",
  "pod records": "the CNI's record of each pod",
  "secondary networks": "the definitions and pools of secondary networks",
  "load balancers": "the load balancers' pools",
};

/** A record for each pod is read only for the pods in scope, and by name if those are few. */
function podRecordQueries(resource: Resource, { scope, subjects, picksObjects, isQuestion }: Progress): Query[] {
  const pods = subjects(Pod).filter(({ hostNetwork }) => !hostNetwork);
  if (pods.length === 0) return [];
  if (!picksObjects || pods.length > (isQuestion ? MAX_READS_OF_QUESTION : MAX_NARROW_READS))
    return [{ resource, namespace: scope.namespace }];
  return pods.map(({ namespace, name }) => ({ resource, namespace, listedName: name }));
}

function toInput(read: NetworkRead, after: readonly Input[]): Input {
  const { topic, resource, name, labelSelector, limit, isInKubeSystem, namespaces = () => [undefined] } = read;
  const object = name === undefined ? undefined : { name, namespace: isInKubeSystem && "kube-system" };
  return listInput({
    description: DESCRIPTIONS[topic],
    resource,
    after,
    queries: (progress) =>
      topic === "pod records"
        ? podRecordQueries(resource, progress)
        : namespaces(progress.cluster).map((namespace) => ({ resource, namespace, name, labelSelector, limit })),
    // A kind is asked for only where it is installed, but a ConfigMap also on a cluster with no sign of its network.
    onlyAddsEvidence: ({ cluster }) =>
      object !== undefined && !ADAPTERS.some((adapter) => adapter.reads.includes(read) && planOf(adapter, cluster)),
    permission: { resource, object },
    keeps: object && ((cluster) => cluster.all(resource).filter((each) => each.name === name)),
  });
}

/** These come after the pods, so that an IPAM has an entry for each pod that was read. */
function inputsFor(topic: Topic): Input[] {
  const reads = ADAPTERS.flatMap((adapter) => adapter.reads).filter((read) => read.topic === topic);
  const first = reads.filter(({ comesLater }) => !comesLater).map((read) => toInput(read, [allNodes]));
  const later = reads.filter(({ comesLater }) => comesLater).map((read) => toInput(read, first));
  return [...first, ...later];
}

const podNetworkReads = inputsFor("pod network");

const podsToTrustPlan = listInput({
  description: "a sample of pods",
  resource: Pod,
  after: podNetworkReads,
  queries(progress) {
    const { cluster } = progress;
    if (cluster.coversAllNamespaces(Pod)) return [];
    return networkPlans(cluster).some(({ wantsMorePods }) => wantsMorePods) ? podSampleQueries(progress) : [];
  },
  // A question reads few pods, and those near a fault. It does not throw out a plan on their word alone.
  followUp({ cluster, isQuestion }) {
    if (!isQuestion || cluster.coversAllNamespaces(Pod)) return [];
    return networkPlans(cluster).some((plan) => plan.wantsMorePods && !plan.podNetwork) ? [ALL_PODS] : [];
  },
});

export const POD_NETWORK_PLAN: readonly Input[] = [...podNetworkReads, podsToTrustPlan];
export const POD_RECORDS: readonly Input[] = inputsFor("pod records");
export const SECONDARY_NETWORKS: readonly Input[] = inputsFor("secondary networks");
/** An entry in one of these looks leaked if its pod is deleted after it was read, and before the pods are. */
export const IPAM_KINDS: readonly Resource[] = [...podNetworkReads, ...SECONDARY_NETWORKS]
  .map(({ resource }) => resource)
  .filter(({ isAddOn }) => isAddOn);

const balancerReads = inputsFor("load balancers");

/** Without them, a pool that selects namespaces may or may not admit a Service. */
const namespacesOfServices = listInput({
  description: "namespaces, if a load balancer's pool selects by their labels",
  resource: Namespace,
  after: balancerReads,
  queries({ cluster }) {
    const isOfMetalLB = cluster.all(MetalLBPool).some(({ allocation }) => allocation.namespaceSelectors.length > 0);
    return isOfMetalLB || hasSelectivePool("LoadBalancer", cluster) ? [{ resource: Namespace }] : [];
  },
  onlyAddsEvidence: () => true,
});

export const LOAD_BALANCER_POOLS: readonly Input[] = [...balancerReads, namespacesOfServices];

/** The same inputs, for a rule that has a use for them only if some object in scope calls for it. */
function onlyFor(inputs: readonly Input[], when: (progress: Progress) => boolean): Input[] {
  return inputs.map((input) => onlyWhen(input, [], when));
}

export const NETWORKS_OF_PODS = onlyFor(SECONDARY_NETWORKS, ({ subjects }) =>
  subjects(Pod).some(({ networks }) => networks !== undefined && networks.attachments.length > 0),
);

/** No selector finds the addresses that an annotation holds. */
export const podsOnSecondaryNetworks = listInput({
  description: "pods of all namespaces, if a named pod has a secondary IP",
  resource: Pod,
  after: [allNodes],
  queries: ({ cluster, subjects, isQuestion }) =>
    isQuestion && subjects(Pod).some((pod) => secondaryIPsOf(pod, cluster).length > 0) ? [ALL_PODS] : [],
});

export const POOLS_OF_SERVICES = onlyFor(LOAD_BALANCER_POOLS, ({ subjects }) =>
  subjects(Service).some(({ loadBalancer }) => loadBalancer),
);

/** As a static pod, kube-vip has no label to ask for. So its pod is looked for only where a node's address is in doubt. */
export const podsOfNodesInDoubt = listInput({
  description: "pods of a node whose address is in doubt",
  resource: Pod,
  after: podNetworkReads,
  queries: ({ cluster, subjects }) =>
    cluster.gap(Pod, "kube-system")
      ? podsOnNodes(
          subjects(Node)
            .filter((node) => mayHaveVirtualIP(node, cluster))
            .map(({ name }) => name),
        )
      : [],
});

/** The ConfigMaps that hold a CNI's file for /etc/cni/net.d, if a node in scope is not Ready. */
export const CNI_CONFIGS_OF_UNREADY_NODES = onlyFor(
  podNetworkReads.filter(({ permission }) => {
    const object = permission?.object;
    return typeof object === "object" && FLANNEL_CONFIG_NAMES.includes(object.name);
  }),
  ({ subjects }) => subjects(Node).some(({ ready }) => ready?.status === "False"),
);

function unservedFamilies({ cluster, subjects }: Progress): Family[] {
  return unique(subjects(Node).flatMap((node) => unservedFamily(node, cluster) ?? []));
}

const OF_UNSERVED_FAMILY = "Services and a few of their pods, if a node has an IP family that the CNI's ranges lack";

const servicesInUnservedFamily = listInput({
  description: OF_UNSERVED_FAMILY,
  resource: Service,
  after: POD_NETWORK_PLAN,
  queries: (progress) => (unservedFamilies(progress).length > 0 ? [{ resource: Service }] : []),
});

const podsInUnservedFamily = listInput({
  description: OF_UNSERVED_FAMILY,
  resource: Pod,
  after: [servicesInUnservedFamily],
  queries: (progress) =>
    unservedFamilies(progress)
      .flatMap((family) => someServicesIn(family, progress.cluster))
      .filter((service) => selectedPodsGap(service, progress.cluster))
      .map(({ namespace, selector }) => ({ resource: Pod, namespace, labels: selector })),
});

/** Shows whether any Service misses a family that the CNI gives to no pod. */
export const UNSERVED_FAMILY_EVIDENCE: readonly Input[] = [servicesInUnservedFamily, podsInUnservedFamily];
