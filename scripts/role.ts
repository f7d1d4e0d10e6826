import yaml from "js-yaml";
import { groupBy, unique } from "../src/model/collections.ts";
import { KINDS } from "../src/model/kinds.ts";
import { RULES } from "../src/rules/index.ts";
import { type InputInfo, INPUTS } from "../src/rules/inputs.ts";
import { inputsOf } from "../src/rules/rule.ts";

export const ROLE_PATH = "docs/role.yaml";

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

/** The least that lets every rule read all that it declares. */
export function readOnlyRole(): string {
  const reads: Read[] = [...RULES.map(({ kind }) => ({ kind })), ...[...inputsOf(RULES)].map((input) => INPUTS[input])];
  const isOfSystem = ({ kind, name }: Read): boolean => name !== undefined && KINDS[kind].isNamespaced;
  const role = (kind: string, namespace: string | undefined, own: readonly Read[]): string =>
    yaml.dump(
      {
        apiVersion: "rbac.authorization.k8s.io/v1",
        kind,
        metadata: { name: "network-inspect", namespace },
        rules: permissions(own),
      },
      { flowLevel: 3, quotingType: '"' },
    );
  return [
    "# Written by `npm run docs` from what the rules declare.\n" +
      role(
        "ClusterRole",
        undefined,
        reads.filter((read) => !isOfSystem(read)),
      ),
    role("Role", "kube-system", reads.filter(isOfSystem)),
  ].join("---\n");
}
