import type { AcrossContexts } from "../../../model/contexts.ts";
import { isReadFailure } from "../../../model/source.ts";
import type { Lookup, Lookups } from "../../../queries/ip/types.ts";
import { indexBy, unique } from "../../../util/collections.ts";
import { listed } from "../../../util/words.ts";
import { columnLines } from "../../terminal/columns.ts";
import { contextLines, failureBlocks } from "../../terminal/contexts.ts";
import { paragraph, sections, sentenceList, type Terminal, titledBlock } from "../../terminal/text.ts";
import { withoutRepeatedClusters } from "../../view/contexts.ts";
import { caveats, NO_TRACE, objectName, rangeWithName, sentence } from "../../view/wording.ts";
import { lookupBlocks, nothingHolds } from "./full.ts";
import { holderTable } from "./table.ts";

/** More addresses than this get a table. */
const MAX_IN_FULL = 2;

/** What one cluster says of the addresses. */
export function formatLookups({ lookups, unread }: Lookups, isWide: boolean, terminal: Terminal): string {
  const unheld = lookups.filter((lookup) => !isHeld(lookup));
  const blocks =
    lookups.length <= MAX_IN_FULL
      ? lookups.flatMap((lookup) => lookupBlocks(lookup, isWide, terminal))
      : [holderTable(lookups, isWide, terminal), unheldLines(unheld, whereabouts, terminal, unread.length === 0)];
  const notes = unique(lookups.flatMap((lookup) => lookup.notes));
  const closing = [...(unheld.length > 0 ? [sentence(NO_TRACE)] : []), ...caveats("Not searched", unread, notes)];
  return sections([...blocks, sentenceList(closing, terminal)]);
}

/** One line for each context, then the holders in each, and last the addresses that none of them holds. */
export function formatLookupsAcross(across: AcrossContexts<Lookups>, isWide: boolean, terminal: Terminal): string {
  const distinct = withoutRepeatedClusters(across.results, ({ lookups, unread }) => [
    unread,
    lookups.filter(isHeld).map(({ query }) => query),
  ]);
  const answers = distinct.flatMap(({ context, value }) => value.lookups.map((lookup) => ({ context, lookup })));
  const byQuery = indexBy(answers, ({ lookup }) => [lookup.query]);
  const unheld = [...byQuery.values()]
    .filter((same) => !same.some(({ lookup }) => isHeld(lookup)))
    .flatMap(([first]) => first?.lookup ?? []);
  const whereaboutsInAll = ({ query }: Lookup): string => {
    const places = (byQuery.get(query) ?? []).flatMap(({ context, lookup }) => {
      const place = whereabouts(lookup);
      return place === "" ? [] : `${place} of ${context}`;
    });
    return listed(places);
  };
  const isAllRead = across.failures.length === 0 && distinct.every(({ value }) => value.unread.length === 0);
  return sections([
    contextLines(across, ["Result"], (found) => [resultOf(found)], terminal),
    ...distinct.map(({ context, value }) => titledBlock(context, holdersIn(value, isWide, terminal), terminal)),
    ...failureBlocks(across.failures, terminal),
    unheldLines(unheld, whereaboutsInAll, terminal, isAllRead),
    sentenceList(unheld.length > 0 ? [sentence(NO_TRACE)] : [], terminal),
  ]);
}

function isHeld({ holders }: Lookup): boolean {
  return holders.length > 0;
}

function resultOf({ lookups, unread }: Lookups): string {
  const held = lookups.filter(isHeld).length.toLocaleString("en");
  const isPartial = unread.some(isReadFailure);
  return `${isPartial ? "PARTIAL: " : ""}holds ${held} of ${lookups.length.toLocaleString("en")}`;
}

function holdersIn({ lookups, unread }: Lookups, isWide: boolean, terminal: Terminal): string[] {
  const known = lookups.filter((lookup) => isHeld(lookup) || lookup.formerHolders.length > 0);
  const blocks =
    lookups.length <= MAX_IN_FULL
      ? known.flatMap((lookup) => lookupBlocks(lookup, isWide, terminal))
      : [holderTable(known, isWide, terminal)];
  const unsearched = sentenceList(caveats("Not searched", unread, []), terminal);
  const text = sections([...blocks, unsearched]).trimEnd();
  return text === "" ? [] : [text];
}

function unheldLines(
  unheld: readonly Lookup[],
  placeOf: (lookup: Lookup) => string,
  terminal: Terminal,
  isAllRead: boolean,
): string[] {
  if (unheld.length === 0) return [];
  const heading = nothingHolds(
    unheld.length === 1 ? "this address" : "these addresses",
    unheld[0]?.namespace,
    isAllRead,
  );
  const rows = unheld.map((lookup) => [lookup.query, placeOf(lookup)]);
  return [...paragraph(`${heading}:`, terminal), ...columnLines(rows, terminal, { indent: "  " })];
}

/** What is known of an address that nothing holds: a Service that leads to it, or the narrowest range around it. */
function whereabouts({ endpoints: [endpoint], ranges }: Lookup): string {
  if (endpoint) return `an endpoint of ${objectName(endpoint.object)}`;
  const [narrowest] = ranges.toSorted((a, b) => prefixLength(b.cidr) - prefixLength(a.cidr));
  return narrowest ? `in ${rangeWithName(narrowest)}` : "";
}

function prefixLength(cidr: string): number {
  return Number(cidr.split("/")[1]);
}
