import { type CIDR, contains, parseCIDR } from "../../../address/cidr.ts";
import { parseIP, toNumber } from "../../../address/ip.ts";
import { between, type Span, without, withoutEnds } from "../../../address/span.ts";
import type { AttachmentDefinition, AttachmentPlugin } from "../../../resources/multus/definition.ts";
import type { WhereaboutsPool } from "../../../resources/whereabouts/pools.ts";
import { oncePerObject } from "../../fact.ts";
import { cidrsAmong } from "../parts.ts";

/** A range that a network's definition tells Whereabouts to use. */
export interface DefinedRange {
  readonly definition: AttachmentDefinition;
  readonly cidr: CIDR;
  /** The addresses that it may hand out. */
  readonly usable: readonly Span[];
  readonly excluded: readonly Span[];
  readonly networkName?: string;
}

type Written = AttachmentPlugin["ipam"]["ipRanges"][number];

export const definedRanges = oncePerObject((definition: AttachmentDefinition): DefinedRange[] => {
  const ipam = definition.plugin?.ipam;
  // Old releases could keep their records in an etcd of their own.
  if (ipam?.type !== "whereabouts" || ipam.datastore === "etcd") return [];
  return [ipam, ...ipam.ipRanges].flatMap((written) => {
    const range = toRange(written);
    return range ? { ...range, definition, networkName: ipam.network_name } : [];
  });
});

/** `range` is a CIDR, or `FIRST-LAST/LENGTH`. */
function toRange({
  range = "",
  range_start,
  range_end,
  exclude,
}: Written): Pick<DefinedRange, "cidr" | "usable" | "excluded"> | undefined {
  const [, first, rest = ""] = /^(?:([^-]+)-)?(.+)$/.exec(range) ?? [];
  const cidr = parseCIDR(rest);
  if (!cidr) return undefined;
  const last = first === undefined ? range_end : rest.split("/")[0];
  const inner = withoutEnds(cidr);
  const bound = (written: string | undefined, otherwise: bigint): bigint => {
    const ip = parseIP(written ?? "");
    return ip && contains(inner, ip) ? toNumber(ip) : otherwise;
  };
  const [start, end] = [bound(first ?? range_start, inner.first), bound(last, inner.last)];
  const excluded = cidrsAmong(exclude);
  return { cidr, excluded, usable: start <= end ? without(between(cidr.family, start, end), excluded) : [] };
}

/** Whereabouts puts addresses into names with `-` for `:` and `/`. A name may not end in a dash. */
export function asName(address: string): string {
  return address.replace(/:$/, ":0").replace(/[:/]/g, "-");
}

/** A pool is named `[NETWORK_NAME-][NODE-]RANGE`. This is the part before the range, with its dash. */
export function prefixOfPool({ name, range }: WhereaboutsPool): string {
  return name.endsWith(asName(range)) ? name.slice(0, -asName(range).length) : "";
}

export function isPoolOf(pool: WhereaboutsPool, { cidr, networkName }: DefinedRange): boolean {
  const prefix = networkName === undefined ? "" : `${networkName}-`;
  return parseCIDR(pool.range)?.text === cidr.text && prefixOfPool(pool) === prefix;
}
