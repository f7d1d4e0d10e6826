import { requiredText } from "./scalars.ts";
import { isRecord, isUnset, Mismatch, type Shape, tryParse } from "./shape.ts";
import { list } from "./structures.ts";
import * as wire from "./wire.ts";

/** Reads an unset value as undefined, where the shape alone would refuse it or fill in its fields. */
export function optional<T>(shape: Shape<T>): Shape<T | undefined> {
  return { ...shape, read: (raw) => (isUnset(raw) ? undefined : shape.read(raw)) };
}

/** Refuses a list that is unset, where `list` alone would read it as empty. */
export function requiredList<T>(item: Shape<T>): Shape<readonly T[]> {
  const shape = list(item);
  return {
    ...shape,
    read(raw) {
      if (isUnset(raw)) throw new Mismatch("a list", raw);
      return shape.read(raw);
    },
  };
}

export function converted<T, U>(shape: Shape<T>, convert: (value: T) => U): Shape<U> {
  return { ...shape, read: (raw) => convert(shape.read(raw)) };
}

/** For a field that can hold a secret, of which a snapshot keeps only what `save` returns. */
export function savedAs<T>(shape: Shape<T>, save: (raw: unknown) => unknown): Shape<T> {
  return { ...shape, save };
}

export function notSaved<T>(shape: Shape<T>): Shape<T> {
  return savedAs(shape, () => undefined);
}

/** Passes the value on unchecked, for a field that is seldom looked at. Whoever uses it has to check it. */
export function unchecked(shape: Shape<unknown>): Shape<unknown> {
  return { ...shape, read: (raw) => raw };
}

/** For a field that only adds evidence. A wrong value counts as unset, and so does not stop the run. */
export function lenient<T>(shape: Shape<T>): Shape<T> {
  return {
    ...shape,
    read: (raw) => tryParse(shape, raw) ?? shape.read(undefined),
    save: (raw) => (tryParse(shape, raw) === undefined ? undefined : shape.save(raw)),
  };
}

/** Reads a malformed part as undefined, and saves it as one that is malformed too. The object then stays in its list. */
export function unlessMalformed<T>(shape: Shape<T>): Shape<T | undefined> {
  return {
    ...shape,
    read: (raw) => tryParse(shape, raw),
    save: (raw) => (tryParse(shape, raw) === undefined ? "malformed" : shape.save(raw)),
  };
}

/** For fields that JSON writes in line, and that protobuf wraps in a message with this number. */
export function embedded<T>(protobufNumber: number, shape: Shape<T>): Shape<T> {
  const outer = shape.wire && wire.message({ inner: [protobufNumber, shape.wire] });
  return { ...shape, wire: outer && wire.converted(outer, ({ inner }) => inner) };
}

/** Text that holds a JSON document, as many annotations and the settings of CNIs do. It is read as Go reads it. */
export function json<T>(shape: Shape<T>): Shape<T> {
  return converted(requiredText, (source) => {
    let document: unknown;
    try {
      document = JSON.parse(source);
    } catch {
      throw new Mismatch("JSON", source);
    }
    return shape.read(withKeysOf(shape, document));
  });
}

/** Go matches a key to a field in any case. Of several that match, the last one that is not null counts. */
function withKeysOf({ fields, item }: Shape<unknown>, raw: unknown): unknown {
  if (item && Array.isArray(raw)) return raw.map((each) => withKeysOf(item, each));
  if (!fields || !isRecord(raw)) return raw;
  const written = Object.entries(raw).filter(([, value]) => value !== null);
  const values = new Map(written.map(([key, value]) => [key.toLowerCase(), value]));
  return Object.fromEntries(
    Object.entries(fields).map(([name, field]) => [name, withKeysOf(field, values.get(name.toLowerCase()))]),
  );
}
