import { type Family, type IP, parsedIPs } from "../address/ip.ts";
import type { AskedPort, HopID } from "../model/trace.ts";
import type { Port } from "../replay/policy/model.ts";
import { isIPType, type Node } from "../resources/core/node.ts";
import { podAddresses } from "../resources/core/pod.ts";
import type { Service } from "../resources/core/service.ts";
import type { SlimObject } from "../resources/resource.ts";
import { flatMap, present, unique } from "../util/collections.ts";
import type { Entrance } from "./connection.ts";
import type { Fault, Unknown } from "./fault.ts";
import type { End } from "./nodes/crossing.ts";

/** Whoever opens a connection: a pod, a node itself, or a machine outside the cluster. */
export interface Client extends End {
  readonly isOutside?: true;
  readonly isAPIServer?: true;
  /** What to call its place, if it is on no known node. */
  readonly place?: string;
  /** Set if the objects do not show all of how it connects. */
  readonly doubt?: Unknown;
}

export type { Port };

/** How a leg passes a Service's proxy. */
export interface Way {
  readonly entrance: Entrance;
  /** Whether the client's own node translates the address. */
  readonly isTranslatedAtHome: boolean;
  /** Whether the node that translates it leaves the source address as it is. */
  readonly keepsSource: boolean;
  /** Whether a load balancer may end the connection, and open one of its own. */
  readonly mayBeProxied: boolean;
}

/** What one hop does with a connection. */
export interface Step {
  readonly values?: readonly string[];
  readonly objects?: readonly SlimObject[];
  readonly faults?: readonly (Fault | Unknown | undefined)[];
  /** Set if a part of the hop lies beyond what objects show. That is no reason to doubt the connection. */
  readonly isUnseen?: boolean;
  /** What `--probe` saw here. */
  readonly observed?: readonly string[];
  /** The computed faults that a test connection has got past. */
  readonly overruled?: readonly (Fault | Unknown)[];
}

/** One way that a connection can take: from one client, to one address and port, and on to backends that fare alike. */
export interface Leg {
  readonly client: Client;
  readonly steps: Readonly<Partial<Record<HopID, Step>>>;
  /** What the client dials, once any name has been looked up. */
  readonly address?: IP;
  readonly port?: Port;
  /** The Service whose name or address that is. */
  readonly service?: Service;
  readonly way?: Way;
  /** The node that translates that Service's address, if it is known which one does. */
  readonly proxyNode?: Node;
  /** The name outside the cluster that the client has dialled. */
  readonly outsideName?: string;
  /** Set for a query that a DNS cache on the client's node may take in place of the Service. */
  readonly mayEndAtCache?: boolean;
  readonly backends?: readonly End[];
  /** Set if it ends somewhere outside the cluster. */
  readonly leavesCluster?: true;
  /** Set if `--exec` saw that its backends listen. */
  readonly isListening?: boolean;
  /** Whether `--exec` saw the routes and the packet rules of all the nodes on its way. It is unset without that flag. */
  readonly areNodesSeen?: boolean;
  /** Set if it could be an HTTP request for an Ingress or a Gateway. */
  readonly mayBeRouted?: boolean;
  /** Set if it ends at a proxy, which takes the request further. */
  readonly onward?: Onward;
  /** The legs of the query that looked up its name. */
  readonly lookups?: readonly Leg[];
  /** Set if test connections have shown how it fares. With a `cause` they failed, and that is one of its faults. */
  readonly probed?: { readonly cause?: Fault; readonly largePackets?: "both ways" | "one way" };
}

/** What a proxy does with a request. Each of its legs starts with the hop `route`, and has the proxy as its client. */
export interface Onward {
  readonly legs: readonly Leg[];
  /** Whether some rule takes the request. */
  readonly isTaken: boolean;
  /** Set if the routes of other hosts could not change that. They can name the nearest host, or show whose address it is. */
  readonly isSettledByHost?: boolean;
  /** What that rule does with it, as a clause. */
  readonly summary?: string;
  /** Set if neither a status nor a pod shows that there is a proxy. */
  readonly isProxyUnseen?: boolean;
  /** Services that no leg passes, but that decide which rule takes the request. */
  readonly alsoRead?: readonly Service[];
}

