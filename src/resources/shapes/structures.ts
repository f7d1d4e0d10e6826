import { asText } from "./scalars.ts";
import { isRecord, isUnset, Mismatch, type Shape, type Value } from "./shape.ts";
import * as wire from "./wire.ts";

export type Fields = Readonly<Record<string, Shape<unknown>>>;
type NumberedFields = Readonly<Record<string, readonly [protobufNumber: number, shape: Shape<unknown>]>>;

export type Labels = Readonly<Partial<Record<string, string>>>;

/** Shared by every object that lacks the list, as most objects lack most lists. */
const NO_ITEMS: readonly never[] = [];

function addStep(error: unknown, step: string): unknown {
  if (error instanceof Mismatch) error.path = step + error.path;
  return error;
}

/** An unset list is read as an empty one. */
export function list<T>(item: Shape<T>): Shape<readonly T[]> {
  const readItem = (raw: unknown, index: number): T => {
    try {
      return item.read(raw);
    } catch (error) {
      throw addStep(error, `[${index}]`);
    }
  };
  // An empty item keeps its place, as the order of a list such as podIPs matters.
  const saveItem = (raw: unknown): unknown => item.save(raw) ?? (typeof raw === "string" ? "" : {});
  return {
    item,
    read(raw) {
      if (Array.isArray(raw)) return raw.map(readItem);
      if (isUnset(raw)) return NO_ITEMS;
      throw new Mismatch("a list", raw);
    },
    save: (raw) => (Array.isArray(raw) && raw.length > 0 ? raw.map(saveItem) : undefined),
    wire: item.wire && wire.listOf(item.wire),
  };
}

/** An object of which only the given fields are read and saved. An unset object has all of its fields unset. */
export function object<F extends Fields>(fields: F): Shape<{ readonly [K in keyof F]: Value<F[K]> }> {
  type Result = { readonly [K in keyof F]: Value<F[K]> };
  const entries = Object.entries(fields).map(([name, { read, save }]) => ({ name, read, save }));

  const readFields = (raw: Record<string, unknown>): Result => {
    const result: Record<string, unknown> = {};
    for (const { name, read } of entries) {
      try {
        result[name] = read(raw[name]);
      } catch (error) {
        throw addStep(error, `.${name}`);
      }
    }
    return result as Result;
  };

  let whenUnset: Result | undefined;
  return {
    fields,
    read(raw) {
      if (isRecord(raw)) return readFields(raw);
      if (isUnset(raw)) return (whenUnset ??= readFields({}));
      throw new Mismatch("an object", raw);
    },
    save(raw) {
      if (!isRecord(raw)) return undefined;
      const saved: Record<string, unknown> = {};
      for (const { name, save } of entries) {
        const value = save(raw[name]);
        if (value !== undefined) saved[name] = value;
      }
      return saved;
    },
  };
}

/** An object that can also come as protobuf. Each field has its number from Kubernetes' `generated.proto`. */
export function message<F extends NumberedFields>(fields: F): Shape<{ readonly [K in keyof F]: Value<F[K][1]> }> {
  const shapes: Record<string, Shape<unknown>> = {};
  const wireFields: Record<string, readonly [number, wire.FieldType]> = {};
  for (const [name, [protobufNumber, shape]] of Object.entries(fields)) {
    if (!shape.wire) throw new Error(`the field ${name} of a message has no protobuf form`);
    shapes[name] = shape;
    wireFields[name] = [protobufNumber, shape.wire];
  }
  const shape = object(shapes) as Shape<{ readonly [K in keyof F]: Value<F[K][1]> }>;
  return { ...shape, wire: wire.message(wireFields) };
}

/** A protobuf map, such as a node's capacity, of which only the given keys are read and saved. */
export function mapWithKeys<Key extends string, T>(keys: readonly Key[], value: Shape<T>): Shape<Record<Key, T>> {
  const shape = object(Object.fromEntries(keys.map((key) => [key, value]))) as Shape<Record<Key, T>>;
  return { ...shape, wire: value.wire && wire.mapOf(value.wire) };
}

/** An object with any keys, such as the extra fields of a user. It is never saved. */
export function mapOf<T>(value: Shape<T>): Shape<Readonly<Record<string, T>>> {
  return {
    read(raw) {
      const keys = isRecord(raw) ? Object.keys(raw) : [];
      const entries = keys.map((key) => [key, value] as const);
      return object(Object.fromEntries(entries)).read(raw);
    },
    save: () => undefined,
  };
}

const NO_LABELS: Labels = {};

/** Labels, annotations and selectors. All of it is saved. */
export const stringMap: Shape<Labels> = {
  read(raw) {
    if (isUnset(raw)) return NO_LABELS;
    if (isRecord(raw)) {
      if (Object.values(raw).every((value) => typeof value === "string")) return raw as Labels;
      const entries = Object.entries(raw).map(([key, value]) => [key, asText(value ?? "")] as const);
      if (entries.every(([, value]) => value !== undefined)) return Object.fromEntries(entries);
    }
    throw new Mismatch("an object whose values are text", raw);
  },
  save: (raw) => (isRecord(raw) && Object.keys(raw).length > 0 ? raw : undefined),
  wire: wire.mapOf(wire.string),
};
