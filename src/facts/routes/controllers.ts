// The controllers of Ingresses that a cluster has, and which of them take each Ingress.
import type { Snapshot } from "../../model/snapshot.ts";
import type { Maybe } from "../../replay/routes/match.ts";
import { hasUnseenSettings } from "../../replay/routes/traefik.ts";
import { switchValue } from "../../resources/command-line.ts";
import { UNSEEN_VALUE } from "../../resources/core/pod-proxy.ts";
import type { Pod } from "../../resources/core/pod.ts";
import { Ingress, IngressClass } from "../../resources/routes/ingress.ts";
import type { Labels } from "../../resources/shapes/structures.ts";
import { flatMap, getOrMake, groupBy, indexBy } from "../../util/collections.ts";
import { oncePerSnapshot } from "../fact.ts";
import { plainAddress, planeOfPods, proxyPods } from "./proxies.ts";

export type Product = "ingress-nginx" | "traefik" | "alb" | "gce" | "other";

export interface Controller {
  readonly product: Product;
  /** As `spec.controller` of a class has it. Empty if only an annotation or an address shows the controller. */
  readonly id: string;
  /** The class by which a sentence calls it. */
  readonly className?: string;
  readonly pods: readonly Pod[];
  /** Absent if none of its pods is known. */
  readonly flags?: Labels;
}

const NGINX_ID = "k8s.io/ingress-nginx";
const TRAEFIK_ID = "traefik.io/ingress-controller";
/** GKE writes this on the Ingresses that it serves. */
const OF_GKE = "ingress.kubernetes.io/url-map";
export const TRAEFIK_OF_GATEWAYS = "traefik.io/gateway-controller";

function productOf(id: string): Product {
  if (id === TRAEFIK_ID) return "traefik";
  if (id.startsWith(NGINX_ID)) return "ingress-nginx";
  return /^(ingress\.k8s\.aws|eks\.amazonaws\.com)\/alb$/.test(id) ? "alb" : "other";
}

/** The pods of one workload can differ during a rollout, and the newest has the flags that will stay. */
export const runningControllers = oncePerSnapshot((cluster): Controller[] => {
  const workloads = groupBy(
    proxyPods(cluster).filter(({ proxy }) => proxy),
    ({ namespace, owner, proxy }) => `${namespace} ${owner ?? JSON.stringify(proxy)}`,
  );
  const programs = workloads.flatMap((pods) => {
    const proxy = pods.toSorted((a, b) => (b.created ?? 0) - (a.created ?? 0))[0]?.proxy;
    return proxy ? { pods, proxy } : [];
  });
  return groupBy(programs, ({ pods, proxy }) => JSON.stringify([pods[0].namespace, proxy])).map((same) => {
    const { name: product, flags } = same[0].proxy;
    const id = product === "traefik" ? TRAEFIK_ID : (flags["controller-class"] ?? NGINX_ID);
    const className = product === "traefik" ? undefined : (flags["ingress-class"] ?? "nginx");
    return { product, id, className, flags, pods: flatMap(same, ({ pods }) => pods) };
  });
});

const unseenByKey = oncePerSnapshot(() => new Map<string, Controller>());

/** A controller of which no pod is known. */
export function unseenController(
  product: Product,
  id: string,
  className: string | undefined,
  cluster: Snapshot,
): Controller {
  const key = product === "traefik" ? product : `${product} ${id} ${className ?? ""}`;
  return getOrMake(unseenByKey(cluster), key, () => ({ product, id, className, pods: [] }));
}

/** Those that have pods, and those that only a class shows. */
export const knownControllers = oncePerSnapshot((cluster): Controller[] => {
  const running = runningControllers(cluster);
  const others = cluster.all(IngressClass).filter(({ controller }) => !running.some(({ id }) => id === controller));
  const ofClasses = others.map(({ controller: id, name }) => unseenController(productOf(id), id, name, cluster));
  return [...running, ...new Set(ofClasses)];
});

export interface Claim {
  readonly controller: Controller;
  /** Unset if its settings do not show that it takes the Ingress, and no status does. */
  readonly isSure: boolean;
}

/** It is empty if no controller takes the Ingress. */
export function claimsOn(ingress: Ingress, cluster: Snapshot): readonly Claim[] {
  const { namespace, className = "", classAnnotation = "", addresses, annotations } = ingress;
  const key = `${namespace} ${className} ${classAnnotation} ${addresses.join()} ${String(OF_GKE in annotations)}`;
  return getOrMake(claimsByKey(cluster), key, () => findClaims(ingress, cluster));
}

/** Thousands of Ingresses differ in nothing that a controller goes by. */
const claimsByKey = oncePerSnapshot(() => new Map<string, readonly Claim[]>());

function findClaims(ingress: Ingress, cluster: Snapshot): Claim[] {
  const addresses = ingress.addresses.map(plainAddress);
  const claims = claimsBySettings(ingress, cluster);
  const sure = claims.filter(({ isSure }) => isSure);
  if (sure.length > 0) return sure;

  const sharing = flatMap(addresses, (address) => controllersByAddress(cluster).get(address) ?? []);
  const confirmed = claims.filter(({ controller }) => sharing.includes(controller));
  const ofCloud = cloudController(ingress, cluster);
  if (confirmed.length === 0 && ofCloud) return [{ controller: ofCloud, isSure: true }];
  // Without the classes, only the flags of a running controller show that nobody takes an Ingress.
  const isOpen =
    cluster.gap(IngressClass) && (ingress.className !== undefined || runningControllers(cluster).length === 0);
  if (addresses.length === 0 && (claims.length > 0 || !isOpen)) return claims;
  const [only, ...more] = confirmed.length > 0 ? confirmed : claims;
  if (only && more.length === 0) return [{ ...only, isSure: true }];
  // A controller can leave its address in the status of an Ingress that it no longer takes.
  if (!only && !isOpen && sharing.some(({ product }) => product !== "other")) return [];
  const [atAddress] = only ? [] : sharing;
  if (atAddress) return [{ controller: atAddress, isSure: true }];
  const className = ingress.className ?? ingress.classAnnotation;
  return [{ controller: unseenController(productByName(className), "", className, cluster), isSure: true }];
}

