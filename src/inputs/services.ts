import { mayClashWithNodePort } from "../facts/serving/host-ports.ts";
import { allOffersGap } from "../facts/services/offers.ts";
import { EndpointSlice } from "../resources/core/endpoint-slice.ts";
import { Endpoints } from "../resources/core/endpoints.ts";
import { IPAddress } from "../resources/core/ip-address.ts";
import { Pod } from "../resources/core/pod.ts";
import { Service } from "../resources/core/service.ts";
import { type Input, listInput } from "./input.ts";
import { allNodes } from "./nodes.ts";

export const servicesOfNamespace = listInput({
  description: "Services of the namespace",
  resource: Service,
  queries: ({ scope }) => [{ resource: Service, namespace: scope.namespace }],
});

export const servicesOfAllNamespaces = listInput({
  description: "Services of all namespaces",
  resource: Service,
  widensScope: true,
  queries: () => [{ resource: Service }],
});

export const servicesWithNodePorts = listInput({
  description: "Services of all namespaces, if a pod has a host port that could be a node port",
  resource: Service,
  after: [allNodes],
  queries: ({ subjects }) => (subjects(Pod).some(mayClashWithNodePort) ? [{ resource: Service }] : []),
});

export const endpointSlices = listInput({
  description: "EndpointSlices",
  resource: EndpointSlice,
  queries: ({ scope }) => [{ resource: EndpointSlice, namespace: scope.namespace }],
});

/** The same read, for a rule that can also go by `savedEndpoints`. */
export const slicesOrEndpoints: Input = { ...endpointSlices, gap: allOffersGap };

/** They can show the controller's release. A live run knows that already, and so does not read them for this. */
export const savedSlices = listInput({
  description: "EndpointSlices in files",
  resource: EndpointSlice,
  queries: () => [],
  permission: undefined,
});

/** A live run never reads Endpoints, which are deprecated and say less than the slices. */
export const savedEndpoints = listInput({
  description: "Endpoints in files that hold no EndpointSlices",
  resource: Endpoints,
  queries: () => [],
  permission: undefined,
  keeps: (cluster) => cluster.all(Endpoints).filter(({ namespace }) => cluster.gap(EndpointSlice, namespace)),
});

export const ipAddresses = listInput({
  description: "IPAddresses",
  resource: IPAddress,
  queries: () => [{ resource: IPAddress }],
});
