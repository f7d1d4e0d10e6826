// What else may decide a connection, besides the policies that were read and that select its pods.
import { oncePerObject, oncePerSnapshot } from "../../facts/fact.ts";
import { groupInUse } from "../../facts/networks/calico/objects.ts";
import { ciliumConfigMap, ciliumSetting } from "../../facts/networks/cilium/settings.ts";
import { type Enforcer, enforcerOn } from "../../facts/policies/enforcer.ts";
import { familyOf, inEitherGroup } from "../../facts/policies/objects.ts";
import { hasPoliciesNear, policiesIn } from "../../facts/policies/policies.ts";
import { unreadDoubt } from "../../facts/policies/translation.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { CALICO_GLOBAL_POLICIES, CALICO_POLICIES } from "../../resources/calico/policies.ts";
import { CALICO_HOST_ENDPOINTS } from "../../resources/calico/policy-parts.ts";
import { CiliumClusterwidePolicy, CiliumNetworkPolicy } from "../../resources/cilium/policies.ts";
import type { Node } from "../../resources/core/node.ts";
import type { Pod } from "../../resources/core/pod.ts";
import { ADMIN_POLICIES } from "../../resources/policies/admin.ts";
import { NetworkPolicy } from "../../resources/policies/network-policy.ts";
import type { Resource } from "../../resources/resource.ts";
import { getOrMake, indexBy } from "../../util/collections.ts";
import { undecided, type Unknown } from "../fault.ts";
import { objectNames } from "../object-names.ts";
import { whyMoreMayExist } from "../unread-kinds.ts";

const unreadByNamespace = oncePerObject<Enforcer, Map<string, Unknown | undefined>>(() => new Map());

/** Why the policies that were read may not be all that apply to a pod, or may not be whole. */
export function whyPoliciesMayBeUnread(pod: Pod, enforcer: Enforcer, cluster: Snapshot): Unknown | undefined {
  const { namespace, hostNetwork } = pod;
  return getOrMake(unreadByNamespace(enforcer, cluster), hostNetwork ? "" : namespace, () => {
    const lack = cluster.supplied.lacks?.["policy-details"];
    if (lack && !hostNetwork && hasPoliciesNear(namespace, cluster)) return undecided("network-policy", lack.reason);
    const kinds = (hostNetwork ? kindsForHosts(cluster) : allKinds(cluster)).filter(
      ({ ref }) => enforcer.enforces[familyOf(ref)] !== false,
    );
    return whyMoreMayExist({ link: "network-policy", kinds, noun: "network policies", namespace }, cluster);
  });
}

function allKinds(cluster: Snapshot): Resource[] {
  const namespaced = [...ofCalico(CALICO_POLICIES, cluster), CiliumNetworkPolicy];
  return [NetworkPolicy, ...ADMIN_POLICIES, ...namespaced, ...kindsForHosts(cluster)];
}

/** Only the global policies of Calico and Cilium can guard a node, and so its hostNetwork pods. */
function kindsForHosts(cluster: Snapshot): Resource[] {
  return [...ofCalico(CALICO_GLOBAL_POLICIES, cluster), CiliumClusterwidePolicy];
}

function ofCalico(groups: typeof CALICO_POLICIES, cluster: Snapshot): Resource[] {
  return [groupInUse(groups, cluster), ...groups.filter((group) => cluster.failureOf(group)?.code === "failed")];
}

const hostPolicies = oncePerSnapshot((cluster) =>
  policiesIn(undefined, cluster).filter(({ guardsHosts }) => guardsHosts),
);
const hostEndpointsByNode = oncePerSnapshot((cluster) =>
  indexBy(inEitherGroup(CALICO_HOST_ENDPOINTS, cluster), ({ nodeName = "" }) => [nodeName]),
);

export function guardsForwarding(cluster: Snapshot): boolean {
  return hostPolicies(cluster).some(({ guardsHosts }) => guardsHosts === "forwarded traffic too");
}

/** The policies of a node itself are not replayed. `isForwarded` is for a connection of one of its pods. */
export function whyHostPolicyDecides(node: Node, isForwarded: boolean, cluster: Snapshot): Unknown | undefined {
  const policies = hostPolicies(cluster).filter(
    ({ guardsHosts }) => !isForwarded || guardsHosts === "forwarded traffic too",
  );
  if (policies.length === 0) return undefined;
  const { enforces } = enforcerOn(node, cluster);
  const ofFamily = (family: "Calico" | "Cilium"): typeof policies =>
    policies.filter(({ object }) => familyOf(object) === family && enforces[family] !== false);
  const lead = `a host policy also decides on node ${node.name}`;

  if (ofFamily("Calico").length > 0) {
    const endpoints = hostEndpointsByNode(cluster).get(node.name);
    if (endpoints) return undecided("network-policy", `${lead}, which has ${objectNames(endpoints)}`);
    const unread = unreadDoubt(CALICO_HOST_ENDPOINTS, cluster);
    if (unread) return undecided("network-policy", `a host policy may also decide, as ${unread.because}`);
  }
  const hasFirewall = !ciliumConfigMap(cluster) || ciliumSetting("enable-host-firewall", cluster) === "true";
  const guarding = hasFirewall ? ofFamily("Cilium").map(({ object }) => object) : [];
  return guarding.length > 0
    ? undecided("network-policy", `${lead}, if ${objectNames(guarding)} selects it`)
    : undefined;
}
