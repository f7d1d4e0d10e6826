import {
  bytes,
  type FieldType,
  integer,
  listOf,
  message,
  Reader,
  readMessage,
  string,
} from "../../resources/shapes/wire.ts";
import { SyntaxFault } from "../../util/syntax.ts";

export const MAGIC = Buffer.from("k8s\0");

export const typeMetadata = message({ kind: [2, string] });
const envelope = message({ type: [1, typeMetadata], content: [2, bytes] });
export const listMetadata = message({
  resourceVersion: [2, string],
  continue: [3, string],
  remainingItemCount: [4, integer],
});
const anyList = message({
  metadata: [1, listMetadata],
  items: [2, listOf(bytes)],
});
const status = message({ message: [3, string] });

export function isProtobuf(body: Buffer): boolean {
  return body.subarray(0, MAGIC.length).equals(MAGIC);
}

function unwrap(body: Buffer, type: FieldType): Record<string, unknown> {
  const wrapped = readMessage(envelope, body.subarray(MAGIC.length)) as { type?: { kind?: string }; content?: Buffer };
  if (!wrapped.content) throw new SyntaxFault("protobuf that ends too early");
  return { kind: wrapped.type?.kind, ...readMessage(type, wrapped.content) };
}

/** A list in the shape that it has in JSON. Each item is read only when its turn comes. */
export function protobufList(body: Buffer, item: FieldType): Record<string, unknown> & { items: Iterable<unknown> } {
  const list = unwrap(body, anyList);
  function* items(): Generator {
    for (const each of (list.items ?? []) as Buffer[]) yield readMessage(item, each);
  }
  return { ...list, items: items() };
}

/** The continue token in the start of a list: past the envelope's type, in the first field of its content. */
export function peekToken(start: Buffer): string | undefined {
  if (!isProtobuf(start)) return undefined;
  try {
    const reader = new Reader(start.subarray(MAGIC.length));
    if ([reader.nextField(), reader.nextField()].join() !== "1,2") return undefined;
    reader.readVarint();
    if (reader.nextField() !== 1) return undefined;
    return (readMessage(listMetadata, Buffer.from(reader.readBytes())).continue as string | undefined) || undefined;
  } catch {
    return undefined;
  }
}

export function statusMessage(body: Buffer): string | undefined {
  try {
    return unwrap(body, status).message as string | undefined;
  } catch {
    return undefined;
  }
}
