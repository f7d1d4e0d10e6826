// Antrea's own policies. Their rules are not evaluated, so all that counts is whether there are any.
import { ADD_ON } from "../add-on.ts";
import { briefMetadata, identity, namespaceOf } from "../metadata.ts";
import { type Resource, resource } from "../resource.ts";
import { object } from "../shapes/structures.ts";

const COMMON = {
  ...ADD_ON,
  group: "crd.antrea.io",
  versions: ["v1beta1", "v1alpha1"],
  shape: object({ metadata: briefMetadata }),
} as const;

export const ANTREA_POLICIES: readonly Resource[] = [
  resource({
    ...COMMON,
    kind: "ClusterNetworkPolicy",
    apiName: "clusternetworkpolicies",
    isNamespaced: false,
    singular: "Antrea ClusterNetworkPolicy",
    plural: "Antrea ClusterNetworkPolicies",
    slim: ({ metadata }) => ({ kind: "ClusterNetworkPolicy", ...identity(metadata) }),
  }),
  resource({
    ...COMMON,
    kind: "NetworkPolicy",
    apiName: "networkpolicies",
    isNamespaced: true,
    singular: "Antrea NetworkPolicy",
    plural: "Antrea NetworkPolicies",
    slim: ({ metadata }) => ({ kind: "NetworkPolicy", ...identity(metadata), namespace: namespaceOf(metadata) }),
  }),
];
