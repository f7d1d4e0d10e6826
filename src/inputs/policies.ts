// The network policies, and what they refer to. A cluster without policies is asked for nothing but the policies.
import { podsListing } from "../facts/ip-holders.ts";
import { ciliumSetting } from "../facts/networks/cilium/settings.ts";
import type { PolicyFamily } from "../facts/policies/enforcer.ts";
import { familyOf, policyObjects } from "../facts/policies/objects.ts";
import { CALICO_LABELS } from "../facts/policies/parties.ts";
import { translated } from "../facts/policies/policies.ts";
import { allEndpoints } from "../facts/services/offers.ts";
import { selectedPods } from "../facts/services/selection.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Query } from "../model/source.ts";
import type { Condition } from "../replay/policy/model.ts";
import { keysOf } from "../replay/policy/selector.ts";
import type { InBothGroups } from "../resources/calico/api.ts";
import { CALICO_GLOBAL_POLICIES, CALICO_POLICIES } from "../resources/calico/policies.ts";
import {
  CALICO_GLOBAL_SETS,
  CALICO_HOST_ENDPOINTS,
  CALICO_SETS,
  CALICO_TIERS,
} from "../resources/calico/policy-parts.ts";
import { CiliumCIDRGroup, CiliumClusterwidePolicy, CiliumNetworkPolicy } from "../resources/cilium/policies.ts";
import { ConfigMap } from "../resources/core/config-map.ts";
import { EndpointSlice, sliceLabelsOf } from "../resources/core/endpoint-slice.ts";
import { Namespace } from "../resources/core/namespace.ts";
import { Pod } from "../resources/core/pod.ts";
import { ServiceAccount } from "../resources/core/service-account.ts";
import { Service } from "../resources/core/service.ts";
import { ADMIN_POLICIES } from "../resources/policies/admin.ts";
import { NetworkPolicy } from "../resources/policies/network-policy.ts";
import { UNEVALUATED_POLICIES } from "../resources/policies/unevaluated.ts";
import { qualifiedName } from "../resources/reference.ts";
import type { Resource, SlimObject } from "../resources/resource.ts";
import { unique, uniqueBy } from "../util/collections.ts";
import { podsAtServiceAddresses, podsSelected } from "./backends.ts";
import { enforcerInputs } from "./enforcer.ts";
import { type Input, listInput, MAX_NARROW_READS, objectInput, onlyWhen, type Progress } from "./input.ts";

/** In the list, `undefined` stands for all. If it is empty, nothing is read. */
type Namespaces = (progress: Progress) => readonly (string | undefined)[];

/** Every policy that can select a pod of these namespaces, with all that it takes to decide connections among them. */
export function policyInputs(namespaces: Namespaces, after: readonly Input[]): Input[] {
  const policies = policyLists(namespaces, after);
  const hasPolicies = ({ cluster }: Progress): boolean =>
    policyObjects(cluster).length > 0 ||
    UNEVALUATED_POLICIES.some((kind) => cluster.holdsAny(kind)) ||
    ciliumSetting("enable-policy", cluster)?.toLowerCase() === "always";
  return [
    ...policies,
    ...enforcerInputs(policies, hasPolicies),
    ...labelInputs(namespaces, policies),
    ...referredInputs(policies),
  ];
}

function policyLists(namespaces: Namespaces, after: readonly Input[]): Input[] {
  const inputOf = (resource: Resource): Input =>
    listInput({
      description: "network policies",
      resource,
      after,
      queries: (progress) => queriesFor(resource, unique(namespaces(progress))),
    });
  const ofCalico = [CALICO_POLICIES, CALICO_GLOBAL_POLICIES].flatMap((kind) => inGroupInUse(kind, inputOf));
  const ofCilium = [CiliumNetworkPolicy, CiliumClusterwidePolicy].map(inputOf);
  // A setting makes Cilium isolate the pods that no policy selects.
  const ciliumSettings = objectInput({
    resource: ConfigMap,
    namespace: "kube-system",
    name: "cilium-config",
    mayBeInAnyNamespace: true,
    after: ofCilium,
    when: ({ cluster }) => cluster.coversAllNamespaces(CiliumClusterwidePolicy),
  });
  return [
    ...[NetworkPolicy, ...ADMIN_POLICIES, ...UNEVALUATED_POLICIES].map(inputOf),
    ...ofCalico,
    ...ofCilium,
    ciliumSettings,
  ];
}

/** Calico's second group is only a view of the first, unless the apiserver lacks that. */
function inGroupInUse([store, v3]: InBothGroups<SlimObject>, inputOf: (resource: Resource) => Input): Input[] {
  const ofStore = inputOf(store);
  return [ofStore, onlyWhen(inputOf(v3), [ofStore], ({ cluster }) => cluster.gap(store)?.code === "not-applicable")];
}

