import { format } from "prettier";
import { RULES } from "../src/rules/index.ts";
import { rulePage } from "../src/rules/reference.ts";

export const REFERENCE_PATH = "docs/rules.md";

const INTRODUCTION = `<!-- Generated from src/rules by \`npm run docs\`. -->

# Rules

\`pods\` runs the \`pod-*\` rules, \`nodes\` the \`node-*\` rules and \`services\` the \`service-*\` rules. A rule gives at most
one finding for an object. \`kubectl network-inspect rules ID\` prints the same text. [Reports](reports.md) explains
severities, grace periods, hiding and which objects are live.`;

export function ruleReference(): Promise<string> {
  const pages = RULES.map(rulePage);
  const index = [
    "| Rule | Finds |",
    "|---|---|",
    ...pages.map(({ id, summary }) => `| [${id}](#${id}) | ${summary} |`),
  ];
  const entries = pages.flatMap(({ id, summary, sections }) => [
    `## ${id}`,
    summary,
    sections.map(({ title, text }) => `- **${title}:** ${text}`).join("\n"),
  ]);
  return format([INTRODUCTION, index.join("\n"), ...entries].join("\n\n"), { parser: "markdown" });
}