/** Many legs can share one. */
export function onwardsOf(legs: readonly Leg[]): Onward[] {
  return unique(present(legs.map(({ onward }) => onward)));
}

/** The proxies' own legs, each of them once. */
export function onwardLegs(legs: readonly Leg[]): Leg[] {
  return flatMap(onwardsOf(legs), (onward) => onward.legs);
}

/** A leg is copied at each hop. That is many times faster if it has all its fields from the start. */
export function startOf(client: Client, egress?: Step, nodes?: Step): Leg {
  return {
    client,
    steps: {
      name: undefined,
      route: undefined,
      service: undefined,
      "egress-policy": egress,
      nodes,
      "ingress-policy": undefined,
      port: undefined,
    },
    address: undefined,
    port: undefined,
    service: undefined,
    way: undefined,
    proxyNode: undefined,
    backends: undefined,
    leavesCluster: undefined,
    isListening: undefined,
    lookups: undefined,
    mayEndAtCache: undefined,
  };
}

/** Adds to what a hop does with the leg. */
export function withStep(leg: Leg, id: HopID, added: Step): Leg {
  const steps = { ...leg.steps };
  steps[id] = joined(steps[id], added);
  return { ...leg, steps };
}

export function joined(known: Step | undefined, added: Step): Step {
  if (!known) return added;
  if (!added.values && !added.objects && !added.isUnseen && !hasFault(added)) return known;
  return {
    values: [...(known.values ?? []), ...(added.values ?? [])],
    objects: [...(known.objects ?? []), ...(added.objects ?? [])],
    faults: [...(known.faults ?? []), ...(added.faults ?? [])],
    isUnseen: known.isUnseen ?? added.isUnseen,
  };
}

export function hasFault(step: Step | undefined): boolean {
  return step?.faults?.some(Boolean) === true;
}

export function faultsAt({ steps }: Leg, id: HopID): (Fault | Unknown)[] {
  return faultsOf(steps[id]);
}

export function faultsOf(step: Step | undefined): (Fault | Unknown)[] {
  return step?.faults?.filter((fault) => fault !== undefined) ?? [];
}

export function stops(fault: Fault | Unknown): fault is Fault & { readonly effect: "blocks" | "idles" } {
  return fault.effect === "blocks" || fault.effect === "idles";
}

/** The same fault, where something else may let the connection through all the same. */
export function threatening(fault: Fault): Fault {
  return { ...fault, effect: "threatens" };
}

export function isStopped({ steps }: Leg): boolean {
  return Object.values(steps).some((step: Step | undefined) => step?.faults?.some((fault) => fault && stops(fault)));
}

/** Whether the client has a network of its own, rather than a machine's. */
export function isOnPodNetwork({ pod }: Client): boolean {
  return pod !== undefined && !pod.hostNetwork;
}

/** The client's own addresses, as far as the objects show them. */
export function addressesOf({ pod, node, ip }: Client): IP[] {
  if (ip) return [ip];
  const ofPod = pod ? podAddresses(pod) : [];
  return parsedIPs(pod && !pod.hostNetwork ? ofPod : [...ofPod, ...(node?.addresses.filter(isIPType) ?? [])]);
}

export function familiesOf(client: Client): Family[] {
  return unique(addressesOf(client).map(({ family }) => family));
}

/** Undefined if no number was given. */
export function portOf({ number, protocol = "TCP" }: AskedPort): Port | undefined {
  return number === undefined ? undefined : { number, protocol };
}

/** A client passes over the addresses of a family that it lacks, unless there is no other. */
export function usableBy(client: Client, ips: readonly IP[]): readonly IP[] {
  if (ips.length <= 1) return ips;
  const families = familiesOf(client);
  const usable = ips.filter(({ family }) => families.includes(family));
  return usable.length > 0 ? usable : ips;
}
