import type { FieldType } from "./wire.ts";

/** All that the plugin knows of one field: how to check it, how to read it from protobuf, and how to save it. */
export interface Shape<T> {
  /** Checks a value from JSON, YAML or protobuf and converts it. Throws a Mismatch if it has the wrong type. */
  readonly read: (raw: unknown) => T;
  /** What a snapshot keeps of a value that `read` has accepted. Undefined leaves the field out. */
  readonly save: (raw: unknown) => unknown;
  /** Absent for a field that only ever comes as JSON or YAML. */
  readonly wire?: FieldType;
  /** Set for an object: the shapes of the fields that are read. */
  readonly fields?: Readonly<Record<string, Shape<unknown>>>;
  /** Set for a list: the shape of its items. */
  readonly item?: Shape<unknown>;
}

/** The type that a shape reads. */
export type Value<S> = S extends Shape<infer T> ? T : never;

/** Input that does not have the shape of its kind. The message names the field and never repeats its value. */
export class ShapeError extends Error {}

/** A value of the wrong type. Each enclosing object and list adds its step to the path as the error passes through. */
export class Mismatch extends Error {
  path = "";

  /** `expected` completes "should be", as in "a list". */
  constructor(expected: string, raw: unknown) {
    super(raw === undefined ? "is missing" : `should be ${expected}`);
  }
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Kubernetes writes an unset field as absent or as null. */
export function isUnset(raw: unknown): raw is null | undefined {
  return raw === undefined || raw === null;
}

/** Reads a whole document, or throws a ShapeError that names the first wrong field. */
export function parse<T>(shape: Shape<T>, raw: unknown): T {
  try {
    return shape.read(raw);
  } catch (error) {
    if (!(error instanceof Mismatch)) throw error;
    throw new ShapeError(`${error.path.replace(/^\./, "") || "the document"} ${error.message}`);
  }
}

/** For input that is only a hint, so that a wrong shape means no hint rather than an error. */
export function tryParse<T>(shape: Shape<T>, raw: unknown): T | undefined {
  try {
    return shape.read(raw);
  } catch (error) {
    if (error instanceof Mismatch) return undefined;
    throw error;
  }
}
