import * as v from "valibot";
import type { Labels } from "../../model/objects.ts";
import { parseSavedTime, type Time } from "../../util/time.ts";

/** Input that does not have the shape of its kind. The message names the field and never repeats its value. */
export class ShapeError extends Error {}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function checked<S extends v.GenericSchema>(schema: S, input: unknown): v.InferOutput<S> {
  const result = v.safeParse(schema, input, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  const path = (issue.path ?? []).map(({ key }) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`));
  const problem = issue.input === undefined ? "is missing" : `should be ${expectation(issue)}`;
  throw new ShapeError(`${path.join("").replace(/^\./, "") || "the document"} ${problem}`);
}

const TYPE_NAMES: Partial<Record<string, string>> = {
  string: "text",
  number: "a number",
  union: "text or a number",
  boolean: "true or false",
  array: "a list",
  object: "an object",
};

function expectation(issue: v.BaseIssue<unknown>): string {
  // The checks in this folder word their own expectation.
  return issue.type === "custom" || issue.type === "check" ? issue.message : (TYPE_NAMES[issue.type] ?? "another type");
}

/**
 * A field that `read` checks and converts in one step, where a pipe of valibot's would take four for each of millions
 * of values. `read` gives WRONG for a value that is not what is expected.
 */
function field<T>(expected: string, read: (value: unknown) => T | typeof WRONG): v.GenericSchema<unknown, T> {
  const refusal = v.custom(() => false, expected);
  const schema: v.GenericSchema = {
    ...v.nullish(v.unknown()),
    "~run"(dataset, config) {
      const value = read(dataset.value ?? undefined);
      return value === WRONG ? refusal["~run"](dataset, config) : { typed: true, value };
    },
  };
  return { ...schema, default: null } as v.GenericSchema<unknown, T>;
}

const WRONG = Symbol();

// Kubernetes writes an unset field as absent, null or empty; all three come out as undefined or an empty list.
export const text = field("text", (value = "") => (typeof value === "string" ? value || undefined : WRONG));

export const number = field("a number", (value = 0) => (typeof value === "number" ? value || undefined : WRONG));

export const textOrNumber = v.nullish(v.union([v.string(), v.number()]));

export const flag = v.nullish(v.boolean(), false);

/** In a file that a person wrote for kubectl, which reads YAML 1.1 with its further words for true and false. */
export const writtenFlag = field("true or false", (value): boolean | undefined | typeof WRONG => {
  if (value === undefined || typeof value === "boolean") return value;
  return typeof value === "string" && /^(y|yes|on|n|no|off)$/i.test(value) ? /^(y|on)/i.test(value) : WRONG;
});

/** Text in JSON and YAML, and a Date from protobuf. */
export const time = field("a time", (value = ""): Time | undefined | typeof WRONG => {
  if (value === "") return undefined;
  const parsed =
    value instanceof Date ? value.getTime() : typeof value === "string" ? parseSavedTime(value) : undefined;
  return parsed === undefined || Number.isNaN(parsed) ? WRONG : parsed;
});

/** A writer of YAML may leave a label's `true` or `1` unquoted. */
export const stringMap = field("an object whose values are text", (value = {}): Labels | typeof WRONG => {
  if (!isRecord(value)) return WRONG;
  if (Object.values(value).every((entry) => typeof entry === "string")) return value as Labels;
  const entries = Object.entries(value).map(([key, entry]) => [key, unquoted(entry ?? "")] as const);
  return entries.every(([, entry]) => entry !== undefined) ? Object.fromEntries(entries) : WRONG;
});

/** For text that is nearly always digits. */
export const digits = field("text", (value = "") => (value === "" ? undefined : (unquoted(value) ?? WRONG)));

function unquoted(value: unknown): string | undefined {
  return typeof value === "string" || typeof value === "boolean" || typeof value === "number"
    ? String(value)
    : undefined;
}

export function list<S extends v.GenericSchema>(item: S): v.GenericSchema<unknown, v.InferOutput<S>[]> {
  return v.nullish(v.array(item), []);
}

type Entries = Record<string, v.GenericSchema>;
export type Shape<E extends Entries> = v.GenericSchema<unknown, v.InferOutput<v.ObjectSchema<E, undefined>>>;

/** An object of which only the given fields are kept. An absent one has all of them unset. */
export function part<E extends Entries>(entries: E): Shape<E> {
  const object: v.GenericSchema = v.object(entries);
  // valibot alone would take a list for an object without fields.
  const refusal = v.custom(() => false, "an object");
  const schema: v.GenericSchema = {
    ...v.nullish(object, {}),
    "~run"(dataset, config) {
      dataset.value ??= {};
      return (isRecord(dataset.value) ? object : refusal)["~run"](dataset, config);
    },
  };
  return schema as Shape<E>;
}
