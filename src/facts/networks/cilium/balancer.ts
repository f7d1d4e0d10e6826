import { parseSpan, sizeOf, type Span, withoutEnds } from "../../../address/span.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import { matchesSelector, selectsAll } from "../../../replay/apiserver/label-selector.ts";
import { CiliumBalancerPool } from "../../../resources/cilium/pools.ts";
import type { Service } from "../../../resources/core/service.ts";
import { listed } from "../../../util/words.ts";
import { byFamily, hasLoadBalancerIP, partInServices, unparsable } from "../parts.ts";
import { failedAddOn, presenceOf } from "../presence.ts";
import type { NetworkAdapter, Pool } from "../types.ts";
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
    return {
      system: "Cilium",
      pools: objects.flatMap((object) => poolsOf(object, cluster)),
      gap,
      balancer: { serves },
    };
  },
};

function poolsOf(object: CiliumBalancerPool, cluster: Snapshot): Pool[] {
  const { name, ranges, dropsEnds, isDisabled, hasConflict, serviceSelector } = object;
  const broken = ranges.filter((range) => !parseSpan(range));
  const conflict = hasConflict ? "it conflicts with another pool" : undefined;
  const usable = (span: Span): bigint => sizeOf(dropsEnds && span.text.includes("/") ? withoutEnds(span) : span);
  return byFamily(ranges.flatMap((range) => parseSpan(range) ?? [])).map((spans) => ({
    object,
    field: "spec.blocks",
    system: "Cilium",
    title: `Cilium's load balancer pool ${name}`,
    label: `Cilium LB ${name}`,
    use: "load balancers",
    certainty: "known",
    source: `CiliumLoadBalancerIPPool ${name} has ${listed(ranges)}`,
    parts: spans.map((span) => partInServices(span, usable(span), cluster)),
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
    fault: unparsable(broken, "Cilium hands out nothing from that block.", "a CIDR, or a start and a later stop"),
    growth: "Add a block to the pool, or let Services share an IP with the annotation lbipam.cilium.io/sharing-key.",
  }));
}
