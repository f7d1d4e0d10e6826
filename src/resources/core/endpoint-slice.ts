import type { V1EndpointSlice } from "@kubernetes/client-node";
import { type Address, toCompactAddress } from "../../address/ip.ts";
import { parseTime } from "../../util/time.ts";
import { identity, metadata, namespaceOf } from "../metadata.ts";
import { type ObjectOf, resource } from "../resource.ts";
import { fieldsOf } from "../shapes/api-type.ts";
import { lenient, unchecked } from "../shapes/modifiers.ts";
import { number, optionalFlag, requiredText, text } from "../shapes/scalars.ts";
import { tryParse, type Value } from "../shapes/shape.ts";
import { type Labels, list, message } from "../shapes/structures.ts";

/** The controllers record here when the change happened that made them write the object. */
export const TRIGGER_TIME_ANNOTATION = "endpoints.kubernetes.io/last-change-trigger-time";

/** It marks the endpoints of a headless Service. kube-proxy does not watch a slice that has it, whatever its value. */
export const HEADLESS_LABEL = "service.kubernetes.io/headless";

export const MANAGED_BY_LABEL = "endpointslice.kubernetes.io/managed-by";
export const SLICE_CONTROLLER = "endpointslice-controller.k8s.io";
const SERVICE_NAME_LABEL = "kubernetes.io/service-name";

/** The labels by which kube-proxy finds the slices of a Service. */
export function sliceLabelsOf(serviceName: string): Labels {
  return { [SERVICE_NAME_LABEL]: serviceName };
}

export const targetRef = message({ kind: [1, text], namespace: [2, unchecked(text)], name: [3, text], uid: [4, text] });

/** kube-proxy pairs it with the Service's port that has the same name and protocol. */
export interface EndpointPort {
  /** Empty for a port without a name. */
  readonly name: string;
  readonly protocol: string;
  readonly number?: number;
}

/** One address of a Service's backend. */
export interface Endpoint {
  readonly address: Address;
  readonly isReady: boolean;
  /** Whether it is shutting down but still serves. kube-proxy falls back on those where none is ready. */
  readonly isDraining: boolean;
  /** The ports at which kube-proxy uses it. Undefined if they are malformed. */
  readonly ports: readonly EndpointPort[] | undefined;
  /** Its label in DNS, below the name of its Service. */
  readonly hostname?: string;
  readonly nodeName?: string;
  readonly podName?: string;
  readonly podUID?: string;
}

export function podNameOf({ kind, name }: Value<typeof targetRef>): string | undefined {
  return kind === "Pod" ? name : undefined;
}

const portList = list(message({ name: [1, text], port: [3, number], protocol: [2, text] }));

/** Ports are checked only where they are used, so that malformed ones stop no run. */
export const uncheckedPorts = unchecked(portList);

/** Undefined if they are malformed. */
export function endpointPorts(raw: unknown): readonly EndpointPort[] | undefined {
  return tryParse(portList, raw)?.map(({ name = "", port, protocol = "TCP" }) => ({ name, protocol, number: port }));
}

const hinted = list(message({ name: [1, text] }));

const sliceEndpoint = message({
  addresses: [1, list(requiredText)],
  conditions: [
    2,
    message({ ready: [1, optionalFlag], serving: [2, lenient(optionalFlag)], terminating: [3, lenient(optionalFlag)] }),
  ],
  hints: [8, lenient(message({ forZones: [1, hinted], forNodes: [2, hinted] }))],
  hostname: [3, lenient(text)],
  nodeName: [6, lenient(text)],
  targetRef: [4, targetRef],
});

function toEndpoints(raw: Value<typeof sliceEndpoint>, ports: Endpoint["ports"]): Endpoint[] {
  // The API says that an endpoint without these conditions counts as ready and serving.
  const { ready = true, serving = true, terminating = false } = raw.conditions;
  return raw.addresses.map((address, index) => ({
    address: toCompactAddress(address),
    isReady: ready,
    isDraining: !ready && serving && terminating,
    // kube-proxy uses only the first address of an endpoint.
    ports: index === 0 ? ports : [],
    hostname: raw.hostname,
    nodeName: raw.nodeName,
    podName: podNameOf(raw.targetRef),
    podUID: raw.targetRef.uid,
  }));
}

export type EndpointSlice = ObjectOf<typeof EndpointSlice>;
export const EndpointSlice = resource({
  group: "discovery.k8s.io",
  versions: ["v1", "v1beta1"],
  kind: "EndpointSlice",
  apiName: "endpointslices",
  isNamespaced: true,
  singular: "EndpointSlice",
  plural: "EndpointSlices",
  shape: fieldsOf<V1EndpointSlice>()(
    message({
      metadata: [1, metadata([TRIGGER_TIME_ANNOTATION])],
      addressType: [4, unchecked(text)],
      endpoints: [2, list(sliceEndpoint)],
      ports: [3, uncheckedPorts],
    }),
  ),

  slim({ metadata, addressType, endpoints, ports: rawPorts }) {
    const ports = endpointPorts(rawPorts);
    return {
      kind: "EndpointSlice",
      ...identity(metadata),
      namespace: namespaceOf(metadata),
      labels: metadata.labels,
      serviceName: metadata.labels[SERVICE_NAME_LABEL],
      serviceUID: metadata.ownerReferences.find((owner) => owner.kind === "Service")?.uid,
      managedBy: metadata.labels[MANAGED_BY_LABEL],
      addressType: typeof addressType === "string" ? addressType : undefined,
      lastTriggered: parseTime(metadata.annotations[TRIGGER_TIME_ANNOTATION] ?? ""),
      /** Whether topology hints may keep a node from using some of the endpoints. */
      hasHints: endpoints.some(({ hints }) => hints.forZones.length + hints.forNodes.length > 0),
      ports,
      endpoints: endpoints.flatMap((endpoint) => toEndpoints(endpoint, ports)),
    };
  },
});
