// The rules that an entry has for a request, by the replay that suits its controller.
import type { Snapshot } from "../../model/snapshot.ts";
import { albTable, gceTable } from "../../replay/routes/cloud.ts";
import { gatewayTables, isOfHTTP, type Socket, socketFor, socketsAt } from "../../replay/routes/gateway.ts";
import { ingressTables } from "../../replay/routes/ingress.ts";
import type { Request, Table } from "../../replay/routes/model.ts";
import { nginxTable } from "../../replay/routes/nginx.ts";
import { routerTable } from "../../replay/routes/openshift.ts";
import { entryPointAt, hasUnseenSettings, traefikTables } from "../../replay/routes/traefik.ts";
import { IngressRoute } from "../../resources/traefik/ingress-route.ts";
import { flatMap } from "../../util/collections.ts";
import { socketsOf } from "./attachment.ts";
import { type Entry, WEB_PORTS } from "./entries.ts";

type Arrival = Pick<Request, "port" | "podPort" | "protocol">;

/** The listeners at the port. Traefik's name the port of its pods, and all others that of the Service. */
export function listenersAt(entry: Entry, { port, podPort, protocol }: Arrival, cluster: Snapshot): Socket[] {
  const all = flatMap(entry.gateways, (gateway) => socketsOf(gateway, cluster));
  if (entry.product === "traefik") return socketsAt(all, podPort ?? port, protocol);
  const atPort = socketsAt(all, port, protocol);
  return atPort.length > 0 ? atPort : socketsAt(all, podPort, protocol);
}

/** A connection with TLS meets its listener by the name that it asks for. */
export function listenerFor(sockets: readonly Socket[], { isTLS, serverName = "", host }: Request): Socket | undefined {
  return socketFor(sockets, isTLS ? serverName : host);
}

/** Whether the proxy routes what comes to this port of its pods. Other ports are for its metrics and the like. */
export function routesAt(entry: Entry, arrival: Arrival, cluster: Snapshot): boolean {
  const { product, flags } = entry;
  const { port, podPort, protocol } = arrival;
  if (listenersAt(entry, arrival, cluster).length > 0) return true;
  if (protocol !== "TCP" || product === "gateway") return false;
  if (podPort !== undefined && product === "ingress-nginx" && flags) {
    return [flags["http-port"] ?? "80", flags["https-port"] ?? "443"].includes(String(podPort));
  }
  if (podPort !== undefined && product === "traefik" && flags && !hasUnseenSettings(flags)) {
    const entryPoint = entryPointAt(flags, podPort);
    if (entryPoint !== undefined) return !["traefik", "metrics"].includes(entryPoint);
  }
  return WEB_PORTS.includes(port) || WEB_PORTS.includes(podPort ?? 0);
}

/** Where the objects leave open how the controller works, there is a table for each way. */
export function tablesOf(entry: Entry, request: Request, cluster: Snapshot): Table[] {
  const { product, id, flags, ingresses } = entry;
  const sockets = listenersAt(entry, request, cluster);
  if (product === "gateway" || sockets.some(({ listener }) => !isOfHTTP(listener))) {
    return gatewayTables(listenerFor(sockets, request), id, request);
  }
  switch (product) {
    case "ingress-nginx":
      return [nginxTable(ingresses, flags ?? {}, request)];
    case "traefik":
      return traefikTables({ flags, ingresses, sockets, ingressRoutes: cluster.all(IngressRoute) }, request);
    case "alb":
      return [albTable(ingresses, request)];
    case "gce":
      return [gceTable(ingresses, request)];
    case "router":
      return [routerTable(entry.openShiftRoutes, id, request)];
    case "other":
      return ingressTables(ingresses, request);
  }
}
