import { groupBy, type NonEmpty, unique } from "../util/collections.ts";
import type { Permission } from "./input.ts";

/** The only namespace that every cluster has and that holds configuration. The roles have to apply on any cluster. */
const SYSTEM_NAMESPACE = "kube-system";
const RBAC_VERSION = "rbac.authorization.k8s.io/v1";

/** The ClusterRole and the Role that allow these reads and no others. */
export function rolesFor(permissions: readonly Permission[]): object[] {
  const inSystem = permissions.filter(({ object }) => object !== "any" && object?.namespace === SYSTEM_NAMESPACE);
  const others = permissions.filter((permission) => !inSystem.includes(permission));
  return [role("ClusterRole", undefined, others), role("Role", SYSTEM_NAMESPACE, inSystem)];
}

/** A ClusterRole for one subresource of the core group, such as `pods/exec`. */
export function subresourceRole(name: string, subresource: string, verbs: readonly string[]): object {
  const rules = [{ apiGroups: [""], resources: [subresource], verbs }];
  return { apiVersion: RBAC_VERSION, kind: "ClusterRole", metadata: { name }, rules };
}

function role(kind: string, namespace: string | undefined, permissions: readonly Permission[]): object {
  const metadata = { name: "network-inspect", namespace };
  // The lists of one group share an entry. Names apply to all of an entry's resources, so each resource needs its own.
  const entries = groupBy(permissions, ({ resource, object }) => (object ? `get ${resource.key}` : resource.group));
  return { apiVersion: RBAC_VERSION, kind, metadata, rules: entries.map(policyRule) };
}

function policyRule(permissions: NonEmpty<Permission>): object {
  const { nonResourceURL } = permissions[0].resource;
  if (nonResourceURL !== undefined) return { nonResourceURLs: [nonResourceURL], verbs: ["get"] };
  const apiGroups = [permissions[0].resource.group];
  const resources = unique(permissions.map(({ resource }) => resource.apiName)).sort();
  if (permissions[0].object === undefined) return { apiGroups, resources, verbs: ["list", "watch"] };
  const names = unique(permissions.flatMap(({ object }) => (typeof object === "object" ? object.name : []))).sort();
  return { apiGroups, resources, ...(names.length > 0 && { resourceNames: names }), verbs: ["get"] };
}
