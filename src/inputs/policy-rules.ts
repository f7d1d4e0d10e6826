// What the `policy-*` rules read. Besides the policies, that is nothing while none is in scope.
import { dnsService } from "../connections/name/name-servers.ts";
import { mayTurnClientsAway } from "../connections/network-policy/dns-denials.ts";
import { policyObjects } from "../facts/policies/objects.ts";
import {
  allowsPortNumber,
  isRead,
  mayChangeNumber,
  namespacesOf,
  namespacesOfNamedServices,
  narrowsBy,
  type PodSet,
  podSetsOf,
  rulesOf,
  setsBehindServices,
  writtenPorts,
} from "../facts/policies/pod-sets.ts";
import { translated } from "../facts/policies/policies.ts";
import { unmatchedSets } from "../facts/policies/unmatched.ts";
import { selectedPodsGap } from "../facts/services/selection.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { type Query, queryKey } from "../model/source.ts";
import { isLabelKey, isLabelValue } from "../replay/apiserver/label-selector.ts";
import { isDNSLabel } from "../replay/apiserver/service-write/validation/metadata.ts";
import type { Policy } from "../replay/policy/model.ts";
import { ALL_WORKLOADS } from "../resources/apps/workloads.ts";
import { DNS_CACHES } from "../resources/core/pod-component.ts";
import { Pod } from "../resources/core/pod.ts";
import { Service } from "../resources/core/service.ts";
import { AnyPolicy } from "../resources/policies/any-policy.ts";
import type { Resource, SlimObject } from "../resources/resource.ts";
import { unique, uniqueBy } from "../util/collections.ts";
import { kubeletConfigInput } from "./dns.ts";
import { type Input, listInput, MAX_NARROW_READS, MAX_READS_OF_QUESTION, type Progress } from "./input.ts";
import { ALL_PODS, systemPods } from "./pods.ts";
import { labelInputs, policyInputs } from "./policies.ts";

/**
 * The policies to report on, and the others of their namespace, which decide a connection together with them. An input
 * that depends on `subjects(AnyPolicy)` comes after these.
 */
export const POLICIES_IN_SCOPE: readonly Input[] = policyInputs(({ scope }) => [scope.namespace], []);

/** A rule that misses one of these reads says so itself. */
const onlyAddsEvidence = (): boolean => true;

function policiesOf({ subjects, cluster }: Progress): Policy[] {
  return subjects(AnyPolicy).flatMap((object) => translated(object, cluster));
}

function setsOf({ subjects, cluster }: Progress): PodSet[] {
  return subjects(AnyPolicy).flatMap((object) => podSetsOf(object, cluster));
}

/** In a list of namespaces, `undefined` stands for all. */
const ALL: readonly (string | undefined)[] = [undefined];

function isOfWholeCluster({ scope, picksObjects }: Progress): boolean {
  return scope.namespace === undefined && !picksObjects;
}

/** Lists a kind in these namespaces, as far as it is unread. */
function listsIn(resource: Resource, namespaces: readonly (string | undefined)[], cluster: Snapshot): Query[] {
  if (cluster.coversAllNamespaces(resource)) return [];
  // A policy can name a namespace that cannot exist, and that has no place in a URL.
  const unread = unique(namespaces).filter(
    (name) => name === undefined || (isDNSLabel(name) && cluster.gap(resource, name)),
  );
  if (unread.includes(undefined) || unread.length > MAX_NARROW_READS) return [{ resource }];
  return unread.map((namespace) => ({ resource, namespace }));
}

/** A run on all namespaces has these already. */
const LABELS = labelInputs((progress) => {
  const looksFurther = (set: PodSet): boolean =>
    narrowsBy(set, "namespace")
      ? set.namespace === undefined || set.namespace !== set.policy.object.namespace
      : set.namespace === undefined;
  const { cluster, subjects } = progress;
  if (isOfWholeCluster(progress) || subjects(AnyPolicy).length === 0) return [];
  // A policy that is not in scope can still allow what one in scope does not.
  return policyObjects(cluster).some((object) => podSetsOf(object, cluster).some(looksFurther)) ? ALL : [];
}, POLICIES_IN_SCOPE);

