import { CIDRIndex } from "../../../address/cidr-index.ts";
import { contains } from "../../../address/cidr.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import type { Gap } from "../../../model/source.ts";
import { AttachmentDefinition } from "../../../resources/multus/definition.ts";
import { WhereaboutsPool, WhereaboutsReservation } from "../../../resources/whereabouts/pools.ts";
import { indexBy, unique, uniqueBy } from "../../../util/collections.ts";
import { addressOf, isHolder } from "../holders.ts";
import { type SecondaryIP, secondaryIPsOf } from "../multus/attachments.ts";
import { spansOf } from "../parts.ts";
import { failedAddOn, unreadAddOn } from "../presence.ts";
import type { LedgerEntry, NetworkAdapter, NetworkPlan, Pool } from "../types.ts";
import { faultyDefinition, whereaboutsPools } from "./pools.ts";
import { definedRanges, keyOfPool, keyOfRange } from "./ranges.ts";

const whenPoolsExist = (cluster: Snapshot): undefined[] => (cluster.holdsAny(WhereaboutsPool) ? [undefined] : []);

const MALFORMED: Gap = { code: "failed", reason: "the definition of the pod's secondary network is malformed" };

export const whereabouts: NetworkAdapter = {
  reads: [
    { topic: "secondary networks", resource: AttachmentDefinition },
    { topic: "secondary networks", resource: WhereaboutsPool },
    { topic: "secondary networks", resource: WhereaboutsReservation, comesLater: true, namespaces: whenPoolsExist },
  ],
  plan,
};

function plan(cluster: Snapshot): NetworkPlan | undefined {
  const ranges = cluster.all(AttachmentDefinition).flatMap((definition) => definedRanges(definition, cluster));
  const gap = (ranges.length > 0 ? unreadAddOn : failedAddOn)(WhereaboutsPool, cluster);
  const faulty = cluster.all(AttachmentDefinition).flatMap(faultyDefinition);
  if (ranges.length === 0 && faulty.length === 0 && !cluster.holdsAny(WhereaboutsPool) && !gap) return undefined;
  const rangesByKey = indexBy(ranges, (range) => [keyOfRange(range)]);
  const objectsByKey = indexBy(cluster.all(WhereaboutsPool), (object) => [keyOfPool(object)]);
  const all = cluster
    .all(WhereaboutsPool)
    .flatMap((object) => whereaboutsPools(object, rangesByKey.get(keyOfPool(object)) ?? [], cluster));
  const rangeIndex = new CIDRIndex(uniqueBy(ranges, ({ cidr }) => cidr.text));
  // A pool outlives its definition.
  const isWanted = (pool: Pool): boolean => spansOf(pool).some((span) => rangeIndex.overlapping(span).length > 0);
  const refused = new Set(faulty.flatMap(({ object, fault }) => (fault?.isMinor ? [] : object)));
  const byAddress = indexBy(
    unique(all.flatMap(({ allocations = [] }) => allocations)).filter(
      ({ record }) => record.kind === WhereaboutsPool.kind,
    ),
    (allocation) => [addressOf(allocation).text],
  );

  function entryOf({ pod, ip, network, definition }: SecondaryIP): LedgerEntry[] {
    // An address outside the range was given out before the definition was edited.
    const range = definition && definedRanges(definition, cluster).find(({ cidr }) => contains(cidr, ip));
    if (!range) return [];
    const pool = objectsByKey.get(keyOfRange(range))?.[0];
    const entries = byAddress.get(ip.text) ?? [];
    const allocation =
      entries.find(({ holder }) => isHolder(holder, pod)) ?? entries.find(({ record }) => record === pool);
    const record = allocation?.record ?? pool;
    const lacking = record ? undefined : WhereaboutsPool;
    return [{ ip, network, allocation, record: record ?? definition, lacking, reread: WhereaboutsPool.ref }];
  }

  return {
    system: "Whereabouts",
    pools: [...faulty, ...all.filter((pool) => pool.isInUse || isWanted(pool))],
    gap,
    allocationsGap: failedAddOn(WhereaboutsReservation, cluster),
    reservations: ranges.flatMap(({ definition, excluded }) => excluded.map((span) => ({ span, object: definition }))),
    lookUp(pod) {
      const secondaryIPs = secondaryIPsOf(pod, cluster);
      if (secondaryIPs.length === 0) return [];
      const unread = failedAddOn(AttachmentDefinition, cluster);
      if (unread) return unread;
      const entries = secondaryIPs.flatMap(entryOf);
      const isOnFaultyNetwork = secondaryIPs.some(({ definition }) => definition && refused.has(definition));
      if (entries.length === 0) return isOnFaultyNetwork ? MALFORMED : [];
      // Where the apiserver does not serve the pools, they are kept elsewhere.
      return gap ?? (cluster.gap(WhereaboutsPool) ? [] : entries);
    },
  };
}
