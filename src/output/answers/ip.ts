import type { Lookup, Sighting } from "../../queries/ip/types.ts";
import { quoted } from "../../util/words.ts";
import { paragraph, sections, type Terminal } from "../terminal/text.ts";
import { caveatLines, firstOf, objectName, rangeName, table } from "./common.ts";

const MAX_ROWS = 15;

export function formatLookup(lookup: Lookup, isWide: boolean, terminal: Terminal): string {
  const { query, namespace, holders, formerHolders, endpoints, ranges, unread, notes } = lookup;
  const isRange = query.includes("/");
  const block = (heading: string, all: readonly string[][]): string[] => {
    const [rows, rest] = firstOf(all, isWide ? Infinity : MAX_ROWS);
    return all.length > 0 ? [heading, ...table(undefined, rows, terminal, "  "), ...rest] : [];
  };
  const row = ({ address, object, role, detail = "" }: Sighting): string[] => [
    ...(isRange ? [address] : []),
    objectName(object),
    role,
    detail,
  ];
  const where = `${unread.length > 0 ? " that was read" : ""}${namespace === undefined ? "" : ` in namespace ${quoted(namespace)}`}`;
  const subject = isRange ? `an address in ${query}` : query;
  return sections([
    holders.length > 0
      ? block(isRange ? `Held in ${query}:` : `${query} is held by:`, holders.map(row))
      : paragraph(`Nothing${where} holds ${subject}.`, terminal),
    block("Held earlier by finished pods:", formerHolders.map(row)),
    block("Endpoints that point at it:", endpoints.map(row)),
    ranges.length > 0
      ? block(
          isRange ? "Ranges that it touches:" : "Ranges that contain it:",
          ranges.map((range) => [range.cidr, rangeName(range), range.certainty === "known" ? "" : "(inferred)"]),
        )
      : [`No known range ${isRange ? "touches" : "contains"} it.`],
    caveatLines("Not searched", unread, notes, terminal),
  ]);
}
