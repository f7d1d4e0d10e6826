import { distance } from "fastest-levenshtein";
import { isRecord, isUnset } from "../../../../resources/shapes/shape.ts";
import { RFC_3339 } from "../../../../util/time.ts";
import { quoted } from "../../../../util/words.ts";
import { FIELD_RELEASES, type FieldType, isListType, type Scalar, type Schema, SERVICE_SCHEMA } from "./schema.ts";

/** The keys and list positions that lead to a value. */
type Path = readonly (string | number)[];

/** A field that the schema lacks, or a value of the wrong type. */
export interface FieldFault {
  readonly path: Path;
  readonly reason: string;
  readonly wayRound: string;
  /** Set for an unknown field without a value. kubectl leaves most of those out of its request. */
  readonly isEmpty?: boolean;
}

const SCALARS: Readonly<Record<Scalar, { readonly wanted: string; readonly accepts: (value: unknown) => boolean }>> = {
  text: { wanted: "text", accepts: (value) => typeof value === "string" },
  integer: { wanted: "a whole number", accepts: Number.isInteger },
  boolean: { wanted: "true or false", accepts: (value) => typeof value === "boolean" },
  "text or integer": {
    wanted: "a whole number or a name",
    accepts: (value) => typeof value === "string" || Number.isInteger(value),
  },
  time: { wanted: "a time", accepts: (value) => typeof value === "string" && RFC_3339.test(value) },
  "text map": { wanted: "an object", accepts: isRecord },
  anything: { wanted: "anything", accepts: () => true },
};

/** Compares a manifest with the schema of a Service in one minor release. */
export function fieldFaults(document: unknown, minor: number): FieldFault[] {
  const visit = (value: unknown, type: FieldType, path: Path): FieldFault[] => {
    if (isUnset(value)) return [];
    if (isListType(type)) {
      if (!Array.isArray(value)) return [wrongType(value, "a list", path)];
      return value.flatMap((item, index) => visit(item, type[0], [...path, index]));
    }
    if (typeof type === "string") {
      if (!SCALARS[type].accepts(value)) return [wrongType(value, SCALARS[type].wanted, path)];
      const entries = type === "text map" ? Object.entries(value) : [];
      return entries.flatMap(([key, entry]) => visit(entry, "text", [...path, key]));
    }
    if (!isRecord(value)) return [wrongType(value, "an object", path)];
    return Object.entries(value).flatMap(([name, entry]) => {
      const fieldType = Object.hasOwn(type, name) && existsIn(name, minor) ? type[name] : undefined;
      if (fieldType) return visit(entry, fieldType, [...path, name]);
      return { ...unknownField(name, type, path), isEmpty: isUnset(entry) };
    });
  };
  return visit(document, SERVICE_SCHEMA, []);
}

function existsIn(field: string, minor: number): boolean {
  const { first = 0, last = Infinity } = FIELD_RELEASES.get(field) ?? {};
  return first <= minor && minor <= last;
}

function pathText(path: Path): string {
  const steps = path.map((step) => {
    if (typeof step === "number") return `[${step}]`;
    return /^\w{1,63}$/.test(step) ? `.${step}` : `[${quoted(step)}]`;
  });
  return steps.join("").replace(/^\./, "");
}

/** The message gives the type of the value and not the value, which in an annotation could be a secret. */
function wrongType(value: unknown, wanted: string, path: Path): FieldFault {
  const found = typeName(value);
  return {
    path,
    reason: `the field ${pathText(path)} should be ${wanted}, but kubectl reads it as ${found}`,
    wayRound: typeAdvice(value, wanted),
  };
}

function typeName(value: unknown): string {
  if (Array.isArray(value)) return "a list";
  if (typeof value === "object") return "an object";
  if (typeof value === "number") return Number.isInteger(value) ? "a number" : "a fraction";
  return typeof value === "string" ? "text" : "a boolean";
}

function typeAdvice(value: unknown, wanted: string): string {
  if (wanted === "a list") return "Write each entry on a line of its own, after a dash.";
  if (wanted === "an object") return "Write key: value lines below it, without dashes.";
  if (typeof value === "object") return "Give a single value, and check the indentation.";
  if (wanted === "text") return "Put it in quotes.";
  if (wanted === "a time") return "Write it like 2025-01-31T12:00:00Z, or leave it out.";
  return `Write ${wanted}${typeof value === "string" ? ", without quotes" : ""}.`;
}

function unknownField(name: string, siblings: Schema, parent: Path): FieldFault {
  const where = parent.length === 0 ? "at the top level" : `in ${pathText(parent)}`;
  return {
    path: [...parent, name],
    reason: `there is no field ${quoted(name)} ${where}`,
    wayRound: fieldAdvice(name, siblings),
  };
}

function fieldAdvice(name: string, siblings: Schema): string {
  if (Object.hasOwn(siblings, name)) {
    const { first, last = 0 } = FIELD_RELEASES.get(name) ?? {};
    return first ? `Remove it: it exists only from 1.${first}.` : `Remove it: it exists only up to 1.${last}.`;
  }
  const home = HOMES.find(({ schema }) => Object.hasOwn(schema, name));
  if (home) return `Check its indentation: it belongs ${home.where}.`;
  const edits = (field: string): number => distance(field.toLowerCase(), name.toLowerCase());
  const [nearest = ""] = Object.keys(siblings).sort((a, b) => edits(a) - edits(b));
  if (edits(nearest) <= Math.min(2, name.length / 3)) return `Spell it ${nearest}.`;
  return "Check its spelling and its indentation, or remove it.";
}

const SPEC = SERVICE_SCHEMA.spec as Schema;

/** The places from which a field most often slips. */
const HOMES = [
  { schema: SPEC, where: "directly under spec" },
  { schema: SERVICE_SCHEMA.metadata as Schema, where: "under metadata" },
  { schema: (SPEC.ports as readonly [Schema])[0], where: "in an entry of spec.ports" },
  { schema: SERVICE_SCHEMA, where: "at the top level" },
];
