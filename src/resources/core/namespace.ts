import { briefMetadata, identity } from "../metadata.ts";
import { resource } from "../resource.ts";
import { object } from "../shapes/structures.ts";

/** Only whether one exists is of interest, and only on a cluster, so files and snapshots pass it over. */
export const Namespace = resource({
  group: "",
  versions: ["v1"],
  kind: "Namespace",
  apiName: "namespaces",
  isNamespaced: false,
  singular: "namespace",
  plural: "namespaces",
  shape: object({ metadata: briefMetadata }),
  slim: ({ metadata }) => ({ kind: "Namespace", ...identity({ ...metadata, namespace: undefined }) }),
});
