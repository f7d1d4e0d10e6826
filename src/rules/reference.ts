import type { Input } from "../inputs/input.ts";
import { unique } from "../util/collections.ts";
import { capitalized } from "../util/words.ts";
import { CAUSATIONS } from "./causes.ts";
import { graceMinutesOf, type Rule } from "./rule.ts";

/** A rule's page: the one source of both `rules ID` and the manual. The texts are Markdown. */
export interface RulePage {
  readonly id: string;
  readonly summary: string;
  readonly sections: readonly { readonly title: string; readonly text: string }[];
}

export function rulePage(rule: Rule): RulePage {
  const { id, summary, docs, needs = [], consults = [], grace } = rule;
  const isThis = (other: string): boolean => other === id;
  const hides = CAUSATIONS.filter(({ causes }) => causes.some(isThis)).map((row) => `${ids(row.hides)} on ${row.on}`);
  const hiddenBy = CAUSATIONS.filter((row) => row.hides.some(isThis)).flatMap(({ causes }) => causes);
  const sections = Object.entries({
    "Fires when": docs.fires,
    Severity: docs.severity,
    Computed: docs.computed,
    "Quiet on": docs.quietOn,
    Fix: docs.fix,
    Grace: grace && `${graceMinutesOf(rule)} minutes from ${grace.description}.`,
    Needs: sentence(descriptions(needs)),
    "Also reads": sentence(descriptions(consults)),
    Hides: sentence(hides.join("; ")),
    "Hidden by": sentence(ids(hiddenBy)),
  });
  return { id, summary, sections: sections.flatMap(([title, text]) => (text ? { title, text } : [])) };
}

function ids(rules: readonly string[]): string {
  return rules.map((id) => `\`${id}\``).join(", ");
}

function descriptions(inputs: readonly Input[]): string {
  return unique(inputs.flatMap(({ description }) => description ?? [])).join(", ");
}

function sentence(text: string): string {
  return text && `${capitalized(text)}.`;
}
