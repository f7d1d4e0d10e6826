import { type Address, toAddress } from "../../address/ip.ts";
import type { Metadata } from "../metadata.ts";
import { lenient } from "../shapes/modifiers.ts";
import { asText, freeText, looseText, text } from "../shapes/scalars.ts";
import type { Value } from "../shapes/shape.ts";
import { type Labels, list, object } from "../shapes/structures.ts";
import { SOURCE_RANGES } from "./stored-service.ts";

const KUBE_VIP_ANNOTATION = "kube-vip.io/loadbalancerIPs";

/** MetalLB names here the pool from which it took the Service's IP. */
export const POOL_ANNOTATIONS = [
  "metallb.io/ip-allocated-from-pool",
  "metallb.universe.tf/ip-allocated-from-pool",
] as const;

const metalLBKeys = (name: string): string[] => [`metallb.io/${name}`, `metallb.universe.tf/${name}`];

/** The annotations by which a Service asks a load balancer for certain IPs, for a pool, or to share an IP. */
const WISHES = {
  ips: [...metalLBKeys("loadBalancerIPs"), "lbipam.cilium.io/ips", "io.cilium/lb-ipam-ips", KUBE_VIP_ANNOTATION],
  pool: metalLBKeys("address-pool"),
  sharing: [...metalLBKeys("allow-shared-ip"), "lbipam.cilium.io/sharing-key", "io.cilium/lb-ipam-sharing-key"],
};

/** The key by which Services share an IP is free text, so a snapshot keeps only that there is one. */
export function saveWish(key: string, value: unknown): string | undefined {
  if (WISHES.sharing.includes(key)) return value ? "set" : undefined;
  return WISHES.ips.includes(key) || WISHES.pool.includes(key) ? asText(value) : undefined;
}

const condition = object({ type: text, status: looseText, reason: freeText, message: freeText });

export const serviceStatus = object({
  loadBalancer: object({ ingress: list(object({ ip: text, hostname: lenient(text), ipMode: lenient(text) })) }),
  conditions: lenient(list(condition)),
});

export interface ServiceCondition {
  readonly type: string;
  /** Undefined if its status is Unknown. */
  readonly isTrue?: boolean;
  readonly reason?: string;
  readonly message?: string;
}

/** What a Service of type LoadBalancer asks of a load balancer, and what one has written on it. */
export interface LoadBalancer {
  readonly className?: string;
  /** Its IPs and host names. */
  readonly addresses: readonly string[];
  /** The IPs that kube-proxy takes as the Service's own. It leaves alone those in the mode `Proxy`. */
  readonly virtualIPs: readonly Address[];
  readonly metalLBPool?: string;
  /** The IPs that it asks for, by an annotation or else by `spec.loadBalancerIP`. */
  readonly wantedIPs: readonly Address[];
  /** Whether it asks for IPs both by MetalLB's annotation and by that field. */
  readonly asksTwice: boolean;
  readonly wantedPool?: string;
  readonly mayShareIP: boolean;
  readonly isOfKubeVIP: boolean;
  /** Whether a controller has put its finalizer on the Service, as a cloud's does before it starts work. */
  readonly isClaimed: boolean;
  readonly sourceRanges: readonly string[];
  readonly conditions: readonly ServiceCondition[];
}

interface Request {
  readonly loadBalancerClass: string | undefined;
  readonly loadBalancerIP: unknown;
  readonly loadBalancerSourceRanges: readonly string[];
}

export function loadBalancerOf(
  { annotations, finalizers }: Metadata<typeof SOURCE_RANGES | (typeof POOL_ANNOTATIONS)[number]>,
  { loadBalancerClass, loadBalancerIP, loadBalancerSourceRanges }: Request,
  { loadBalancer: { ingress }, conditions }: Value<typeof serviceStatus>,
): LoadBalancer {
  // The annotation counts only while the field is empty.
  const annotated = annotations[SOURCE_RANGES]?.split(",") ?? [];
  const sourceRanges = loadBalancerSourceRanges.length > 0 ? loadBalancerSourceRanges : annotated;
  const allAnnotations: Labels = annotations;
  const firstOf = (keys: readonly string[]): string | undefined => keys.map((key) => allAnnotations[key]).find(Boolean);
  const inSpec = asText(loadBalancerIP) || undefined;
  const wanted = (firstOf(WISHES.ips) ?? inSpec)?.split(",") ?? [];
  return {
    className: loadBalancerClass,
    wantedIPs: wanted.map((each) => toAddress(each.trim())),
    asksTwice: inSpec !== undefined && firstOf(metalLBKeys("loadBalancerIPs")) !== undefined,
    wantedPool: firstOf(WISHES.pool),
    mayShareIP: firstOf(WISHES.sharing) !== undefined,
    isOfKubeVIP: firstOf([KUBE_VIP_ANNOTATION]) !== undefined,
    addresses: ingress.flatMap(({ ip, hostname }) => ip ?? hostname ?? []),
    virtualIPs: ingress.flatMap(({ ip, ipMode }) => (ip === undefined || ipMode === "Proxy" ? [] : toAddress(ip))),
    metalLBPool: firstOf(POOL_ANNOTATIONS),
    isClaimed: finalizers.some((finalizer) => /load-balancer|service\.k8s\.aws|gke\.networking/.test(finalizer)),
    sourceRanges: sourceRanges.map((range) => range.trim()),
    conditions: conditions.map(toCondition),
  };
}

function toCondition({ type = "", status = "", reason, message }: Value<typeof condition>): ServiceCondition {
  // YAML reads an unquoted `True` as a boolean, which loses its capital.
  const isKnown = /^(true|false)$/i.test(status);
  return { type, isTrue: isKnown ? status.toLowerCase() === "true" : undefined, reason, message };
}
