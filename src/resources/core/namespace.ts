import { POOL_ANNOTATIONS } from "../calico/annotations.ts";
import { identity, metadata } from "../metadata.ts";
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
  shape: object({ metadata: metadata(POOL_ANNOTATIONS) }),
  slim: ({ metadata }) => ({
    kind: "Namespace",
    ...identity(metadata),
    labels: metadata.labels,
    /** Whether it tells Calico which pools its pods get their addresses from. */
    choosesPools: POOL_ANNOTATIONS.some((key) => metadata.annotations[key]),
  }),
});
