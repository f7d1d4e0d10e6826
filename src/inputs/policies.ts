import { podsListing } from "../facts/ip-holders.ts";
import { allEndpoints } from "../facts/services/offers.ts";
import { selectedPods } from "../facts/services/selection.ts";
import type { Query } from "../model/source.ts";
import { CALICO_GLOBAL_POLICIES, CALICO_POLICIES } from "../resources/calico/policies.ts";
import { CiliumClusterwidePolicy, CiliumNetworkPolicy } from "../resources/cilium/policies.ts";
import { ConfigMap } from "../resources/core/config-map.ts";
import { Service } from "../resources/core/service.ts";
import { ADMIN_POLICIES } from "../resources/policies/admin.ts";
import { NetworkPolicy } from "../resources/policies/network-policy.ts";
import type { Resource } from "../resources/resource.ts";
import { unique } from "../util/collections.ts";
import { podsAtServiceAddresses, podsSelected } from "./backends.ts";
import { type Input, listInput, MAX_NARROW_READS, objectInput, onlyWhen, type Progress } from "./input.ts";

/**
 * Every policy that can select a pod of these namespaces, in which `undefined` stands for all. Without a namespace,
 * nothing is read.
 */
export function policyInputs(
  namespaces: (progress: Progress) => readonly (string | undefined)[],
  after: readonly Input[],
): Input[] {
  const inputOf = (resource: Resource): Input =>
    listInput({
      description: "network policies",
      resource,
      after,
      queries: (progress) => queriesFor(resource, unique(namespaces(progress))),
    });

  // Calico's second group is only a view of the first, unless the apiserver lacks that.
  const ofCalico = [CALICO_POLICIES, CALICO_GLOBAL_POLICIES].flatMap(([store, v3]) => {
    const ofStore = inputOf(store);
    return [ofStore, onlyWhen(inputOf(v3), [ofStore], ({ cluster }) => cluster.gap(store)?.code === "not-applicable")];
  });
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
  return [...[NetworkPolicy, ...ADMIN_POLICIES].map(inputOf), ...ofCalico, ...ofCilium, ciliumSettings];
}

function queriesFor(resource: Resource, namespaces: readonly (string | undefined)[]): Query[] {
  if (namespaces.length === 0) return [];
  const isWide = !resource.isNamespaced || namespaces.includes(undefined) || namespaces.length > MAX_NARROW_READS;
  return isWide ? [{ resource }] : namespaces.map((namespace) => ({ resource, namespace }));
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
