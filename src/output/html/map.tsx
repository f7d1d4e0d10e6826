import type { VNode } from "preact";
import type { Cell, RangeMap } from "../../queries/ranges/maps/types.ts";
import { grouped, listed } from "../../util/words.ts";
import { amount, rangeWithName } from "../view/wording.ts";

/** The rules that have an error or a warning on each node, by its name. */
export type NodeFaults = ReadonlyMap<string, readonly string[]>;

const MAX_LARGE_CELLS = 128;
const MAX_MEDIUM_CELLS = 2048;
const MAX_LISTED_CELLS = 6;

/** The shades of a cell that is in use. Each goes from its percentage up to that of the one before. */
const SHADES = [
  { name: "u5", from: 100n, label: "full" },
  { name: "u4", from: 90n, label: "90% or more" },
  { name: "u3", from: 50n, label: "50% or more" },
  { name: "u2", from: 25n, label: "25% or more" },
  { name: "u1", from: 0n, label: "under 25%" },
];

/** A cell shows only the first of its marks, and its details name them all. */
const MARKS = { overlap: "overlap", fault: "faulty node", leak: "leak" };
type Mark = keyof typeof MARKS;

interface CellView {
  readonly shade: string;
  readonly mark?: Mark;
  readonly details: string;
}

export function CellMap({ map, faults }: { readonly map: RangeMap; readonly faults: NodeFaults }): VNode {
  const cells = map.cells.map((cell) => cellView(cell, faults));
  const marked = cells.filter(({ mark }) => mark !== undefined);
  const listedCells = marked.slice(0, MAX_LISTED_CELLS);
  const scale = cells.length <= MAX_LARGE_CELLS ? "large" : cells.length <= MAX_MEDIUM_CELLS ? "medium" : "small";
  return (
    <>
      <div class={`map ${scale}`} role="group" aria-label={`Map of ${map.range?.cidr ?? "the nodes' ranges"}`}>
        {cells.map(({ shade, mark, details }) => (
          <i class={mark ? `${shade} ${mark}` : shade} role="img" aria-label={details} />
        ))}
      </div>
      {/* Paper has no hover, and without the script no cell takes the focus. */}
      {marked.length > 0 && (
        <ul class="marked">
          {listedCells.map(({ shade, mark = "", details }) => (
            <li>
              <i class={`${shade} ${mark}`} /> {details}
            </li>
          ))}
          {marked.length > listedCells.length && (
            <li>... and {grouped(marked.length - listedCells.length)} more marked cells.</li>
          )}
        </ul>
      )}
    </>
  );
}

function cellView(cell: Cell, faults: NodeFaults): CellView {
  const { addresses, node, isNodeGone, leaked, overlaps } = cell;
  const rules = node === undefined ? undefined : faults.get(node);
  const troubles: [Mark, string | false | undefined][] = [
    ["overlap", overlaps.length > 0 && `overlaps ${listed(overlaps.map(rangeWithName))}`],
    ["fault", rules && `has ${listed(rules)}`],
    ["leak", isNodeGone && "the node is gone"],
    ["leak", leaked > 0 && `${grouped(leaked)} leaked`],
  ];
  const present = troubles.filter(([, text]) => text);
  const subject = node === undefined ? addresses : `${addresses}, node ${node}`;
  const clauses = [useOf(cell), ...present.map(([, text]) => text)];
  return { shade: shadeOf(cell), mark: present[0]?.[0], details: `${subject}: ${clauses.join("; ")}` };
}

function useOf({ type, holder, used, total }: Cell): string {
  if (type === "free") return "free";
  if (type === "gap") return `${amount(total)} free cells`;
  if (used === undefined) return "not counted";
  if (total === 1n && holder !== undefined) return holder;
  return `${amount(used)} of ${amount(total)} used${holder === undefined ? "" : `, by ${holder}`}`;
}

function shadeOf({ type, used, total }: Cell): string {
  if (type === "free" || type === "gap") return type;
  if (used === undefined) return "uncounted";
  if (used === 0n) return "u0";
  // A single address is always either free or full, which is no cause for alarm.
  if (total === 1n) return "held";
  return SHADES.find(({ from }) => used * 100n >= total * from)?.name ?? "u1";
}

/** Lists only what the maps have, apart from the shades. */
export function Legend({ maps }: { readonly maps: readonly RangeMap[] }): VNode {
  const shades = new Set(maps.flatMap(({ cells }) => cells.map(shadeOf)));
  const ifUsed = (name: string, label: string): string[][] => (shades.has(name) ? [[name, label]] : []);
  const entries = [
    ["free", "free"],
    ...ifUsed("gap", "many free"),
    ...ifUsed("u0", "a node's, unused"),
    ...SHADES.toReversed().map(({ name, label }) => [name, label]),
    ...ifUsed("held", "an IP in use"),
    ...ifUsed("uncounted", "not counted"),
    ...Object.entries(MARKS).map(([name, label]) => [`u0 ${name}`, label]),
  ];
  return (
    <ul class="legend" aria-label="Legend">
      {entries.map(([name, label]) => (
        <li>
          <i class={name} /> {label}
        </li>
      ))}
    </ul>
  );
}
