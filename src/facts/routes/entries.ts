// The entries of a cluster: each proxy that takes requests, with the Ingresses, Gateways or Routes that it serves.
import type { Snapshot } from "../../model/snapshot.ts";
import { aliasesOf } from "../../replay/routes/nginx.ts";
import { hasUnseenSettings } from "../../replay/routes/traefik.ts";
import { switchValue } from "../../resources/command-line.ts";
import { Service } from "../../resources/core/service.ts";
import { OpenShiftRoute } from "../../resources/openshift/route.ts";
import { compareAge, qualifiedName } from "../../resources/reference.ts";
import { ALB } from "../../resources/routes/annotations.ts";
import { Gateway, GatewayClass } from "../../resources/routes/gateway.ts";
import { Ingress } from "../../resources/routes/ingress.ts";
import type { Route } from "../../resources/routes/route.ts";
import type { Labels } from "../../resources/shapes/structures.ts";
import { flatMap, getOrMake, groupBy, unique } from "../../util/collections.ts";
import { oncePerObject, oncePerSnapshot } from "../fact.ts";
import { currently, socketsOf } from "./attachment.ts";
import {
  claimsOn,
  type Controller,
  knownControllers,
  type Product,
  runningControllers,
  TRAEFIK_OF_GATEWAYS,
  unseenController,
} from "./controllers.ts";
import {
  type DataPlane,
  namesIn,
  NGINX_NAMES,
  plainAddress,
  planeOfGateway,
  planeOfPods,
  planeOfRouter,
  planeOfServices,
  servicesAt,
  TRAEFIK_NAMES,
} from "./proxies.ts";

export const WEB_PORTS = [80, 443];

export interface Entry extends DataPlane {
  /** What a sentence calls it, such as "ingress-nginx (class nginx)" or "Gateway shop/public". */
  readonly name: string;
  readonly product: Product | "gateway" | "router";
  /** That of its controller or, for OpenShift, its router's name. */
  readonly id: string;
  readonly flags?: Labels;
  /** Each of these three has the oldest first. Only Traefik has both Ingresses and Gateways. */
  readonly ingresses: readonly Ingress[];
  readonly gateways: readonly Gateway[];
  readonly openShiftRoutes: readonly OpenShiftRoute[];
  /** The IPs and host names that statuses give for it. */
  readonly addresses: readonly string[];
}

export function runsInCloud({ product }: Entry): boolean {
  return product === "alb" || product === "gce";
}

const NOTHING = { ingresses: [], gateways: [], openShiftRoutes: [] };

export const entriesOf = oncePerSnapshot((cluster): Entry[] => {
  const served = new Map<Controller, { ingresses: Ingress[]; gateways: Gateway[] }>();
  const servedBy = (controller: Controller): { ingresses: Ingress[]; gateways: Gateway[] } =>
    getOrMake(served, controller, () => ({ ingresses: [], gateways: [] }));
  // A proxy that serves nothing still answers.
  runningControllers(cluster).forEach(servedBy);
  const routers = routerEntries(cluster);
  const ofRouters = new Set(flatMap(routers, ({ addresses }) => addresses));
  for (const ingress of cluster.all(Ingress).sort(compareAge)) {
    for (const { controller } of claimsOn(ingress, cluster)) {
      // OpenShift turns an Ingress into Routes, and its router serves those.
      const isConverted =
        controller.id === "openshift.io/ingress-to-route" || ingress.addresses.some((each) => ofRouters.has(each));
      if (!isConverted) servedBy(controller).ingresses.push(ingress);
    }
  }
  const ownProxies: Entry[] = [];
  for (const gateway of cluster.all(Gateway).sort(compareAge)) {
    const traefiks = traefiksOf(gateway, cluster);
    for (const controller of traefiks) servedBy(controller).gateways.push(gateway);
    if (traefiks.length === 0) ownProxies.push(gatewayEntry(gateway, cluster));
  }
  const ofControllers = [...served].flatMap(([controller, { ingresses, gateways }]) =>
    proxiesAmong(ingresses, controller).map((some) => controllerEntry(controller, some, gateways, cluster)),
  );
  return [...ofControllers, ...ownProxies, ...routers];
});

function controllerOf({ className }: Gateway, cluster: Snapshot): string {
  return cluster.get(GatewayClass, className)?.controller ?? "";
}

function traefiksOf(gateway: Gateway, cluster: Snapshot): Controller[] {
  if (controllerOf(gateway, cluster) !== TRAEFIK_OF_GATEWAYS) return [];
  const all = knownControllers(cluster).filter(({ product }) => product === "traefik");
  const serving = all.filter(
    ({ flags }) => !flags || hasUnseenSettings(flags) || switchValue(flags["providers.kubernetesgateway"]),
  );
  return serving.length > 0 ? serving : [unseenController("traefik", TRAEFIK_OF_GATEWAYS, undefined, cluster)];
}

/** Some controllers make a load balancer for each Ingress, or for each group of them. */
function proxiesAmong(ingresses: readonly Ingress[], { product }: Controller): (readonly Ingress[])[] {
  if (product === "ingress-nginx" || product === "traefik") return [ingresses];
  const usual = ingresses.find(({ addresses }) => addresses.length > 0)?.addresses ?? [];
  return groupBy(ingresses, (ingress) => {
    const { addresses, annotations } = ingress;
    if (product === "other") return (addresses.length > 0 ? addresses : usual).toSorted().join();
    return addresses[0] ?? (product === "alb" ? annotations[`${ALB}group.name`] : undefined) ?? qualifiedName(ingress);
  });
}