/** The pods of the policy's own namespace are all read, and those of others by their labels. */
function podQueries(set: PodSet, { cluster, scope, isQuestion }: Progress): Query[] {
  const { labels, of, policy } = set;
  const namespaces = namespacesOf(set, cluster);
  const own = policy.object.namespace;
  if (own !== undefined && set.namespace === own) return listsIn(Pod, [own], cluster);
  if (isRead(set, cluster)) return [];
  const areFew = namespaces !== undefined && namespaces.length <= MAX_NARROW_READS;
  if (labels) {
    const canExist = Object.entries(labels).every(([key, value = ""]) => isLabelKey(key) && isLabelValue(value));
    const places = areFew ? namespaces.filter(isDNSLabel) : ALL;
    return canExist ? places.map((namespace) => ({ resource: Pod, namespace, labels })) : [];
  }
  if (of) return areFew && narrowsBy(set, "labels") ? listsIn(Pod, namespaces, cluster) : [];
  return listsIn(Pod, isQuestion ? (namespaces ?? ALL) : [scope.namespace], cluster);
}

/** The Services that a rule names matter to a finding only if the rule also allows some port by its number. */
const namedServices = listInput({
  description: "Services that a rule of Cilium's names together with a port",
  resource: Service,
  after: POLICIES_IN_SCOPE,
  onlyAddsEvidence,
  queries(progress) {
    // A run on all namespaces lists all Services anyway.
    if (isOfWholeCluster(progress)) return [];
    const rules = policiesOf(progress).flatMap(rulesOf).filter(allowsPortNumber);
    return listsIn(Service, rules.flatMap(namespacesOfNamedServices), progress.cluster);
  },
});

function setsOfNamedServices(progress: Progress): PodSet[] {
  return policiesOf(progress).flatMap((policy) =>
    rulesOf(policy)
      .filter(allowsPortNumber)
      .flatMap((of) => setsBehindServices(policy, of)),
  );
}

const podsOfPolicies = listInput({
  description: "pods that the policies select or name",
  resource: Pod,
  after: [...LABELS, namedServices],
  onlyAddsEvidence,
  queries(progress) {
    const { cluster, subjects } = progress;
    if (subjects(AnyPolicy).length === 0 || cluster.coversAllNamespaces(Pod)) return [];
    if (isOfWholeCluster(progress)) return [ALL_PODS];
    const queries = uniqueBy(
      [...setsOf(progress), ...setsOfNamedServices(progress)].flatMap((set) => podQueries(set, progress)),
      queryKey,
    );
    return queries.length > MAX_READS_OF_QUESTION ? [ALL_PODS] : queries;
  },
});

const PODS = [...LABELS, podsOfPolicies];

/** The namespaces in which a selector has found no pod. */
function namespacesInDoubt({ subjects, cluster }: Progress): (string | undefined)[] {
  const unmatched = subjects(AnyPolicy).flatMap((object) => unmatchedSets(object, cluster));
  return unmatched.flatMap(({ set, lacks }) => (lacks === "pod" ? (namespacesOf(set, cluster) ?? ALL) : []));
}

/** For `policy-selects-nothing`. */
export const MATCHES_OF_POLICIES: readonly Input[] = [
  ...PODS,
  ...ALL_WORKLOADS.map((resource) =>
    listInput({
      description: "workloads, Jobs and CronJobs where a policy's selector matches no pod",
      resource,
      after: PODS,
      onlyAddsEvidence,
      queries: (progress) => listsIn(resource, namespacesInDoubt(progress), progress.cluster),
    }),
  ),
];

function hasEgress(progress: Progress): boolean {
  return policiesOf(progress).some(({ sides }) => sides.egress);
}

const DNS_NAMESPACES = ["kube-system", "openshift-dns"];

function mayBearOnDNS(progress: Progress): boolean {
  const maySelectDNS = ({ namespace }: SlimObject): boolean =>
    namespace === undefined || DNS_NAMESPACES.includes(namespace);
  return progress.subjects(AnyPolicy).some(maySelectDNS) || hasEgress(progress);
}

/** The pods behind the ports that a rule allows by their numbers. */
function backendSets(progress: Progress): PodSet[] {
  return setsOf(progress).filter(({ policy, of }) =>
    of
      ? of.direction === "egress" && allowsPortNumber(of)
      : rulesOf(policy).some((each) => each.direction === "ingress" && allowsPortNumber(each)),
  );
}

