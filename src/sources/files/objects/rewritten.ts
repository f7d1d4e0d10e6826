import { isRedacted } from "../../../resources/redacted.ts";
import type { Resource } from "../../../resources/resource.ts";
import { isRecord, type Shape } from "../../../resources/shapes/shape.ts";
import { getOrMake } from "../../../util/collections.ts";
import { quoted } from "../../../util/words.ts";

// An object that a word processor or a client library has rewritten still parses. Its fields would be read as unset or
// as other values, and the rules would report faults that the cluster does not have.

type Raw = Record<string, unknown>;

const CURLY_QUOTES = /^[‘’‚“”„«»]/;
/** The conditions that rules read. Other programs may write what they like into theirs. */
const CONDITIONS_IN_USE = new Set(["Ready", "NetworkUnavailable", "PodScheduled", "PodReadyToStartContainers"]);
const CONDITION_STATUS = /^(true|false|unknown|null|)$/i;

/** A clause that names the first field which is not as Kubernetes writes it. Undefined if there is none. */
export function signOfRewriting({ fields }: Resource, raw: Raw): string | undefined {
  const inParts = ["metadata", "spec", "status"].map((part) =>
    signInFields(raw[part], fields[part]?.fields, `${part}.`),
  );
  return inParts.find(Boolean) ?? signInFields(raw, fields, "") ?? signInConditions(raw.status);
}

function signInFields(raw: unknown, fields: Shape<unknown>["fields"], prefix: string): string | undefined {
  if (!isRecord(raw) || !fields) return undefined;
  for (const key in raw) {
    if (!Object.hasOwn(fields, key)) {
      const meant = namesByLetters(fields).get(lettersOf(key));
      if (meant) return `${prefix}${quoted(key)} is not how Kubernetes spells ${meant}`;
    } else if (key === "labels" || key === "selector" ? hasCurlyEntry(raw[key]) : isCurly(raw[key])) {
      return curlyQuotesIn(prefix + key);
    }
  }
  return undefined;
}

function signInConditions(status: unknown): string | undefined {
  const conditions: unknown[] = isRecord(status) && Array.isArray(status.conditions) ? status.conditions : [];
  for (const [index, condition] of conditions.entries()) {
    if (!isRecord(condition) || typeof condition.status !== "string") continue;
    const field = `status.conditions[${index}].status`;
    if (isCurly(condition.status)) return curlyQuotesIn(field);
    const isValid = CONDITION_STATUS.test(condition.status) || isRedacted(condition.status);
    if (!isValid && CONDITIONS_IN_USE.has(String(condition.type))) return `${field} should be True, False or Unknown`;
  }
  return undefined;
}

function curlyQuotesIn(field: string): string {
  return `${field} has curly quotes, as a word processor or a chat leaves them`;
}

function isCurly(value: unknown): boolean {
  return typeof value === "string" && CURLY_QUOTES.test(value);
}

function hasCurlyEntry(map: unknown): boolean {
  return isRecord(map) && Object.values(map).some(isCurly);
}

const MAX_REMEMBERED_KEYS = 10_000;
const lettersByKey = new Map<string, string>();

/** `podIP`, `pod_ip` and `PodIp` all have the same letters. Each object repeats the same keys, so they are remembered. */
function lettersOf(key: string): string {
  const remembered = lettersByKey.get(key);
  if (remembered !== undefined) return remembered;
  const letters = key.replace(/[^a-z\d]/gi, "").toLowerCase();
  if (lettersByKey.size < MAX_REMEMBERED_KEYS) lettersByKey.set(key, letters);
  return letters;
}

const namesOfShapes = new Map<object, Map<string, string>>();

function namesByLetters(fields: object): Map<string, string> {
  return getOrMake(namesOfShapes, fields, () => new Map(Object.keys(fields).map((name) => [lettersOf(name), name])));
}

/** Go, .NET and PowerShell print objects under the names of their own types, unless they are told otherwise. */
export function foreignTopKey(raw: Raw): string | undefined {
  return ["Items", "Metadata", "ObjectMeta", "objectmeta", "Spec"].find((key) => key in raw);
}
