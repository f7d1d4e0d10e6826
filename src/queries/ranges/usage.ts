import type { CIDR } from "../../address/cidr.ts";
import { type IP, parsedIPs } from "../../address/ip.ts";
import { enclosingCIDR, sizeOf, type Span } from "../../address/span.ts";
import { oncePerSnapshot } from "../../facts/fact.ts";
import { podNetwork } from "../../facts/networks/index.ts";
import { canCount, countIn, partInPodIPs } from "../../facts/networks/parts.ts";
import type { Pool } from "../../facts/networks/types.ts";
import { clusterCIDRPart, serviceRangePart } from "../../facts/pools/kubernetes.ts";
import { leaksOf } from "../../facts/pools/leaks.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { addressesServedBy } from "../../replay/cni/host-local.ts";
import { isFinished, Pod, podAddresses } from "../../resources/core/pod.ts";
import { getOrMake } from "../../util/collections.ts";
import type { PlacedRange } from "../known-ranges.ts";

export interface Usage {
  /** Absent if the objects that use the range were not all read. */
  readonly used?: bigint;
  readonly total: bigint;
  readonly unit: string;
  /** Why it gives out no more addresses, if so. */
  readonly closed?: string;
  /** How many of the used addresses are held for pods or nodes that are gone. Absent where no IPAM shows that. */
  readonly leaked?: number;
}

export function usageOf({ span, range, pool }: PlacedRange, cluster: Snapshot): Usage {
  if (pool) return usageOfPart(span, pool, cluster);
  const cidr = enclosingCIDR(span);
  if (range.type === "service") return { ...serviceRangePart(cidr, cluster), unit: "IPs" };
  if (range.type === "pod") {
    return { used: countPodIPs(cidr, range.node ?? "", cluster), total: addressesServedBy(cidr), unit: "IPs" };
  }
  if (range.type === "block") return usageOfBlock(cidr, range.node ?? "", cluster);
  // A cluster CIDR is measured in podCIDRs or, if no node has one from it, in pod IPs.
  return clusterCIDRPart(cidr, cluster) ?? { ...partInPodIPs(cidr, cluster), unit: "IPs" };
}

function usageOfPart(span: Span, pool: Pool, cluster: Snapshot): Usage {
  const { used, total = 0n } = pool.parts.find((part) => part.span === span) ?? {};
  const leaked = pool.allocations && leaksOf(pool, cluster).addresses.length;
  return { used, total, unit: pool.unit, closed: pool.closed, leaked };
}

const podIPsByNode = oncePerSnapshot((cluster) => {
  const index = new Map<string, IP[]>();
  for (const pod of cluster.all(Pod)) {
    if (pod.hostNetwork || isFinished(pod)) continue;
    getOrMake(index, pod.nodeName ?? "", () => []).push(...parsedIPs(podAddresses(pod)));
  }
  return index;
});

function countPodIPs(cidr: CIDR, nodeName: string, cluster: Snapshot): bigint | undefined {
  return canCount(Pod, cluster) ? countIn(cidr, podIPsByNode(cluster).get(nodeName) ?? []) : undefined;
}

function usageOfBlock(cidr: CIDR, nodeName: string, cluster: Snapshot): Usage {
  const network = podNetwork(cluster);
  const kept = BigInt(network?.nodes.get(nodeName)?.keptAddresses ?? 0);
  const used = network?.allocatedIn?.(cidr) ?? countPodIPs(cidr, nodeName, cluster);
  return { used, total: sizeOf(cidr) > kept ? sizeOf(cidr) - kept : 0n, unit: "IPs" };
}

/** Compares the fractions `used / total` by cross-multiplying, because dividing big integers would round them. */
export function compareFullness(a: Usage, b: Usage): number {
  const left = (a.used ?? 0n) * (b.total || 1n);
  const right = (b.used ?? 0n) * (a.total || 1n);
  return Math.sign(Number(left - right));
}
