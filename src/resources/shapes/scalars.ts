import { withoutSecrets } from "../../util/secrets.ts";
import { formatTime, parseSavedTime, type Time } from "../../util/time.ts";
import { isUnset, Mismatch, type Shape } from "./shape.ts";
import * as wire from "./wire.ts";

/** Only plain values are saved, so that no unnamed field can get into a snapshot inside an object. */
function savePlain(raw: unknown): unknown {
  return typeof raw === "object" || raw === "" ? undefined : raw;
}

function scalar<T>(wireType: wire.FieldType | undefined, read: (raw: unknown) => T): Shape<T> {
  return { read, save: savePlain, wire: wireType };
}

/** Unset and empty text are both read as undefined. */
export const text = scalar(wire.string, (raw): string | undefined => {
  if (typeof raw === "string") return raw || undefined;
  if (isUnset(raw)) return undefined;
  throw new Mismatch("text", raw);
});

/** Text that a program words freely, such as a message. Credentials in it are neither read nor saved. */
export const freeText: Shape<string | undefined> = {
  read: readFreeText,
  save: readFreeText,
  wire: wire.string,
};

function readFreeText(raw: unknown): string | undefined {
  const value = text.read(raw);
  return value && withoutSecrets(value);
}

/** Text that has to be there, though it may be empty. */
export const requiredText = scalar(wire.string, (raw): string => {
  if (typeof raw === "string") return raw;
  throw new Mismatch("text", raw);
});

/** The text of a value that a writer of YAML left unquoted, such as a label's `true` or `1`. */
export function asText(raw: unknown): string | undefined {
  return typeof raw === "string" || typeof raw === "boolean" || typeof raw === "number" ? String(raw) : undefined;
}

/** For text that often looks like a number or a boolean, and so loses its quotes when YAML is saved again. */
export const looseText = scalar(wire.string, (raw): string | undefined => {
  if (isUnset(raw) || raw === "") return undefined;
  const value = asText(raw);
  if (value === undefined) throw new Mismatch("text", raw);
  return value;
});

/** Unset and zero are both read as undefined. */
export const number = scalar(wire.integer, (raw): number | undefined => {
  if (typeof raw === "number") return raw || undefined;
  if (isUnset(raw)) return undefined;
  throw new Mismatch("a number", raw);
});

export const requiredNumber = scalar(wire.integer, (raw): number => {
  if (typeof raw === "number") return raw;
  throw new Mismatch("a number", raw);
});

/** A number that may have a fraction. From YAML it comes as text, which keeps a label such as 1.20 as it is written. */
export const decimal: Shape<number | undefined> = { read: readDecimal, save: readDecimal };

function readDecimal(raw: unknown): number | undefined {
  if (isUnset(raw)) return undefined;
  const value = typeof raw === "string" && raw.trim() !== "" ? Number(raw) : raw;
  if (typeof value === "number" && Number.isFinite(value)) return value;
  throw new Mismatch("a number", raw);
}

export const textOrNumber = scalar(undefined, (raw): string | number | undefined => {
  if (typeof raw === "string" || typeof raw === "number") return raw;
  if (isUnset(raw)) return undefined;
  throw new Mismatch("text or a number", raw);
});

/** Kubernetes' IntOrString. Protobuf has a field for each, and leaves the text empty where the number counts. */
export const portNumberOrName: Shape<string | number | undefined> = {
  ...textOrNumber,
  wire: wire.converted(
    wire.message({ number: [2, wire.integer], name: [3, wire.string] }),
    (fields) => fields.name || fields.number,
  ),
};

/** Such as `110` or `2Gi`. Protobuf wraps the text in a message. */
export const quantity: Shape<string | number | undefined> = {
  ...textOrNumber,
  wire: wire.converted(wire.message({ text: [1, wire.string] }), (fields) => fields.text),
};

function readFlag(raw: unknown): boolean | undefined {
  if (typeof raw === "boolean") return raw;
  if (isUnset(raw)) return undefined;
  throw new Mismatch("true or false", raw);
}

/** Unset is read as false. */
export const flag = scalar(wire.boolean, (raw): boolean => readFlag(raw) ?? false);

export const optionalFlag = scalar(wire.boolean, readFlag);

/** For files that people write for kubectl. It reads YAML 1.1, in which `yes` and `off` are booleans too. */
export const writtenFlag = scalar(wire.boolean, (raw): boolean | undefined => {
  if (typeof raw === "string" && /^(y|yes|on)$/i.test(raw)) return true;
  if (typeof raw === "string" && /^(n|no|off)$/i.test(raw)) return false;
  return readFlag(raw);
});

/** A time comes as text from JSON and YAML, and as a Date from protobuf. */
export const time: Shape<Time | undefined> = {
  read(raw) {
    if (isUnset(raw) || raw === "") return undefined;
    if (raw instanceof Date && !Number.isNaN(raw.getTime())) return raw.getTime();
    const parsed = typeof raw === "string" ? parseSavedTime(raw) : undefined;
    if (parsed === undefined) throw new Mismatch("a time", raw);
    return parsed;
  },
  save: (raw) => (raw instanceof Date ? formatTime(raw.getTime()) : savePlain(raw)),
  wire: wire.converted(wire.message({ seconds: [1, wire.integer] }), ({ seconds }) =>
    typeof seconds === "number" ? new Date(seconds * 1000) : undefined,
  ),
};

/** One of a few fixed words. `expected` names them in an error, as in "a severity". */
export function choice<const T extends string>(words: readonly T[], expected: string): Shape<T> {
  return scalar(wire.string, (raw) => {
    const word = words.find((each) => each === raw);
    if (word === undefined) throw new Mismatch(expected, raw);
    return word;
  });
}

/** Any value at all, passed on as it is and never saved. */
export const anything: Shape<unknown> = { read: (raw) => raw, save: () => undefined };