function addressesOf(routes: readonly Route[]): string[] {
  return unique(flatMap(routes, ({ addresses }) => addresses)).map(plainAddress);
}

function controllerEntry(
  controller: Controller,
  ingresses: readonly Ingress[],
  gateways: readonly Gateway[],
  cluster: Snapshot,
): Entry {
  const { product, id, flags, className } = controller;
  const addresses = addressesOf([...ingresses, ...gateways]);
  const ofClass = className === undefined ? "" : ` of class ${className}`;
  const names = {
    "ingress-nginx": `ingress-nginx${ofClass}`,
    traefik: "Traefik",
    alb: "the AWS load balancer",
    gce: "the Google Cloud load balancer",
    other: `the ingress controller${ofClass}`,
  };
  return {
    ...NOTHING,
    ...planeOf(controller, addresses, cluster),
    name: names[product],
    product,
    id,
    flags,
    ingresses,
    gateways,
    addresses,
  };
}

function planeOf({ product, pods }: Controller, addresses: readonly string[], cluster: Snapshot): DataPlane {
  if (pods.length > 0) return planeOfPods(pods, cluster);
  const atAddresses = servicesAt(addresses, WEB_PORTS, cluster);
  if (atAddresses.length > 0 || (product !== "ingress-nginx" && product !== "traefik"))
    return planeOfServices(atAddresses, cluster);
  // The Service of a controller that has no pods shows why nothing answers, unless it is that of another installation.
  const names = product === "traefik" ? TRAEFIK_NAMES : NGINX_NAMES;
  const ofProduct = cluster
    .all(Service)
    .filter(({ selector = {} }) => namesIn(selector).some((name) => names.includes(name)));
  return planeOfServices(
    ofProduct.filter((service) => planeOfServices([service], cluster).pods.length === 0),
    cluster,
  );
}

function gatewayEntry(gateway: Gateway, cluster: Snapshot): Entry {
  return {
    ...NOTHING,
    ...planeOfGateway(gateway, cluster),
    name: `Gateway ${qualifiedName(gateway)}`,
    product: "gateway",
    id: controllerOf(gateway, cluster),
    gateways: [gateway],
    addresses: addressesOf([gateway]),
  };
}

const DEFAULT_ROUTER = "default";

/** The namespace of the oldest Route for a host owns that host. */
const firstByHost = oncePerSnapshot((cluster) => {
  const routes = cluster.all(OpenShiftRoute).sort(compareAge);
  return new Map(groupBy(routes, ({ hosts: [host = ""] }) => host).map(([first]) => [first.hosts[0], first]));
});

/** The Route of another namespace that has this one's host. */
export function ownerOfHost(route: OpenShiftRoute, cluster: Snapshot): OpenShiftRoute | undefined {
  const first = route.hosts.length > 0 ? firstByHost(cluster).get(route.hosts[0]) : undefined;
  return first?.namespace === route.namespace ? undefined : first;
}

/** Without a status, the default router is taken to admit it unless the host is taken. */
export function routersAdmitting(route: OpenShiftRoute, cluster: Snapshot): string[] {
  if (route.routers.length === 0) return ownerOfHost(route, cluster) ? [] : [DEFAULT_ROUTER];
  return route.routers.filter(({ conditions }) => !currently(conditions, "Admitted", "False")).map(({ name }) => name);
}

function routerEntries(cluster: Snapshot): Entry[] {
  const routes = cluster.all(OpenShiftRoute).sort(compareAge);
  const pairs = flatMap(routes, (route) => routersAdmitting(route, cluster).map((name) => ({ name, route })));
  return groupBy(pairs, ({ name }) => name).map((same): Entry => {
    const [{ name }] = same;
    const openShiftRoutes = same.map(({ route }) => route);
    const own = flatMap(openShiftRoutes, ({ routers }) => routers.filter((each) => each.name === name));
    const addresses = unique(flatMap(own, ({ address }) => (address === undefined ? [] : [plainAddress(address)])));
    return {
      ...NOTHING,
      ...planeOfRouter(name, cluster),
      name: `router ${name}`,
      product: "router",
      id: name,
      openShiftRoutes,
      addresses,
    };
  });
}

/** Every Ingress and route that an entry serves. */
export const routesOf = oncePerObject((entry: Entry, cluster): Route[] => {
  const sockets = flatMap(entry.gateways, (gateway) => socketsOf(gateway, cluster));
  const attached = unique(flatMap(sockets, ({ routes }) => routes.map(({ route }) => route)));
  return [...entry.ingresses, ...attached, ...entry.openShiftRoutes];
});

/** The hosts that its routes and listeners name. */
export function hostsOf(entry: Entry, cluster: Snapshot): string[] {
  const listeners = flatMap(entry.gateways, (gateway) => socketsOf(gateway, cluster)).map(({ listener }) => listener);
  const aliases = entry.product === "ingress-nginx" ? flatMap(entry.ingresses, aliasesOf) : [];
  return [
    ...flatMap(routesOf(entry, cluster), ({ hosts }) => hosts),
    ...listeners.flatMap(({ hostname }) => hostname ?? []),
    ...aliases,
  ];
}

const entriesByRoute = oncePerSnapshot((cluster) => {
  const index = new Map<Route, Entry[]>();
  for (const entry of entriesOf(cluster)) {
    for (const route of [...routesOf(entry, cluster), ...entry.gateways]) getOrMake(index, route, () => []).push(entry);
  }
  return index;
});

/** The entries that serve an Ingress, a Gateway or a route. */
export function entriesServing(route: Route, cluster: Snapshot): readonly Entry[] {
  return entriesByRoute(cluster).get(route) ?? [];
}
