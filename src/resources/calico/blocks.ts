import { parseSavedTime, type Time } from "../../util/time.ts";
import { ADD_ON } from "../add-on.ts";
import { toCIDRText } from "../core/node.ts";
import { briefMetadata, identity } from "../metadata.ts";
import { type ObjectOf, resource } from "../resource.ts";
import { lenient, optional, savedAs } from "../shapes/modifiers.ts";
import { flag, looseText, requiredNumber, requiredText, text } from "../shapes/scalars.ts";
import type { Value } from "../shapes/shape.ts";
import { list, object } from "../shapes/structures.ts";
import { inBothGroups } from "./api.ts";

const attribute = object({
  handle_id: text,
  releasedAt: lenient(looseText),
  secondary: object({
    namespace: looseText,
    pod: looseText,
    node: looseText,
    service: looseText,
    type: text,
    timestamp: lenient(text),
    "vmi-name": looseText,
  }),
});

/** Here null is a free address and 0 is an index like any other, so the list is saved as it is. */
const allocations = savedAs(list(optional(requiredNumber)), (raw) => raw);

/** An address of a block that is not free. */
export type BlockEntry = PodEntry | OtherEntry;

interface EntryDetails {
  /** Its distance from the block's first address. */
  readonly offset: number;
  readonly namespace?: string;
  readonly name?: string;
  readonly node?: string;
  readonly since?: Time;
}

interface PodEntry extends EntryDetails {
  readonly type: "pod";
  readonly namespace: string;
  readonly name: string;
}

interface OtherEntry extends EntryDetails {
  readonly type: "tunnel" | "Service" | "virtual machine" | "Windows" | "cooling down" | "unknown";
}

export type CalicoBlock = ObjectOf<(typeof CALICO_BLOCKS)[number]>;

export const CALICO_BLOCKS = inBothGroups((api) =>
  resource({
    ...api,
    ...ADD_ON,
    kind: "IPAMBlock",
    apiName: "ipamblocks",
    isNamespaced: false,
    singular: "Calico IPAMBlock",
    plural: "Calico IPAMBlocks",
    shape: object({
      metadata: briefMetadata,
      spec: object({ cidr: requiredText, affinity: text, deleted: flag, allocations, attributes: list(attribute) }),
    }),
    slim: ({ metadata, spec }) => ({
      kind: "IPAMBlock",
      ...identity(metadata),
      cidr: toCIDRText(spec.cidr),
      isDeleted: spec.deleted,
      /** The node that has claimed it. */
      node: /^host:(.+)/.exec(spec.affinity ?? "")?.[1],
      entries: spec.allocations.flatMap((index, offset) =>
        index === undefined ? [] : entryOf(offset, spec.attributes[index]),
      ),
    }),
  }),
);

function entryOf(offset: number, found: Value<typeof attribute> | undefined): BlockEntry {
  if (!found) return { offset, type: "unknown" };
  const { namespace, pod, node, service, type, timestamp, "vmi-name": machine } = found.secondary;
  if (machine !== undefined) return { offset, type: "virtual machine", namespace, name: machine };
  if (pod !== undefined && namespace !== undefined) {
    return { offset, type: "pod", namespace, name: pod, node, since: parseGoTime(timestamp) };
  }
  if (service !== undefined) return { offset, type: "Service", namespace, name: service };
  if (type?.includes("TunnelAddress") && node !== undefined) return { offset, type: "tunnel", node };
  if (found.handle_id?.toLowerCase() === "windows-reserved-ipam-handle") return { offset, type: "Windows" };
  return { offset, type: found.releasedAt === undefined ? "unknown" : "cooling down" };
}

/** Reads `2022-07-26 17:15:08.73997821 +0000 UTC`. */
function parseGoTime(written: string | undefined): Time | undefined {
  return written === undefined ? undefined : parseSavedTime(written.replace(/ [A-Z]+$/, ""));
}

export const CALICO_AFFINITIES = inBothGroups((api) =>
  resource({
    ...api,
    ...ADD_ON,
    kind: "BlockAffinity",
    apiName: "blockaffinities",
    isNamespaced: false,
    singular: "BlockAffinity",
    plural: "BlockAffinities",
    // `deleted` is text in one group and a boolean in the other.
    shape: object({
      metadata: briefMetadata,
      spec: object({ node: looseText, cidr: text, state: text, type: text, deleted: looseText }),
    }),
    slim: ({ metadata, spec }) => ({
      kind: "BlockAffinity",
      ...identity(metadata),
      cidr: spec.cidr ?? "",
      /** Set once the node's claim is confirmed, and until it is given up. */
      node: spec.state === "confirmed" && spec.deleted !== "true" && spec.type !== "virtual" ? spec.node : undefined,
    }),
  }),
);