function areFew(namespaces: readonly (string | undefined)[]): boolean {
  return !namespaces.includes(undefined) && namespaces.length <= MAX_NARROW_READS;
}

function queriesFor(resource: Resource, namespaces: readonly (string | undefined)[]): Query[] {
  if (namespaces.length === 0) return [];
  const isNarrow = resource.isNamespaced && areFew(namespaces);
  return isNarrow ? namespaces.map((namespace) => ({ resource, namespace })) : [{ resource }];
}

/** Where one of these is unread, a rule that depends on it is in doubt, and the answer says so. */
function referredInput(
  resource: Resource,
  description: string,
  after: readonly Input[],
  queries: Input["queries"],
): Input {
  return listInput({ description, resource, after, queries, onlyAddsEvidence: () => true });
}

/** The labels of these namespaces and of their service accounts, as far as the policies in `after` can select by them. */
export function labelInputs(namespaces: Namespaces, after: readonly Input[]): Input[] {
  const ofNamespaces = referredInput(Namespace, "namespaces, if there are policies", after, (progress) => {
    const names = policyObjects(progress.cluster).length > 0 ? unique(namespaces(progress)) : [];
    return areFew(names) ? names.map((listedName) => ({ resource: Namespace, listedName })) : [{ resource: Namespace }];
  });
  const ofAccounts = referredInput(ServiceAccount, "service accounts that Calico selects by", after, (progress) =>
    conditionsOf(["Calico"], progress.cluster).some(isOnAccounts)
      ? queriesFor(ServiceAccount, unique(namespaces(progress)))
      : [],
  );
  return [ofNamespaces, ofAccounts];
}

function isOnAccounts({ aspect, selector }: Condition): boolean {
  return (
    aspect === "account" ||
    (selector !== undefined && keysOf(selector).some((key) => key.startsWith(CALICO_LABELS.ofAccount)))
  );
}

function objectsOf(families: readonly PolicyFamily[], cluster: Snapshot): SlimObject[] {
  return policyObjects(cluster).filter((object) => families.includes(familyOf(object)));
}

function conditionsOf(families: readonly PolicyFamily[], cluster: Snapshot): Condition[] {
  const policies = objectsOf(families, cluster).flatMap((object) => translated(object, cluster));
  const rules = policies.flatMap(({ sides }) => Object.values(sides).flatMap((side) => side.rules));
  return [
    ...policies.map(({ subject }) => subject),
    ...rules.flatMap(({ peers, subjects = [] }) => [...peers, ...subjects]),
  ].flat();
}

function referredInputs(after: readonly Input[]): Input[] {
  const whole =
    (family: PolicyFamily, description: string) =>
    (resource: Resource): Input =>
      referredInput(resource, description, after, ({ cluster }) =>
        objectsOf([family], cluster).length > 0 ? [{ resource }] : [],
      );
  // A tier can also stand before Kubernetes' own kinds, but only if a policy of Calico's is in it.
  const ofCalico = [CALICO_TIERS, CALICO_SETS, CALICO_GLOBAL_SETS, CALICO_HOST_ENDPOINTS].flatMap((kind) =>
    inGroupInUse(kind, whole("Calico", "Calico's tiers, network sets and host endpoints")),
  );
  const slices = referredInput(
    EndpointSlice,
    "EndpointSlices of the Services that policies name",
    after,
    ({ cluster }) => {
      const named = conditionsOf(["Calico", "Cilium"], cluster).flatMap(({ services = [] }) => services);
      const unread = uniqueBy(named, qualifiedName).filter(({ namespace, name }) =>
        cluster.gap(EndpointSlice, namespace, sliceLabelsOf(name)),
      );
      if (unread.length > MAX_NARROW_READS) return [{ resource: EndpointSlice }];
      return unread.map(({ namespace, name }) => ({ resource: EndpointSlice, namespace, labels: sliceLabelsOf(name) }));
    },
  );
  return [...ofCalico, whole("Cilium", "Cilium's CIDR groups")(CiliumCIDRGroup), slices];
}

/** For a verdict. A hand-written endpoint can be a pod of any namespace. */
export const POLICIES_OF_BACKENDS: readonly Input[] = policyInputs(
  ({ cluster, subjects }) =>
    subjects(Service).flatMap((service) => {
      const ips = allEndpoints(service, cluster).flatMap(({ address }) => address.ip ?? []);
      const pods = [...selectedPods(service, cluster), ...ips.flatMap(({ text }) => podsListing(text, cluster))];
      return pods.map(({ namespace }) => namespace);
    }),
  [podsSelected, podsAtServiceAddresses],
);

/** For the explanation of a pod. */
export const POLICIES_OF_PODS: readonly Input[] = policyInputs(
  ({ subjects, scope }) =>
    scope.namespace === undefined ? subjects(Pod).map(({ namespace }) => namespace) : [scope.namespace],
  [],
);
