import type { Plan, RangeUse } from "../../queries/ranges/types.ts";
import { paragraph, sections, type Terminal } from "../terminal/text.ts";
import { caveatLines, rangeName, table } from "./common.ts";

/** With the families and some notes, these fill 24 lines. */
const MAX_SHARED_RANGES = 5;
const MAX_ROWS = 9;
const MAX_OVERLAPS = 2;
const BAR_WIDTH = 10n;
const FAMILY_ROWS = { nodes: "Nodes", podCIDRs: "Nodes' podCIDRs", pods: "Live pods", services: "Services" };

export function formatPlan(plan: Plan, isWide: boolean, terminal: Terminal): string {
  const { ranges, families, unread, notes } = plan;
  const shown = isWide ? ranges : digest(plan);
  const leftOut = ranges.length - shown.length;
  const rowOf = (range: RangeUse): string[] => [
    `${range.cidr}${range.overlaps.length > 0 ? " !" : ""}`,
    bar(range),
    `${range.used === undefined ? "?" : amount(range.used)}/${amount(range.total)}${range.unit === "IPs" ? "" : ` ${range.unit}s`}`,
    `${rangeName(range)}${range.certainty === "inferred" ? " (inferred)" : ""}`,
  ];
  const familyRows = Object.entries(families).map(([name, { IPv4, IPv6, both, none }]) => [
    FAMILY_ROWS[name as keyof typeof FAMILY_ROWS],
    ...[IPv4, IPv6, both, none].map((count) => count.toLocaleString("en")),
  ]);
  return sections([
    [
      ...table(["RANGE", "USAGE", "USED/TOTAL", "OF"], fitted(shown.map(rowOf), isWide, terminal), terminal),
      ...(ranges.length === 0 ? ["No range is known."] : []),
      ...(leftOut > 0
        ? [
            `${shown.length > 0 ? "... and" : "The nodes have"} ${leftOut.toLocaleString("en")} ${plan.podCIDRs === "ignored" ? "podCIDRs, which the CNI ignores" : "more"}; -o wide lists them all.`,
          ]
        : []),
      ...overlapLines(ranges, isWide, terminal),
    ],
    table(["FAMILIES", "IPv4", "IPv6", "BOTH", "NONE"], familyRows, terminal),
    caveatLines("Not counted", unread, notes, terminal),
  ]);
}

/** The shared ranges, then podCIDRs that overlap, then the fullest. Ignored podCIDRs say nothing of room. */
function digest({ ranges, podCIDRs }: Plan): RangeUse[] {
  const ofPods = ranges.filter(({ type }) => type === "pod");
  const chosen = new Set([
    ...ranges.filter(({ type }) => type !== "pod").slice(0, MAX_SHARED_RANGES),
    ...ofPods.filter(({ overlaps }) => overlaps.length > 0).slice(0, MAX_OVERLAPS),
  ]);
  for (const range of podCIDRs === "ignored" ? [] : ofPods) if (chosen.size < MAX_ROWS) chosen.add(range);
  return ranges.filter((range) => chosen.has(range));
}

/** Shortens the last column, a node's name, rather than spend two lines on each row. */
function fitted(rows: readonly string[][], isWide: boolean, { columns = Infinity }: Terminal): string[][] {
  const widths = [0, 1, 2].map((column) =>
    rows.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), "USED/TOTAL".length),
  );
  const room = columns - widths.reduce((sum, width) => sum + width + 2, 0);
  const shortened = (name: string): string => {
    if (name.length <= room) return name;
    // Nodes share their domain, and differ most at the end of what comes before it.
    const own = name.replace(/\.[a-z].*/, "");
    return own.length <= room ? own : `${own.slice(0, 5)}...${own.slice(8 - room)}`;
  };
  return rows.map((row) => (isWide || room < 16 ? [...row] : [...row.slice(0, -1), shortened(row.at(-1) ?? "")]));
}

function bar({ used, total }: RangeUse): string {
  if (used === undefined) return `[${" ".repeat(Number(BAR_WIDTH))}]`;
  const [taken, all] = [BigInt(used), BigInt(total)];
  // Only a range that is full has a full bar.
  const filled = Number(taken >= all ? BAR_WIDTH : (taken * BAR_WIDTH) / all);
  return `[${"#".repeat(filled).padEnd(Number(BAR_WIDTH), ".")}]`;
}

/** Exact: in digits or, for an IPv6 range, as a power of two less a few. */
function amount(decimal: string): string {
  const count = BigInt(decimal);
  const exponent = (count - 1n).toString(2).length;
  const shortfall = 2n ** BigInt(exponent) - count;
  return count < 10n ** 9n || shortfall > 9n
    ? count.toLocaleString("en")
    : `(2^${exponent}${shortfall > 0n ? `-${shortfall}` : ""})`;
}

function overlapLines(ranges: readonly RangeUse[], isWide: boolean, terminal: Terminal): string[] {
  const name = (range: RangeUse["overlaps"][number]): string => `${range.cidr} (${rangeName(range)})`;
  const pairs = new Set(
    ranges.flatMap((range) => range.overlaps.map((other) => [name(range), name(other)].sort().join(" overlaps "))),
  );
  const lines = [...pairs].slice(0, isWide ? Infinity : MAX_OVERLAPS);
  const rest = pairs.size > lines.length ? "; -o wide has more" : "";
  return lines.flatMap((line, index) => paragraph(`${line}${index === lines.length - 1 ? rest : ""}.`, terminal, "! "));
}
