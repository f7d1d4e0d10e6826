import type { Diff } from "../../queries/diff/types.ts";
import { causeBlocks } from "../formats/table.ts";
import { asciiCell } from "../terminal/escape.ts";
import { coloredStatus, rowLines } from "../terminal/rows.ts";
import { paragraph, proseColumns, sections, sentenceList, type Terminal, titledBlock } from "../terminal/text.ts";
import type { RuleView } from "../view/causes.ts";
import { type ChangesView, type ChangeView, diffView, type FieldChange, type FindingsView } from "../view/diff-view.ts";

const LABEL_WIDTH = "Before  ".length;

export function formatDiff(diff: Diff, isWide: boolean, terminal: Terminal): string {
  const { facts, added, resolved, changed, unknown, addresses, summary, notChecked } = diffView(diff, isWide);
  const titled = (title: string, lines: readonly string[]): string[] => titledBlock(title, lines, terminal);
  const rowsOf = (view: FindingsView): string[] => [...rowLines(view, terminal), ...view.leftOut];
  const explained = (causes: readonly RuleView[]): string[][] => causes.flatMap((view) => causeBlocks(view, terminal));
  return sections([
    facts.flatMap(({ label, value }) => paragraph(value, terminal, label.padEnd(LABEL_WIDTH))),
    titled("Added", rowsOf(added)),
    ...explained(added.causes),
    titled("Resolved", rowsOf(resolved)),
    titled("Changed", changesLines(changed, terminal)),
    ...explained(changed.causes),
    ...unknown.map((view) => titled("Unknown", [...paragraph(view.reason, terminal), ...rowsOf(view)])),
    titled("Addresses", changesLines(addresses, terminal)),
    sentenceList([...summary, ...notChecked], terminal),
  ]);
}

function changesLines({ entries, leftOut }: ChangesView, terminal: Terminal): string[] {
  const linesOf = (entry: ChangeView): string[] => [
    headingOf(entry, terminal),
    ...entry.fields.flatMap((field) => fieldLines(field, terminal)),
  ];
  return [...entries.flatMap(linesOf), ...leftOut];
}

function headingOf({ object, remark, severity }: ChangeView, terminal: Terminal): string {
  const name = asciiCell(object);
  if (severity) return `${coloredStatus(severity, terminal)}  ${name}  ${remark ?? ""}`;
  return remark === undefined ? name : `${name} (${remark})`;
}

/** One line if there is room, and otherwise one for the name and one for each side. */
function fieldLines({ name, before, after }: FieldChange, terminal: Terminal): string[] {
  const joined = (values: readonly string[]): string => values.map(asciiCell).join(", ") || "none";
  const line = `  ${asciiCell(name)}: ${joined(before)} => ${joined(after)}`;
  if (line.length <= proseColumns(terminal)) return [line];
  return [
    `  ${asciiCell(name)}:`,
    ...paragraph(joined(before), terminal, "    before  "),
    ...paragraph(joined(after), terminal, "    after   "),
  ];
}
