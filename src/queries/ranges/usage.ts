import { type CIDR, contains, overlaps } from "../../address/cidr.ts";
import { type IP, parsedIPs, texts } from "../../address/ip.ts";
import { closedServiceRanges } from "../../facts/ranges/service-ranges.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { allocatableCount, isAllocatable } from "../../replay/apiserver/service-allocation.ts";
import { clusterIPs, isExternalName } from "../../replay/apiserver/service-families.ts";
import { addressesServedBy } from "../../replay/cni/host-local.ts";
import { blockCount } from "../../replay/controllers/node-cidrs.ts";
import { isFinished, Pod, podAddresses } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import type { Resource } from "../../resources/resource.ts";
import { groupBy, indexBy } from "../../util/collections.ts";
import type { PlacedRange } from "../survey.ts";

export interface Usage {
  /** Absent if the objects that use the range were not all read. */
  readonly used?: bigint;
  readonly total: bigint;
  readonly unit: string;
  /** Why a Service range gives out no more addresses, if so. */
  readonly closed?: string;
}

/** Returns a function that tells how full one of the ranges is. The pods are indexed once for all of them. */
export function usageCounter(
  ranges: readonly PlacedRange[],
  cluster: Snapshot,
  isFromCluster: boolean,
): (each: PlacedRange) => Usage {
  // Counting only some namespaces would make a full range look empty. Files do not say what they lack, so they are counted as they are.
  const canCount = (resource: Resource): boolean =>
    isFromCluster ? cluster.coversAllNamespaces(resource) : !cluster.gap(resource);
  const podsWithIPs = cluster.all(Pod).filter((pod) => !pod.hostNetwork && !isFinished(pod));
  const podsByNode = indexBy(podsWithIPs, (pod) => [pod.nodeName ?? ""]);
  const cidrsOfType = (type: string): CIDR[] =>
    ranges.filter(({ range }) => range.type === type).map(({ cidr }) => cidr);

  return ({ cidr, range }) => {
    if (range.type === "service") {
      const used = canCount(Service) ? countClusterIPs(cidr, cluster) : undefined;
      const closed = closedServiceRanges(cluster).find((each) => each.cidr.text === cidr.text)?.because;
      // A closed range has no room beyond the ClusterIPs that it has given out.
      return { used, total: closed ? (used ?? 0n) : allocatableCount(cidr), unit: "IPs", closed };
    }
    if (range.type === "pod") {
      const used = canCount(Pod) ? countPodIPs(cidr, podsByNode.get(range.node ?? "") ?? []) : undefined;
      return { used, total: addressesServedBy(cidr), unit: "IPs" };
    }
    // A cluster CIDR is measured in podCIDRs or, if no node has one from it, in pod IPs.
    const inBlocks = blockUsage(cidr, cidrsOfType("pod"), cidrsOfType("service"));
    if (inBlocks) return inBlocks;
    const used = canCount(Pod) ? countPodIPs(cidr, podsWithIPs) : undefined;
    return { used, total: cidr.last - cidr.first + 1n, unit: "IPs" };
  };
}

function countDistinct(ips: readonly IP[]): bigint {
  return BigInt(new Set(texts(ips)).size);
}

function countClusterIPs(cidr: CIDR, cluster: Snapshot): bigint {
  const held = cluster.all(Service).flatMap((service) => (isExternalName(service) ? [] : clusterIPs(service)));
  return countDistinct(held.filter((ip) => isAllocatable(cidr, ip)));
}

function countPodIPs(cidr: CIDR, pods: readonly Pod[]): bigint {
  const held = pods.flatMap((pod) => parsedIPs(podAddresses(pod)));
  return countDistinct(held.filter((ip) => contains(cidr, ip)));
}

/** Counts in blocks of the commonest size among the podCIDRs that were cut from this cluster CIDR. */
function blockUsage(cidr: CIDR, podCIDRs: readonly CIDR[], serviceCIDRs: readonly CIDR[]): Usage | undefined {
  const blocks = podCIDRs.filter((block) => overlaps(block, cidr));
  const [commonest] = groupBy(blocks, ({ length }) => String(length)).sort((a, b) => b.length - a.length);
  if (!commonest) return undefined;
  const length = Math.max(commonest[0].length, cidr.length);
  // The allocator gives no node a block that touches a Service range.
  const reserved = blockCount(cidr, length, serviceCIDRs);
  return {
    used: blockCount(cidr, length, [...blocks, ...serviceCIDRs]) - reserved,
    total: blockCount(cidr, length, [cidr]) - reserved,
    unit: `/${length}`,
  };
}

/** Compares the fractions `used / total` by cross-multiplying, because dividing big integers would round them. */
export function compareFullness(a: Usage, b: Usage): number {
  const left = (a.used ?? 0n) * (b.total || 1n);
  const right = (b.used ?? 0n) * (a.total || 1n);
  return Math.sign(Number(left - right));
}
