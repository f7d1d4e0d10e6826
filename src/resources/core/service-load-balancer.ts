import { type Address, toAddress } from "../../address/ip.ts";
import type { Metadata } from "../metadata.ts";
import { json, lenient } from "../shapes/modifiers.ts";
import { asText, freeText, looseText, requiredText, text } from "../shapes/scalars.ts";
import { tryParse, type Value } from "../shapes/shape.ts";
import { type Labels, list, object } from "../shapes/structures.ts";
import { SOURCE_RANGES } from "./stored-service.ts";

/** MetalLB names here the pool from which it took the Service's IP. */
export const POOL_ANNOTATIONS = [
  "metallb.io/ip-allocated-from-pool",
  "metallb.universe.tf/ip-allocated-from-pool",
] as const;

const metalLBKeys = (name: string): string[] => [`metallb.io/${name}`, `metallb.universe.tf/${name}`];

/** The annotations by which a Service asks each load balancer for certain IPs, for a pool, or to share an IP. */
const WISHES = {
  MetalLB: {
    ips: metalLBKeys("loadBalancerIPs"),
    pools: metalLBKeys("address-pool"),
    sharing: metalLBKeys("allow-shared-ip"),
  },
  Cilium: {
    ips: ["lbipam.cilium.io/ips", "io.cilium/lb-ipam-ips"],
    sharing: ["lbipam.cilium.io/sharing-key", "io.cilium/lb-ipam-sharing-key"],
  },
  "kube-vip": { ips: ["kube-vip.io/loadbalancerIPs"] },
  Calico: {
    ips: ["projectcalico.org/loadBalancerIPs"],
    pools: ["projectcalico.org/ipv4pools", "projectcalico.org/ipv6pools"],
  },
};

const SHARING_KEYS = [...WISHES.MetalLB.sharing, ...WISHES.Cilium.sharing];
const WISH_KEYS = Object.values(WISHES).flatMap((keys) => Object.values(keys).flat());

/** The key by which Services share an IP is free text, so a snapshot keeps only that there is one. */
export function saveWish(key: string, value: unknown): string | undefined {
  if (SHARING_KEYS.includes(key)) return value ? "set" : undefined;
  return WISH_KEYS.includes(key) ? asText(value) : undefined;
}

/** What a Service asks of one load balancer. */
export interface Wishes {
  readonly ips: readonly Address[];
  /** The pools' names. Calico takes CIDRs too. */
  readonly pools: readonly string[];
  readonly mayShareIP?: boolean;
  /** Why the load balancer refuses the request as it is written, as a clause. */
  readonly flaw?: string;
}

/** Each load balancer reads only its own annotations. Those of another are often left over from a migration. */
export function wishesOf({ loadBalancer }: { readonly loadBalancer?: LoadBalancer }, system: string): Wishes {
  return loadBalancer?.wishes[system] ?? { ips: [], pools: [] };
}

function firstOf(keys: readonly string[], annotations: Labels): string | undefined {
  return keys.map((key) => annotations[key]).find(Boolean);
}

function addressesIn(written: string | undefined): Address[] {
  return written ? written.split(",").map((each) => toAddress(each.trim())) : [];
}

function metalLBWishes(annotations: Labels, inSpec: string | undefined): Wishes {
  const annotated = firstOf(WISHES.MetalLB.ips, annotations);
  const pool = firstOf(WISHES.MetalLB.pools, annotations);
  const asksTwice = annotated !== undefined && inSpec !== undefined;
  return {
    ips: addressesIn(annotated ?? inSpec),
    pools: pool === undefined ? [] : [pool],
    mayShareIP: firstOf(WISHES.MetalLB.sharing, annotations) !== undefined,
    flaw: asksTwice ? "MetalLB refuses spec.loadBalancerIP together with the annotation loadBalancerIPs" : undefined,
  };
}

function ciliumWishes(annotations: Labels, inSpec: string | undefined): Wishes {
  return {
    ips: [inSpec, firstOf(WISHES.Cilium.ips, annotations)].flatMap(addressesIn),
    pools: [],
    mayShareIP: firstOf(WISHES.Cilium.sharing, annotations) !== undefined,
  };
}

const jsonList = json(list(requiredText));

function calicoWishes(annotations: Labels, inSpec: string | undefined): Wishes {
  const { ips: ipKeys, pools: poolKeys } = WISHES.Calico;
  const listAt = (key: string): readonly string[] | undefined => tryParse(jsonList, annotations[key] ?? "[]");
  const malformed = [...ipKeys, ...poolKeys].find((key) => !listAt(key));
  const ips = ipKeys.flatMap((key) => listAt(key) ?? []).map(toAddress);
  return {
    ips: ips.length > 0 ? ips : addressesIn(inSpec),
    pools: poolKeys.flatMap((key) => listAt(key) ?? []),
    flaw: malformed && `its annotation ${malformed} is no JSON list of strings`,
  };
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
  /** By the load balancer's name. */
  readonly wishes: Readonly<Partial<Record<string, Wishes>>>;
  readonly isOfKubeVIP: boolean;
  /** Whether a controller has put its finalizer on the Service, as a cloud's does before it starts work. */
  readonly isClaimed: boolean;
  /** From `spec.loadBalancerSourceRanges`, which kube-proxy enforces. */
  readonly sourceRanges: readonly string[];
  /** From the annotation, which only some clouds read, and only while that field is empty. */
  readonly annotatedSourceRanges: readonly string[];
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
  const annotated = loadBalancerSourceRanges.length > 0 ? [] : (annotations[SOURCE_RANGES]?.split(",") ?? []);
  const inSpec = asText(loadBalancerIP) || undefined;
  const ofKubeVIP = firstOf(WISHES["kube-vip"].ips, annotations);
  return {
    className: loadBalancerClass,
    wishes: {
      MetalLB: metalLBWishes(annotations, inSpec),
      Cilium: ciliumWishes(annotations, inSpec),
      "kube-vip": { ips: addressesIn(ofKubeVIP ?? inSpec), pools: [] },
      Calico: calicoWishes(annotations, inSpec),
    },
    isOfKubeVIP: ofKubeVIP !== undefined,
    addresses: ingress.flatMap(({ ip, hostname }) => ip ?? hostname ?? []),
    virtualIPs: ingress.flatMap(({ ip, ipMode }) => (ip === undefined || ipMode === "Proxy" ? [] : toAddress(ip))),
    metalLBPool: firstOf(POOL_ANNOTATIONS, annotations),
    isClaimed: finalizers.some((finalizer) => /load-balancer|service\.k8s\.aws|gke\.networking/.test(finalizer)),
    sourceRanges: loadBalancerSourceRanges.map((range) => range.trim()),
    annotatedSourceRanges: annotated.map((range) => range.trim()),
    conditions: conditions.map(toCondition),
  };
}

function toCondition({ type = "", status = "", reason, message }: Value<typeof condition>): ServiceCondition {
  // YAML reads an unquoted `True` as a boolean, which loses its capital.
  const isKnown = /^(true|false)$/i.test(status);
  return { type, isTrue: isKnown ? status.toLowerCase() === "true" : undefined, reason, message };
}
