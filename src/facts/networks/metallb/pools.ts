import { overlaps } from "../../../address/cidr.ts";
import { anyOverlap, parseSpan, sizeOf, type Span } from "../../../address/span.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import { matchesSelector } from "../../../replay/apiserver/label-selector.ts";
import type { Service } from "../../../resources/core/service.ts";
import type { MetalLBPool } from "../../../resources/metallb/pools.ts";
import { isOlder, qualifiedName } from "../../../resources/reference.ts";
import { listed } from "../../../util/words.ts";
import { byFamily, hasLoadBalancerIP, partInServices, unparsable } from "../parts.ts";
import type { Pool, PoolFault } from "../types.ts";

const REFUSAL =
  "MetalLB refuses its whole configuration for that, so no change takes effect and a restart leaves it without pools.";

export function metalLBPools(object: MetalLBPool, siblings: readonly MetalLBPool[], cluster: Snapshot): Pool[] {
  const { name, addresses, assignsUnasked, avoidsBuggyIPs, allocation } = object;
  const broken = addresses.filter((range) => !parseSpan(range));
  const fault = unparsable(broken, REFUSAL, "a CIDR or FIRST-LAST") ?? overlapFault(object, siblings);
  const hasAllocation = Object.values(allocation).some((entries) => entries.length > 0);
  return byFamily(object.spans).map((spans) => ({
    object,
    field: "spec.addresses",
    system: "MetalLB",
    title: `MetalLB's pool ${name}`,
    label: `MetalLB ${name}`,
    use: "load balancers",
    certainty: "known",
    source: `IPAddressPool ${qualifiedName(object)} has ${listed(addresses)}`,
    parts: spans.map((span) => partInServices(span, sizeOf(span) - (avoidsBuggyIPs ? buggyCount(span) : 0n), cluster)),
    unit: "IPs",
    isInUse: hasLoadBalancerIP(spans, cluster),
    isRestricted: !assignsUnasked || hasAllocation,
    admits: (service) => admits(object, service),
    fault,
    // That is a fault of its own.
    mayOverlapSiblings: true,
    growth: "Add addresses to the pool, or let Services share an IP with the annotation metallb.io/allow-shared-ip.",
  }));
}

/** Counts the IPv4 addresses that end in .0 or .255. */
function buggyCount({ family, first, last }: Span): bigint {
  if (family === "IPv6") return 0n;
  const below = (end: bigint): bigint => (end + 255n) / 256n + end / 256n;
  return below(last + 1n) - below(first);
}

function admits({ name, assignsUnasked, allocation }: MetalLBPool, service: Service): boolean {
  const { wantedPool, wantedIPs = [] } = service.loadBalancer ?? {};
  if (wantedPool !== undefined && wantedPool !== name) return false;
  if (!assignsUnasked && wantedPool === undefined && wantedIPs.length === 0) return false;
  const { namespaces, namespaceSelectors, serviceSelectors } = allocation;
  // The labels of namespaces are not read, so such a selector is taken to match.
  const admitsNamespace =
    namespaces.length === 0 || namespaceSelectors.length > 0 || namespaces.includes(service.namespace);
  const admitsLabels =
    serviceSelectors.length === 0 || serviceSelectors.some((each) => matchesSelector(each, service.labels));
  return admitsNamespace && admitsLabels;
}

/** Of two pools that overlap, the newer has the fault. */
function overlapFault(object: MetalLBPool, siblings: readonly MetalLBPool[]): PoolFault | undefined {
  const own = object.spans;
  const older = siblings.filter((other) => other.namespace === object.namespace && isOlder(other, object));
  for (const [index, span] of own.entries()) {
    const rival = older.find((other) => anyOverlap([span], other.spans));
    const met = (rival ? rival.spans : own.slice(0, index)).find((other) => overlaps(other, span));
    if (!met) continue;
    return {
      what: `has ${span.text}, which overlaps ${met.text} of ${rival ? `the pool ${rival.name}` : "the same pool"}`,
      values: [span.text],
      effect: REFUSAL,
      remedy: "Take the shared addresses out of one of the two. A Service whose IP is then in no pool gets another.",
    };
  }
  return undefined;
}
