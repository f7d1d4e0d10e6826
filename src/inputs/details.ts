import type { FieldGroup } from "../model/source.ts";
import { EndpointSlice } from "../resources/core/endpoint-slice.ts";
import { Node } from "../resources/core/node.ts";
import { Pod } from "../resources/core/pod.ts";
import { Service } from "../resources/core/service.ts";
import type { Resource } from "../resources/resource.ts";
import type { Input } from "./input.ts";

// Groups of fields that a source can lack although it has the objects. A missing field looks just like one that is unset,
// so a rule that would take it for a fault lists the group under `needs`.

function details(name: FieldGroup, resource: Resource): Input {
  return { resource, after: [], queries: () => [], gap: ({ supplied }) => supplied.lacks?.[name], keeps: () => [] };
}

export const podDetails = details("pod-details", Pod);
export const serviceDetails = details("service-details", Service);
export const endpointDetails = details("endpoint-details", EndpointSlice);
export const networkDetails = details("network-details", Node);
export const clientDetails = details("client-details", Pod);
export const policyDetails = details("policy-details", Pod);
export const routeDetails = details("route-details", Pod);
