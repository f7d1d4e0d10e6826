import { AddressIndex } from "../../address/address-index.ts";
import { type CIDR, contains } from "../../address/cidr.ts";
import { bitLength, type Family, type IP, parsedIPs, texts, toNumber } from "../../address/ip.ts";
import { SpanIndex } from "../../address/span-index.ts";
import { parseCIDROrIP, sizeOf, type Span } from "../../address/span.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { blockCount } from "../../replay/controllers/node-cidrs.ts";
import { isFinished, Pod, podAddresses } from "../../resources/core/pod.ts";
import { isRedacted } from "../../resources/redacted.ts";
import type { Resource } from "../../resources/resource.ts";
import { groupBy } from "../../util/collections.ts";
import { listed, quoted } from "../../util/words.ts";
import { oncePerObject, oncePerSnapshot } from "../fact.ts";
import type { PodNetwork, Pool, PoolFault, PoolPart } from "./types.ts";

// Helpers with which adapters count how full their pools are.

export const FAMILIES: readonly Family[] = ["IPv4", "IPv6"];

/** The CIDRs among some texts. One that does not parse is left out. */
export function cidrsAmong(written: readonly string[]): CIDR[] {
  return written.flatMap((each) => parseCIDROrIP(each) ?? []);
}

/** Splits ranges into one list for each family. Without any range there is one empty list, to carry a fault. */
export function byFamily<T extends Span>(spans: readonly T[]): T[][] {
  return spans.length > 0 ? groupBy(spans, ({ family }) => family) : [[]];
}

export function spansOf({ parts }: Pool): Span[] {
  return parts.map(({ span }) => span);
}

export function indexPools(pools: readonly Pool[]): SpanIndex<{ span: Span; pool: Pool }> {
  return new SpanIndex(pools.flatMap((pool) => spansOf(pool).map((span) => ({ span, pool }))));
}

/** The ranges of a CNI's pools for pods. */
export const poolRanges = oncePerObject(({ pools }: PodNetwork) => ({
  texts: texts(pools.flatMap(spansOf)),
  all: indexPools(pools),
  closed: indexPools(pools.filter(({ closed }) => closed)),
}));

/** Counts the distinct IPs that lie in a range. */
export function countIn(span: Span, ips: readonly IP[]): bigint {
  return BigInt(new Set(texts(ips.filter((ip) => contains(span, ip)))).size);
}

/** Counts a range in blocks of a prefix length, as the allocators do that give each node a block. */
export function partInBlocks(cidr: CIDR, length: number, taken: readonly CIDR[]): PoolPart {
  const possible = Math.min(Math.max(Math.trunc(length), cidr.length), bitLength(cidr.family));
  return { span: cidr, used: blockCount(cidr, possible, taken), total: blockCount(cidr, possible, [cidr]) };
}

/** Counting only some namespaces would make a full range look empty. A list that may lack some is counted as it is. */
export function canCount(resource: Resource, cluster: Snapshot): boolean {
  return cluster.provesAbsence(resource) || cluster.mayLackSome(resource);
}

const podIPs = oncePerSnapshot((cluster) => {
  const ips = cluster
    .all(Pod)
    .flatMap((pod) => (pod.hostNetwork || isFinished(pod) ? [] : parsedIPs(podAddresses(pod))));
  return new AddressIndex(ips.map((ip) => ({ family: ip.family, value: toNumber(ip) })));
});

/** Counts a range by the pods that have an IP in it, where no allocator shows what it has handed out. */
export function partInPodIPs(span: Span, cluster: Snapshot): PoolPart {
  return {
    span,
    used: canCount(Pod, cluster) ? BigInt(podIPs(cluster).within(span).length) : undefined,
    total: sizeOf(span),
  };
}

/** The fault of a pool with ranges that do not parse. A support bundle's redaction is none. */
export function unparsable(written: readonly string[], effect: string, form: string): PoolFault | undefined {
  const values = written.filter((each) => !isRedacted(each));
  if (values.length === 0) return undefined;
  return {
    what: `has ${listed(values.map(quoted))}, which is not ${form}`,
    values,
    effect,
    remedy: `Write each range as ${form}.`,
  };
}

/** The allocator of node ranges keeps a bitmap, and refuses an IPv6 range that would need more bits than this. */
const MAX_IPV6_BLOCK_BITS = 16;

/** Why the allocator that Kubernetes and Cilium share would refuse to cut this range into blocks. */
export function blockSizeFault(cidr: CIDR, length: number, allocator: string): PoolFault | undefined {
  const fault = (what: string, remedy: string): PoolFault => ({
    what: `cuts /${length} blocks from ${cidr.text}, ${what}`,
    values: [cidr.text],
    effect: `${allocator} refuses that, so new nodes get no range.`,
    remedy,
  });
  if (!Number.isInteger(length) || length < cidr.length || length > bitLength(cidr.family)) {
    return fault(
      "which has no block of that size",
      `Choose a block size that fits into ${cidr.text}, or a wider range.`,
    );
  }
  if (cidr.family === "IPv4" || length - cidr.length <= MAX_IPV6_BLOCK_BITS) return undefined;
  return fault(
    `which is more than ${MAX_IPV6_BLOCK_BITS} bits wider`,
    `Narrow the range to a /${length - MAX_IPV6_BLOCK_BITS} or less that still holds the nodes' blocks.`,
  );
}
