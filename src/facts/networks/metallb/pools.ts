import { SpanIndex } from "../../../address/span-index.ts";
import { parseSpan, type Span } from "../../../address/span.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import { matchesSelector } from "../../../replay/apiserver/label-selector.ts";
import type { SelectorObject } from "../../../resources/add-on.ts";
import { wishesOf } from "../../../resources/core/service-load-balancer.ts";
import type { Service } from "../../../resources/core/service.ts";
import type { MetalLBPool } from "../../../resources/metallb/pools.ts";
import { isOlder, qualifiedName } from "../../../resources/reference.ts";
import type { Labels } from "../../../resources/shapes/structures.ts";
import { listed } from "../../../util/words.ts";
import { hasLoadBalancerIP, overlapFault, overlapsWithin, partInServices } from "../../load-balancers/pools.ts";
import { byFamily, unparsable } from "../parts.ts";
import type { Pool, PoolFault } from "../types.ts";

const REFUSAL =
  "MetalLB refuses its whole configuration for that, so no change takes effect and a restart leaves it without pools.";

interface OwnedSpan {
  readonly span: Span;
  readonly object: MetalLBPool;
}

export type PoolIndex = SpanIndex<OwnedSpan>;

export function poolIndex(objects: readonly MetalLBPool[]): PoolIndex {
  return new SpanIndex(objects.flatMap((object) => object.spans.map((span) => ({ span, object }))));
}

export function poolsOf(object: MetalLBPool, index: PoolIndex, cluster: Snapshot): Pool[] {
  const { name, addresses, assignsUnasked, avoidsBuggyIPs, allocation } = object;
  const broken = addresses.filter((range) => !parseSpan(range));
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
    parts: spans.map((span) => partInServices(span, cluster, { skipsBuggyIPs: avoidsBuggyIPs })),
    unit: "IPs",
    isInUse: hasLoadBalancerIP(spans, cluster),
    isRestricted: !assignsUnasked || hasAllocation,
    admits: (service) => admits(object, service),
    fault: unparsable(broken, REFUSAL, "a CIDR or FIRST-LAST") ?? overlapOf(spans, object, index),
    // That is a fault of its own.
    mayOverlapSiblings: true,
    growth: "Add addresses to the pool, or let Services share an IP with the annotation metallb.io/allow-shared-ip.",
  }));
}

function admits({ name, assignsUnasked, allocation }: MetalLBPool, service: Service): boolean | "maybe" {
  const { pools, ips } = wishesOf(service, "MetalLB");
  if (pools.length > 0 && !pools.includes(name)) return false;
  if (!assignsUnasked && pools.length === 0 && ips.length === 0) return false;
  const { namespaces, namespaceSelectors, serviceSelectors } = allocation;
  if (!selects(serviceSelectors, service.labels)) return false;
  if (namespaces.includes(service.namespace)) return true;
  // The labels of namespaces are not read.
  return namespaceSelectors.length > 0 ? "maybe" : namespaces.length === 0;
}

/** MetalLB takes any one of a list of selectors, and an empty list for everything. */
export function selects(selectors: readonly SelectorObject[], labels: Labels): boolean {
  return selectors.length === 0 || selectors.some((selector) => matchesSelector(selector, labels));
}

/** Of two pools that overlap, the newer has the fault. */
function overlapOf(spans: readonly Span[], object: MetalLBPool, index: PoolIndex): PoolFault | undefined {
  const isOlderSibling = (other: OwnedSpan): boolean =>
    other.object.namespace === object.namespace && isOlder(other.object, object);
  const withSiblings = spans.flatMap((span) => {
    const rival = index.overlapping(span).find(isOlderSibling);
    return rival ? { span, other: rival.span, owner: `the pool ${rival.object.name}` } : [];
  });
  return overlapFault([...withSiblings, ...overlapsWithin(spans)], REFUSAL);
}