const services = listInput({
  description: "Services of the pods that the policies select or name, and the DNS Service",
  resource: Service,
  after: LABELS,
  onlyAddsEvidence,
  queries(progress) {
    const { cluster, subjects } = progress;
    if (subjects(AnyPolicy).length === 0 || cluster.coversAllNamespaces(Service)) return [];
    if (isOfWholeCluster(progress)) return [{ resource: Service }];
    const ofBackends = backendSets(progress).flatMap(
      (set) => namespacesOf(set, cluster) ?? (set.of && !set.labels ? [] : ALL),
    );
    return listsIn(Service, [...ofBackends, ...(mayBearOnDNS(progress) ? ["kube-system"] : [])], cluster);
  },
  followUp(progress) {
    const { cluster } = progress;
    return !dnsService(cluster) && !cluster.gap(Service, "kube-system") && mayBearOnDNS(progress)
      ? listsIn(Service, DNS_NAMESPACES, cluster)
      : [];
  },
});

/** A peer that is a whole namespace is read only if a Service there has one of the rule's numbers and leads to another. */
const podsBehindPorts = listInput({
  description: "pods of a namespace in which a Service has a port that an egress rule allows",
  resource: Pod,
  after: [services, podsOfPolicies],
  onlyAddsEvidence,
  queries(progress) {
    const { cluster } = progress;
    if (cluster.coversAllNamespaces(Pod)) return [];
    const namespaces = backendSets(progress).flatMap((set) => {
      const own = namespacesOf(set, cluster) ?? [];
      if (!set.of || own.length > MAX_NARROW_READS || isRead(set, cluster)) return [];
      const numbers = writtenPorts(set.of.rule);
      const ports = cluster.all(Service).flatMap((service) => (own.includes(service.namespace) ? service.ports : []));
      return ports.some((port) => numbers.includes(port.port ?? 0) && mayChangeNumber(port)) ? own : [];
    });
    return listsIn(Pod, namespaces, cluster);
  },
});

const dnsPods = listInput({
  description: "pods of the DNS Service, and node-local DNS pods",
  resource: Pod,
  after: [podsBehindPorts],
  onlyAddsEvidence,
  queries(progress) {
    const { cluster } = progress;
    const service = dnsService(cluster);
    if (!service?.selector || cluster.coversAllNamespaces(Pod) || !mayBearOnDNS(progress)) return [];
    const ofService = { resource: Pod, namespace: service.namespace, labels: service.selector };
    return [...(selectedPodsGap(service, cluster) ? [ofService] : []), ...systemPods(cluster, ["k8s-app"], DNS_CACHES)];
  },
});

/** A policy without a namespace decides together with the policies of whichever pods it selects. */
const POLICIES_BESIDE = policyInputs(
  (progress) => {
    const { cluster, subjects, isQuestion, scope } = progress;
    const ofCluster =
      scope.namespace === undefined ? [] : subjects(AnyPolicy).filter(({ namespace }) => namespace === undefined);
    const selected = ofCluster.flatMap((object) => podSetsOf(object, cluster)).filter(({ of }) => !of);
    const ofSelected = isQuestion ? selected.flatMap((set) => namespacesOf(set, cluster) ?? ALL) : [];
    const ofDNS = ofCluster.length > 0 ? dnsService(cluster)?.namespace : undefined;
    return [...ofSelected, ...(ofDNS === undefined ? [] : [ofDNS])];
  },
  [podsBehindPorts],
).map((input) => ({ ...input, onlyAddsEvidence }));

/** For `policy-service-port`. */
export const SERVICES_FOR_POLICIES: readonly Input[] = [
  ...PODS,
  namedServices,
  services,
  podsBehindPorts,
  ...POLICIES_BESIDE,
];

function needsAllClients(progress: Progress): boolean {
  const { subjects, cluster } = progress;
  return (
    !isOfWholeCluster(progress) && subjects(AnyPolicy).length > 0 && mayTurnClientsAway(subjects(AnyPolicy), cluster)
  );
}

const dnsClients = listInput({
  description: "pods of all namespaces, if a policy lets only some clients in to the DNS pods",
  resource: Pod,
  after: [dnsPods, ...POLICIES_BESIDE],
  onlyAddsEvidence,
  queries: (progress) => (needsAllClients(progress) ? listsIn(Pod, ALL, progress.cluster) : []),
});

/** For `policy-blocks-dns`. */
export const DNS_FOR_POLICIES: readonly Input[] = [
  ...SERVICES_FOR_POLICIES,
  dnsPods,
  kubeletConfigInput(
    (progress) => dnsService(progress.cluster) !== undefined && mayBearOnDNS(progress),
    [podsBehindPorts],
  ),
  dnsClients,
  ...policyInputs((progress) => (needsAllClients(progress) ? ALL : []), dnsClients.after).map((input) => ({
    ...input,
    onlyAddsEvidence,
  })),
];