function productByName(className: string | undefined): Product {
  if (className === "nginx") return "ingress-nginx";
  return className === "traefik" || className === "alb" ? className : "other";
}

function claimsBySettings(ingress: Ingress, cluster: Snapshot): Claim[] {
  return knownControllers(cluster).flatMap((controller) => {
    const answer = takes(controller, ingress, cluster);
    return answer === false ? [] : { controller, isSure: answer === true };
  });
}

/** The addresses at which each controller surely serves some Ingress, or has its Service. */
const controllersByAddress = oncePerSnapshot((cluster) => {
  const pairs = flatMap(cluster.all(Ingress), (ingress) =>
    claimsBySettings(ingress, cluster).flatMap(({ controller, isSure }) =>
      isSure ? ingress.addresses.map((address) => ({ controller, address: plainAddress(address) })) : [],
    ),
  );
  const ofServices = flatMap(runningControllers(cluster), (controller) => {
    const { services } = planeOfPods(controller.pods, cluster);
    const addresses = services.flatMap(({ loadBalancer }) => loadBalancer?.addresses ?? []);
    return addresses.map((address) => ({ controller, address: plainAddress(address) }));
  });
  const index = indexBy([...pairs, ...ofServices], ({ address }) => [address]);
  const controllersOf = (some: typeof pairs): Controller[] => [...new Set(some.map(({ controller }) => controller))];
  return new Map([...index].map(([address, some]) => [address, controllersOf(some)]));
});

/** These run outside the cluster, or need no IngressClass. GKE's also takes an Ingress that names no class. */
function cloudController(
  { className, classAnnotation, annotations }: Ingress,
  cluster: Snapshot,
): Controller | undefined {
  if (classAnnotation === "alb") return unseenController("alb", "", "alb", cluster);
  const isOnGKE = cluster.supplied.serverVersion?.includes("-gke") === true || OF_GKE in annotations;
  const isOfGCE =
    classAnnotation === undefined ? className === undefined && isOnGKE : /^gce(-|$)/.test(classAnnotation);
  return isOfGCE ? unseenController("gce", "", classAnnotation ?? "gce", cluster) : undefined;
}

function takes(controller: Controller, ingress: Ingress, cluster: Snapshot): Maybe {
  const { product, flags } = controller;
  const isWatched = watches(controller, ingress.namespace);
  const { className, classAnnotation } = ingress;
  // AWS's controller is the only one that lets the annotation win.
  const isByField = className !== undefined && (product !== "alb" || classAnnotation === undefined);
  const isOfClass = isByField
    ? takesClass(controller, className, cluster)
    : takesAnnotation(controller, classAnnotation, cluster);
  const hasVariables = flags && ["controller-class", "ingress-class"].some((flag) => flags[flag] === UNSEEN_VALUE);
  if (hasVariables) return isWatched && "maybe";
  return isWatched && isOfClass && (isWatched === true && isOfClass === true ? true : "maybe");
}

function watches({ product, flags }: Controller, namespace: string): Maybe {
  if (!flags || (product === "traefik" && hasUnseenSettings(flags))) return true;
  if (product === "traefik" && !switchValue(flags["providers.kubernetesingress"])) return false;
  const watched = flags["watch-namespace"] ?? flags["providers.kubernetesingress.namespaces"];
  const selector = flags["watch-namespace-selector"] ?? flags["providers.kubernetesingress.labelselector"];
  if (watched === UNSEEN_VALUE || selector) return "maybe";
  return !watched || watched.split(" ").includes(namespace);
}

const TRAEFIK_CLASS = "providers.kubernetesingress.ingressclass";

function takesClass({ product, id, className, flags }: Controller, name: string, cluster: Snapshot): Maybe {
  const named = cluster.get(IngressClass, name);
  const ownName = product === "traefik" ? flags?.[TRAEFIK_CLASS] || undefined : className;
  // Files often lack the classes, and then the name is all there is to go by.
  if (!named) return !cluster.provesAbsence(IngressClass) && name === (ownName ?? product);
  if (product === "traefik")
    return named.controller === id && (ownName === UNSEEN_VALUE ? "maybe" : name === (ownName ?? name));
  if (!flags) return name === className;
  return named.controller === id || (name === className && switchValue(flags["ingress-class-by-name"]) === true);
}

function takesAnnotation(controller: Controller, annotation: string | undefined, cluster: Snapshot): Maybe {
  const { product, className, flags } = controller;
  if (product === "traefik") {
    const own = flags?.[TRAEFIK_CLASS];
    if (own === UNSEEN_VALUE || (flags && hasUnseenSettings(flags))) return annotation === "traefik" || "maybe";
    return own ? annotation === own : annotation === undefined || annotation === "traefik";
  }
  if (annotation !== undefined) return annotation === className || (product === "other" && "maybe");
  if (flags) return switchValue(flags["watch-ingress-without-class"]) === true;
  return product !== "alb" || cluster.get(IngressClass, className ?? "")?.isDefault === true ? "maybe" : false;
}
