// What the parsers of iptables and nftables both produce. It is a PacketFilter in which unset fields are left out.
import { parseIP } from "../../../../address/ip.ts";
import type {
  Action,
  Change,
  Field,
  FilterChain,
  FilterTable,
  Match,
} from "../../../../resources/node-state/filter.ts";
import { shortened } from "../../../../util/words.ts";

export type ParsedMatch = Pick<Match, "fields"> & Partial<Match>;
export type ParsedChange = Pick<Change, "of"> & Partial<Change>;

export interface Verdict {
  readonly action: Action;
  readonly target?: string;
  readonly newSource?: string;
}

/** `written` is an address, or the first of a range, and may have a port. */
export function sourceTranslation(written: string): Verdict {
  const [, inBrackets, ipv4, ipv6] = /^(?:\[(.+?)\]|(\d+\.[\d.]+)|([^-/]+))/.exec(written) ?? [];
  const newSource = parseIP(inBrackets ?? ipv4 ?? ipv6 ?? "")?.text;
  return { action: "accept", ...(newSource && { newSource }) };
}

export interface ParsedRule extends Verdict {
  readonly text: string;
  readonly matches: readonly ParsedMatch[];
  readonly changes?: readonly ParsedChange[];
}

export interface ParsedChain extends Partial<Omit<FilterChain, "rules">> {
  readonly name: string;
  readonly rules: readonly ParsedRule[];
}

export interface ParsedTable extends Omit<FilterTable, "chains" | "isOfLinks"> {
  readonly isOfLinks?: true;
  readonly chains: readonly ParsedChain[];
}

/** Output that the program would not have printed, or that is too large to keep. The message completes "the output". */
export class Unreadable extends Error {}

export function malformed(): Unreadable {
  return new Unreadable("is malformed");
}

export const ALL_BITS = 0xffffffff;
export const NO_TRACKING: ParsedChange = { of: "untracked", flip: 1 };
const MAX_TEXT_LENGTH = 300;

export function is(field: Field, values: readonly string[], isNegated = false): ParsedMatch {
  return { fields: [field], values, ...(isNegated && { isNegated }) };
}

/** Whether any bit of the mask is set. */
export function hasAny(field: Field, mask: string, isNegated = false): ParsedMatch {
  return { ...is(field, ["0"], !isNegated), mask };
}

export function notUnderstood(text: string): ParsedMatch {
  return { fields: ["other"], text: asQuote(text) };
}

export function asQuote(text: string): string {
  return shortened(text, MAX_TEXT_LENGTH);
}

/** Reads a mark or a mask, in decimal or hexadecimal. */
export function parseBits(word: string | undefined): number | undefined {
  return word !== undefined && /^(0x[\da-f]{1,8}|\d{1,9})$/i.test(word) ? Number(word) : undefined;
}

export function inverted(bits: number): number {
  return ~bits >>> 0;
}

/** A line may be a slice that keeps a whole piece of the output in memory, and so would each word that is cut from it. */
export function detached(line: string): string {
  return Buffer.from(line).toString();
}
