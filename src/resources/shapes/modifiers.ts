import { requiredText } from "./scalars.ts";
import { isUnset, Mismatch, type Shape } from "./shape.ts";
import { list } from "./structures.ts";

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

/** Text that holds a JSON document, as many annotations do. */
export function json<T>(shape: Shape<T>): Shape<T> {
  return converted(requiredText, (source) => {
    let document: unknown;
    try {
      document = JSON.parse(source);
    } catch {
      throw new Mismatch("JSON", source);
    }
    return shape.read(document);
  });
}
