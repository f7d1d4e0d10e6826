import { SpanIndex } from "../../../address/span-index.ts";
import { parseSpan, type Span } from "../../../address/span.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import { matchesSelector } from "../../../replay/apiserver/label-selector.ts";
import { fromLabelSelector } from "../../../replay/policy/selector.ts";
import type { SelectorObject } from "../../../resources/add-on.ts";
import { Namespace } from "../../../resources/core/namespace.ts";
import { wishesOf } from "../../../resources/core/service-load-balancer.ts";
import type { Service } from "../../../resources/core/service.ts";
import type { MetalLBPool } from "../../../resources/metallb/pools.ts";
import { isOlder, qualifiedName } from "../../../resources/reference.ts";
import type { Labels } from "../../../resources/shapes/structures.ts";
import { listed } from "../../../util/words.ts";
import { oncePerObject } from "../../fact.ts";
import { hasLoadBalancerIP, overlapFault, overlapsWithin, partInServices } from "../../load-balancers/pools.ts";
import { byFamily, unparsable } from "../parts.ts";
import { isMalformed, namespaceLabels, picks, poolSelector } from "../selectors.ts";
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
    admits: (service) => admits(object, service, cluster),
    fault:
      unparsable(broken, REFUSAL, "a CIDR or FIRST-LAST") ??
      overlapOf(spans, object, index) ??
      selectorFault(object, cluster),
    // That is a fault of its own.
    mayOverlapSiblings: true,
    growth: "Add addresses to the pool, or let Services share an IP with the annotation metallb.io/allow-shared-ip.",
  }));
}

function admits(pool: MetalLBPool, service: Service, cluster: Snapshot): boolean | "maybe" {
  const { name, assignsUnasked, allocation } = pool;
  const { pools, ips } = wishesOf(service, "MetalLB");
  if (pools.length > 0 && !pools.includes(name)) return false;
  if (!assignsUnasked && pools.length === 0 && ips.length === 0) return false;
  const { namespaces, namespaceSelectors, serviceSelectors } = allocation;
  if (!selects(serviceSelectors, service.labels)) return false;
  if (namespaces.includes(service.namespace)) return true;
  if (namespaceSelectors.length === 0) return namespaces.length === 0;
  const isSelected = selectsNamespace(pool, service.namespace, cluster);
  if (isSelected !== false) return isSelected;
  // MetalLB turns the selectors into a list of namespaces. If that is empty, some releases take it for no limit, and
  // then serve whoever comes to the pool by a request or by a Service selector.
  const comesOtherwise = pools.length > 0 || ips.length > 0 || serviceSelectors.length > 0;
  return comesOtherwise && !hasSomeNamespace(pool, cluster) ? "maybe" : false;
}

const namespaceSelectorsOf = oncePerObject(({ allocation }: MetalLBPool) =>
  allocation.namespaceSelectors.map((selector) => poolSelector(() => fromLabelSelector(selector))),
);

function selectsNamespace(pool: MetalLBPool, name: string, cluster: Snapshot): boolean | "maybe" {
  const labels = namespaceLabels(name, cluster);
  const answers = namespaceSelectorsOf(pool, cluster).map((selector) => picks(selector, labels));
  return answers.includes(true) || (answers.includes("maybe") && "maybe");
}

const hasSomeNamespace = oncePerObject(
  (pool: MetalLBPool, cluster): boolean =>
    pool.allocation.namespaces.length > 0 ||
    cluster.all(Namespace).some(({ name }) => selectsNamespace(pool, name, cluster) === true),
);

function selectorFault(pool: MetalLBPool, cluster: Snapshot): PoolFault | undefined {
  const malformed = namespaceSelectorsOf(pool, cluster).find(isMalformed);
  if (!malformed) return undefined;
  return {
    what: `has a namespace selector that ${malformed.message}`,
    values: [],
    effect: REFUSAL,
    remedy: "Correct spec.serviceAllocation.namespaceSelectors.",
  };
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
