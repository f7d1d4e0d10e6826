import { CIDRIndex } from "../../../address/cidr-index.ts";
import { type CIDR, cidrOf, parseCIDR } from "../../../address/cidr.ts";
import { fromNumber, parseIP, texts, toNumber } from "../../../address/ip.ts";
import { anyContains, parseInterfaceIP, type Span, totalSize, withoutEnds } from "../../../address/span.ts";
import { MAX_RELATED } from "../../../model/report.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import { Pod } from "../../../resources/core/pod.ts";
import type { AttachmentDefinition } from "../../../resources/multus/definition.ts";
import { qualifiedName } from "../../../resources/reference.ts";
import { WhereaboutsPool, WhereaboutsReservation } from "../../../resources/whereabouts/pools.ts";
import { groupBy, indexBy, unique } from "../../../util/collections.ts";
import { listed, quoted } from "../../../util/words.ts";
import { oncePerSnapshot } from "../../fact.ts";
import { addressOf } from "../holders.ts";
import { asksFor } from "../multus/attachments.ts";
import { cidrsAmong, unparsable } from "../parts.ts";
import { showsWhatRuns } from "../presence.ts";
import type { Allocation, Holder, Leak, Pool, PoolFault } from "../types.ts";
import { asName, type DefinedRange, definitionFault, prefixOfPool } from "./ranges.ts";

/** A further entry of ipRanges adds no room, as each pod takes an address from every range. */
const GROWTH = "Widen the range in the network's definition, or range_start and range_end if those limit it.";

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

/** A faulty definition may never have got an IPPool, so it stands for one itself. */
export function faultyDefinition(object: AttachmentDefinition): Pool[] {
  const fault = definitionFault(object);
  if (!fault) return [];
  return [
    {
      object,
      field: "spec.config",
      system: "Whereabouts",
      title: `the network ${qualifiedName(object)}`,
      label: `Whereabouts ${qualifiedName(object)}`,
      use: "a secondary network",
      certainty: "known",
      source: `NetworkAttachmentDefinition ${qualifiedName(object)} uses Whereabouts`,
      parts: [],
      unit: "IPs",
      isInUse: false,
      isRestricted: true,
      growth: GROWTH,
      fault,
    },
  ];
}

/** Definitions that share an IPPool can each use a different part of it, and then run out separately. */
export function whereaboutsPools(object: WhereaboutsPool, ranges: readonly DefinedRange[], cluster: Snapshot): Pool[] {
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
    growth: GROWTH,
    cleanUp,
  } as const;
  if (!cidr) {
    const fault = unparsable([object.range], "Whereabouts cannot tell which addresses it has handed out.", "a CIDR");
    return { ...common, parts: [], isInUse: true, fault };
  }
  const { allocations: all, ofSiblings, strayOffsets } = allocationsIn(object, cidr, cluster);
  const usable = ranges[0]?.usable ?? [withoutEnds(cidr)];
  const isIn = (spans: readonly Span[], { value }: Allocation): boolean =>
    spans.some(({ first, last }) => first <= value && value <= last);
  const ofOthers = others.flatMap((range) => range.usable);
  const allocations = all.filter((allocation) => isIn(usable, allocation) || !isIn(ofOthers, allocation));
  const heldBesides = allocations.filter((allocation) => !isIn(usable, allocation)).length;
  const blocked = ranges.every(({ heedsSiblings }) => heedsSiblings)
    ? ofSiblings.filter((each) => isIn(usable, each))
    : [];
  const hasPod = ({ holder }: Allocation): boolean =>
    holder.type === "pod" && cluster.get(Pod, holder.name, holder.namespace) !== undefined;
  return {
    ...common,
    parts: [
      { span: cidr, used: BigInt(allocations.length + blocked.length), total: totalSize(usable) + BigInt(heldBesides) },
    ],
    handsOut: usable,
    chosenBy: networks,
    isInUse:
      allocations.some(hasPod) ||
      (allocations.length > 0 && ranges.length > 0) ||
      (blocked.length > 0 && ranges.length > 0) ||
      !showsWhatRuns(cluster),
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
): { allocations: Allocation[]; ofSiblings: Allocation[]; strayOffsets: string[] } {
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
  const reserved = otherReservations(object, cidr, allocations, cluster);
  const ofSiblings = reserved.filter((each) => hasEntryElsewhere(each, cluster));
  const lone = reserved.filter((each) => !hasEntryElsewhere(each, cluster));
  return { allocations: [...allocations, ...lone], ofSiblings, strayOffsets };
}

/** A reservation keeps its address from being handed out, even if this pool has no entry for it. */
function otherReservations(
  object: WhereaboutsPool,
  cidr: CIDR,
  entries: readonly Allocation[],
  cluster: Snapshot,
): Allocation[] {
  const prefix = prefixOfPool(object);
  const entered = new Set(entries.map(({ value }) => value));
  const inRange = reservationsByPrefix(cluster).get(`${object.namespace}/${prefix}`)?.overlapping(cidr) ?? [];
  return inRange
    .filter(({ cidr: { first } }) => !entered.has(first))
    .sort((a, b) => a.place - b.place)
    .map(({ cidr: { family, first }, record }) => ({
      family,
      value: first,
      record,
      holder: holderOf(record.pod),
      since: record.created,
    }));
}

/** A reservation is named by its pool's prefix and its address. Both can hold dashes, so it may fit several prefixes. */
const reservationsByPrefix = oncePerSnapshot((cluster) => {
  const prefixes = new Set(cluster.all(WhereaboutsPool).map((pool) => `${pool.namespace}/${prefixOfPool(pool)}`));
  const lengths = unique([...prefixes].map(({ length }) => length));
  const readings = cluster.all(WhereaboutsReservation).flatMap((record, place) => {
    const name = qualifiedName(record);
    return lengths.flatMap((length) => {
      const prefix = name.slice(0, length);
      const ip = prefixes.has(prefix) ? parseIP(name.slice(length).replaceAll("-", ":")) : undefined;
      return ip ? { prefix, cidr: cidrOf(ip), record, place } : [];
    });
  });
  return new Map(groupBy(readings, ({ prefix }) => prefix).map((group) => [group[0].prefix, new CIDRIndex(group)]));
});

const entriesByPod = oncePerSnapshot((cluster) =>
  indexBy(
    cluster.all(WhereaboutsPool).flatMap(({ range, entries }) => entries.map(({ pod }) => ({ pod, range }))),
    ({ pod }) => (pod === undefined ? [] : [pod]),
  ),
);

/** The pools of one network can overlap, and a reservation then belongs to the one that has an entry for its pod. */
function hasEntryElsewhere(reservation: Allocation, cluster: Snapshot): boolean {
  const { holder } = reservation;
  const entries = holder.type === "pod" ? (entriesByPod(cluster).get(qualifiedName(holder)) ?? []) : [];
  return anyContains(cidrsAmong(entries.map(({ range }) => range)), addressOf(reservation));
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
