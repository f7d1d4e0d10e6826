import { ADD_ON } from "../add-on.ts";
import { briefMetadata, identity, namespaceOf } from "../metadata.ts";
import { type ObjectOf, resource } from "../resource.ts";
import { freeText, text } from "../shapes/scalars.ts";
import { list, object } from "../shapes/structures.ts";

const networkContainer = object({
  type: text,
  primaryIP: text,
  subnetAddressSpace: text,
  status: freeText,
  ipAssignments: list(object({ ip: text })),
});

/** The pod addresses that Azure has given to the node of the same name. */
export type NodeNetworkConfig = ObjectOf<typeof NodeNetworkConfig>;

export const NodeNetworkConfig = resource({
  ...ADD_ON,
  group: "acn.azure.com",
  versions: ["v1alpha"],
  kind: "NodeNetworkConfig",
  apiName: "nodenetworkconfigs",
  isNamespaced: true,
  singular: "NodeNetworkConfig",
  plural: "NodeNetworkConfigs",
  shape: object({ metadata: briefMetadata, status: object({ networkContainers: list(networkContainer) }) }),
  slim: ({ metadata, status }) => ({
    kind: "NodeNetworkConfig",
    ...identity(metadata),
    namespace: namespaceOf(metadata),
    containers: status.networkContainers.map(({ type = "vnet", primaryIP, ipAssignments, ...container }) => ({
      isOverlay: type === "overlay",
      subnet: container.subnetAddressSpace,
      status: container.status,
      /** CIDRs or single IPs. In the mode `vnet`, the primary IP is not for pods. */
      ranges: [type === "vnet" ? undefined : primaryIP, ...ipAssignments.map(({ ip }) => ip)].filter(
        (range) => range !== undefined,
      ),
    })),
  }),
});
