// Finds the pods and the Services of the proxies that serve Ingresses, Gateways and routes.
import { toAddress } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { clusterIPs } from "../../replay/apiserver/service-families.ts";
import { selects } from "../../replay/controllers/endpoints.ts";
import { canonicalName } from "../../replay/dns/names.ts";
import { isFinished, Pod } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import type { Gateway } from "../../resources/routes/gateway.ts";
import type { Labels } from "../../resources/shapes/structures.ts";
import { flatMap, indexBy, unique } from "../../util/collections.ts";
import { oncePerSnapshot } from "../fact.ts";
import { servicesByNamespace } from "../services/by-name.ts";
import { selectedPods } from "../services/selection.ts";

export const GATEWAY_NAME = "gateway.networking.k8s.io/gateway-name";
const GATEWAY_NAMESPACE = "gateway.networking.k8s.io/gateway-namespace";
const ENVOY = "gateway.envoyproxy.io/owning-";
export const ENVOY_OWNERS = [`${ENVOY}gateway-name`, `${ENVOY}gatewayclass`];
export const ROUTER_NAME = "ingresscontroller.operator.openshift.io/deployment-ingresscontroller";

/** A controller puts one of these on the pods that it starts for a Gateway or a router. */
export const OWNER_LABELS = [GATEWAY_NAME, ...ENVOY_OWNERS, ROUTER_NAME];
export const NAME_LABELS = ["app.kubernetes.io/name", "app", "k8s-app", "name", "istio"];

export const NGINX_NAMES = [
  "ingress-nginx",
  "rke2-ingress-nginx",
  "nginx-ingress",
  "nginx-ingress-controller",
  "nginx-ingress-microk8s",
];
export const TRAEFIK_NAMES = ["traefik", "rke2-traefik", "traefik-ingress-lb", "traefik-ingress-controller"];
const OTHER_NAMES = ["haproxy-ingress", "kubernetes-ingress"];
/** These also route by kinds of their own, such as a VirtualService or an HTTPProxy, which are not read. */
const NAMES_WITH_OWN_KINDS = [
  "ingressgateway",
  "istio-ingressgateway",
  "istio-ingress",
  "contour",
  "kong",
  "ingress-kong",
  "apisix",
  "ambassador",
  "emissary-ingress",
];

/** The names that some labels give to a proxy. A chart gives its page of errors the same name as its proxy. */
export function namesIn(labels: Labels): string[] {
  const isPage = (labels["app.kubernetes.io/component"] ?? labels.component) === "default-backend";
  return isPage ? [] : NAME_LABELS.flatMap((key) => labels[key] ?? []);
}

const PROXY_NAMES = new Set([...NGINX_NAMES, ...TRAEFIK_NAMES, ...OTHER_NAMES, ...NAMES_WITH_OWN_KINDS]);
const areOfProxy = new WeakMap<Labels, boolean>();

/** Every client of a Service asks this of each of its backends, and replicas share their labels. */
export function isProxy({ labels, proxy }: Pod): boolean {
  if (proxy) return true;
  const known = areOfProxy.get(labels);
  if (known !== undefined) return known;
  const isOne =
    OWNER_LABELS.some((key) => labels[key] !== undefined) || namesIn(labels).some((name) => PROXY_NAMES.has(name));
  areOfProxy.set(labels, isOne);
  return isOne;
}

export function hasOwnKinds({ labels }: Pod): boolean {
  return namesIn(labels).some((name) => NAMES_WITH_OWN_KINDS.includes(name));
}

export const proxyPods = oncePerSnapshot((cluster) =>
  cluster.all(Pod).filter((pod) => isProxy(pod) && !isFinished(pod)),
);

/** What runs a proxy inside the cluster. Both are empty if it is outside, or was not found. */
export interface DataPlane {
  readonly pods: readonly Pod[];
  readonly services: readonly Service[];
}

export function planeOfPods(pods: readonly Pod[], cluster: Snapshot): DataPlane {
  const near = flatMap(
    unique(pods.map(({ namespace }) => namespace)),
    (each) => servicesByNamespace(cluster).get(each) ?? [],
  );
  const selectsOne = (service: Service): boolean =>
    pods.some((pod) => pod.namespace === service.namespace && selects(service, pod));
  return { pods, services: near.filter(selectsOne) };
}

export function planeOfServices(services: readonly Service[], cluster: Snapshot): DataPlane {
  const pods = unique(flatMap(services, (service) => (service.selector ? selectedPods(service, cluster) : [])));
  return { pods: pods.filter((pod) => !isFinished(pod)), services };
}

export function plainAddress(address: string): string {
  return toAddress(address).ip?.text ?? canonicalName(address);
}

const servicesByAddress = oncePerSnapshot((cluster) =>
  indexBy(cluster.all(Service), (service) => [
    ...[...clusterIPs(service), ...service.externalIPs].map(({ text }) => text),
    ...(service.loadBalancer?.addresses.map(plainAddress) ?? []),
  ]),
);

/** Several Services can share an address, so only those count that have one of the proxy's ports, and select pods. */
export function servicesAt(
  addresses: readonly string[],
  ports: readonly (number | undefined)[],
  cluster: Snapshot,
): Service[] {
  const all = unique(flatMap(addresses, (address) => servicesByAddress(cluster).get(address) ?? []));
  return all.filter((service) => service.selector && service.ports.some(({ port }) => ports.includes(port)));
}

/** The Gateway, the class of Gateways or the router for which a controller has made a pod or a Service. */
function ownersIn(labels: Labels, namespace: string): string[] {
  const ofEnvoy = labels[`${ENVOY}gateway-name`];
  const name = ofEnvoy ?? labels[GATEWAY_NAME];
  const home = labels[ofEnvoy === undefined ? GATEWAY_NAMESPACE : `${ENVOY}gateway-namespace`] ?? namespace;
  const [ofClass, router] = [labels[`${ENVOY}gatewayclass`], labels[ROUTER_NAME]];
  return [name && `Gateway ${home}/${name}`, ofClass && `class ${ofClass}`, router && `router ${router}`].flatMap(
    (each) => each ?? [],
  );
}

const podsByOwner = oncePerSnapshot((cluster) =>
  indexBy(proxyPods(cluster), ({ labels, namespace }) => ownersIn(labels, namespace)),
);
const servicesByOwner = oncePerSnapshot((cluster) =>
  indexBy(cluster.all(Service), ({ selector, namespace }) => (selector ? ownersIn(selector, namespace) : [])),
);

/** A Service shows the proxy even while that has no pod. */
function planeOwnedBy(owners: readonly string[], cluster: Snapshot): DataPlane {
  const pods = flatMap(owners, (owner) => podsByOwner(cluster).get(owner) ?? []);
  if (pods.length > 0) return planeOfPods(pods, cluster);
  return planeOfServices(
    flatMap(owners, (owner) => servicesByOwner(cluster).get(owner) ?? []),
    cluster,
  );
}

export function planeOfGateway(
  { namespace, name, className, addresses, listeners }: Gateway,
  cluster: Snapshot,
): DataPlane {
  const owned = planeOwnedBy([`Gateway ${namespace}/${name}`, `class ${className}`], cluster);
  if (owned.pods.length + owned.services.length > 0) return owned;
  return planeOfServices(
    servicesAt(
      addresses.map(plainAddress),
      listeners.map(({ port }) => port),
      cluster,
    ),
    cluster,
  );
}

export function planeOfRouter(name: string, cluster: Snapshot): DataPlane {
  return planeOwnedBy([`router ${name}`], cluster);
}
