// What `ip` reads of the pods, the EndpointSlices and the IPAddresses when it is asked for a few single addresses.
import { holdsIP, type IP, texts } from "../address/ip.ts";
import { anyContains } from "../address/span.ts";
import { nodesListing, podsListing } from "../facts/ip-holders.ts";
import { isHolder } from "../facts/networks/holders.ts";
import { ownAddressesAt } from "../facts/networks/index.ts";
import { spansOf } from "../facts/networks/parts.ts";
import { allocationAt } from "../facts/nodes/planned-ranges.ts";
import { networkPools } from "../facts/pools/index.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Query } from "../model/source.ts";
import { EndpointSlice, MANAGED_BY_LABEL, SLICE_CONTROLLER } from "../resources/core/endpoint-slice.ts";
import { IPAddress } from "../resources/core/ip-address.ts";
import { isFinished, Pod } from "../resources/core/pod.ts";
import { Service, serviceAddresses } from "../resources/core/service.ts";
import { AttachmentDefinition } from "../resources/multus/definition.ts";
import { type Input, listInput, type Progress } from "./input.ts";
import { IPAM_KINDS } from "./networks.ts";
import { ALL_PODS, nodeNamesOf, ownIPsOf, podsWithIPs } from "./pods.ts";
import { POOL_EVIDENCE } from "./pools.ts";

/** The pods of a node that has the address may share it or take one of its ports. Any node's pods show the CNI. */
function nearAddresses({ cluster, scope: { addresses = [] } }: Progress): Query[] {
  if (cluster.coversAllNamespaces(Pod)) return [];
  const nodeNames = addresses.flatMap((ip) => nodesListing(ip, cluster)).map(({ name }) => name);
  const holders = addresses.flatMap(({ text }) => podsListing(text, cluster));
  // A pod that shares a holder's second IP most likely shares its first too, by which it can be found on any node.
  return podsWithIPs([...addresses, ...ownIPsOf(holders)], cluster, [
    ...nodeNames,
    ...nodeNamesOf(holders).slice(0, 1),
  ]);
}

const podsWithAddresses = listInput({
  description: "pods with the addresses",
  resource: Pod,
  queries: nearAddresses,
  // By then the nodes have been read.
  followUp: nearAddresses,
});

const podsInPlannedRanges = listInput({
  description: "pods with the addresses",
  resource: Pod,
  after: POOL_EVIDENCE,
  outdates: IPAM_KINDS,
  queries: nearAddresses,
  followUp: ({ cluster, scope: { addresses = [] } }) =>
    cluster.coversAllNamespaces(Pod) || addresses.every((ip) => isAccountedFor(ip, cluster)) ? [] : [ALL_PODS],
});

/** Any slice can list an address that a pod of another namespace now has, and no selector finds it. */
const slicesWithAddresses = listInput({
  description: "EndpointSlices",
  resource: EndpointSlice,
  queries: ({ scope: { addresses = [] } }) => [
    { resource: EndpointSlice, labelSelector: `${MANAGED_BY_LABEL}=${SLICE_CONTROLLER}`, mentions: texts(addresses) },
    // Others than the controller may spell an address in another way.
    { resource: EndpointSlice, labelSelector: `${MANAGED_BY_LABEL}!=${SLICE_CONTROLLER}` },
  ],
});

const recordsOfAddresses = listInput({
  description: "IPAddresses",
  resource: IPAddress,
  queries: ({ scope: { addresses = [] } }) => addresses.map(({ text }) => ({ resource: IPAddress, listedName: text })),
});

export const AT_ADDRESSES: readonly Input[] = [
  podsWithAddresses,
  podsInPlannedRanges,
  slicesWithAddresses,
  recordsOfAddresses,
];

/** Whether the address has a holder, and nothing suggests another that only a list of all pods would show. */
function isAccountedFor(ip: IP, cluster: Snapshot): boolean {
  const pods = podsListing(ip.text, cluster).filter((pod) => !isFinished(pod));
  // Whether an IPAM's entry has leaked depends on every pod.
  const recorded = allocationAt(ip, cluster)?.holder;
  if (recorded?.type === "pod" && !pods.some((pod) => isHolder(recorded, pod))) return false;
  // No selector finds a pod by the address of a secondary interface.
  const secondaryPools = networkPools(cluster).filter(({ use }) => use === "a secondary network");
  if (anyContains(secondaryPools.flatMap(spansOf), ip)) return false;
  if (pods.some(({ hostNetwork }) => !hostNetwork)) return true;
  if (cluster.holdsAny(AttachmentDefinition)) return false;
  return nodesListing(ip, cluster).length > 0 || ownAddressesAt(ip, cluster).length > 0 || isOfService(ip, cluster);
}

function isOfService(ip: IP, cluster: Snapshot): boolean {
  return cluster
    .all(Service)
    .some((service) => holdsIP([...serviceAddresses(service), ...service.externalIPs, ...service.ingressIPs], ip));
}
