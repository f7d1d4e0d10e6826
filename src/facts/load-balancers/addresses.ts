import { type IP, localScope, parsedIPs } from "../../address/ip.ts";
import { anyContains } from "../../address/span.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isExternalName } from "../../replay/apiserver/service-families.ts";
import type { Node } from "../../resources/core/node.ts";
import { Service, type ServicePort } from "../../resources/core/service.ts";
import { groupBy, indexBy } from "../../util/collections.ts";
import { oncePerSnapshot } from "../fact.ts";
import { nodesListing } from "../ip-holders.ts";
import { spansOf } from "../networks/parts.ts";
import { ciliumSays } from "./pending.ts";
import { balancersOf } from "./refusal.ts";
import { serviceLBPods } from "./service-lb.ts";

/** An IP, port and protocol at which clients outside the cluster reach a Service. */
export interface Frontend {
  readonly ip: IP;
  readonly port: ServicePort;
  /** Such as `203.0.113.5:443/TCP`. */
  readonly text: string;
}

/** Local clusters give every Service a loopback address, and kube-vip takes an unspecified one to mean DHCP. */
function frontendsOf(service: Service): Frontend[] {
  if (service.isTerminating || isExternalName(service)) return [];
  const addresses = [...service.externalIPs, ...(service.loadBalancer ? service.ingressIPs : [])];
  const ips = parsedIPs(addresses).filter((ip) => !["loopback", "unspecified"].includes(localScope(ip) ?? ""));
  const all = ips.flatMap((ip) => {
    const host = ip.family === "IPv6" ? `[${ip.text}]` : ip.text;
    return service.ports.map((port) => ({ ip, port, text: `${host}:${String(port.port)}/${port.protocol}` }));
  });
  return groupBy(all, ({ text }) => text).map(([frontend]) => frontend);
}

const servicesByFrontend = oncePerSnapshot((cluster) =>
  indexBy(cluster.all(Service), (service) => frontendsOf(service).map(({ text }) => text)),
);

export interface SharedFrontend extends Frontend {
  /** All the Services that have it. */
  readonly holders: readonly Service[];
}

export function sharedFrontends(service: Service, cluster: Snapshot): SharedFrontend[] {
  return frontendsOf(service)
    .map((frontend) => ({ ...frontend, holders: servicesByFrontend(cluster).get(frontend.text) ?? [] }))
    .filter(({ holders }) => holders.length > 1);
}

/** The Service's load balancer IPs that a node also has. Cilium's node IPAM lists those by design. */
export function nodeIPsInUse({ loadBalancer }: Service, cluster: Snapshot): { ip: IP; node: Node }[] {
  if (!loadBalancer || loadBalancer.className === "io.cilium/node") return [];
  return parsedIPs(loadBalancer.virtualIPs).flatMap((ip) => {
    const [node] = nodesListing(ip, cluster);
    return node ? { ip, node } : [];
  });
}

/** The sign that a pool handed out the Service's IPs, as a clause. */
export function signOfPool(service: Service, cluster: Snapshot): string | undefined {
  const { loadBalancer, ingressIPs } = service;
  if (ciliumSays(service, true)) return "Cilium took it from a pool";
  if (loadBalancer?.metalLBPool) return `MetalLB took it from the pool ${loadBalancer.metalLBPool}`;
  const plans = serviceLBPods(service, cluster).length > 0 ? [] : balancersOf(service, cluster);
  const pools = plans.flatMap((plan) => plan.pools);
  const pool = pools.find(
    (each) => each.use === "load balancers" && parsedIPs(ingressIPs).some((ip) => anyContains(spansOf(each), ip)),
  );
  return pool && `it is in ${pool.title}`;
}
