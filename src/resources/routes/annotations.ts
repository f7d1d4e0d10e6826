// The annotations by which an Ingress tells its controller more than its spec can.
import { asText } from "../shapes/scalars.ts";
import { digestedText } from "./route.ts";

export const NGINX = "nginx.ingress.kubernetes.io/";
export const TRAEFIK = "traefik.ingress.kubernetes.io/";
export const ALB = "alb.ingress.kubernetes.io/";
export const CLASS_ANNOTATION = "kubernetes.io/ingress.class";

/** Those whose values are replayed. */
export const REPLAYED_ANNOTATIONS = [
  CLASS_ANNOTATION,
  "kubernetes.io/ingress.allow-http",
  `${NGINX}use-regex`,
  `${NGINX}server-alias`,
  `${NGINX}service-upstream`,
  `${NGINX}ssl-redirect`,
  `${NGINX}force-ssl-redirect`,
  `${NGINX}canary`,
  `${NGINX}canary-weight`,
  `${NGINX}canary-weight-total`,
  `${NGINX}canary-by-header`,
  `${NGINX}canary-by-cookie`,
  `${TRAEFIK}router.entrypoints`,
  `${TRAEFIK}router.tls`,
  `${TRAEFIK}router.priority`,
  `${TRAEFIK}router.pathmatcher`,
  `${NGINX}from-to-www-redirect`,
  `${ALB}scheme`,
  `${ALB}target-type`,
  `${ALB}group.name`,
  `${ALB}group.order`,
  `${ALB}listen-ports`,
] as const;

export function isReplayedAnnotation(key: string): boolean {
  return REPLAYED_ANNOTATIONS.some((each) => each === key);
}

export const CANARY_VALUE = `${NGINX}canary-by-header-value`;

/** GKE writes into this how its load balancer finds each backend. */
export const GKE_HEALTH = "ingress.kubernetes.io/backends";
export const UNHEALTHY = "UNHEALTHY";

/** The domains of ingress controllers. */
const OF_CONTROLLER =
  /^([^/]*\bingress\b[^/]*|([^/]*\.)?(nginx\.(org|com)|konghq\.com|haproxy\.(org|com)|projectcontour\.io|apisix\.apache\.org|higress\.io|zalando\.org))\//;

/**
 * What is read and saved of any other annotation. A controller's own can hold a password or a piece of its
 * configuration, so it only stays on record that they are set.
 */
export function otherAnnotation(key: string, value: unknown): string | undefined {
  if (key === CANARY_VALUE) return digestedText.read(asText(value));
  if (key === GKE_HEALTH) return asText(value)?.includes(UNHEALTHY) ? UNHEALTHY : "";
  const admitsAll =
    /(white|allow)list-source-range$/.test(key) &&
    asText(value)
      ?.split(/\s*,\s*/)
      .includes("0.0.0.0/0");
  return !admitsAll && OF_CONTROLLER.test(key) ? "" : undefined;
}
