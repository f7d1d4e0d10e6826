import type { V1IPAddress } from "@kubernetes/client-node";
import { toAddress } from "../../address/ip.ts";
import { identity, metadata } from "../metadata.ts";
import { type ObjectOf, resource } from "../resource.ts";
import { fieldsOf } from "../shapes/api-type.ts";
import { text } from "../shapes/scalars.ts";
import type { Value } from "../shapes/shape.ts";
import { message } from "../shapes/structures.ts";

const MANAGER_LABEL = "ipaddress.kubernetes.io/managed-by";
const SERVICE_ALLOCATOR = "ipallocator.k8s.io";
export const SERVICE_ALLOCATOR_LABELS = { [MANAGER_LABEL]: SERVICE_ALLOCATOR };

const parentRef = message({ group: [1, text], resource: [2, text], namespace: [3, text], name: [4, text] });

/** The object that an address is allocated to. */
interface Parent {
  /** Such as `services` or `gateways.example.com`. */
  readonly resource: string;
  readonly namespace?: string;
  readonly name: string;
}

export type IPAddress = ObjectOf<typeof IPAddress>;
export const IPAddress = resource({
  group: "networking.k8s.io",
  versions: ["v1", "v1beta1", "v1alpha1"],
  kind: "IPAddress",
  apiName: "ipaddresses",
  isNamespaced: false,
  singular: "IPAddress",
  plural: "IPAddresses",
  shape: fieldsOf<V1IPAddress>()(
    message({ metadata: [1, metadata()], spec: [2, message({ parentRef: [1, parentRef] })] }),
  ),

  slim: ({ metadata, spec }) => ({
    kind: "IPAddress",
    ...identity(metadata),
    address: toAddress(metadata.name),
    isFromServiceAllocator: metadata.labels[MANAGER_LABEL] === SERVICE_ALLOCATOR,
    parent: toParent(spec.parentRef),
  }),
});

function toParent({ group, resource = "", namespace, name }: Value<typeof parentRef>): Parent | undefined {
  return name === undefined ? undefined : { resource: group ? `${resource}.${group}` : resource, namespace, name };
}
