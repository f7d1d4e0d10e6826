// Selectors of policies. Calico's language can say all that a label selector can, so one tree serves every kind.
import type { SelectorObject } from "../../resources/add-on.ts";
import type { Labels } from "../../resources/shapes/structures.ts";
import { quoted } from "../../util/words.ts";
import { isLabelKey, isLabelValue, type Requirement, requirementsOf } from "../apiserver/label-selector.ts";

/** Why the input does not show whether something holds. */
export interface Doubt {
  /** A clause. */
  readonly because: string;
}

export type Match = boolean | Doubt;

/** The value of an object's label, or undefined if it has none. */
export type LabelSource = (key: string) => string | undefined | Doubt;

export type LabelTerm =
  | { readonly type: "has"; readonly key: string }
  | { readonly type: "in"; readonly key: string; readonly values: readonly string[] }
  | { readonly type: "contains" | "starts with" | "ends with"; readonly key: string; readonly value: string };

export type Term = LabelTerm | { readonly type: "all" | "global" };

export type Selector =
  | Term
  | { readonly type: "not"; readonly operand: Selector }
  | { readonly type: "and" | "or"; readonly operands: readonly Selector[] };

export const EVERYTHING: Selector = { type: "all" };

/** A selector that the engine would refuse. The message completes "the selector". */
export class SelectorFault extends Error {}

export function allOf<T>(items: readonly T[], test: (item: T) => Match): Match {
  let result: Match = true;
  for (const item of items) {
    const match = test(item);
    if (match === false) return false;
    if (result === true) result = match;
  }
  return result;
}

export function anyOf<T>(items: readonly T[], test: (item: T) => Match): Match {
  let result: Match = false;
  for (const item of items) {
    const match = test(item);
    if (match === true) return true;
    if (result === false) result = match;
  }
  return result;
}

export function both(...matches: Match[]): Match {
  return allOf(matches, (match) => match);
}

export function negated(match: Match): Match {
  return typeof match === "boolean" ? !match : match;
}

export function labelsOf(labels: Labels): LabelSource {
  return (key) => (Object.hasOwn(labels, key) ? labels[key] : undefined);
}

export function matches(selector: Selector, labels: LabelSource): Match {
  switch (selector.type) {
    case "all":
    case "global":
      return true;
    case "not":
      return negated(matches(selector.operand, labels));
    case "and":
      return allOf(selector.operands, (operand) => matches(operand, labels));
    case "or":
      return anyOf(selector.operands, (operand) => matches(operand, labels));
    default:
      return compare(selector, labels(selector.key));
  }
}

function compare(term: LabelTerm, value: ReturnType<LabelSource>): Match {
  if (typeof value !== "string") return value ?? false;
  switch (term.type) {
    case "has":
      return true;
    case "in":
      return term.values.includes(value);
    case "contains":
      return value.includes(term.value);
    case "starts with":
      return value.startsWith(term.value);
    case "ends with":
      return value.endsWith(term.value);
  }
}

export function conjunction(operands: readonly Selector[]): Selector {
  return operands.length > 1 ? { type: "and", operands } : (operands[0] ?? EVERYTHING);
}

/** Throws a SelectorFault for one that the apiserver would refuse. An engine may take further keys. */
export function fromLabelSelector(selector: SelectorObject, isKey: (key: string) => boolean = isLabelKey): Selector {
  const requirements = requirementsOf(selector);
  const invalid = requirements.find(({ key }) => !isKey(key));
  if (invalid) throw new SelectorFault(`has the key ${quoted(invalid.key)}, which no label can have`);
  return conjunction(requirements.map(fromRequirement));
}

function fromRequirement({ key, operator, values: written }: Requirement): Selector {
  const values = written.map((value) => value ?? "");
  const takesValues = operator === "In" || operator === "NotIn";
  if (!takesValues && operator !== "Exists" && operator !== "DoesNotExist") {
    throw new SelectorFault(`has the unknown operator ${quoted(operator)}`);
  }
  if (takesValues !== values.length > 0) {
    throw new SelectorFault(`has ${operator} ${takesValues ? "without" : "with"} values`);
  }
  const invalid = values.find((value) => !isLabelValue(value));
  if (invalid !== undefined) throw new SelectorFault(`has the value ${quoted(invalid)}, which no label can have`);
  const term: Selector = takesValues ? { type: "in", key, values } : { type: "has", key };
  return operator === "In" || operator === "Exists" ? term : { type: "not", operand: term };
}

/** The same selector, with each term replaced. */
export function rewritten(selector: Selector, replace: (term: Term) => Selector): Selector {
  if (selector.type === "not") return { type: "not", operand: rewritten(selector.operand, replace) };
  if (!("operands" in selector)) return replace(selector);
  return { type: selector.type, operands: selector.operands.map((operand) => rewritten(operand, replace)) };
}

export function termsOf(selector: Selector): Term[] {
  if (selector.type === "not") return termsOf(selector.operand);
  return "operands" in selector ? selector.operands.flatMap(termsOf) : [selector];
}

export function keysOf(selector: Selector): string[] {
  return termsOf(selector).flatMap((term) => ("key" in term ? term.key : []));
}

/** The parts that all have to hold. */
export function conjunctsOf(selector: Selector): Selector[] {
  return selector.type === "and" ? selector.operands.flatMap(conjunctsOf) : [selector];
}

/** The labels that everything has which the selector matches. */
export function requiredLabels(selector: Selector): [key: string, value: string][] {
  return conjunctsOf(selector).flatMap((part): [string, string][] => {
    const [value, ...others] = part.type === "in" ? part.values : [];
    return part.type === "in" && value !== undefined && others.length === 0 ? [[part.key, value]] : [];
  });
}

/** As `kubectl get -l` would write it, as far as that goes. */
export function selectorText(selector: Selector): string {
  switch (selector.type) {
    case "all":
    case "global":
      return `${selector.type}()`;
    case "has":
      return selector.key;
    case "in":
      return setText(selector, "=", "in");
    case "not":
      return selector.operand.type === "in" ? setText(selector.operand, "!=", "notin") : `!${nested(selector.operand)}`;
    case "and":
      return selector.operands.map((part) => (part.type === "or" ? nested(part) : selectorText(part))).join();
    case "or":
      return selector.operands.map(selectorText).join(" or ");
    default:
      return `${selector.key} ${selector.type} ${quoted(selector.value)}`;
  }
}

function setText({ key, values }: LabelTerm & { type: "in" }, ofOne: string, ofSeveral: string): string {
  return values.length === 1 ? `${key}${ofOne}${values.join()}` : `${key} ${ofSeveral} (${values.join()})`;
}

function nested(selector: Selector): string {
  return selector.type === "has" ? selector.key : `(${selectorText(selector)})`;
}
