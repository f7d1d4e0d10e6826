import type { Lookup, Sighting } from "../../../queries/ip/types.ts";
import { Node } from "../../../resources/core/node.ts";
import { formatTime } from "../../../util/time.ts";
import { counted } from "../../../util/words.ts";
import { asciiCell } from "../../terminal/escape.ts";
import { type Cells, grid, gridWidth } from "../../terminal/grid.ts";
import { paragraph, type Terminal } from "../../terminal/text.ts";
import { objectName, truncated } from "../../view/wording.ts";
import { withoutRepeatedRoutes } from "./shared-addresses.ts";
import { portText } from "./words.ts";

export const MAX_ROWS = 15;
const HEADER = ["ADDRESS", "HOLDER", "WORKLOAD", "NODE", "SINCE", "AS"] as const;
const LEGEND = "A + after a time means that the holder may have got the address later.";

type Title = (typeof HEADER)[number];
type Row = Partial<Record<Title, string>>;

const FIRST_TO_MOVE: readonly Title[] = ["AS", "WORKLOAD", "NODE", "SINCE"];
const PREPOSITIONS: Row = { WORKLOAD: "of ", NODE: "on ", SINCE: "since " };
const SECOND_LINE_INDENT = 4;

/** One row for each holder of each address, and for each finished pod that held one. */
export function holderTable(lookups: readonly Lookup[], isWide: boolean, terminal: Terminal): string[] {
  const rows = lookups.flatMap(({ query, holders, formerHolders }): Row[] => {
    const sightings = [...holders, ...formerHolders];
    const { shown, leftOut } = truncated(
      isWide ? sightings : withoutRepeatedRoutes(withoutHostPods(sightings)),
      isWide ? Infinity : MAX_ROWS,
    );
    return [...shown.map(rowOf), ...leftOut.map((line) => ({ ADDRESS: query, HOLDER: line }))];
  });
  return tableLines(rows, terminal);
}

/** The same for the holders of one range. */
export function sightingTable(sightings: readonly Sighting[], terminal: Terminal): string[] {
  return tableLines(sightings.map(rowOf), terminal);
}

/** The columns that do not fit the terminal move to a second line below each row. */
function tableLines(rows: readonly Row[], terminal: Terminal): string[] {
  if (rows.length === 0) return [];
  const cellsOf = (titles: readonly Title[]): Cells => [
    titles,
    ...rows.map((row) => titles.map((title) => asciiCell(row[title] ?? ""))),
  ];
  let header = HEADER.filter((title) => rows.some((row) => row[title]));
  const moved: Title[] = [];
  for (const title of FIRST_TO_MOVE) {
    if (gridWidth(cellsOf(header)) <= (terminal.columns ?? Infinity)) break;
    header = header.filter((other) => other !== title);
    moved.unshift(title);
  }
  const indent = " ".repeat(gridWidth(cellsOf(["ADDRESS"])) + SECOND_LINE_INDENT);
  const secondLine = (row: Row): string[] => {
    const parts = moved.flatMap((title) => (row[title] ? (PREPOSITIONS[title] ?? "") + row[title] : []));
    return parts.length > 0 ? paragraph(parts.join(", "), terminal, indent) : [];
  };
  const [headerLine = "", ...lines] = grid(cellsOf(header));
  return [
    headerLine,
    ...rows.flatMap((row, index) => [lines[index] ?? "", ...secondLine(row)]),
    ...(rows.some(({ SINCE }) => SINCE?.endsWith("+")) ? paragraph(LEGEND, terminal) : []),
  ];
}

/** Every node has several hostNetwork pods. Its own row counts those that no port points to. */
function withoutHostPods(sightings: readonly Sighting[]): readonly Sighting[] {
  const [node] = sightings.filter(({ object }) => object.kind === Node.kind);
  const isFolded = ({ role, address, ports = [] }: Sighting): boolean =>
    role === "hostNetwork" && address === node?.address && ports.length === 0;
  const count = sightings.filter(isFolded).length;
  if (!node || count === 0) return sightings;
  const detail = [node.detail, `with ${counted(count, "hostNetwork pod")}`].filter(Boolean).join(", ");
  return sightings.filter((each) => !isFolded(each)).map((each) => (each === node ? { ...node, detail } : each));
}

function rowOf(sighting: Sighting): Row {
  const { address, object, role, detail, state = detail, workload, node, tenure, ports = [] } = sighting;
  const until = tenure?.until === undefined ? undefined : `until ${formatTime(tenure.until)}`;
  // That a pod has the address as its pod IP goes without saying.
  const remarks = [role === "pod IP" ? undefined : role, state, until, ...ports.map(portText)];
  return {
    ADDRESS: address,
    HOLDER: objectName(object),
    WORKLOAD: workload,
    NODE: node,
    SINCE: tenure && formatTime(tenure.since) + (tenure.isExact ? "" : "+"),
    AS: remarks.filter(Boolean).join(", "),
  };
}
