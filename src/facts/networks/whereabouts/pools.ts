import { type CIDR, contains, parseCIDR } from "../../../address/cidr.ts";
import { fromNumber, type IP, parseIP, texts, toNumber } from "../../../address/ip.ts";
import { anyContains, parseInterfaceIP, type Span, totalSize, withoutEnds } from "../../../address/span.ts";
import { MAX_RELATED } from "../../../model/report.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import { Pod } from "../../../resources/core/pod.ts";
import { qualifiedName } from "../../../resources/reference.ts";
import { WhereaboutsPool, WhereaboutsReservation } from "../../../resources/whereabouts/pools.ts";
import { groupBy, indexBy, unique } from "../../../util/collections.ts";
import { listed, quoted } from "../../../util/words.ts";
import { oncePerSnapshot } from "../../fact.ts";
import { seemsToHoldAllPods } from "../../pods/coverage.ts";
import { asksFor } from "../multus/attachments.ts";
import { cidrsAmong, unparsable } from "../parts.ts";
import type { Allocation, Holder, Leak, Pool, PoolFault } from "../types.ts";
import { asName, type DefinedRange, isPoolOf, prefixOfPool } from "./ranges.ts";

/** The reconciler takes a finished pod for a live one, so it keeps the address for as long as the pod exists. */
function cleanUp(leaks: readonly Leak[]): string {
  const finished = leaks.flatMap(({ cause, allocation: { holder } }) =>
    cause === "finished" && holder.type === "pod" ? qualifiedName(holder) : [],
  );
  const reconcile = "Whereabouts' reconciler, which by default runs only once a day. Never delete the pool.";
  if (finished.length === 0) return `Run ${reconcile}`;
  const pods = unique(finished);
  return `Delete the finished ${pods.length > 1 ? "pods" : "pod"} ${listed(pods)}, as Whereabouts keeps an address while its pod exists. For what is still held then, run ${reconcile}`;
}

/** Definitions that share an IPPool can each use a different part of it, and then run out separately. */
export function whereaboutsPools(
  object: WhereaboutsPool,
  allRanges: readonly DefinedRange[],
  cluster: Snapshot,
): Pool[] {
  const ranges = allRanges.filter((range) => isPoolOf(object, range));
  const groups = groupBy(ranges, ({ usable }) => texts(usable).join());
  if (groups.length === 0) return [toPool(object, [], [], cluster)];
  return groups.map((group) =>
    toPool(
      object,
      group,
      ranges.filter((range) => !group.includes(range)),
      cluster,
    ),
  );
}

function toPool(
  object: WhereaboutsPool,
  ranges: readonly DefinedRange[],
  others: readonly DefinedRange[],
  cluster: Snapshot,
): Pool {
  const cidr = parseCIDR(object.range);
  const networks = ranges.map(({ definition }) => definition);
  const common = {
    object,
    field: "spec.range",
    system: "Whereabouts",
    title: `Whereabouts' pool ${object.name}`,
    label: `Whereabouts ${networks[0] ? qualifiedName(networks[0]) : object.name}`,
    use: "a secondary network",
    certainty: "known",
    source: `IPPool ${qualifiedName(object)} has ${object.range}`,
    unit: "IPs",
    isRestricted: true,
    mayOverlapSiblings: true,
    isAskedBy: (pod: Pod) => networks.some((network) => asksFor(pod, network)),
    // A further entry of ipRanges adds no room, as each pod takes an address from every range.
    growth: "In the network's definition, widen range_start and range_end if it sets them, and otherwise range.",
    cleanUp,
  } as const;
  if (!cidr) {
    const fault = unparsable([object.range], "Whereabouts cannot tell which addresses it has handed out.", "a CIDR");
    return { ...common, parts: [], isInUse: true, fault };
  }
  const { allocations: all, strayOffsets } = allocationsIn(object, cidr, cluster);
  const usable = ranges[0]?.usable ?? [withoutEnds(cidr)];
  const isIn = (spans: readonly Span[], { value }: Allocation): boolean =>
    spans.some(({ first, last }) => first <= value && value <= last);
  const ofOthers = others.flatMap((range) => range.usable);
  const allocations = all.filter((allocation) => isIn(usable, allocation) || !isIn(ofOthers, allocation));
  const heldBesides = allocations.filter((allocation) => !isIn(usable, allocation)).length;
  const hasPod = ({ holder }: Allocation): boolean =>
    holder.type === "pod" && cluster.get(Pod, holder.name, holder.namespace) !== undefined;
  return {
    ...common,
    parts: [{ span: cidr, used: BigInt(allocations.length), total: totalSize(usable) + BigInt(heldBesides) }],
    handsOut: usable,
    chosenBy: networks,
    isInUse: allocations.some(hasPod) || (allocations.length > 0 && ranges.length > 0) || !seemsToHoldAllPods(cluster),
    allocations,
    fault: strayOffsets.length > 0 ? strayFault(strayOffsets, cidr) : undefined,
  };
}

