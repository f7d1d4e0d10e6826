// Finds the entry that takes a request, and joins the client's connection to that proxy with the proxy's own.
import { holdsIP, type IP, isPrivate, parseIP } from "../../address/ip.ts";
import { oncePerObject, oncePerSnapshot } from "../../facts/fact.ts";
import { socketsOf } from "../../facts/routes/attachment.ts";
import { entriesOf, entriesServing, type Entry, hostsOf, runsInCloud, WEB_PORTS } from "../../facts/routes/entries.ts";
import { routeObjects } from "../../facts/routes/objects.ts";
import { isProxy } from "../../facts/routes/proxies.ts";
import { listenersAt, routesAt } from "../../facts/routes/tables.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { clusterIPs } from "../../replay/apiserver/service-families.ts";
import { canonicalName } from "../../replay/dns/names.ts";
import { isOfHTTP } from "../../replay/routes/gateway.ts";
import { matchesHost } from "../../replay/routes/match.ts";
import type { Request } from "../../replay/routes/model.ts";
import { type Pod, podAddresses } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { flatMap, getOrMake, present, unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import type { Backend } from "../arrive.ts";
import type { Dial } from "../dial.ts";
import { asFarAsProven, undecided, type Unknown } from "../fault.ts";
import { isStopped, type Leg, type Onward, type Port, withStep } from "../leg.ts";
import { objectNames } from "../object-names.ts";
import { targetNumbers } from "../service/dialled-port.ts";
import { routesNaming, straysFor } from "./no-match.ts";
import { endingAtRoute, onwardFrom, whyOwnKinds } from "./onward.ts";
import { type Dialler, proxiesAsClients } from "./to-backend.ts";
import { whyRoutesMayBeUnread } from "./unread.ts";
import { whyUnserved } from "./unserved.ts";
import { isAtEntry, waysIn } from "./way-in.ts";

/** Beyond this many entries for one request, the user has to choose. */
const MAX_ENTRIES = 10;

/** Takes a leg on through the proxy that it comes to, if it comes to one. */
export function throughRoutes(leg: Leg, dial: Dial, dialler: Dialler, cluster: Snapshot): Leg[] {
  const port = leg.port ?? portOfScheme(leg, dial);
  if (!port || !(dial.via ?? mayBeRouted(leg, dial, cluster))) return [leg];
  const lacking = cluster.supplied.lacks?.["route-details"];
  const isLacking = lacking && (routeObjects(cluster).length > 0 || podsAt(leg).some(isProxy));
  const legs = isLacking
    ? withDoubt(leg, dial, port, undecided("addresses", lacking.reason))
    : routed(leg, dial, port, dialler, cluster);
  return legs.map((each) => ({ ...each, mayBeRouted: true }));
}

/** A URL of gRPC has no usual port, but the proxies that take it have. */
function portOfScheme({ outsideName }: Leg, { http }: Dial): Port | undefined {
  return http && outsideName !== undefined ? { number: http.isTLS ? 443 : 80, protocol: "TCP" } : undefined;
}

function podsAt({ backends = [] }: Leg): Pod[] {
  return present(backends.map(({ pod }) => pod));
}

/** Whether routes have to be read for it. They do not if it goes straight to an ordinary Service or pod. */
function mayBeRouted(leg: Leg, { target }: Dial, cluster: Snapshot): boolean {
  const pods = podsAt(leg);
  if (pods.some(isProxy) || (leg.client.isOutside && leg.leavesCluster)) return true;
  if (target.type === "host") return !isClusterName(canonicalName(target.host), pods, cluster);
  const { address } = leg;
  const isOfPod = (ip: IP): boolean => pods.some((pod) => !pod.hostNetwork && holdsIP(podAddresses(pod), ip));
  return address !== undefined && !allClusterIPs(cluster).has(address.text) && !isOfPod(address);
}

const allClusterIPs = oncePerSnapshot(
  (cluster) => new Set(cluster.all(Service).flatMap((service) => clusterIPs(service).map(({ text }) => text))),
);

/** Such as `web`, `web.shop`, `web.shop.svc.cluster.local`, or `db-0.db` from within its namespace. */
function isClusterName(host: string, backends: readonly Pod[], cluster: Snapshot): boolean {
  const [last = "", beforeLast] = host.split(".").reverse();
  if (beforeLast === undefined) return true;
  if (/\.[^.]+\.(svc|pod)(\.|$)/.test(host) || cluster.get(Service, beforeLast, last)) return true;
  return backends.some(({ namespace }) => cluster.get(Service, last, namespace));
}

function withDoubt(leg: Leg, { isURL }: Dial, { number }: Port, doubt: Unknown | undefined): Leg[] {
  if (!doubt || !(isURL || WEB_PORTS.includes(number))) return [leg];
  return [withStep(leg, "route", { values: ["not known"], faults: [doubt] })];
}

function routed(leg: Leg, dial: Dial, port: Port, dialler: Dialler, cluster: Snapshot): Leg[] {
  const join = (way: Leg, entry: Entry): Leg => ({
    ...way,
    onward: onwardOf(way, entry, dial, port, dialler, cluster),
  });
  const request = requestAt(leg, dial, port, cluster);
  const chosen = dial.via && entriesServing(dial.via, cluster);
  if (dial.via && chosen?.length === 0) {
    const fault =
      whyUnserved(dial.via, cluster) ??
      undecided("addresses", `it is unknown which proxy serves ${objectNames([dial.via])}`);
    return [
      atNoProxy(
        leg,
        endingAtRoute({
          values: [objectNames([dial.via])],
          objects: [dial.via],
          faults: [asFarAsProven(fault, cluster)],
        }),
      ),
    ];
  }

  const arrivedAt = (chosen ?? entriesOf(cluster)).filter((entry) => isAtEntry(leg, entry));
  if (arrivedAt.length > 0) {
    const taking = arrivedAt.filter(
      (entry) => routesAt(entry, request, cluster) && isFollowed(entry, request, dial, cluster),
    );
    return taking.length > 0 ? oneOf(taking.map((entry) => ({ entry, legs: [join(leg, entry)] }))) : [leg];
  }
  // Cilium gives a Gateway a Service without a selector, and takes its traffic itself.
  const isOfEntry =
    !leg.service?.selector && entriesOf(cluster).some(({ addresses }) => addresses.includes(leg.address?.text ?? ""));
  const isAtOther = (leg.service !== undefined && !isOfEntry) || podsAt(leg).length > 0;
  if (isAtOther && !chosen) {
    const ownKinds = dial.isURL ? whyOwnKinds({ pods: podsAt(leg) }) : undefined;
    return withDoubt(
      leg,
      dial,
      port,
      ownKinds === undefined ? whyRoutesMayBeUnread(undefined, cluster) : undecided("addresses", ownKinds),
    );
  }

  const entries =
    chosen ?? entriesFor(leg, request, dial, cluster).filter((entry) => isFollowed(entry, request, dial, cluster));
  if (entries.length > MAX_ENTRIES) return withDoubt(leg, dial, port, severalTake(entries));
  if (entries.length === 0) return withoutEntry(leg, request, dial, port, cluster);
  const ways = entries.map((entry) => {
    // Whoever names the entry says that this is its proxy, unless the proxy is known to be elsewhere.
    const legs =
      isAtOther && entry.pods.length === 0 ? [leg] : waysIn(leg, dialler.start(leg.client), entry, port, cluster);
    return { entry, legs: legs.map((way) => join(way, entry)) };
  });
  return oneOf(ways);
}

/** Without a URL, only a connection is asked about, unless a route takes it by its host or a listener by its port. */
function isFollowed(entry: Entry, request: Request, { isURL, via }: Dial, cluster: Snapshot): boolean {
  if (isURL || via) return true;
  const sockets = listenersAt(entry, request, cluster);
  if (sockets.some(({ listener }) => !isOfHTTP(listener))) return true;
  const isAtWebPort = sockets.length > 0 || (request.protocol === "TCP" && WEB_PORTS.includes(request.port));
  return isAtWebPort && namesHost(entry, request.host, cluster);
}

const hostsByEntry = oncePerObject((entry: Entry, cluster) => unique(hostsOf(entry, cluster)));

function namesHost(entry: Entry, host: string, cluster: Snapshot): boolean {
  return hostsByEntry(entry, cluster).some((each) => matchesHost(each, host, "any"));
}

/** The address says most, and then the host. A client outside that asks for any other host can only come to some proxy. */
function entriesFor(leg: Leg, { host, port }: Request, { target, isURL }: Dial, cluster: Snapshot): readonly Entry[] {
  const all = entriesOf(cluster);
  const dialled = leg.address?.text ?? leg.outsideName ?? "";
  const byAddress = all.filter(({ addresses }) => addresses.includes(dialled));
  if (byAddress.length > 0 || !leg.leavesCluster) return byAddress;
  const byHost = all.filter((entry) => namesHost(entry, host, cluster));
  const byExactHost = byHost.filter((entry) => hostsByEntry(entry, cluster).includes(host));
  if (byHost.length > 0) return byExactHost.length > 0 ? byExactHost : byHost;
  if (!isURL || target.type !== "host") return [];
  const isMeantForCluster =
    routesNaming(host, cluster).length > 0 || (leg.client.isOutside && !hasOtherDoor(port, cluster));
  return isMeantForCluster ? all.filter((entry) => isSharedProxy(entry, cluster)) : [];
}

/** Whether some load balancer that is no proxy's has the port, so that a name may lead there. */
function hasOtherDoor(number: number, cluster: Snapshot): boolean {
  const ofProxies = new Set(flatMap(entriesOf(cluster), ({ services }) => services));
  const isDoor = ({ type, externalIPs, ports }: Service): boolean =>
    ports.some(
      ({ port, nodePort }) =>
        nodePort === number || (port === number && (type === "LoadBalancer" || externalIPs.length > 0)),
    );
  return (
    !cluster.provesAbsence(Service) ||
    cluster.all(Service).some((service) => isDoor(service) && !ofProxies.has(service))
  );
}

/** A load balancer of one Ingress, or a Gateway for some hosts, gets no request for another host. */
function isSharedProxy(entry: Entry, cluster: Snapshot): boolean {
  const { product, gateways, ingresses } = entry;
  if (product === "gateway")
    return flatMap(gateways, (each) => socketsOf(each, cluster)).some(
      ({ listener }) => listener.hostname === undefined,
    );
  return !runsInCloud(entry) || ingresses.some(({ hosts }) => hosts.length === 0);
}

/** A route that no proxy serves is why a request for its host gets nowhere. */
function withoutEntry(leg: Leg, request: Request, dial: Dial, port: Port, cluster: Snapshot): Leg[] {
  const isForRoute = leg.leavesCluster && (dial.isURL || WEB_PORTS.includes(port.number));
  const [stray] = isForRoute ? straysFor(request, undefined, cluster) : [];
  if (!stray) return withDoubt(leg, dial, port, whyRoutesMayBeUnread(undefined, cluster));
  const fault = { ...asFarAsProven(stray.fault, cluster), isInferred: true };
  return [
    atNoProxy(leg, endingAtRoute({ values: [objectNames([stray.route])], objects: [stray.route], faults: [fault] })),
  ];
}

function atNoProxy(leg: Leg, onward: Onward): Leg {
  return { ...leg, steps: { name: leg.steps.name }, backends: undefined, onward };
}

interface Way {
  readonly entry: Entry;
  readonly legs: readonly Leg[];
}

/** Of several entries, those count that have a rule for the request. Only DNS shows which of them the client comes to. */
function oneOf(ways: readonly Way[]): Leg[] {
  const taking = ways.filter(({ legs }) => legs.some(({ onward }) => onward?.isTaken));
  const isPublic = ({ entry }: Way): boolean =>
    entry.addresses.some((text) => !present([parseIP(text)]).some(isPrivate));
  const fromInternet = taking.filter((way) => way.legs[0]?.client.isOutside && isPublic(way));
  const open = ways.filter(({ legs }) => legs.some(({ onward }) => !onward?.legs.every(isStopped)));
  const meant = [fromInternet, taking, open.slice(0, 1)].find((some) => some.length > 0) ?? ways.slice(0, 1);
  const legs = flatMap(meant, (way) => way.legs);
  const hasFailure = legs.some((leg) => isStopped(leg) || leg.onward?.legs.some(isStopped));
  if (meant.length <= 1 || !hasFailure) return legs;
  const doubt = severalTake(meant.map(({ entry }) => entry));
  return legs.map((leg) => withStep(leg, leg.steps.name ? "name" : "service", { faults: [doubt] }));
}

function severalTake(entries: readonly Entry[]): Unknown {
  const because = `${listed(entries.map(({ name }) => name))} may each take the request`;
  return { ...undecided("addresses", because), remedy: "Choose one with --via." };
}

/** The request as the proxy gets it at the end of this leg. */
function requestAt(leg: Leg, { target, http }: Dial, dialled: Port, cluster: Snapshot): Request {
  const { service, backends = [] } = leg;
  const { number, protocol } = leg.port ?? dialled;
  const ofService = service?.ports.find(
    (each) => each.protocol === protocol && [each.port, each.nodePort].includes(number),
  );
  const [backend]: readonly Partial<Backend>[] = backends;
  const ofPod = backend?.pod && (backend.port?.number ?? number);
  const port = ofService?.port ?? number;
  const serverName = target.type === "host" ? canonicalName(target.host) : undefined;
  const ofHeader = http?.headers.get("host")?.replace(/:\d+$/, "");
  return {
    protocol,
    isTLS: http?.isTLS ?? port === 443,
    host: ofHeader === undefined ? (serverName ?? leg.address?.text ?? "") : canonicalName(ofHeader),
    serverName,
    path: http?.path ?? "/",
    method: http?.method ?? "GET",
    headers: http?.headers ?? new Map(),
    query: http?.query ?? new Map(),
    port,
    podPort: ofPod ?? (service && ofService && targetNumbers(service, ofService, cluster)[0]),
  };
}

const onwardsByProxies = oncePerObject<Dial, Map<object, Map<string, Onward>>>(() => new Map());

/** Many clients come to the same pods of a proxy, and share what happens from there. */
function onwardOf(way: Leg, entry: Entry, dial: Dial, port: Port, dialler: Dialler, cluster: Snapshot): Onward {
  const request = requestAt(way, dial, port, cluster);
  const known = getOrMake(onwardsByProxies(dial, cluster), way.backends ?? entry, () => new Map<string, Onward>());
  return getOrMake(
    known,
    JSON.stringify([entry.name, entry.addresses[0], request.host, request.port, request.podPort]),
    () => {
      const reached = podsAt(way);
      const pods = reached.length > 0 ? reached : entry.pods.filter((pod) => pod.isReady);
      return onwardFrom(entry, proxiesAsClients(entry, pods, cluster), request, dialler, cluster);
    },
  );
}
