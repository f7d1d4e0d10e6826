import type { RulePage } from "../../rules/reference.ts";
import { API_VERSION } from "./common.ts";

/** What `rules` prints as JSON or YAML. */
export interface RuleListDocument {
  readonly apiVersion: typeof API_VERSION;
  readonly kind: "RuleList";
  readonly rules: readonly RuleDocument[];
}

export interface RuleDocument {
  readonly id: string;
  readonly summary: string;
  /** The text of a section is Markdown. */
  readonly sections: readonly { readonly title: string; readonly text: string }[];
}

export function rulesDocument(pages: readonly RulePage[]): RuleListDocument {
  return { apiVersion: API_VERSION, kind: "RuleList", rules: pages.map(ruleDocument) };
}

function ruleDocument(page: RulePage): RuleDocument {
  return {
    id: page.id,
    summary: page.summary,
    sections: page.sections.map(({ title, text }) => ({ title, text })),
  };
}
