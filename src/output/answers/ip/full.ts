import { undeclaredPorts } from "../../../queries/ip/ports.ts";
import type { Lookup, Sighting } from "../../../queries/ip/types.ts";
import { listed, quoted } from "../../../util/words.ts";
import { columnLines } from "../../terminal/columns.ts";
import { paragraph, type Terminal } from "../../terminal/text.ts";
import { objectName, rangeName, truncated } from "../../view/wording.ts";
import { withoutRepeatedRoutes } from "./shared-addresses.ts";
import { MAX_ROWS, sightingTable } from "./table.ts";
import { portText, tenureText } from "./words.ts";

const INDENT = "  ";

/** All that is known of one address or range, as blocks of lines. */
export function lookupBlocks(lookup: Lookup, isWide: boolean, terminal: Terminal): string[][] {
  const { query, namespace, formerHolders, endpoints, ranges, unread } = lookup;
  const holders = isWide ? lookup.holders : withoutRepeatedRoutes(lookup.holders);
  const isRange = query.includes("/");
  const block = <T>(heading: string, items: readonly T[], linesOf: (shown: T[]) => string[]): string[] => {
    const { shown, leftOut } = truncated(items, isWide ? Infinity : MAX_ROWS);
    return items.length === 0 ? [] : [heading, ...linesOf(shown), ...leftOut];
  };
  const columns = (rows: string[][]): string[] => columnLines(rows, terminal, { indent: INDENT });
  const holderLines = (sightings: Sighting[]): string[] =>
    isRange ? sightingTable(sightings, terminal) : sightings.flatMap((each) => oneHolder(each, terminal));
  const endpointRows = endpoints.map((each) => (isRange ? [each.address, ...cellsOf(each)] : cellsOf(each)));
  const rangeRows = ranges.map((range) => [
    range.addresses ?? range.cidr,
    rangeName(range),
    range.certainty === "known" ? "" : "(inferred)",
  ]);
  return [
    holders.length > 0
      ? [
          ...block(isRange ? `Held in ${query}:` : `${query} is held by:`, holders, holderLines),
          ...portNote(lookup, terminal),
        ]
      : paragraph(
          `${nothingHolds(isRange ? `an address in ${query}` : query, namespace, unread.length === 0)}.`,
          terminal,
        ),
    block("Held earlier by finished pods:", formerHolders, holderLines),
    block("Endpoints that point at it:", endpointRows, columns),
    ranges.length > 0
      ? block(isRange ? "Ranges that it touches:" : "Ranges that contain it:", rangeRows, columns)
      : [`No known range ${isRange ? "touches" : "contains"} it.`],
  ];
}

function cellsOf({ object, role, detail = "" }: Sighting): string[] {
  return [objectName(object), role, detail];
}

function oneHolder(holder: Sighting, terminal: Terminal): string[] {
  const { workload, node, state, tenure, ports = [] } = holder;
  // The detail of a pod's own address names its node already.
  const place = state === undefined && node !== undefined ? `on ${node}` : undefined;
  const history = [workload && `of ${workload}`, place, tenure && tenureText(tenure)].filter(Boolean).join(", ");
  return [
    ...columnLines([cellsOf(holder)], terminal, { indent: INDENT }),
    ...[...ports.map(portText), history].flatMap((text) => paragraph(text, terminal, INDENT + INDENT)),
  ];
}

function portNote({ ports, holders }: Lookup, terminal: Terminal): string[] {
  const undeclared = undeclaredPorts(ports, holders).map(String);
  if (undeclared.length === 0) return [];
  const which = `${undeclared.length === 1 ? "port" : "ports"} ${listed(undeclared)}`;
  return paragraph(
    `No holder declares ${which}. A client's port is never declared, and a server's need not be.`,
    terminal,
  );
}

/** Says that no holder was found, without claiming anything about objects that were not searched. */
export function nothingHolds(address: string, namespace: string | undefined, isAllRead: boolean): string {
  const thatWasRead = isAllRead ? "" : " that was read";
  const inNamespace = namespace === undefined ? "" : ` in namespace ${quoted(namespace)}`;
  return `Nothing${thatWasRead}${inNamespace} holds ${address}`;
}