function holderOf(podRef: string | undefined): Holder {
  const [namespace, name] = podRef?.split("/") ?? [];
  return namespace && name
    ? { type: "pod", namespace, name }
    : { type: "other", description: "a holder without a name" };
}

function allocationsIn(
  object: WhereaboutsPool,
  cidr: CIDR,
  cluster: Snapshot,
): { allocations: Allocation[]; strayOffsets: string[] } {
  const { family } = cidr;
  const base = parseInterfaceIP(object.range);
  const prefix = prefixOfPool(object);
  const allocations: Allocation[] = [];
  const strayOffsets: string[] = [];
  for (const { offset, pod } of object.entries) {
    const value = base && /^\d{1,40}$/.test(offset) ? toNumber(base) + BigInt(offset) : undefined;
    if (value === undefined || value > cidr.last) {
      strayOffsets.push(offset);
      continue;
    }
    // An entry has no time, but its reservation has.
    const reservation = cluster.get(
      WhereaboutsReservation,
      prefix + asName(fromNumber(family, value).text),
      object.namespace,
    );
    allocations.push({ family, value, record: object, holder: holderOf(pod), since: reservation?.created });
  }
  return { allocations: [...allocations, ...loneReservations(object, cidr, allocations, cluster)], strayOffsets };
}

/** A reservation for which no pool has an entry still keeps its address from being handed out. */
function loneReservations(
  object: WhereaboutsPool,
  cidr: CIDR,
  entries: readonly Allocation[],
  cluster: Snapshot,
): Allocation[] {
  const prefix = prefixOfPool(object);
  const entered = new Set(entries.map(({ value }) => value.toString()));
  return cluster.all(WhereaboutsReservation).flatMap((record) => {
    if (record.namespace !== object.namespace || !record.name.startsWith(prefix)) return [];
    const ip = parseIP(record.name.slice(prefix.length).replaceAll("-", ":"));
    if (
      !ip ||
      !contains(cidr, ip) ||
      hasEntryElsewhere(ip, record.pod, cluster) ||
      entered.has(toNumber(ip).toString())
    )
      return [];
    return { family: ip.family, value: toNumber(ip), record, holder: holderOf(record.pod), since: record.created };
  });
}

const entriesByPod = oncePerSnapshot((cluster) =>
  indexBy(
    cluster.all(WhereaboutsPool).flatMap(({ range, entries }) => entries.map(({ pod }) => ({ pod, range }))),
    ({ pod }) => (pod === undefined ? [] : [pod]),
  ),
);

/** The pools of one network can overlap, and a reservation then belongs to the one that has an entry for its pod. */
function hasEntryElsewhere(ip: IP, pod: string | undefined, cluster: Snapshot): boolean {
  const ranges =
    entriesByPod(cluster)
      .get(pod ?? "")
      ?.map(({ range }) => range) ?? [];
  return anyContains(cidrsAmong(ranges), ip);
}

function strayFault(offsets: readonly string[], cidr: CIDR): PoolFault {
  return {
    what: `has an entry at the offset ${listed(offsets.map(quoted))}, outside ${cidr.text}`,
    values: offsets.slice(0, MAX_RELATED),
    effect: "That stands for no address of the pool, and the reconciler may fail on it.",
    remedy: "Remove that key from spec.allocations. Never delete the pool.",
    isMinor: true,
  };
}
