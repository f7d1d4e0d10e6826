import type { V1Endpoints } from "@kubernetes/client-node";
import { toAddress } from "../../address/ip.ts";
import { parseTime } from "../../util/time.ts";
import { identity, metadata, namespaceOf } from "../metadata.ts";
import { type ObjectOf, resource } from "../resource.ts";
import { fieldsOf } from "../shapes/api-type.ts";
import { lenient } from "../shapes/modifiers.ts";
import { requiredText, text } from "../shapes/scalars.ts";
import type { Value } from "../shapes/shape.ts";
import { list, object } from "../shapes/structures.ts";
import {
  type Endpoint,
  endpointPorts,
  podNameOf,
  targetRef,
  TRIGGER_TIME_ANNOTATION,
  uncheckedPorts,
} from "./endpoint-slice.ts";

const OVER_CAPACITY_ANNOTATION = "endpoints.kubernetes.io/over-capacity";

const addresses = list(object({ ip: requiredText, hostname: lenient(text), nodeName: lenient(text), targetRef }));
const subset = object({ addresses, notReadyAddresses: addresses, ports: uncheckedPorts });

function toEndpoints(raw: Value<typeof subset>): Endpoint[] {
  const ports = endpointPorts(raw.ports);
  const convert = (entries: Value<typeof addresses>, isReady: boolean): Endpoint[] =>
    entries.map(({ ip, hostname, nodeName, targetRef }) => ({
      address: toAddress(ip),
      isReady,
      isDraining: false,
      ports,
      hostname,
      nodeName,
      podName: podNameOf(targetRef),
      podUID: targetRef.uid,
    }));
  return [...convert(raw.addresses, true), ...convert(raw.notReadyAddresses, false)];
}

/** What came before EndpointSlices: one object for each Service, with the same name. Many dumps hold only these. */
export type Endpoints = ObjectOf<typeof Endpoints>;
export const Endpoints = resource({
  group: "",
  versions: ["v1"],
  kind: "Endpoints",
  apiName: "endpoints",
  isNamespaced: true,
  isOnlyEvidence: true,
  isFallback: true,
  singular: "Endpoints",
  plural: "Endpoints",
  shape: fieldsOf<V1Endpoints>()(
    object({
      metadata: metadata([TRIGGER_TIME_ANNOTATION, OVER_CAPACITY_ANNOTATION]),
      subsets: list(subset),
    }),
  ),

  slim: ({ metadata, subsets }) => ({
    kind: "Endpoints",
    ...identity(metadata),
    namespace: namespaceOf(metadata),
    labels: metadata.labels,
    lastTriggered: parseTime(metadata.annotations[TRIGGER_TIME_ANNOTATION] ?? ""),
    /** Whether the controller has left addresses out, as it writes at most 1,000. */
    isTruncated: metadata.annotations[OVER_CAPACITY_ANNOTATION] === "truncated",
    endpoints: subsets.flatMap(toEndpoints),
  }),
});
