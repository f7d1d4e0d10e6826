import { format } from "prettier";
import { RULES } from "../../src/rules/index.ts";
import { rulePage } from "../../src/rules/reference.ts";

export const REFERENCE_PATH = "docs/reference/rules.md";

const INTRODUCTION = `<!-- Generated from src/rules by \`npm run docs\`. -->

# Rules

This page describes every rule. \`kubectl network-inspect rules\` lists the rules in a terminal, and
\`kubectl network-inspect rules ID\` prints the text of one.

The \`pods\` command runs the \`pod-*\` rules, \`nodes\` runs the \`node-*\` rules, \`services\` runs the \`service-*\`
rules, \`pools\` runs the \`pool-*\` rules, and \`policies\` runs the \`policy-*\` rules.
A rule gives at most one finding for an object. [Findings](findings.md)
explains severities, grace periods, how one finding hides another, and which objects count as live.
[CNIs and load balancers](networks.md) says which rules apply on which network.`;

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
