import { type CIDR, contains, parseCIDR } from "../../../address/cidr.ts";
import { bitLength } from "../../../address/ip.ts";
import { SpanIndex } from "../../../address/span-index.ts";
import { anyOverlap, isWithin, sizeOf, type Span, totalSize, without } from "../../../address/span.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import { blockCount } from "../../../replay/controllers/node-cidrs.ts";
import { CALICO_IPAM_SETTINGS, CALICO_RESERVATIONS, type CalicoPool } from "../../../resources/calico/pools.ts";
import type { Pod } from "../../../resources/core/pod.ts";
import type { Service } from "../../../resources/core/service.ts";
import { BareRange } from "../../../resources/pool.ts";
import { oncePerSnapshot } from "../../fact.ts";
import { partInServices } from "../../load-balancers/pools.ts";
import { addressOf } from "../holders.ts";
import { cidrsAmong, partInPodIPs, unparsable } from "../parts.ts";
import { agentSetting } from "../presence.ts";
import { addressedPods } from "../trust.ts";
import type { Allocation, Blocks, Leak, Pool, PoolFault, Reservation } from "../types.ts";
import { admits } from "./balancer.ts";
import { isRefusingPods } from "./events.ts";
import { type Block, blockIndex, calicoBlocks } from "./ledger.ts";
import { calicoObjects } from "./objects.ts";
import { selectorFault, selectsPod } from "./selectors.ts";

const DEFAULT_BLOCK_LENGTHS = { IPv4: 26, IPv6: 122 };

const GROWTH = "Add a further IPPool, inside kube-proxy's clusterCIDR. The CIDR of a pool cannot be changed.";

/**
 * "calicoctl ipam release --from-report" is no remedy. Its report takes IPv6 tunnels and stopped virtual machines for
 * leaks, and so frees addresses that are in use.
 */
function cleanUp(range: string, leaks: readonly Leak[]): string {
  const collector = "Check that calico-kube-controllers runs, as it frees such leftovers after 15 minutes.";
  const warning = "Never edit or delete a block.";
  const ips = leaks.map(({ allocation }) => addressOf(allocation).text);
  if (ips.length === 0) return `${collector} ${warning}`;
  const list = ips.length > 1 ? ` Do the same for each address that "ip ${range} -o wide" shows as leaked.` : "";
  return `${collector} If a fresh run still shows the leak, run "calicoctl ipam release --ip=${ips[0]}".${list} ${warning}`;
}

export const calicoReservations = oncePerSnapshot((cluster): Reservation[] =>
  calicoObjects(CALICO_RESERVATIONS, cluster).flatMap((object) =>
    cidrsAmong(object.cidrs).map((span) => ({ span, object })),
  ),
);

const reservationIndex = oncePerSnapshot((cluster) => new SpanIndex(calicoReservations(cluster)));

function reservedIn(cidr: CIDR, cluster: Snapshot): Span[] {
  return reservationIndex(cluster)
    .overlapping(cidr)
    .map(({ span }) => span);
}

/** `hasBlocks` is false where the blocks were not read, so that only the pods can be counted. */
export function calicoPool(object: CalicoPool, hasBlocks: boolean, cluster: Snapshot): Pool {
  const cidr = parseCIDR(object.cidr);
  const isForServices = object.uses.includes("LoadBalancer") && !object.uses.includes("Workload");
  const common = {
    object,
    field: "spec.cidr",
    system: "Calico",
    title: `Calico's pool ${object.name}`,
    label: `Calico ${object.name}`,
    use: isForServices ? "load balancers" : "pods",
    certainty: "known",
    source: `IPPool ${object.name} has ${object.cidr}`,
    unit: "IPs",
    closed: object.isDisabled ? "it is disabled" : undefined,
    isRestricted: !object.isForAll || (!isForServices && !object.uses.includes("Workload")),
    admits: isForServices ? (service: Service) => admits(object, service, cluster) : undefined,
    selects: isForServices ? undefined : (pod: Pod) => selectsPod(object, pod, cluster),
    growth: isForServices ? "Add a further IPPool for LoadBalancer. The CIDR of a pool cannot be changed." : GROWTH,
    cleanUp: (leaks: readonly Leak[]) => cleanUp(object.cidr, leaks),
  } as const;
  if (!cidr) {
    const fault = unparsable([object.cidr], "Calico hands out nothing from it.", "a CIDR");
    return { ...common, parts: [], isInUse: false, fault };
  }
  const blockLength = object.blockSize ?? DEFAULT_BLOCK_LENGTHS[cidr.family];
  const ofBlocks = blockLengthFault(cidr, blockLength);
  const fault = ofBlocks ?? selectorFault(object, cluster);
  if (!hasBlocks) {
    const part = isForServices ? partInServices(cidr, cluster, {}) : partInPodIPs(cidr, cluster);
    return { ...common, parts: [part], isInUse: part.used !== 0n, fault };
  }
  const blocks = blockIndex(cluster)
    .overlapping(cidr)
    .filter((block) => isWithin(block.cidr, cidr));
  const allocations = blocks.flatMap((block) => block.allocations);
  const handsOut = without(cidr, reservedIn(cidr, cluster));
  return {
    ...common,
    parts: [{ span: cidr, used: BigInt(allocations.length), total: capacityOf(cidr, allocations, cluster) }],
    handsOut,
    isInUse: allocations.length > 0,
    blocks: ofBlocks || isForServices ? undefined : claimedBlocks(object, cidr, blockLength, blocks, handsOut, cluster),
    allocations,
    fault,
  };
}

