import { CIDRIndex } from "../../../address/cidr-index.ts";
import type { CIDR } from "../../../address/cidr.ts";
import { type IP, toNumber } from "../../../address/ip.ts";
import { sizeOf } from "../../../address/span.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import type { Gap } from "../../../model/source.ts";
import { type BlockEntry, CALICO_BLOCKS, type CalicoBlock } from "../../../resources/calico/blocks.ts";
import { isRedacted } from "../../../resources/redacted.ts";
import { oncePerSnapshot } from "../../fact.ts";
import { REDACTED } from "../../redaction.ts";
import { unreadAddOn } from "../presence.ts";
import type { Allocation, Holder } from "../types.ts";
import { calicoObjects, groupInUse } from "./objects.ts";

export interface Block {
  readonly object: CalicoBlock;
  readonly cidr: CIDR;
  readonly allocations: readonly Allocation[];
}

function holderOf(entry: BlockEntry): Holder {
  // Nearly all entries are of pods, and each serves as its own holder to save memory.
  if (entry.type === "pod") return entry;
  const { type, namespace = "", name = "", node } = entry;
  switch (type) {
    case "tunnel":
      return { type: "node", name: node ?? "" };
    case "Service":
    case "virtual machine":
      return { type: "other", description: `${type} ${namespace}/${name}` };
    case "Windows":
      return { type: "other", description: "the needs of a Windows node" };
    case "cooling down":
      return { type: "other", description: "a pause before its reuse", isReleased: true };
    case "unknown":
      return { type: "other", description: "a holder without a name" };
  }
}

/** A block does not change, and is seen in several snapshots of one run, so it is worked out once for all of them. */
const blocksByObject = new WeakMap<CalicoBlock, Block>();

function toBlock(object: CalicoBlock, cidr: CIDR): Block {
  const size = sizeOf(cidr);
  const allocations = object.entries
    .filter(({ offset }) => offset < size)
    .map((entry) => ({
      family: cidr.family,
      value: cidr.first + BigInt(entry.offset),
      record: object,
      holder: holderOf(entry),
      since: entry.since,
    }));
  const block = { object, cidr, allocations };
  blocksByObject.set(object, block);
  return block;
}

export const calicoBlocks = oncePerSnapshot((cluster): Block[] =>
  calicoObjects(CALICO_BLOCKS, cluster).flatMap((object) => {
    const { cidr } = object.cidr;
    return cidr && !object.isDeleted ? (blocksByObject.get(object) ?? toBlock(object, cidr)) : [];
  }),
);

/** The block that has this address, and its entry if it is not free. Of overlapping blocks, one with an entry wins. */
export function entryFor(ip: IP, cluster: Snapshot): { block: Block; allocation?: Allocation } | undefined {
  const value = toNumber(ip);
  const entries = blockIndex(cluster)
    .containing(ip.family, value)
    .map((block) => ({ block, allocation: block.allocations.find((each) => each.value === value) }));
  return entries.find(({ allocation }) => allocation) ?? entries[0];
}

export const blockIndex = oncePerSnapshot((cluster) => new CIDRIndex(calicoBlocks(cluster)));

/** Why the blocks cannot be used. One whose CIDR is unreadable would make its addresses look free. */
export function blocksGap(cluster: Snapshot): Gap | undefined {
  const damaged = calicoObjects(CALICO_BLOCKS, cluster).find(({ cidr }) => !cidr.cidr);
  if (!damaged) return unreadAddOn(groupInUse(CALICO_BLOCKS, cluster), cluster);
  if (isRedacted(damaged.cidr.text)) return REDACTED;
  return { code: "failed", reason: `the CIDR of IPAMBlock ${damaged.name} does not parse` };
}

const blocksByText = oncePerSnapshot(
  (cluster) => new Map(calicoBlocks(cluster).map((block) => [block.cidr.text, block])),
);

export function allocatedIn({ text }: CIDR, cluster: Snapshot): bigint {
  return BigInt(blocksByText(cluster).get(text)?.allocations.length ?? 0);
}
