// Hand-written endpoints that nothing holds: the address of a pod that has gone, or another Service's ClusterIP.
import { type IP, toNumber } from "../../address/ip.ts";
import { kubectl } from "../../advice/kubectl.ts";
import { oncePerSnapshot } from "../../facts/fact.ts";
import { nodesListing, podsListing } from "../../facts/ip-holders.ts";
import { nodePlan, ownAddressesAt } from "../../facts/networks/index.ts";
import { allocationAt, rangesInUse } from "../../facts/nodes/planned-ranges.ts";
import { isAuthoritative, podCIDRAuthority } from "../../facts/nodes/pod-cidr-authority.ts";
import type { OwnedCIDR } from "../../facts/nodes/range-index.ts";
import { handWrittenLists, isAPIServerService, lacksSelector, type OfferList } from "../../facts/services/offers.ts";
import { servicesHolding } from "../../facts/services/service-allocations.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import { isHeadless } from "../../replay/apiserver/service-families.ts";
import { Node } from "../../resources/core/node.ts";
import { isFinished, Pod } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { groupBy, type NonEmpty, unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import type { Delivery } from "../connection.ts";
import { blocks, type Fault } from "../fault.ts";
import { writtenAs } from "./hand-written.ts";

/** An address in a node's range for pods, or next to it. */
export interface PodRangeAddress extends OwnedCIDR {
  readonly ip: IP;
  /** Set if it lies in a gap between this podCIDR and a later one, such as a deleted node leaves. */
  readonly isInGap: boolean;
  /** Set if a pod that has finished had the address. */
  readonly wasHeld: boolean;
}

export interface PodRangeEndpoint extends PodRangeAddress {
  readonly list: OfferList;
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
      const suspect = ip && isReady ? suspectAddress(ip, cluster) : undefined;
      return suspect ? { ...suspect, list } : [];
    }),
  );
}

/** The same for any one address. */
export function suspectAddress(ip: IP, cluster: Snapshot): PodRangeAddress | undefined {
  const owned = placeAmongPodCIDRs(ip, cluster);
  if (!owned) return undefined;
  const pods = podsListing(ip.text, cluster);
  const isHeld = !pods.every(isFinished) || nodesListing(ip, cluster).length > 0 || isKeptByNetwork(ip, cluster);
  return isHeld ? undefined : { ...owned, ip, wasHeld: pods.length > 0 };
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
    const result = isUnheld(suspect, cluster);
    if (typeof result !== "boolean") return result;
    if (result) unheld.push(suspect);
  }
  return unheld;
}

/** Whether only a pod could have the address and none has, or why that is unknown. */
export function isUnheld({ node }: PodRangeAddress, cluster: Snapshot): boolean | Gap {
  const network = nodePlan(node, cluster)?.network;
  if (network?.layout === "cloud") return false;
  const authority = network ?? podCIDRAuthority(node, cluster);
  if (!isAuthoritative(authority)) return authority.code === "not-applicable" ? false : authority;
  // A borrowed address is in a block of one node, and held by a pod of another.
  const hasItsPods = network?.layout !== "borrowing" && cluster.holdsAllPodsOn(node.name);
  const isOfPlainFiles = cluster.mayLackSome(Pod) && !cluster.failureOf(Pod);
  if (hasItsPods || cluster.coversAllNamespaces(Pod) || isOfPlainFiles) return true;
  return cluster.failureOf(Pod) ?? SOME_PODS_UNREAD;
}

/** An address in a gap is only likely to have been a pod's, so no rule reports it. */
export function unheldEndpoint(unheld: NonEmpty<PodRangeEndpoint>, service: Service): Fault {
  const addresses = listed(unique(unheld.map(({ ip }) => ip.text)));
  const what = `a pod at ${addresses}, to which ${qualifiedName(service)} sends traffic`;
  const isInferred = unheld.some(({ isInGap }) => isInGap);
  return blocks("backends", {
    rule: isInferred ? undefined : "service-endpoint-unheld",
    isInferred,
    because: `it has a hand-written endpoint at ${addresses}, a pod address that no pod holds`,
    remedy:
      "A pod's IP changes whenever it is replaced, so give the Service a selector. Otherwise correct the address.",
    kubectl: [kubectl("edit", writtenAs(unheld[0].list, service))],
    restsOn: unheld.every(({ wasHeld }) => wasHeld) ? undefined : { absenceOf: Pod, what },
  });
}

/** Each unheld address with its fault. */
export function unheldAddresses(service: Service, cluster: Snapshot): [string, Fault][] {
  const unheld = unheldEndpoints(service, cluster);
  if ("code" in unheld) return [];
  return groupBy(unheld, ({ isInGap, wasHeld }) => [isInGap, wasHeld].join()).flatMap((alike) => {
    const fault = unheldEndpoint(alike, service);
    return alike.map(({ ip }): [string, Fault] => [ip.text, fault]);
  });
}

/** A packet's destination is rewritten only once. The clients of a headless Service go to the ClusterIP themselves. */
export function virtualEndpoint({ service, target }: Delivery, cluster: Snapshot): Fault | undefined {
  const { ip } = target.address;
  if (!ip || target.pod || isHeadless(service)) return undefined;
  const [holder] = servicesHolding(ip, cluster);
  if (!holder) return undefined;
  return blocks("backends", {
    because: `its endpoint ${ip.text} is the ClusterIP of Service ${qualifiedName(holder)}, and kube-proxy does not forward to one`,
    remedy: "List the backends' own addresses, or make this an ExternalName Service for the other's DNS name.",
    isInferred: true,
  });
}
