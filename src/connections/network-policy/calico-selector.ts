// The part of Calico's selector language that a label selector can express too: simple terms, joined by `&&`.
import type { Requirement } from "../../replay/apiserver/label-selector.ts";
import type { SelectorObject } from "../../resources/add-on.ts";

const KEY = String.raw`[\w./-]+`;
const STRING = String.raw`(?:'[^']*'|"[^"]*")`;
const SET = String.raw`\{\s*${STRING}(?:\s*,\s*${STRING})*\s*\}`;

const ALL = /^all\(\s*\)$/;
const HAS = new RegExp(String.raw`^(!\s*)?has\(\s*(${KEY})\s*\)$`);
const EQUALS = new RegExp(String.raw`^(${KEY})\s*([=!])=\s*(${STRING})$`);
const IN_SET = new RegExp(String.raw`^(${KEY})\s+(not\s+)?in\s*(${SET})$`);

/** Undefined for a selector that uses more of the language, or is malformed. */
export function asLabelSelector(selector: string): SelectorObject | undefined {
  // An `&&` inside a string leaves a term with an open quote, which none of the patterns accepts.
  const terms = selector.trim() === "" ? [] : selector.split("&&").map((term) => term.trim());
  const requirements = terms.filter((term) => !ALL.test(term)).map(asRequirement);
  if (!requirements.every((each) => each !== undefined)) return undefined;
  return { matchLabels: {}, matchExpressions: requirements };
}

function asRequirement(term: string): Requirement | undefined {
  const [, negation, wantedKey] = HAS.exec(term) ?? [];
  if (wantedKey) return { key: wantedKey, operator: negation ? "DoesNotExist" : "Exists", values: [] };

  const [, key, sign = "=", strings = ""] = EQUALS.exec(term) ?? IN_SET.exec(term) ?? [];
  if (!key) return undefined;
  const values = [...strings.matchAll(new RegExp(STRING, "g"))].map(([string]) => string.slice(1, -1));
  return { key, operator: sign === "=" ? "In" : "NotIn", values };
}
