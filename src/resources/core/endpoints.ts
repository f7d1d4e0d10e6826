import type { V1Endpoints } from "@kubernetes/client-node";
import { parseTime } from "../../util/time.ts";
import { identity, metadata, namespaceOf } from "../metadata.ts";
import { type ObjectOf, resource } from "../resource.ts";
import { fieldsOf } from "../shapes/api-type.ts";
import { requiredText } from "../shapes/scalars.ts";
import { list, object } from "../shapes/structures.ts";
import { targetRef, toEndpoint, TRIGGER_TIME_ANNOTATION } from "./endpoint-slice.ts";

const OVER_CAPACITY_ANNOTATION = "endpoints.kubernetes.io/over-capacity";

const addresses = list(object({ ip: requiredText, targetRef }));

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
      subsets: list(object({ addresses, notReadyAddresses: addresses })),
    }),
  ),

  slim: ({ metadata, subsets }) => ({
    kind: "Endpoints",
    ...identity(metadata),
    namespace: namespaceOf(metadata),
    lastTriggered: parseTime(metadata.annotations[TRIGGER_TIME_ANNOTATION] ?? ""),
    /** Whether the controller has left addresses out, as it writes at most 1,000. */
    isTruncated: metadata.annotations[OVER_CAPACITY_ANNOTATION] === "truncated",
    endpoints: subsets.flatMap((subset) => [
      ...subset.addresses.map(({ ip, targetRef }) => toEndpoint(ip, true, targetRef)),
      ...subset.notReadyAddresses.map(({ ip, targetRef }) => toEndpoint(ip, false, targetRef)),
    ]),
  }),
});
