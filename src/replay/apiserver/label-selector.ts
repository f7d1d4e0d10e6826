import type { SelectorObject } from "../../resources/add-on.ts";
import type { Labels } from "../../resources/shapes/structures.ts";

export type LabelTest = (labels: Labels) => boolean;
export type Requirement = SelectorObject["matchExpressions"][number];

const NAME = /^[a-z0-9]([-\w.]{0,61}[a-z0-9])?$/i;
const DNS_LABEL = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/;
const INTEGER = /^[-+]?\d+$/;

/** Reads the selector syntax of `kubectl get -l`. Undefined if the apiserver would refuse it. */
export function parseLabelSelector(text: string): LabelTest | undefined {
  if (text.trim() === "") return () => true;
  // A comma inside parentheses separates values, not requirements.
  const tests = text.split(/,(?![^()]*\))/).map((requirement) => parseRequirement(requirement.trim()));
  if (!tests.every((test) => test !== undefined)) return undefined;
  return (labels) => tests.every((test) => test(labels));
}

function parseRequirement(text: string): LabelTest | undefined {
  const [, negation, key = "", rest = ""] = /^(!)?\s*([^\s=!<>(),]+)\s*(.*)$/s.exec(text) ?? [];
  if (!isLabelKey(key)) return undefined;
  if (negation && rest !== "") return undefined;
  const test = negation ? (value?: string) => value === undefined : parseValueTest(rest);
  return test && ((labels) => test(Object.hasOwn(labels, key) ? labels[key] : undefined));
}

function parseValueTest(text: string): ((value?: string) => boolean) | undefined {
  if (text === "") return (value) => value !== undefined;
  const [, operator, operand = ""] = /^(==?|!=|<|>)\s*(.*)$/s.exec(text) ?? /^(in|notin)\s*\((.*)\)$/s.exec(text) ?? [];
  const values = operand.split(",").map((value) => value.trim());
  if (operator === undefined || !values.every(isLabelValue)) return undefined;
  if (operator === "<" || operator === ">") {
    if (!INTEGER.test(operand)) return undefined;
    const bound = BigInt(operand);
    return (value = "") => INTEGER.test(value) && (operator === "<" ? BigInt(value) < bound : BigInt(value) > bound);
  }
  const wantsMember = operator !== "!=" && operator !== "notin";
  return (value) => (value !== undefined && values.includes(value)) === wantsMember;
}

export function isLabelValue(value: string): boolean {
  return value === "" || NAME.test(value);
}

export function isLabelKey(key: string): boolean {
  const slash = key.indexOf("/");
  if (!NAME.test(key.slice(slash + 1))) return false;
  if (slash < 0) return true;
  const prefix = key.slice(0, slash);
  return prefix.length <= 253 && prefix.split(".").every((label) => DNS_LABEL.test(label));
}

/** Applies a selector as objects write it. An operator that Kubernetes does not know matches nothing. */
export function matchesSelector({ matchLabels, matchExpressions }: SelectorObject, labels: Labels): boolean {
  const valueOf = (key: string): string | undefined => (Object.hasOwn(labels, key) ? labels[key] : undefined);
  const holds = ({ key, operator, values }: Requirement): boolean => {
    const value = valueOf(key);
    const isListed = values.some((each = "") => each === value);
    if (operator === "In" || operator === "NotIn") return isListed === (operator === "In");
    return operator === (value === undefined ? "DoesNotExist" : "Exists");
  };
  return Object.entries(matchLabels).every(([key, value]) => valueOf(key) === value) && matchExpressions.every(holds);
}

export function selectsAll({ matchLabels, matchExpressions }: SelectorObject): boolean {
  return Object.keys(matchLabels).length === 0 && matchExpressions.length === 0;
}

/** A selector's labels and expressions in one form. */
export function requirementsOf({ matchLabels, matchExpressions }: SelectorObject): Requirement[] {
  const ofLabels = Object.entries(matchLabels).map(([key, value]) => ({ key, operator: "In", values: [value] }));
  return [...ofLabels, ...matchExpressions];
}
