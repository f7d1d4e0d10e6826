import { type IP, localScope, parsedIPs } from "../../address/ip.ts";
import type { Listener } from "../../model/pod-view.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import { isExternalName, isHeadless } from "../../replay/apiserver/service-families.ts";
import { type Pod, podAddresses, revisionOf } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { groupBy, indexBy, unique } from "../../util/collections.ts";
import { oncePerObject } from "../fact.ts";
import { isLivePod } from "../pods/liveness.ts";
import { type PortRoute, routingOf, type RouteTarget } from "./routes.ts";

const PODS_PER_WORKLOAD = 3;

/** Whether a pod takes connections at its own address and a port. */
export interface Listening {
  /** `elsewhere` is another address of the pod, such as that of a second interface. */
  readonly result: "listens" | "nothing" | "loopback" | "other family" | "elsewhere";
  /** Set if only a socket on `::` takes an IPv4 target. It can opt out of IPv4, which the kernel's tables do not show. */
  readonly isAssumed: boolean;
  /** The pod that was looked into. It may be another of the same workload. */
  readonly seenIn: Pod;
  /** All of that pod's listeners in the port's protocol. */
  readonly listeners: readonly Listener[];
  /** Set if the pod has the same port number open in another protocol. */
  readonly otherProtocol?: string;
}

/** Pods with the same key run the same program in the same state. A pod without an owner is like no other. */
function likenessKey(pod: Pod): string {
  return JSON.stringify([pod.namespace, pod.owner ?? pod.name, revisionOf(pod), pod.isReady]);
}

/** The pods that `--exec` looks into for a Service: a few of each workload behind it. */
export const backendSample = oncePerObject((service: Service, cluster): Pod[] => {
  const routing = isExternalName(service) ? undefined : routingOf(service, cluster);
  if (!routing || "code" in routing) return [];
  const pods = unique(routing.routes.flatMap(({ targets }) => targets.flatMap(({ pod }) => pod ?? [])));
  // Services that share pods then share their samples too.
  const byName = pods
    .filter((pod) => pod.hasRunningContainer && isLivePod(pod, cluster))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  return groupBy(byName, likenessKey).flatMap((alike) => alike.slice(0, PODS_PER_WORKLOAD));
});

const samplesByLikeness = oncePerObject((service: Service, cluster) =>
  indexBy(backendSample(service, cluster), (pod) => [likenessKey(pod)]),
);

const SAMPLES_DIFFER: Gap = { code: "unknown-fact", reason: "the pods that were looked into differ from each other" };

/** What `--exec` showed of a target, in its own pod or else in those like it. Undefined if nothing was looked into. */
export function listeningAt(
  service: Service,
  route: PortRoute,
  { pod, port }: RouteTarget,
  cluster: Snapshot,
): Listening | Gap | undefined {
  if (!cluster.views || !pod || port === undefined) return undefined;
  const lookInto = (each: Pod): Listening | Gap | undefined => listeningIn(each, route, port, cluster);
  const own = lookInto(pod);
  if (own && !("code" in own)) return own;

  const others = samplesByLikeness(service, cluster).get(likenessKey(pod))?.map(lookInto) ?? [];
  const seen = others.filter((each): each is Listening => each !== undefined && !("code" in each));
  const [first] = seen;
  if (!first) return own ?? others.find(Boolean);
  return seen.every(({ result }) => result === first.result) ? first : SAMPLES_DIFFER;
}

function listeningIn(pod: Pod, route: PortRoute, port: number, cluster: Snapshot): Listening | Gap | undefined {
  const all = cluster.views?.get(qualifiedName(pod))?.listeners;
  const own = parsedIPs(podAddresses(pod)).find(({ family }) => family === route.family);
  if (!all || !own) return undefined;
  if ("code" in all) return all;
  const protocol = route.port?.protocol;
  if (protocol === "SCTP") return { code: "not-applicable", reason: "--exec does not read SCTP sockets" };
  if (pod.virtualMachine) return { code: "not-applicable", reason: "a virtual machine's sockets are not in its pod" };
  // A sandbox such as gVisor or Kata has a network stack of its own, and may show none of its sockets.
  if (pod.hasRuntimeClass && all.length === 0) {
    return { code: "not-applicable", reason: "the pod has a runtime class, which may hide its sockets" };
  }
  const listeners = all.filter((each) => each.protocol === protocol);
  const bound = listeners.filter((each) => each.port === port).map(({ ip }) => ip);
  const otherProtocol = all.find((each) => each.port === port && each.protocol !== protocol)?.protocol;
  const inOwnFamily = bound.filter(({ family }) => family === own.family);
  const result = resultFor(own, bound);
  const isAssumed = result === "listens" && resultFor(own, inOwnFamily) !== "listens";
  return { result, isAssumed, seenIn: pod, listeners, otherProtocol };
}

function resultFor(own: IP, bound: readonly IP[]): Listening["result"] {
  if (bound.length === 0) return "nothing";
  const takes = ({ text }: IP): boolean =>
    text === own.text || text === "::" || (text === "0.0.0.0" && own.family === "IPv4");
  if (bound.some(takes)) return "listens";
  const outward = bound.filter((ip) => localScope(ip) !== "loopback");
  if (outward.length === 0) return "loopback";
  return outward.every(({ family }) => family !== own.family) ? "other family" : "elsewhere";
}

/** A target whose pod does not take the connections that it is sent. */
export interface ClosedTarget {
  readonly route: PortRoute;
  readonly target: RouteTarget;
  readonly pod: Pod;
  readonly listening: Listening;
}

/** Why a closed target may do no harm, as a clause. */
export function excuseFor({ pod, listening }: ClosedTarget, service: Service): string | undefined {
  if (pod.ports.hasMeshProxy) return "a mesh's proxy may pass connections on";
  // Many headless Services exist only to give their pods names, and have a port just as a placeholder.
  const isPlaceholder = isHeadless(service) && listening.result === "nothing";
  return isPlaceholder ? "the clients of a headless Service can use any other port" : undefined;
}

export interface ListeningSurvey {
  readonly closed: readonly ClosedTarget[];
  /** The pods that listen on every port and in every family that they are sent. */
  readonly listeningPods: ReadonlySet<Pod>;
  /** The ports of the Service at which every target was seen, be it open or closed. */
  readonly settledPorts: ReadonlySet<PortRoute["port"]>;
  /** Why some target was not seen. */
  readonly gap?: Gap;
}

/** What `--exec` showed of all of a Service's targets. It is empty without `--exec`. */
export const listeningSurvey = oncePerObject((service: Service, cluster): ListeningSurvey => {
  const routing = cluster.views && routingOf(service, cluster);
  const routes = routing && "routes" in routing ? routing.routes.filter(({ port }) => port) : [];
  const closed: ClosedTarget[] = [];
  const listeningPods = new Set<Pod>();
  const settledPorts = new Set(routes.map(({ port }) => port));
  let gap: Gap | undefined;
  for (const route of routes) {
    for (const target of route.targets) {
      const { pod } = target;
      const listening = listeningAt(service, route, target, cluster);
      if (!pod || !listening || "code" in listening) {
        settledPorts.delete(route.port);
        if (listening && "code" in listening) gap ??= listening;
      } else if (listening.result === "listens") listeningPods.add(pod);
      else closed.push({ route, target, pod, listening });
    }
  }
  for (const { pod } of closed) listeningPods.delete(pod);
  return { closed, listeningPods, settledPorts, gap };
});
