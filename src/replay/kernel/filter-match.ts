// Whether a packet meets one match of a rule. The answer is undefined if it may or may not.
import type { Family } from "../../address/ip.ts";
import { CONCATENATION, type Field, type Match } from "../../resources/node-state/filter.ts";
import { type Bits, familyOf, type LinkName, type Marks, type Place, readField } from "./filter-fields.ts";
import { numberOf, type Range, rangeOf } from "./filter-words.ts";

type Truth = boolean | undefined;

/** One part of a value: a name for an interface, and otherwise numbers. It is undefined if it is not understood. */
type Expected = string | Range | undefined;

/** A trace walks the same rules with many packets. */
const parsedValues = new WeakMap<Match, readonly (readonly Expected[])[]>();

export function meets(match: Match, place: Place, marks: Marks): Truth {
  const { fields, mask, isNegated } = match;
  if (fields.every((field) => field === "other")) return undefined;
  const readings = fields.map((field) => readField(field, place, marks));
  if (readings.includes("absent")) return false;
  const family = familyOf(place.packet);
  const tests = readings.map((reading, index) => (expected: Expected): Truth => {
    if (typeof reading === "string" || expected === undefined) return undefined;
    if ("name" in reading) return typeof expected === "string" && !mask ? isNamed(reading, expected) : undefined;
    const bits = mask === undefined ? reading : masked(reading, fields[index], mask);
    return bits && typeof expected !== "string" ? isWithin(bits, expected, family) : undefined;
  });

  let isAny: Truth = false;
  for (const parts of valuesOf(match)) {
    const truths = tests.map((test, index) => test(parts[index]));
    if (truths.includes(false)) continue;
    if (!truths.includes(undefined)) return !isNegated;
    isAny = undefined;
  }
  return isAny === undefined ? undefined : isNegated;
}

function valuesOf(match: Match): readonly (readonly Expected[])[] {
  const { fields } = match;
  const parse = (value: string): Expected[] => {
    const parts = value.split(CONCATENATION);
    if (parts.length !== fields.length) return [];
    return fields.map((field, index) =>
      field === "inLink" || field === "outLink" ? parts[index] : rangeOf(field, parts[index] ?? ""),
    );
  };
  const values = parsedValues.get(match) ?? match.values.map(parse);
  parsedValues.set(match, values);
  return values;
}

function isNamed({ name, mayBeLoopback }: LinkName, pattern: string): Truth {
  if (pattern === "*") return true;
  if (name === undefined) return pattern === "lo" && !mayBeLoopback ? false : undefined;
  return pattern.endsWith("*") ? name.startsWith(pattern.slice(0, -1)) : name === pattern;
}

function masked({ value, unknown }: Bits, field: Field | undefined, written: string): Bits | undefined {
  const mask = field && numberOf(field, written);
  return mask === undefined ? undefined : { value: value & mask, unknown: unknown & mask };
}

function isWithin({ value, unknown, range }: Bits, { first, last, family }: Range, ofPacket: Family): Truth {
  if (family !== undefined && family !== ofPacket) return false;
  const [least, most] = range ?? [value, value | unknown];
  if (most < first || last < least) return false;
  if (first <= least && most <= last) return true;
  return first === last && (first & ~unknown) !== value ? false : undefined;
}
