import { briefMetadata, identity } from "../metadata.ts";
import { type ObjectOf, resource } from "../resource.ts";
import { lenient } from "../shapes/modifiers.ts";
import { number, requiredText } from "../shapes/scalars.ts";
import { list, object } from "../shapes/structures.ts";

/** OpenShift's record of the cluster's ranges. There is one, named `cluster`. */
export type Network = ObjectOf<typeof Network>;
export const Network = resource({
  group: "config.openshift.io",
  versions: ["v1"],
  kind: "Network",
  apiName: "networks",
  isNamespaced: false,
  isOnlyEvidence: true,
  singular: "Network",
  plural: "Networks",
  shape: object({
    metadata: briefMetadata,
    status: object({
      clusterNetwork: list(object({ cidr: requiredText, hostPrefix: lenient(number) })),
      serviceNetwork: lenient(list(requiredText)),
    }),
  }),

  slim: ({ metadata, status }) => ({
    kind: "Network",
    ...identity(metadata),
    clusterCIDRs: status.clusterNetwork.map(({ cidr }) => cidr),
    /** The prefix length of a node's subnet, for each of those. */
    hostPrefixes: status.clusterNetwork.map(({ hostPrefix }) => hostPrefix),
    serviceCIDRs: status.serviceNetwork,
  }),
});
