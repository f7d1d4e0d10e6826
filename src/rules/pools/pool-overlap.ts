import { holdsIP, type IP } from "../../address/ip.ts";
import { anyContains } from "../../address/span.ts";
import { asEvidence } from "../../facts/fact.ts";
import { podNetwork } from "../../facts/networks/index.ts";
import { controlPlaneVIPs } from "../../facts/networks/kube-vip/control-plane.ts";
import type { Pool } from "../../facts/networks/types.ts";
import { plannedRangesWith } from "../../facts/nodes/planned-ranges.ts";
import { authoritativeCIDRsWith } from "../../facts/nodes/pod-cidrs.ts";
import { distinctPools } from "../../facts/pools/index.ts";
import {
  handedOut,
  nodeRangesInPool,
  nodesInPool,
  overlapsOfPool,
  reservedOverlapsOf,
} from "../../facts/pools/overlaps.ts";
import { unknownRanges } from "../../facts/ranges/unknown.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { Service } from "../../resources/core/service.ts";
import { unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { poolRule } from "../pool-rule.ts";
import { capitalized, poolName, showPool } from "../wording/pools.ts";

const RESERVED_EFFECT = "Traffic for the shared addresses can go to the wrong side.";

export const poolOverlap = poolRule({
  id: "pool-overlap",
  summary: "A pool overlaps another range, a reserved network or the nodes' addresses.",
  docs: {
    fires:
      "A pool shares addresses with another, with the Service range, with a node's range whose pool is hidden, or with a network that `--reserved` names, or holds a node's host IP or kube-vip's address for the control plane. Of two pools, the " +
      "one that is easier to change is reported: a load balancer's before a CNI's, and otherwise the newer.",
    severity:
      "Warning for a reserved network, even if nothing uses the pool yet. Also a warning if both pools are in use and hand out the addresses on one network, each without knowing of the other, or if MetalLB has given the control plane's address to a Service. " +
      "Otherwise info: many working clusters have a wide pod pool around their nodes or Services, and an actual " +
      "clash has a rule of its own.",
    quietOn:
      "The cluster CIDR and the CNI's copy of it; ServiceCIDRs and secondary networks among themselves; " +
      "a key that kube-vip ignores; a cloud's pod subnet that the nodes share; overlaps between pools that nothing uses.",
    fix: "Separate the ranges. Disable a pod pool and recreate its pods before you delete it.",
  },
  unseen: ({ cluster }) =>
    (cluster.supplied.reserved ? unknownRanges(cluster) : []).map((reason) => ({ code: "unknown-fact", reason })),
  check(pool, cluster) {
    const networks = reservedOverlapsOf(pool, cluster);
    const reserved = networks.map(({ name, cidr }) => `${name} (${cidr.text})`);
    const ofNodes = nodeRangesInPool(pool, cluster);
    const overlaps = overlapsOfPool(pool, cluster);
    const harmful = overlaps.filter(({ isHarmful }) => isHarmful);
    const others = (harmful.length > 0 ? harmful : overlaps).map(({ other }) => other);
    const named = unique([...others, ...overlaps.map(({ other }) => other)]);
    const isCounted = pool.isInUse && distinctPools(cluster).includes(pool);
    const nodes = isCounted ? nodesInPool(pool, cluster).filter(({ ip }) => !isInNodeRange(ip, pool, cluster)) : [];
    const vip = isCounted
      ? controlPlaneVIPs(cluster).find(({ ip }) => anyContains(handedOut(pool), ip))?.ip
      : undefined;
    if (reserved.length === 0 && others.length === 0 && ofNodes.length === 0 && nodes.length === 0 && !vip) return;
    const nodeAddresses = listed(nodes.map(({ node, ip }) => `${ip.text} of node ${node.name}`));
    const facts = [
      ...(reserved.length > 0 ? [`overlaps the reserved network ${listed(reserved)}`] : []),
      ...(others.length > 0 ? [`overlaps ${listed(named.map(poolName))}`] : []),
      ...(ofNodes.length > 0
        ? [`overlaps ${listed(ofNodes.map(({ node, span }) => `${span.text} of node ${node.name}`))}`]
        : []),
      ...(nodes.length > 0 ? [`holds ${nodeAddresses}`] : []),
      ...(vip ? [`holds the control plane's address ${vip.text}`] : []),
    ];
    // OVN's routers take their addresses without asking, and route the whole range to themselves.
    const isHarmful =
      harmful.length > 0 ||
      (pool.use === "load balancers" && pool.isInUse && !pool.closed && ofNodes.length > 0) ||
      (pool.use === "routers" && nodes.length > 0) ||
      (vip !== undefined && isGivenAway(vip, cluster));
    return {
      severity: isHarmful || reserved.length > 0 ? "warning" : "info",
      message: `${capitalized(poolName(pool))} ${facts.join(", and ")}. ${reserved.length > 0 ? RESERVED_EFFECT : effect(pool, isHarmful)}`,
      remedy: remedy(pool, cluster),
      kubectl: showPool(pool),
      evidence: [pool, ...others.slice(0, 2)].map(asEvidence),
      related: [...others.map(({ object }) => object), ...unique([...nodes, ...ofNodes].map(({ node }) => node))],
      conflictsWith: networks.map(({ cidr }) => cidr.text),
    };
  },
});

/** That is an actual clash, which node-address-in-cidr reports. */
function isInNodeRange(ip: IP, { use }: Pool, cluster: Snapshot): boolean {
  return use === "pods" && authoritativeCIDRsWith(ip, cluster).length + plannedRangesWith(ip, cluster).length > 0;
}

/** kube-vip itself can serve a Service at the control plane's address, on other ports. */
function isGivenAway(vip: IP, cluster: Snapshot): boolean {
  return cluster
    .all(Service)
    .some(({ loadBalancer, ingressIPs }) => loadBalancer?.metalLBPool && holdsIP(ingressIPs, vip));
}

function effect({ hasConflict }: Pool, isHarmful: boolean): string {
  if (hasConflict) return "It hands out nothing while that is so.";
  return isHarmful ? "One address can be given out twice." : "That works until a shared address is handed out.";
}

function remedy({ use, growth, object }: Pool, cluster: Snapshot): string {
  if (use === "routers") return growth;
  if (use === "load balancers" || use === "a secondary network") return "Take the shared addresses out of this pool.";
  const ofNetwork = podNetwork(cluster)?.pools.some((pool) => pool.object === object);
  return (
    (ofNetwork ? podNetwork(cluster)?.remedies.avoid : undefined) ?? "When you next can, move it to a range of its own."
  );
}
