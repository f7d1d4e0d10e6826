import { identity, labelledMetadata, namespaceOf } from "../metadata.ts";
import { resource } from "../resource.ts";
import { object } from "../shapes/structures.ts";

/** Calico's policies can select pods by the labels of their service account. Nothing else of it is read. */
export const ServiceAccount = resource({
  group: "",
  versions: ["v1"],
  kind: "ServiceAccount",
  apiName: "serviceaccounts",
  isNamespaced: true,
  isOnlyEvidence: true,
  isSeldomNeeded: true,
  singular: "ServiceAccount",
  plural: "ServiceAccounts",
  shape: object({ metadata: labelledMetadata }),
  slim: ({ metadata }) => ({
    kind: "ServiceAccount",
    ...identity(metadata),
    namespace: namespaceOf(metadata),
    labels: metadata.labels,
  }),
});
