import { identity, labelledMetadata } from "../metadata.ts";
import { type ObjectOf, resource } from "../resource.ts";
import { object } from "../shapes/structures.ts";

/** The apiserver gives every namespace this label, with its name. */
export const NAMESPACE_NAME_LABEL = "kubernetes.io/metadata.name";

/** Policies and pools select namespaces by their labels. */
export type Namespace = ObjectOf<typeof Namespace>;
export const Namespace = resource({
  group: "",
  versions: ["v1"],
  kind: "Namespace",
  apiName: "namespaces",
  isNamespaced: false,
  isOnlyEvidence: true,
  isSeldomNeeded: true,
  singular: "namespace",
  plural: "namespaces",
  shape: object({ metadata: labelledMetadata }),
  slim: ({ metadata }) => ({ kind: "Namespace", ...identity(metadata), labels: metadata.labels }),
});
