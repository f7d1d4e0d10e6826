// The hop `route`: whether an Ingress, a Gateway or a route takes a request. Where it sends it is not replayed.
import { holdsIP, type IP, toAddress } from "../../address/ip.ts";
import { oncePerSnapshot } from "../../facts/fact.ts";
import { compareObjects } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { clusterIPs } from "../../replay/apiserver/service-families.ts";
import { canonicalName } from "../../replay/dns/names.ts";
import { type Pod, podAddresses } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import type { SlimObject } from "../../resources/resource.ts";
import { Gateway } from "../../resources/routes/gateway.ts";
import { ROUTE_KINDS } from "../../resources/routes/index.ts";
import type { Route } from "../../resources/routes/route.ts";
import { undecided, type Unknown } from "../fault.ts";
import { objectNames } from "../object-names.ts";
import { whyMoreMayExist } from "../unread-kinds.ts";
import { workloadNames } from "../wording.ts";
import { proxyIn } from "./proxies.ts";

export interface Request {
  /** As it was dialled. Absent for an IP. */
  readonly host?: string;
  /** The IP that was dialled or, if that is known, those that the host resolved to. */
  readonly ips: readonly IP[];
  readonly port: number;
  readonly isURL: boolean;
  /** The pods that it arrives at, if any. */
  readonly backends: readonly Pod[];
}

export interface RouteOutcome {
  /** Those that take the request, or may. It is empty if the doubt is about routes that were not read. */
  readonly routes: readonly SlimObject[];
  readonly unknown: Unknown;
}

const WEB_PORTS = [80, 443];

/** Whether routes have to be read for this request. They do not if it goes straight to an ordinary Service or pod. */
export function mayBeRouted(request: Request, cluster: Snapshot): boolean {
  return request.backends.some(proxyIn) || !staysInside(request, cluster);
}

/** Undefined if it is sure that none does. */
export function routesTaking(request: Request, cluster: Snapshot): RouteOutcome | undefined {
  if (!mayBeRouted(request, cluster)) return undefined;
  const routes = candidatesFor(request, cluster);
  if (routes.length > 0) {
    const rules = routes.length === 1 ? "its rules" : "their rules";
    const because = `${objectNames(routes)} may take the request, and ${rules} are not evaluated`;
    return { routes, unknown: undecided("addresses", because) };
  }
  const unknown =
    ownRoutesOfProxy(request) ??
    whyMoreMayExist({ link: "addresses", kinds: ROUTE_KINDS, noun: "Ingresses and routes" }, cluster);
  return unknown && { routes, unknown };
}

const allRoutes = oncePerSnapshot((cluster) => ROUTE_KINDS.flatMap((kind) => cluster.all(kind).sort(compareObjects)));

/** The routes that name the host say most. Failing those, any that is served where the request arrives may take it. */
function candidatesFor(request: Request, cluster: Snapshot): readonly Route[] {
  const { port, isURL, backends } = request;
  const routes = allRoutes(cluster);
  const isEntryPort =
    WEB_PORTS.includes(port) ||
    cluster.all(Gateway).some(({ listeners }) => listeners.some((each) => each.port === port));
  if (!isURL && !isEntryPort) return [];

  const host = request.host === undefined ? undefined : canonicalName(request.host);
  const byHost = host === undefined ? [] : routes.filter((route) => namesHost(route, host));
  if (byHost.length > 0) return byHost;

  const isAtProxy = backends.some(proxyIn);
  // A proxy often shares its address with other Services, or with its node, on other ports.
  if (!isAtProxy && !isEntryPort && backends.length > 0) return [];
  const dialled = [host, ...request.ips.map(({ text }) => text)];
  const byAddress = routes.filter(({ addresses }) => addresses.some((each) => dialled.includes(plainAddress(each))));
  if (byAddress.length > 0) return byAddress;
  return isAtProxy ? routes : routes.filter(({ isMalformed }) => isMalformed);
}

function ownRoutesOfProxy({ isURL, backends }: Request): Unknown | undefined {
  const proxies = isURL ? backends.filter((pod) => proxyIn(pod)?.hasOwnKinds) : [];
  if (proxies.length === 0) return undefined;
  return undecided("addresses", `${workloadNames(proxies)} is a proxy with its own kinds of route, which are not read`);
}

/** An Ingress's wildcard stands for one label, and a Gateway's for any number. Some controllers are wider than the API. */
function namesHost({ hosts }: Route, host: string): boolean {
  return hosts
    .map(canonicalName)
    .some((each) => (each.startsWith("*.") ? host.endsWith(each.slice(1)) : each === host));
}

function plainAddress(address: string): string {
  return toAddress(address).ip?.text ?? canonicalName(address);
}

/** Whether it is addressed to a Service or a pod, by a name or an IP that only the cluster knows. */
function staysInside({ host, ips, backends }: Request, cluster: Snapshot): boolean {
  if (host !== undefined) return isClusterName(canonicalName(host), backends, cluster);
  const isOfPod = (ip: IP): boolean => backends.some((pod) => !pod.hostNetwork && holdsIP(podAddresses(pod), ip));
  return ips.every((ip) => allClusterIPs(cluster).has(ip.text) || isOfPod(ip));
}

const allClusterIPs = oncePerSnapshot(
  (cluster) => new Set(cluster.all(Service).flatMap((service) => clusterIPs(service).map(({ text }) => text))),
);

/** Such as `web`, `web.shop`, `web.shop.svc.cluster.local`, or `db-0.db` from within its namespace. */
function isClusterName(host: string, backends: readonly Pod[], cluster: Snapshot): boolean {
  const [last = "", beforeLast] = host.split(".").reverse();
  if (beforeLast === undefined || /\.[^.]+\.(svc|pod)(\.|$)/.test(host)) return true;
  if (cluster.get(Service, beforeLast, last)) return true;
  return backends.some(({ namespace }) => cluster.get(Service, last, namespace));
}
