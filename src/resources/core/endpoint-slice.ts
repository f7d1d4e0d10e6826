import type { V1EndpointSlice } from "@kubernetes/client-node";
import { type Address, toAddress } from "../../address/ip.ts";
import { parseTime } from "../../util/time.ts";
import { identity, metadata, namespaceOf } from "../metadata.ts";
import { type ObjectOf, resource } from "../resource.ts";
import { fieldsOf } from "../shapes/api-type.ts";
import { unchecked } from "../shapes/modifiers.ts";
import { number, optionalFlag, requiredText, text } from "../shapes/scalars.ts";
import { tryParse, type Value } from "../shapes/shape.ts";
import { list, object } from "../shapes/structures.ts";

/** The controllers record here when the change happened that made them write the object. */
export const TRIGGER_TIME_ANNOTATION = "endpoints.kubernetes.io/last-change-trigger-time";

export const targetRef = object({ kind: text, namespace: unchecked(text), name: text, uid: text });

/** One address of a Service's backend. */
export interface Endpoint {
  readonly address: Address;
  readonly isReady: boolean;
  readonly podName?: string;
  readonly podUID?: string;
}

export function toEndpoint(address: string, isReady: boolean, target: Value<typeof targetRef>): Endpoint {
  const podName = target.kind === "Pod" ? target.name : undefined;
  return { address: toAddress(address), isReady, podName, podUID: target.uid };
}

const slicePorts = list(object({ name: text, port: number, protocol: text }));

export type EndpointSlice = ObjectOf<typeof EndpointSlice>;
export const EndpointSlice = resource({
  group: "discovery.k8s.io",
  versions: ["v1", "v1beta1"],
  kind: "EndpointSlice",
  apiName: "endpointslices",
  isNamespaced: true,
  isNamedWithoutGroup: true,
  singular: "EndpointSlice",
  plural: "EndpointSlices",
  shape: fieldsOf<V1EndpointSlice>()(
    object({
      metadata: metadata([TRIGGER_TIME_ANNOTATION]),
      addressType: unchecked(text),
      endpoints: list(
        object({ addresses: list(requiredText), conditions: object({ ready: optionalFlag }), targetRef }),
      ),
      ports: unchecked(slicePorts),
    }),
  ),

  slim: ({ metadata, endpoints, ports }) => ({
    kind: "EndpointSlice",
    ...identity(metadata),
    namespace: namespaceOf(metadata),
    labels: metadata.labels,
    serviceName: metadata.labels["kubernetes.io/service-name"],
    serviceUID: metadata.ownerReferences.find((owner) => owner.kind === "Service")?.uid,
    managedBy: metadata.labels["endpointslice.kubernetes.io/managed-by"],
    lastTriggered: parseTime(metadata.annotations[TRIGGER_TIME_ANNOTATION] ?? ""),
    /** Undefined if they are malformed. They are only evidence, so that stops no run. */
    portNumbers: tryParse(slicePorts, ports)?.map(({ port }) => port),
    // The API says that an endpoint without the condition counts as ready.
    endpoints: endpoints.flatMap(({ addresses, conditions: { ready = true }, targetRef }) =>
      addresses.map((address) => toEndpoint(address, ready, targetRef)),
    ),
  }),
});
