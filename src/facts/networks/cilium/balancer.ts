import { SpanIndex } from "../../../address/span-index.ts";
import { parseSpan, type Span, withoutEnds } from "../../../address/span.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import { matchesSelector, selectsAll } from "../../../replay/apiserver/label-selector.ts";
import { CiliumBalancerPool } from "../../../resources/cilium/pools.ts";
import type { Service } from "../../../resources/core/service.ts";
import { listed } from "../../../util/words.ts";
import { hasLoadBalancerIP, overlapFault, overlapsWithin, partInServices } from "../../load-balancers/pools.ts";
import { byFamily, unparsable } from "../parts.ts";
import { failedAddOn, presenceOf } from "../presence.ts";
import type { NetworkAdapter, Pool, PoolFault } from "../types.ts";
import { CILIUM_TRACES, ciliumConfigRead, ciliumSetting } from "./settings.ts";

const CLASSES = ["io.cilium/bgp-control-plane", "io.cilium/l2-announcer"];

export const ciliumBalancer: NetworkAdapter = {
  reads: [
    { topic: "load balancers", resource: CiliumBalancerPool },
    ciliumConfigRead("load balancers", CiliumBalancerPool),
  ],
  plan(cluster) {
    const gap = failedAddOn(CiliumBalancerPool, cluster);
    const objects = cluster.all(CiliumBalancerPool);
    if ((objects.length === 0 && !gap) || presenceOf(CILIUM_TRACES, cluster) === "replaced") return undefined;
    const isDefault = (ciliumSetting("default-lb-service-ipam", cluster) ?? "lbipam") === "lbipam";
    const serves = ({ loadBalancer }: Service): boolean =>
      loadBalancer?.className === undefined ? isDefault : CLASSES.includes(loadBalancer.className);
    const index = new SpanIndex(objects.flatMap(({ spans }) => spans.map((span) => ({ span }))));
    return {
      system: "Cilium",
      pools: objects.flatMap((object) => poolsOf(object, index, cluster)),
      gap,
      balancer: { serves },
    };
  },
};

const DISABLED = "Cilium hands out nothing from the whole pool while that is so.";

const UNSEEN_CONFLICT: PoolFault = {
  what: "has the condition cilium.io/PoolConflict",
  values: [],
  effect: DISABLED,
  remedy: "Read the condition's message, and take the shared addresses out of one of the ranges that it names.",
};

function poolsOf(object: CiliumBalancerPool, index: SpanIndex<{ span: Span }>, cluster: Snapshot): Pool[] {
  const { name, ranges, dropsEnds, isDisabled, hasConflict, serviceSelector } = object;
  const broken = ranges.filter((range) => !parseSpan(range));
  const conflict = hasConflict ? "its ranges are in conflict" : undefined;
  // A conflict with another pool that was read is a matter for pool-overlap.
  const isUnexplained = hasConflict && object.spans.every((span) => index.overlapping(span).length === 1);
  const conflictFault = (spans: readonly Span[]): PoolFault | undefined =>
    overlapFault(overlapsWithin(spans), DISABLED) ?? (isUnexplained ? UNSEEN_CONFLICT : undefined);
  const usable = (span: Span): Span => (dropsEnds && span.text.includes("/") ? withoutEnds(span) : span);
  return byFamily(object.spans).map((spans) => ({
    object,
    field: "spec.blocks",
    system: "Cilium",
    title: `Cilium's load balancer pool ${name}`,
    label: `Cilium LB ${name}`,
    use: "load balancers",
    certainty: "known",
    source: `CiliumLoadBalancerIPPool ${name} has ${listed(ranges)}`,
    parts: spans.map((span) => partInServices(span, cluster, { usable: [usable(span)] })),
    unit: "IPs",
    isInUse: hasLoadBalancerIP(spans, cluster),
    closed: isDisabled ? "it is disabled" : conflict,
    hasConflict: hasConflict && !isDisabled,
    isRestricted: !selectsAll(serviceSelector),
    admits: (service) =>
      matchesSelector(serviceSelector, {
        ...service.labels,
        "io.kubernetes.service.namespace": service.namespace,
        "io.kubernetes.service.name": service.name,
      }),
    fault:
      unparsable(broken, "Cilium hands out nothing from that block.", "a CIDR, or a start and a later stop") ??
      (isDisabled ? undefined : conflictFault(spans)),
    growth: "Add a block to the pool, or let Services share an IP with the annotation lbipam.cilium.io/sharing-key.",
  }));
}
