import type { RulePage } from "../../rules/reference.ts";

export function rulesDocument(pages: readonly RulePage[]): object {
  const rules = pages.map(({ id, summary, sections }) => ({ id, summary, sections }));
  return { apiVersion: "network-inspect/v1", kind: "RuleList", rules };
}
