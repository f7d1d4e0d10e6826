import { groupBy, unique } from "../util/collections.ts";
import { KINDS } from "../model/kinds.ts";
import { RULES } from "./index.ts";
import { type InputInfo, INPUTS } from "./inputs.ts";
import { inputsOf } from "./rule.ts";

type Read = Pick<InputInfo, "kind" | "name">;

/** A named object is fetched by its name, and all else is listed. */
function permissions(reads: readonly Read[]): object[] {
  return groupBy(reads, ({ kind, name }) => (name === undefined ? KINDS[kind].group : kind)).map((alike) => ({
    apiGroups: [KINDS[alike[0].kind].group],
    resources: unique(alike.map(({ kind }) => KINDS[kind].resource)).sort(),
    ...(alike[0].name === undefined
      ? { verbs: ["list"] }
      : { resourceNames: alike.map(({ name }) => name).sort(), verbs: ["get"] }),
  }));
}

function role(kind: string, namespace: string | undefined, reads: readonly Read[]): object {
  const metadata = { name: "network-inspect", namespace };
  return { apiVersion: "rbac.authorization.k8s.io/v1", kind, metadata, rules: permissions(reads) };
}

/** The least that lets every rule read all that it declares. */
export function readOnlyRoles(): object[] {
  const reads: Read[] = [...RULES.map(({ kind }) => ({ kind })), ...[...inputsOf(RULES)].map((input) => INPUTS[input])];
  const ofSystem = reads.filter(({ kind, name }) => name !== undefined && KINDS[kind].isNamespaced);
  const others = reads.filter((read) => !ofSystem.includes(read));
  return [role("ClusterRole", undefined, others), role("Role", "kube-system", ofSystem)];
}
