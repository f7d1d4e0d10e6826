import { isIgnored } from "../../queries/ranges/ignored.ts";
import type { Plan, RangeUse } from "../../queries/ranges/types.ts";
import { columnLines } from "../terminal/columns.ts";
import { paragraph, sections, sentenceList, type Terminal } from "../terminal/text.ts";
import { conversionSentences, familyRows } from "../view/families.ts";
import { amount, caveats, rangeName, rangeWithName } from "../view/wording.ts";

// These limits let the default output, with the table of families and a few notes, fit a terminal of 24 lines.
const MAX_SHARED_RANGES = 5;
const MAX_ROWS = 9;
const MAX_OVERLAPS = 2;

const BAR_WIDTH = 10;
/** A name that is cut to fewer characters than this is hard to recognize. */
const MIN_NAME_WIDTH = 16;
const RANGE_HEADER = ["RANGE", "USAGE", "USED/TOTAL", "OF"];
const FAMILY_HEADER = ["FAMILIES", "IPv4", "IPv6", "BOTH", "NONE"];

export function formatPlan(plan: Plan, isWide: boolean, terminal: Terminal): string {
  const { ranges, dualStack, unread, notes } = plan;
  const conversion = isWide || dualStack.hasBegun ? conversionSentences(dualStack) : [];
  // A table that has to be cut anyway also makes room for the steps of a conversion.
  const rowCount = ranges.length > MAX_ROWS ? MAX_ROWS - conversion.length : MAX_ROWS;
  const shown = isWide ? ranges : mostImportantRanges(plan, rowCount);
  const rows = shown.map(rangeRow);
  return sections([
    [
      ...columnLines(isWide ? rows : withShortNames(rows, terminal), terminal, { header: RANGE_HEADER }),
      ...(ranges.length === 0 ? ["No range is known."] : []),
      ...(isWide ? [] : leftOutLines(plan, shown)),
      ...overlapLines(ranges, isWide ? Infinity : MAX_OVERLAPS, terminal),
    ],
    columnLines(familyRows(plan), terminal, { header: FAMILY_HEADER }),
    sentenceList(conversion, terminal),
    sentenceList(caveats("Not counted", unread, notes), terminal),
  ]);
}

/**
 * Chooses the ranges of the default output: those of the whole cluster, then the nodes' ranges that overlap, and then
 * the fullest of the nodes' ranges.
 */
function mostImportantRanges(plan: Plan, rowCount: number): RangeUse[] {
  const { ranges } = plan;
  const meaningful = ranges.filter((range) => !isIgnored(range, plan));
  const ofNodes = meaningful.filter(({ node }) => node !== undefined);
  const chosen = new Set([
    ...meaningful.filter(({ node }) => node === undefined).slice(0, MAX_SHARED_RANGES),
    ...ranges.filter(({ node, overlaps }) => node !== undefined && overlaps.length > 0).slice(0, MAX_OVERLAPS),
  ]);
  // The plan lists the fullest ranges first.
  for (const range of [...ofNodes, ...meaningful]) if (chosen.size < rowCount) chosen.add(range);
  return ranges.filter((range) => chosen.has(range));
}

function rangeRow(range: RangeUse): string[] {
  const used = range.used === undefined ? "?" : amount(BigInt(range.used));
  const unit = range.unit === "IPs" ? "" : ` ${range.unit}s`;
  const addresses = shortAddresses(range);
  return [
    range.overlaps.length > 0 ? `${addresses} !` : addresses,
    usageBar(range),
    `${used}/${amount(BigInt(range.total))}${unit}`,
    rangeName(range) + remark(range),
  ];
}

/** Leaves out what the end of an IPv4 range shares with its start, as in 192.168.1.240-250. */
function shortAddresses({ cidr, addresses = cidr }: RangeUse): string {
  return addresses.replace(/^((?:\d+\.){3})(\d+-)\1/, "$1$2");
}

function remark({ closed, certainty, leaked = 0 }: RangeUse): string {
  if (leaked > 0) return ` (${leaked.toLocaleString("en")} leaked)`;
  if (closed) return " (closed)";
  return certainty === "inferred" ? " (inferred)" : "";
}

function leftOutLines(plan: Plan, shown: readonly RangeUse[]): string[] {
  const leftOut = plan.ranges.filter((range) => !shown.includes(range));
  const count = leftOut.length;
  if (count === 0) return [];
  const start = shown.length > 0 ? "... and" : "The nodes have";
  const areIgnored = plan.podCIDRs === "ignored" && leftOut.every(({ type }) => type === "pod");
  const what = areIgnored ? "podCIDRs, which the CNI ignores" : "more";
  return [`${start} ${count.toLocaleString("en")} ${what}; -o wide lists them all.`];
}

/** Shortens the node names in the last column, so that each row fits on one line. */
function withShortNames(rows: readonly string[][], { columns = Infinity }: Terminal): readonly string[][] {
  const otherWidths = [0, 1, 2].map((column) =>
    rows.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), "USED/TOTAL".length),
  );
  const nameWidth = columns - otherWidths.reduce((sum, width) => sum + width + 2, 0);
  if (nameWidth < MIN_NAME_WIDTH) return rows;
  return rows.map((row) => row.with(-1, shortName(row.at(-1) ?? "", nameWidth)));
}

/** Nodes usually share their domain and the start of their host name, so the end of the host name is kept. */
function shortName(name: string, width: number): string {
  if (name.length <= width) return name;
  // A remark is kept whole.
  const [, own = name, remark] = /^(.*)( \([^(]*\))$/.exec(name) ?? [];
  if (remark !== undefined && remark.length * 2 < width) return shortName(own, width - remark.length) + remark;
  if (!name.startsWith("node ")) return `${name.slice(0, width - "...".length)}...`;
  const withoutDomain = name.replace(/\.[a-z].*/, "");
  if (withoutDomain.length <= width) return withoutDomain;
  const start = `${withoutDomain.slice(0, "node ".length)}...`;
  return start + withoutDomain.slice(start.length - width);
}

function usageBar(range: RangeUse): string {
  if (range.used === undefined) return `[${" ".repeat(BAR_WIDTH)}]`;
  const used = BigInt(range.used);
  const total = BigInt(range.total);
  // The division rounds down, so only a range that is full has a full bar.
  const filled = used >= total ? BAR_WIDTH : Number((used * BigInt(BAR_WIDTH)) / total);
  return `[${"#".repeat(filled).padEnd(BAR_WIDTH, ".")}]`;
}

function overlapLines(ranges: readonly RangeUse[], limit: number, terminal: Terminal): string[] {
  // Both ranges of a pair list the overlap. Sorting their names makes the two sentences equal, so the set keeps one.
  const pairs = new Set(
    ranges.flatMap((range) =>
      range.overlaps.map((other) => [range, other].map(rangeWithName).sort().join(" overlaps ")),
    ),
  );
  const shown = [...pairs].slice(0, limit);
  const lastEnding = pairs.size > shown.length ? "; -o wide has more." : ".";
  return shown.flatMap((pair, index) =>
    paragraph(pair + (index === shown.length - 1 ? lastEnding : "."), terminal, "! "),
  );
}
