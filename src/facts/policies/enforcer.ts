// Who enforces network policies. The API accepts them whether or not anything does.
import type { Snapshot } from "../../model/snapshot.ts";
import type { EnforcerFlag } from "../../model/source.ts";
import type { Node } from "../../resources/core/node.ts";

/** Whose semantics apply. `kubernetes` stands for any engine that follows the specifications. */
export type Dialect = "kubernetes" | "calico" | "cilium";

/** The kinds of policy that an engine takes or leaves together. */
export type PolicyFamily =
  "NetworkPolicy" | "AdminNetworkPolicy" | "BaselineAdminNetworkPolicy" | "ClusterNetworkPolicy" | "Calico" | "Cilium";

export interface Enforcer {
  /** What a sentence calls it, such as "Calico" or "Flannel". Absent if no network was recognised. */
  readonly name?: string;
  /** One if the engine is known, and all that it could be otherwise. */
  readonly dialects: readonly Dialect[];
  readonly enforces: Readonly<Record<PolicyFamily, boolean | "maybe">>;
  /** The evidence, as a clause that names no node. */
  readonly because: string;
  /** Set if it may deny a connection that the policies which were read allow. It is a clause. */
  readonly mayDenyMore?: string;
}

function enforcing(...families: PolicyFamily[]): Enforcer["enforces"] {
  return {
    NetworkPolicy: families.includes("NetworkPolicy"),
    AdminNetworkPolicy: families.includes("AdminNetworkPolicy"),
    BaselineAdminNetworkPolicy: families.includes("BaselineAdminNetworkPolicy"),
    ClusterNetworkPolicy: families.includes("ClusterNetworkPolicy"),
    Calico: families.includes("Calico"),
    Cilium: families.includes("Cilium"),
  };
}

const OF_KUBERNETES = [
  "NetworkPolicy",
  "AdminNetworkPolicy",
  "BaselineAdminNetworkPolicy",
  "ClusterNetworkPolicy",
] as const;
const because = "--enforcer says so";

const STATED: Record<EnforcerFlag, Enforcer> = {
  kubernetes: { name: "the network", dialects: ["kubernetes"], enforces: enforcing(...OF_KUBERNETES), because },
  calico: { name: "Calico", dialects: ["calico"], enforces: enforcing(...OF_KUBERNETES, "Calico"), because },
  cilium: { name: "Cilium", dialects: ["cilium"], enforces: enforcing("NetworkPolicy", "Cilium"), because },
  none: { name: "the network", dialects: ["kubernetes"], enforces: enforcing(), because },
};

const UNRECOGNISED: Enforcer = {
  dialects: ["kubernetes", "calico", "cilium"],
  enforces: {
    NetworkPolicy: "maybe",
    AdminNetworkPolicy: "maybe",
    BaselineAdminNetworkPolicy: "maybe",
    ClusterNetworkPolicy: "maybe",
    Calico: "maybe",
    Cilium: "maybe",
  },
  because: "no agent that is known to enforce policies was found",
};

/** For the pods of a node or, without one, for a pod on any node. Nodes that are alike get the very same object. */
export function enforcerOn(_node: Node | undefined, { supplied }: Snapshot): Enforcer {
  return supplied.enforcer ? STATED[supplied.enforcer] : UNRECOGNISED;
}
