import type { Shape } from "./shape.ts";
import type { FieldType } from "./wire.ts";

/** Enough for all the containers of one pod. */
const MAX_RECENT = 12;

/** A part of a message's bytes that the shape does not read, and that differs between messages which are otherwise equal. */
export type VaryingPart = (bytes: Buffer) => readonly [start: number, end: number] | undefined;

interface Recent<T> {
  readonly bytes: Buffer;
  readonly varying: readonly [start: number, end: number];
  readonly raw: unknown;
  value?: T;
}

/**
 * For a message that the replicas of a workload have in common. Those follow each other in a list, so a message with the
 * same bytes as a recent one is not read again. It gives the very same value instead.
 */
export function recurring<T>(shape: Shape<T>, varyingPartOf: VaryingPart = () => undefined): Shape<T> {
  const { wire } = shape;
  if (!wire) return shape;
  const recent: Recent<T>[] = [];

  const readWire: FieldType["read"] = (reader, end) => {
    const known = recent.find((each) => hasSameBytes(each, reader.bytes, reader.pos, end));
    if (known) return known.raw;
    // The copy keeps the answer that these bytes are a part of from staying in memory.
    const bytes = Buffer.from(reader.bytes.subarray(reader.pos, end));
    const raw = wire.read(reader, end);
    recent.unshift({ bytes, raw, varying: varyingPartOf(bytes) ?? [bytes.length, bytes.length] });
    recent.splice(MAX_RECENT);
    return raw;
  };

  return {
    ...shape,
    wire: { ...wire, read: readWire },
    read(raw) {
      const known = recent.find((each) => each.raw === raw);
      return known ? (known.value ??= shape.read(raw)) : shape.read(raw);
    },
  };
}

function hasSameBytes(
  { bytes, varying: [from, to] }: Recent<unknown>,
  other: Buffer,
  start: number,
  end: number,
): boolean {
  return (
    bytes.length === end - start &&
    bytes.compare(other, start, start + from, 0, from) === 0 &&
    bytes.compare(other, start + to, end, to) === 0
  );
}
