import type { RulePage } from "../../rules/reference.ts";
import { paragraph, type Terminal } from "../terminal/text.ts";

export function formatRuleList(pages: readonly RulePage[], terminal: Terminal): string {
  const width = Math.max(...pages.map(({ id }) => id.length)) + 2;
  const lines = [{ id: "RULE", summary: "FINDS" }, ...pages].flatMap(({ id, summary }) =>
    terminal.columns === undefined ? id.padEnd(width) + summary : paragraph(summary, terminal, id.padEnd(width)),
  );
  return `${lines.join("\n")}\n`;
}

export function formatRulePage({ id, summary, sections }: RulePage, terminal: Terminal): string {
  const width = Math.max(...sections.map(({ title }) => title.length)) + 2;
  const body = sections.flatMap(({ title, text }) =>
    paragraph(text.replaceAll("`", ""), terminal, title.padEnd(width)),
  );
  return `${[id, ...paragraph(summary, terminal), "", ...body].join("\n")}\n`;
}
