// The policies that Antrea and EKS add. Their rules are not evaluated, so all that counts is whether there are any.
import { ADD_ON } from "../add-on.ts";
import { briefMetadata, identity, namespaceOf } from "../metadata.ts";
import { type Resource, resource } from "../resource.ts";
import { object } from "../shapes/structures.ts";

/** Each project has a ClusterNetworkPolicy, and one kind with a namespace. */
function policiesOf(project: string, api: Pick<Resource, "group" | "versions">, namespacedKind: string): Resource[] {
  const common = { ...ADD_ON, ...api, shape: object({ metadata: briefMetadata }) };
  const namesOf = (kind: string): Pick<Resource, "kind" | "apiName" | "singular" | "plural"> => {
    const plural = kind.replace(/y$/, "ies");
    return { kind, apiName: plural.toLowerCase(), singular: `${project} ${kind}`, plural: `${project} ${plural}` };
  };
  return [
    resource({
      ...common,
      ...namesOf("ClusterNetworkPolicy"),
      isNamespaced: false,
      slim: ({ metadata }) => ({ kind: "ClusterNetworkPolicy", ...identity(metadata) }),
    }),
    resource({
      ...common,
      ...namesOf(namespacedKind),
      isNamespaced: true,
      slim: ({ metadata }) => ({ kind: namespacedKind, ...identity(metadata), namespace: namespaceOf(metadata) }),
    }),
  ];
}

export const ANTREA_POLICIES = policiesOf(
  "Antrea",
  { group: "crd.antrea.io", versions: ["v1beta1", "v1alpha1"] },
  "NetworkPolicy",
);
export const EKS_POLICIES = policiesOf(
  "EKS",
  { group: "networking.k8s.aws", versions: ["v1alpha1"] },
  "ApplicationNetworkPolicy",
);
export const UNEVALUATED_POLICIES: readonly Resource[] = [...ANTREA_POLICIES, ...EKS_POLICIES];
