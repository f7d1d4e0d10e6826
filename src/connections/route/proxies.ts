// Recognises the pods that serve Ingresses, Gateways and routes, by the labels that their installers give them.
import type { Pod } from "../../resources/core/pod.ts";
import type { Labels } from "../../resources/shapes/structures.ts";

export interface Proxy {
  /** Set if it also routes by kinds of its own, such as a VirtualService or an IngressRoute, which are not read. */
  readonly hasOwnKinds: boolean;
}

/** A controller puts one of these on the pods that it starts for a Gateway or a router. */
const OWNER_LABELS = [
  "gateway.networking.k8s.io/gateway-name",
  "gateway.envoyproxy.io/owning-gateway-name",
  "gateway.envoyproxy.io/owning-gatewayclass",
  "ingresscontroller.operator.openshift.io/deployment-ingresscontroller",
];

const NAME_LABELS = ["app.kubernetes.io/name", "app", "k8s-app", "name", "istio"];

const PLAIN_PROXY =
  /^(rke2-)?(ingress-nginx|nginx-ingress|haproxy-ingress|kubernetes-ingress)(-controller|-microk8s)?$/;
const PROXY_WITH_OWN_KINDS =
  /^((rke2-)?traefik|traefik-ingress-(lb|controller)|(istio-)?ingressgateway|istio-ingress|contour|kong|ingress-kong|apisix|ambassador|emissary-ingress)$/;

const proxiesByLabels = new WeakMap<Labels, Proxy | undefined>();

/** Every client of a Service asks this of each of its backends, and replicas share their labels. */
export function proxyIn({ labels }: Pod): Proxy | undefined {
  if (!proxiesByLabels.has(labels)) proxiesByLabels.set(labels, proxyWith(labels));
  return proxiesByLabels.get(labels);
}

function proxyWith(labels: Labels): Proxy | undefined {
  if (OWNER_LABELS.some((key) => labels[key] !== undefined)) return { hasOwnKinds: false };
  // A chart gives its page of errors the same name as its proxy.
  if ((labels["app.kubernetes.io/component"] ?? labels.component) === "default-backend") return undefined;
  const names = NAME_LABELS.flatMap((key) => labels[key] ?? []);
  if (names.some((name) => PROXY_WITH_OWN_KINDS.test(name))) return { hasOwnKinds: true };
  return names.some((name) => PLAIN_PROXY.test(name)) ? { hasOwnKinds: false } : undefined;
}
