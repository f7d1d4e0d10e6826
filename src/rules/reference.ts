import type { Input } from "../inputs/input.ts";
import { CAUSATIONS } from "./causes.ts";
import type { Rule } from "./rule.ts";
import { traitsOf } from "./subjects.ts";

/** A rule's page: the one source of both `rules ID` and the manual. The texts are Markdown. */
export interface RulePage {
  readonly id: string;
  readonly summary: string;
  readonly sections: readonly { readonly title: string; readonly text: string }[];
}

export function rulePage({ id, subject, summary, docs, needs = [], consults = [], grace }: Rule): RulePage {
  const hides = CAUSATIONS.filter(({ causes }) => causes.includes(id)).map((row) => `${ids(row.hides)} on ${row.on}`);
  const hiddenBy = CAUSATIONS.filter((row) => row.hides.includes(id)).flatMap(({ causes }) => causes);
  const sections = Object.entries({
    "Fires when": docs.fires,
    Severity: docs.severity,
    Computed: docs.computed,
    "Quiet on": docs.quietOn,
    Fix: docs.fix,
    Grace: grace && `${traitsOf(subject).graceMinutes} minutes from ${grace.description}.`,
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
  return inputs.map(({ description }) => description).join(", ");
}

function sentence(text: string): string {
  return text && `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
}
