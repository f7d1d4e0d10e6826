import { PbfReader } from "pbf";
import { SyntaxFault } from "../../util/syntax.ts";

/** Reads one field's value. `end` is where a value of variable length ends. */
type ValueReader = (reader: Reader, end: number) => unknown;

export interface FieldType {
  readonly read: ValueReader;
  readonly isVarint?: boolean;
  /** How several values of the field combine. Otherwise the last one wins. */
  readonly collects?: "list" | "map";
}

interface Field extends FieldType {
  readonly name: string;
}

// The two wire types of protobuf that the fields in use have.
const VARINT = 0;
export const DELIMITED = 2;

export class Reader extends PbfReader {
  readonly bytes: Buffer;

  constructor(bytes: Buffer) {
    super(bytes);
    this.bytes = bytes;
  }
}

export function damaged(): SyntaxFault {
  return new SyntaxFault("protobuf that is damaged or ends too early");
}

/** A message of which only the given fields are read, under their JSON names. The others are skipped unread. */
export function message(fields: Readonly<Record<string, readonly [number: number, type: FieldType]>>): FieldType {
  const byNumber: (Field | undefined)[] = [];
  for (const [name, [number, { read, isVarint, collects }]] of Object.entries(fields))
    byNumber[number] = { name, read, isVarint, collects };
  return { read: (reader, end) => readFields(reader, end, byNumber) };
}

// pbf's own loop trusts each length, and would read past the end of a message that was cut short.
function readFields(reader: Reader, end: number, fields: readonly (Field | undefined)[]): Record<string, unknown> {
  const result: Record<string, unknown> = {};
  while (reader.pos < end) {
    const tag = reader.readVarint();
    const field = fields[tag >>> 3];
    const wireType = tag & 7;
    if (field && wireType !== (field.isVarint ? VARINT : DELIMITED)) throw damaged();
    if (wireType !== DELIMITED) {
      if (field) result[field.name] = field.read(reader, end);
      else reader.skip(tag);
      continue;
    }
    const valueEnd = reader.readVarint() + reader.pos;
    if (valueEnd > end) throw damaged();
    if (field) store(result, field, field.read(reader, valueEnd));
    reader.pos = valueEnd;
  }
  if (reader.pos > end) throw damaged();
  return result;
}

function store(result: Record<string, unknown>, { name, collects }: Field, value: unknown): void {
  if (collects === "list") ((result[name] ??= []) as unknown[]).push(value);
  else if (collects === "map") {
    const entry = value as { key?: string; value?: unknown };
    ((result[name] ??= {}) as Record<string, unknown>)[entry.key ?? ""] = entry.value ?? "";
  } else result[name] = value;
}

export function readMessage(type: FieldType, bytes: Buffer): Record<string, unknown> {
  try {
    return type.read(new Reader(bytes), bytes.length) as Record<string, unknown>;
  } catch {
    throw damaged();
  }
}

export const string: FieldType = { read: (reader, end) => reader.bytes.toString("utf8", reader.pos, end) };
export const bytes: FieldType = { read: (reader, end) => reader.bytes.subarray(reader.pos, end) };
export const integer: FieldType = { read: (reader) => reader.readVarint(true), isVarint: true };
export const boolean: FieldType = { read: (reader) => reader.readBoolean(), isVarint: true };

export function listOf({ read }: FieldType): FieldType {
  return { read, collects: "list" };
}

export function mapOf(value: FieldType): FieldType {
  return { ...message({ key: [1, string], value: [2, value] }), collects: "map" };
}

/** For a message that JSON writes as a plain value. */
export function converted(type: FieldType, convert: (fields: Record<string, unknown>) => unknown): FieldType {
  return { read: (reader, end) => convert(type.read(reader, end) as Record<string, unknown>) };
}
