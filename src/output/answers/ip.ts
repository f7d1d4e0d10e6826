import type { Lookup, Sighting } from "../../queries/ip/types.ts";
import { quoted } from "../../util/words.ts";
import { columnLines } from "../terminal/columns.ts";
import { paragraph, sections, sentenceList, type Terminal } from "../terminal/text.ts";
import { caveats, objectName, rangeName, truncated } from "../view/wording.ts";

const MAX_ROWS = 15;

export function formatLookup(lookup: Lookup, isWide: boolean, terminal: Terminal): string {
  const { query, holders, formerHolders, endpoints, ranges, unread, notes } = lookup;
  const isRange = query.includes("/");
  const block = (heading: string, rows: readonly string[][]): string[] => {
    if (rows.length === 0) return [];
    const { shown, leftOut } = truncated(rows, isWide ? Infinity : MAX_ROWS);
    return [heading, ...columnLines(shown, terminal, { indent: "  " }), ...leftOut];
  };
  const rowOf = ({ address, object, role, detail = "" }: Sighting): string[] => {
    const cells = [objectName(object), role, detail];
    return isRange ? [address, ...cells] : cells;
  };
  const rangeRows = ranges.map((range) => [
    range.addresses ?? range.cidr,
    rangeName(range),
    range.certainty === "known" ? "" : "(inferred)",
  ]);
  return sections([
    holders.length > 0
      ? block(isRange ? `Held in ${query}:` : `${query} is held by:`, holders.map(rowOf))
      : paragraph(nothingHolds(isRange ? `an address in ${query}` : query, lookup), terminal),
    block("Held earlier by finished pods:", formerHolders.map(rowOf)),
    block("Endpoints that point at it:", endpoints.map(rowOf)),
    ranges.length > 0
      ? block(isRange ? "Ranges that it touches:" : "Ranges that contain it:", rangeRows)
      : [`No known range ${isRange ? "touches" : "contains"} it.`],
    sentenceList(caveats("Not searched", unread, notes), terminal),
  ]);
}

/** Says that no holder was found, without claiming anything about objects that were not searched. */
function nothingHolds(address: string, { unread, namespace }: Lookup): string {
  const thatWasRead = unread.length > 0 ? " that was read" : "";
  const inNamespace = namespace === undefined ? "" : ` in namespace ${quoted(namespace)}`;
  return `Nothing${thatWasRead}${inNamespace} holds ${address}.`;
}
