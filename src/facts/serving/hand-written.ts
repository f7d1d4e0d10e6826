import { type IP, toNumber } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import { isExternalName } from "../../replay/apiserver/service-families.ts";
import type { Endpoint, EndpointPort } from "../../resources/core/endpoint-slice.ts";
import { Node } from "../../resources/core/node.ts";
import { isFinished, Pod } from "../../resources/core/pod.ts";
import type { Service, ServicePort } from "../../resources/core/service.ts";
import { oncePerSnapshot } from "../fact.ts";
import { nodesListing, podsListing } from "../ip-holders.ts";
import { nodePlan, ownAddressesAt } from "../networks/index.ts";
import { allocationAt, rangesInUse } from "../nodes/planned-ranges.ts";
import { isAuthoritative, podCIDRAuthority } from "../nodes/pod-cidr-authority.ts";
import type { OwnedCIDR } from "../nodes/range-index.ts";
import { allOfferLists, managedOfferLists, type OfferList } from "../services/offers.ts";
import { pairedPort } from "./routes.ts";

/** Whether its endpoints are left to people or to other programs. */
export function lacksSelector(service: Service): boolean {
  return service.selector === undefined && !isExternalName(service);
}

export function isAPIServerService({ namespace, name }: Service): boolean {
  return namespace === "default" && name === "kubernetes";
}

/** The lists of a Service's backends that do not follow from a selector. */
export function handWrittenLists(service: Service, cluster: Snapshot): OfferList[] {
  const managed = managedOfferLists(service, cluster);
  return allOfferLists(service, cluster).filter((list) => !managed.includes(list));
}

/** Whether its traffic can go to other backends than the pods that it selects here. */
export function hasOtherBackends(service: Service, cluster: Snapshot): boolean {
  if (service.clusterMesh) return true;
  return handWrittenLists(service, cluster).some(({ endpoints }) => endpoints.some(({ isReady }) => isReady));
}

/** Cilium's ingress and gateway Services list this address only so that they have one. Its agent takes their traffic. */
export function isPlaceholder({ address }: Endpoint): boolean {
  return address.text === "192.192.192.192";
}

/** kube-proxy passes over a port without a number. */
export function usablePorts(endpoints: readonly Endpoint[]): EndpointPort[] {
  return endpoints.flatMap(({ ports = [] }) => ports.filter(({ number }) => number !== undefined));
}

/** The Service's ports that none of these endpoints has. */
export function unpairedPorts({ ports }: Service, endpoints: readonly Endpoint[]): ServicePort[] {
  return ports.filter((port) => !endpoints.some((endpoint) => pairedPort(endpoint, port)));
}

/** A ready endpoint in a node's range for pods, or next to it. */
export interface PodRangeEndpoint extends OwnedCIDR {
  readonly ip: IP;
  readonly list: OfferList;
  /** Set if it lies in a gap between this podCIDR and a later one, such as a deleted node leaves. */
  readonly isInGap: boolean;
  /** Set if a pod that has finished had the address. */
  readonly wasHeld: boolean;
}

/** In the order of their addresses. */
const allPodCIDRs = oncePerSnapshot((cluster): OwnedCIDR[] =>
  cluster
    .all(Node)
    .flatMap((node) => (node.isVirtual ? [] : rangesInUse(node, cluster).map((cidr) => ({ cidr, node }))))
    .sort((a, b) => (a.cidr.first < b.cidr.first ? -1 : 1)),
);

/** A wider gap more likely parts two ranges, with other machines between them. */
const MAX_GAP_IN_BLOCKS = 4n;

function placeAmongPodCIDRs(ip: IP, cluster: Snapshot): (OwnedCIDR & { isInGap: boolean }) | undefined {
  const value = toNumber(ip);
  const all = allPodCIDRs(cluster);
  const index = all.findLastIndex(({ cidr }) => cidr.family === ip.family && cidr.first <= value);
  const before = all[index];
  // CNIs give the first two addresses of a podCIDR to the node's own bridge or tunnel.
  if (!before || value <= before.cidr.first + 1n) return undefined;
  const { first, last } = before.cidr;
  if (value <= last) return { ...before, isInGap: false };
  const next = all[index + 1]?.cidr;
  const isInGap = next?.family === ip.family && next.first - last <= (last - first + 1n) * MAX_GAP_IN_BLOCKS;
  return isInGap ? { ...before, isInGap } : undefined;
}

/** The hand-written endpoints that lie among the podCIDRs, and that no pod or node has among those read so far. */
export function suspectEndpoints(service: Service, cluster: Snapshot): PodRangeEndpoint[] {
  if (!lacksSelector(service) || isAPIServerService(service)) return [];
  return handWrittenLists(service, cluster).flatMap((list) =>
    list.endpoints.flatMap(({ address: { ip }, isReady }) => {
      const owned = ip && isReady ? placeAmongPodCIDRs(ip, cluster) : undefined;
      if (!ip || !owned) return [];
      const pods = podsListing(ip.text, cluster);
      const isHeld = !pods.every(isFinished) || nodesListing(ip, cluster).length > 0 || isKeptByNetwork(ip, cluster);
      return isHeld ? [] : { ...owned, ip, list, wasHeld: pods.length > 0 };
    }),
  );
}

/** Whether a CNI has the address for a tunnel, a router or a virtual machine. */
function isKeptByNetwork(ip: IP, cluster: Snapshot): boolean {
  const holder = allocationAt(ip, cluster)?.holder;
  return ownAddressesAt(ip, cluster).length > 0 || (holder !== undefined && holder.type !== "pod");
}

const SOME_PODS_UNREAD: Gap = { code: "not-in-input", reason: "the input may lack the pods of some namespaces" };

/** The suspect endpoints that no pod of the input holds, or why the pods that could hold them are unread. */
export function unheldEndpoints(service: Service, cluster: Snapshot): PodRangeEndpoint[] | Gap {
  const unheld: PodRangeEndpoint[] = [];
  for (const suspect of suspectEndpoints(service, cluster)) {
    const network = nodePlan(suspect.node, cluster)?.network;
    if (network?.layout === "cloud") continue;
    const authority = network ?? podCIDRAuthority(suspect.node, cluster);
    if (!isAuthoritative(authority) && authority.code === "not-applicable") continue;
    if (!isAuthoritative(authority)) return authority;
    // A borrowed address is in a block of one node, and held by a pod of another.
    const hasItsPods = network?.layout !== "borrowing" && cluster.holdsAllPodsOn(suspect.node.name);
    const isOfPlainFiles = cluster.mayLackSome(Pod) && !cluster.failureOf(Pod);
    if (!hasItsPods && !cluster.coversAllNamespaces(Pod) && !isOfPlainFiles) {
      return cluster.failureOf(Pod) ?? SOME_PODS_UNREAD;
    }
    unheld.push(suspect);
  }
  return unheld;
}
