// The policies of all kinds, as one list.
import type { Snapshot } from "../../model/snapshot.ts";
import type { InBothGroups } from "../../resources/calico/api.ts";
import { CALICO_GLOBAL_POLICIES, CALICO_POLICIES } from "../../resources/calico/policies.ts";
import { CiliumClusterwidePolicy, CiliumNetworkPolicy } from "../../resources/cilium/policies.ts";
import { ADMIN_POLICIES } from "../../resources/policies/admin.ts";
import { NetworkPolicy } from "../../resources/policies/network-policy.ts";
import { kindKey, type KindRef, qualifiedName } from "../../resources/reference.ts";
import type { Resource, SlimObject } from "../../resources/resource.ts";
import { oncePerSnapshot } from "../fact.ts";
import type { PolicyFamily } from "./enforcer.ts";

const KINDS_BY_FAMILY: Readonly<Record<PolicyFamily, readonly Resource[]>> = {
  NetworkPolicy: [NetworkPolicy],
  AdminNetworkPolicy: ADMIN_POLICIES.filter(({ kind }) => kind === "AdminNetworkPolicy"),
  BaselineAdminNetworkPolicy: ADMIN_POLICIES.filter(({ kind }) => kind === "BaselineAdminNetworkPolicy"),
  ClusterNetworkPolicy: ADMIN_POLICIES.filter(({ kind }) => kind === "ClusterNetworkPolicy"),
  Calico: [...CALICO_POLICIES, ...CALICO_GLOBAL_POLICIES],
  Cilium: [CiliumNetworkPolicy, CiliumClusterwidePolicy],
};

const FAMILY_BY_KIND = new Map(
  Object.entries(KINDS_BY_FAMILY).flatMap(([family, kinds]) => kinds.map(({ key }) => [key, family as PolicyFamily])),
);

/** The family of a policy, or of a reference to one. */
export function familyOf(policy: KindRef): PolicyFamily {
  const family = FAMILY_BY_KIND.get(kindKey(policy));
  if (!family) throw new Error(`${kindKey(policy)} is no kind of policy`);
  return family;
}

/** Every policy that was read, each of them once. */
export const policyObjects: (cluster: Snapshot) => readonly SlimObject[] = oncePerSnapshot((cluster) => [
  ...[NetworkPolicy, ...ADMIN_POLICIES].flatMap((kind: Resource) => cluster.all(kind)),
  ...inEitherGroup(CALICO_POLICIES, cluster),
  ...inEitherGroup(CALICO_GLOBAL_POLICIES, cluster),
  ...[CiliumNetworkPolicy, CiliumClusterwidePolicy].flatMap((kind) => cluster.all(kind)),
]);

/** Files can hold a policy of Calico in either group, or in both. Of two copies, that of the store counts. */
export function inEitherGroup<T extends SlimObject>([store, v3]: InBothGroups<T>, cluster: Snapshot): T[] {
  const stored = cluster.all(store);
  const storedNames = new Set(stored.map(nameInBothGroups));
  return [...stored, ...cluster.all(v3).filter((policy) => !storedNames.has(nameInBothGroups(policy)))];
}

/** The store can put the name of the default tier before a name that the other group shows without it. */
function nameInBothGroups({ namespace, name }: SlimObject): string {
  return qualifiedName({ namespace, name: name.replace(/^default\./, "") });
}
