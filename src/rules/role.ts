import { CONNECTION_INPUTS } from "../inputs/connections.ts";
import { namespaceInDoubt } from "../inputs/namespace.ts";
import { rolesFor, subresourceRole } from "../inputs/role.ts";
import { RULES } from "./index.ts";
import { inputsOf } from "./rule.ts";

/** The least that lets every rule list its subjects and read the inputs that it declares, and lets a trace read its own. */
export function readOnlyRoles(): object[] {
  const ofSubjects = RULES.flatMap(({ subject }) => (subject.isDerived ? [] : { resource: subject }));
  const ofInputs = [...inputsOf(RULES), ...CONNECTION_INPUTS, namespaceInDoubt].flatMap(
    ({ permission }) => permission ?? [],
  );
  return rolesFor([...ofSubjects, ...ofInputs]);
}

/** The flags that need more than reading. */
export type ExtraRoles = Readonly<Record<keyof typeof POWERFUL_ROLES, boolean>>;

/** A role that allows far more than the plugin does with it, and so is never part of the read-only one. */
export interface PowerfulRole {
  /** For whoever is asked to bind it. */
  readonly warning: string;
  readonly role: object;
}

export const POWERFUL_ROLES = {
  exec: {
    warning: "Only for --exec. It lets its holder run any command in any container, so bind it in single namespaces.",
    role: subresourceRole("network-inspect-exec", "pods/exec", ["get", "create"]),
  },
  kubelet: {
    warning:
      "Only for --kubelet. It lets its holder run any command in any container of any node, so bind it only to administrators.",
    role: subresourceRole("network-inspect-kubelet", "nodes/proxy", ["get"]),
  },
} satisfies Record<string, PowerfulRole>;
