import { type Address, toAddress } from "../../address/ip.ts";
import type { Metadata } from "../metadata.ts";
import { lenient } from "../shapes/modifiers.ts";
import { freeText, looseText, text } from "../shapes/scalars.ts";
import type { Value } from "../shapes/shape.ts";
import { list, object } from "../shapes/structures.ts";
import { SOURCE_RANGES } from "./stored-service.ts";

/** MetalLB names here the pool from which it took the Service's IP. */
export const POOL_ANNOTATIONS = [
  "metallb.io/ip-allocated-from-pool",
  "metallb.universe.tf/ip-allocated-from-pool",
] as const;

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
  /** Whether a controller has put its finalizer on the Service, as a cloud's does before it starts work. */
  readonly isClaimed: boolean;
  readonly sourceRanges: readonly string[];
  readonly conditions: readonly ServiceCondition[];
}

interface Request {
  readonly loadBalancerClass: string | undefined;
  readonly loadBalancerSourceRanges: readonly string[];
}

export function loadBalancerOf(
  { annotations, finalizers }: Metadata<typeof SOURCE_RANGES | (typeof POOL_ANNOTATIONS)[number]>,
  { loadBalancerClass, loadBalancerSourceRanges }: Request,
  { loadBalancer: { ingress }, conditions }: Value<typeof serviceStatus>,
): LoadBalancer {
  // The annotation counts only while the field is empty.
  const annotated = annotations[SOURCE_RANGES]?.split(",") ?? [];
  const sourceRanges = loadBalancerSourceRanges.length > 0 ? loadBalancerSourceRanges : annotated;
  return {
    className: loadBalancerClass,
    addresses: ingress.flatMap(({ ip, hostname }) => ip ?? hostname ?? []),
    virtualIPs: ingress.flatMap(({ ip, ipMode }) => (ip === undefined || ipMode === "Proxy" ? [] : toAddress(ip))),
    metalLBPool: POOL_ANNOTATIONS.map((key) => annotations[key]).find(Boolean),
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
