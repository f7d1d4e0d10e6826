import { type CIDR, contains, parseCIDR } from "../../../address/cidr.ts";
import { parseIP, toNumber } from "../../../address/ip.ts";
import { between, parseCIDROrIP, type Span, without, withoutEnds } from "../../../address/span.ts";
import type { AttachmentDefinition, AttachmentPlugin } from "../../../resources/multus/definition.ts";
import { isRedacted } from "../../../resources/redacted.ts";
import type { WhereaboutsPool } from "../../../resources/whereabouts/pools.ts";
import { quoted } from "../../../util/words.ts";
import { oncePerObject } from "../../fact.ts";
import { cidrsAmong, unparsable } from "../parts.ts";
import type { PoolFault } from "../types.ts";

/** A range that a network's definition tells Whereabouts to use. */
export interface DefinedRange {
  readonly definition: AttachmentDefinition;
  readonly cidr: CIDR;
  /** The addresses that it may hand out. */
  readonly usable: readonly Span[];
  readonly excluded: readonly Span[];
  readonly networkName?: string;
  /** Whether it keeps off the addresses that overlapping ranges of its network have handed out. */
  readonly heedsSiblings: boolean;
}

type Written = AttachmentPlugin["ipam"]["ipRanges"][number];

/** The settings of a definition that uses Whereabouts. Old releases could keep their records in an etcd of their own. */
function settingsOf({ plugin }: AttachmentDefinition): AttachmentPlugin["ipam"] | undefined {
  return plugin?.ipam.type === "whereabouts" && plugin.ipam.datastore !== "etcd" ? plugin.ipam : undefined;
}

export const definedRanges = oncePerObject((definition: AttachmentDefinition): DefinedRange[] => {
  const ipam = settingsOf(definition);
  if (!ipam) return [];
  const common = { definition, networkName: ipam.network_name, heedsSiblings: ipam.enable_overlapping_ranges ?? true };
  return [ipam, ...ipam.ipRanges].flatMap((written) => {
    const { cidr, start, end } = boundsOf(written);
    if (!cidr) return [];
    const inner = withoutEnds(cidr);
    const first = addressIn(inner, start) ?? inner.first;
    const last = addressIn(between(cidr.family, first, inner.last), end) ?? inner.last;
    const excluded = cidrsAmong(written.exclude);
    return { ...common, cidr, excluded, usable: without(between(cidr.family, first, last), excluded) };
  });
});

/** `range` is a CIDR, or `FIRST-LAST/LENGTH`. */
function boundsOf({ range = "", range_start, range_end }: Written): { cidr?: CIDR; start?: string; end?: string } {
  const [, first, rest = ""] = /^(?:([^-]+)-)?(.+)$/.exec(range) ?? [];
  const cidr = parseCIDR(rest);
  if (first === undefined) return { cidr, start: range_start, end: range_end };
  return cidr && addressIn(cidr, first) !== undefined ? { cidr, start: first, end: rest.split("/")[0] } : {};
}

function addressIn(span: Span, written: string = ""): bigint | undefined {
  const ip = parseIP(written);
  return ip && contains(span, ip) ? toNumber(ip) : undefined;
}

const REFUSAL = "No new pod on that network gets an address.";

/** Why Whereabouts refuses a definition, or does not keep to it. */
export function definitionFault(definition: AttachmentDefinition): PoolFault | undefined {
  if (definition.isMalformedForWhereabouts) {
    const what = "has a spec.config that is not valid JSON of that form";
    return { what, values: [], effect: REFUSAL, remedy: "Correct spec.config." };
  }
  const ipam = settingsOf(definition);
  if (!ipam) return undefined;
  const all = ipam.range === undefined ? ipam.ipRanges : [ipam, ...ipam.ipRanges];
  const badRanges = all.filter((written) => !boundsOf(written).cidr).map(({ range = "" }) => range);
  const badExclusions = all.flatMap(({ exclude }) => exclude).filter((written) => !parseCIDROrIP(written));
  // A bound that does not parse is refused only inside ipRanges. Beside them, it is ignored.
  const badBounds = ipam.ipRanges
    .flatMap(({ range_start, range_end }) => [range_start ?? [], range_end ?? []].flat())
    .filter((written) => !parseIP(written));
  return (
    unparsable(badRanges, REFUSAL, "a CIDR or FIRST-LAST/LENGTH") ??
    unparsable(badExclusions, REFUSAL, "a CIDR") ??
    unparsable(badBounds, REFUSAL, "an IP") ??
    all.map(ignoredBound).find(Boolean)
  );
}

function ignoredBound(written: Written): PoolFault | undefined {
  const { cidr, start, end } = boundsOf(written);
  if (!cidr) return undefined;
  const first = addressIn(cidr, start) ?? cidr.first;
  const isIgnored = (bound: string | undefined, span: Span): boolean =>
    bound !== undefined && !isRedacted(bound) && addressIn(span, bound) === undefined;
  const fault = (bound: string, problem: string): PoolFault => ({
    what: `has the bound ${quoted(bound)}, which is no address of ${cidr.text}${problem}`,
    values: [bound],
    effect: "Whereabouts ignores it, and may hand out addresses that are meant for something else.",
    remedy: `Write range_start and range_end as addresses of ${cidr.text}, the lower one first.`,
    isMinor: true,
  });
  if (isIgnored(start, cidr)) return fault(start ?? "", "");
  if (isIgnored(end, cidr)) return fault(end ?? "", "");
  return isIgnored(end, between(cidr.family, first, cidr.last)) ? fault(end ?? "", " after its start") : undefined;
}

/** Whereabouts puts addresses into names with `-` for `:` and `/`. A name may not end in a dash. */
export function asName(address: string): string {
  return address.replace(/:$/, ":0").replace(/[:/]/g, "-");
}

/** A pool is named `[NETWORK_NAME-][NODE-]RANGE`. This is the part before the range, with its dash. */
export function prefixOfPool({ name, range }: WhereaboutsPool): string {
  return name.endsWith(asName(range)) ? name.slice(0, -asName(range).length) : "";
}

/** An IPPool and the ranges that it serves have the same key. */
export function keyOfPool(pool: WhereaboutsPool): string {
  return `${prefixOfPool(pool)} ${parseCIDR(pool.range)?.text ?? ""}`;
}

export function keyOfRange({ cidr, networkName }: DefinedRange): string {
  return `${networkName === undefined ? "" : `${networkName}-`} ${cidr.text}`;
}