/** A reservation only keeps Calico from handing an address out, so one that is held already still counts. */
function capacityOf(cidr: CIDR, allocations: readonly Allocation[], cluster: Snapshot): bigint {
  const reserved = reservedIn(cidr, cluster);
  const heldAnyway = allocations.filter(({ value }) =>
    reserved.some(({ first, last }) => first <= value && value <= last),
  );
  return totalSize(without(cidr, reserved)) + BigInt(heldAnyway.length);
}

function claimedBlocks(
  pool: CalicoPool,
  cidr: CIDR,
  length: number,
  blocks: readonly Block[],
  handsOut: readonly Span[],
  cluster: Snapshot,
): Blocks {
  const settings = calicoObjects(CALICO_IPAM_SETTINGS, cluster).find(({ name }) => name === "default");
  const count = (some: readonly Block[]): bigint =>
    blockCount(
      cidr,
      length,
      some.map((block) => block.cidr),
    );
  // From 3.32 a node takes over another's empty block. Earlier releases give up only some, which shows when a pod is refused.
  const keepsEmptyOnes = pool.isForAll && isRefusingPods(cluster);
  const claimed = keepsEmptyOnes ? blocks : blocks.filter(({ allocations }) => allocations.length > 0);
  const claimedAnyway = claimed.filter((block) => !anyOverlap([block.cidr], handsOut));
  const reserved = wholeBlocksIn(without(cidr, handsOut), length) - count(claimedAnyway);
  return {
    length,
    claimed: count(claimed),
    total: blockCount(cidr, length, [cidr]) - reserved,
    reserved,
    hasEmptyOnes: claimed.length < blocks.length,
    areExclusive: settings?.forbidsBorrowing ?? false,
    owners: blocks.flatMap(({ object }) => object.node ?? []),
  };
}

/** How many blocks of a prefix length lie wholly in one of the spans. */
function wholeBlocksIn(spans: readonly Span[], length: number): bigint {
  return spans.reduce((sum, { family, first, last }) => {
    const size = 1n << BigInt(bitLength(family) - length);
    const count = (last + 1n) / size - (first + size - 1n) / size;
    return count > 0n ? sum + count : sum;
  }, 0n);
}

function blockLengthFault(cidr: CIDR, length: number): PoolFault | undefined {
  if (Number.isInteger(length) && length >= cidr.length && length <= bitLength(cidr.family)) return undefined;
  return {
    what: `cuts /${length} blocks from ${cidr.text}, which has no block of that size`,
    values: [cidr.text],
    effect: "Calico hands out nothing from it.",
    remedy: "Replace it by a pool whose blockSize fits into its CIDR.",
  };
}

/** calico-node makes the first pools from these variables, and never looks at them again. */
export function poolsInEnvironment(cluster: Snapshot): Pool[] {
  return ["CALICO_IPV4POOL_CIDR", "CALICO_IPV6POOL_CIDR"].flatMap((variable): Pool[] => {
    const cidr = parseCIDR(agentSetting("calico-node", variable, cluster) ?? "");
    if (!cidr || !addressedPods(cluster).some(({ ips }) => ips.some((ip) => contains(cidr, ip)))) return [];
    return [
      {
        object: { ...BareRange.ref, name: cidr.text },
        field: variable,
        system: "Calico",
        title: "Calico's first pool",
        label: "Calico",
        use: "pods",
        certainty: "inferred",
        source: `calico-node runs with ${variable}=${cidr.text}`,
        parts: [partInPodIPs(cidr, cluster)],
        unit: "IPs",
        isInUse: true,
        growth: GROWTH,
      },
    ];
  });
}

/** Where the IPPools were not read, each block stands in for its part of one, so that its leaks still show. */
export function blocksAsPools(cluster: Snapshot): Pool[] {
  return calicoBlocks(cluster).map(({ object, cidr, allocations }) => ({
    object,
    field: "spec.allocations",
    system: "Calico",
    title: "Calico's block",
    label: "Calico block",
    use: "pods",
    certainty: "known",
    source: `IPAMBlock ${object.name} has ${cidr.text}`,
    parts: [{ span: cidr, used: BigInt(allocations.length), total: sizeOf(cidr) }],
    unit: "IPs",
    isInUse: true,
    isOnlyPart: true,
    allocations,
    growth: GROWTH,
    cleanUp: (leaks) => cleanUp(cidr.text, leaks),
  }));
}
