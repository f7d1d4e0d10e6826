import { type CIDR, overlaps, parseCIDR } from "../../address/cidr.ts";
import { sizeOf } from "../../address/span.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { allocatableCount, isAllocatable } from "../../replay/apiserver/service-allocation.ts";
import { clusterIPs, isExternalName } from "../../replay/apiserver/service-families.ts";
import { blockCount } from "../../replay/controllers/node-cidrs.ts";
import { hasPodCIDR, Node, podCIDRsOf } from "../../resources/core/node.ts";
import { ServiceCIDR } from "../../resources/core/service-cidr.ts";
import { Service } from "../../resources/core/service.ts";
import { BareRange } from "../../resources/pool.ts";
import { groupBy, uniqueBy } from "../../util/collections.ts";
import { podsOfComponent } from "../control-plane.ts";
import { blockSizeFault, canCount, countIn } from "../networks/parts.ts";
import type { Pool, PoolFault, PoolPart } from "../networks/types.ts";
import { isAuthoritative, podCIDRAuthority } from "../nodes/pod-cidr-authority.ts";
import { likelyClusterCIDRs, likelyServiceRanges } from "../ranges/hints.ts";
import { closedServiceRanges } from "../ranges/service-ranges.ts";

// Kubernetes' own ranges, in the form in which the networks give theirs.

function distinct(ranges: readonly CIDR[]): CIDR[] {
  return uniqueBy(ranges, ({ text }) => text);
}

/** How many ClusterIPs a Service range has given out, and can. */
export function serviceRangePart(cidr: CIDR, cluster: Snapshot): PoolPart & { readonly closed?: string } {
  const held = cluster.all(Service).flatMap((service) => (isExternalName(service) ? [] : clusterIPs(service)));
  const used = canCount(Service, cluster)
    ? countIn(
        cidr,
        held.filter((ip) => isAllocatable(cidr, ip)),
      )
    : undefined;
  const closed = closedServiceRanges(cluster).find((each) => each.cidr.text === cidr.text)?.because;
  // A closed range has no room beyond the ClusterIPs that it has given out.
  return { span: cidr, used, total: closed ? (used ?? 0n) : allocatableCount(cidr), closed };
}

export function servicePools(cluster: Snapshot): Pool[] {
  const found = likelyServiceRanges(cluster);
  if (!found) return [];
  return distinct(found.ranges).map((cidr): Pool => {
    const object = cluster
      .all(ServiceCIDR)
      .find(({ cidrs }) => cidrs.some((each) => parseCIDR(each)?.text === cidr.text));
    const part = serviceRangePart(cidr, cluster);
    return {
      object: object ?? { ...BareRange.ref, name: cidr.text },
      field: object ? "spec.cidrs" : "--service-cluster-ip-range",
      system: "the apiserver",
      title: "the Service range",
      label: "Services",
      use: "Services",
      certainty: found.certainty,
      source: found.source,
      parts: [part],
      unit: "IPs",
      isInUse: true,
      closed: part.closed,
      mayOverlapSiblings: true,
      growth:
        "Delete Services that nobody uses, or add a ServiceCIDR. Before Kubernetes 1.33, widen --service-cluster-ip-range so that it keeps its first address.",
    };
  });
}

/** Counts a cluster CIDR in blocks of the commonest size among its podCIDRs. Undefined if no node has one from it. */
export function clusterCIDRPart(cidr: CIDR, cluster: Snapshot): (PoolPart & { readonly unit: string }) | undefined {
  const podCIDRs = cluster.all(Node).flatMap((node) => (node.isVirtual ? [] : podCIDRsOf(node)));
  const blocks = podCIDRs.filter((block) => overlaps(block, cidr));
  const [commonest] = groupBy(blocks, ({ length }) => String(length)).sort((a, b) => b.length - a.length);
  if (!commonest) return undefined;
  const length = Math.max(commonest[0].length, cidr.length);
  // The allocator gives no node a block that touches a Service range.
  const serviceCIDRs = likelyServiceRanges(cluster)?.ranges ?? [];
  const reserved = blockCount(cidr, length, serviceCIDRs);
  return {
    span: cidr,
    used: blockCount(cidr, length, [...blocks, ...serviceCIDRs]) - reserved,
    total: blockCount(cidr, length, [cidr]) - reserved,
    unit: `/${length}`,
  };
}

export function nodesOnPodCIDRs(cluster: Snapshot): Node[] {
  return cluster.all(Node).filter((node) => !node.isVirtual && isAuthoritative(podCIDRAuthority(node, cluster)));
}

/** Where the CNI ignores podCIDRs, the cluster CIDR is no pool, unless it keeps the controller manager from starting. */
export function clusterCIDRPools(cluster: Snapshot): Pool[] {
  const found = likelyClusterCIDRs(cluster);
  if (!found) return [];
  const nodes = nodesOnPodCIDRs(cluster);
  const pools = distinct(found.ranges).map((cidr): Pool => {
    const part = clusterCIDRPart(cidr, cluster);
    return {
      object: { ...BareRange.ref, name: cidr.text },
      field: "--cluster-cidr",
      system: "the controller manager",
      title: "the cluster CIDR",
      label: "cluster CIDR",
      use: "pods",
      certainty: found.certainty,
      source: found.source,
      parts: [part ?? { span: cidr, total: sizeOf(cidr) }],
      unit: part?.unit ?? "IPs",
      isInUse: part !== undefined && nodes.length > 0,
      waiting: nodes.filter((node) => !hasPodCIDR(node)),
      fault: found.guardStartUp ? maskFault(cidr, part !== undefined, cluster) : undefined,
      mayOverlapSiblings: true,
      growth:
        "Delete Nodes that no longer exist. Otherwise widen --cluster-cidr on kube-controller-manager, kube-proxy and the CNI so that it still covers the old range or, on a managed cluster, add a pod range.",
    };
  });
  return pools.filter(({ isInUse, fault }) => isInUse || fault);
}

const DEFAULT_MASK_SIZES = { IPv4: "24", IPv6: "64" };

function maskFault(cidr: CIDR, hasBlocks: boolean, cluster: Snapshot): PoolFault | undefined {
  const pods = podsOfComponent("kube-controller-manager", cluster);
  // One that is ready and has cut blocks from the range has not refused it.
  if (hasBlocks && pods.every(({ isReady }) => isReady)) return undefined;
  const flag = `node-cidr-mask-size-${cidr.family.toLowerCase()}`;
  const flags = pods.find(({ isReady }) => !isReady)?.component?.flags ?? pods[0]?.component?.flags ?? {};
  const length = Number(flags[flag] ?? flags["node-cidr-mask-size"] ?? DEFAULT_MASK_SIZES[cidr.family]);
  const fault = Number.isInteger(length) ? blockSizeFault(cidr, length, "kube-controller-manager") : undefined;
  return fault && { ...fault, remedy: `${fault.remedy} Its flags are --cluster-cidr and --${flag}.` };
}
