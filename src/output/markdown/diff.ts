import type { Diff } from "../../queries/diff/types.ts";
import { type ChangesView, diffView, type FindingsView } from "../view/diff-view.ts";
import { PLUGIN_FACT, rulesFact } from "../view/heading.ts";
import {
  type Block,
  bullets,
  code,
  codeList,
  heading,
  markdown,
  paragraph,
  prose,
  section,
  strong,
  table,
} from "./nodes.ts";
import { causeBlocks, factList, findingTable, notCheckedBlocks } from "./parts.ts";

export function diffMarkdown(diff: Diff): string {
  const { facts, added, resolved, changed, unknown, addresses, summary, notChecked } = diffView(diff, false);
  return markdown([
    heading(2, "Network changes"),
    ...factList([...facts, rulesFact(diff.after), PLUGIN_FACT]),
    ...diff.warnings.map((warning) => paragraph([strong(`Warning: ${warning}.`)])),
    ...section(3, "Summary", bullets(summary)),
    ...section(3, "Added", findingsBlocks(added)),
    ...section(3, "Resolved", findingsBlocks(resolved)),
    ...section(3, "Changed", [...changesBlocks(changed), ...causeBlocks(changed.causes)]),
    ...section(
      3,
      "Unknown",
      unknown.flatMap((view) => [paragraph(view.reason), ...findingsBlocks(view)]),
    ),
    ...section(3, "Addresses", changesBlocks(addresses)),
    ...notCheckedBlocks(notChecked),
  ]);
}

function findingsBlocks(view: FindingsView): Block[] {
  return [...findingTable(view), ...view.leftOut.map(paragraph), ...causeBlocks(view.causes)];
}

function changesBlocks({ entries, leftOut }: ChangesView): Block[] {
  const rows = entries.flatMap(({ object, remark, severity, fields }) => {
    const remarks = [severity ?? [], remark ?? []].flat().join(" ");
    const subject = [code(object), ...prose(remarks && ` (${remarks})`)];
    return fields.map(({ name, before, after }) => [subject, name, codeList(before), codeList(after)]);
  });
  return [...table(["Object", "Field", "Before", "After"], rows), ...leftOut.map(paragraph)];
}
