import type { Resource } from "../../resources/resource.ts";
import { anything, number, text } from "../../resources/shapes/scalars.ts";
import { isRecord, parse } from "../../resources/shapes/shape.ts";
import { list, object } from "../../resources/shapes/structures.ts";
import { parseJSON } from "../../util/syntax.ts";
import { isProtobuf, protobufList } from "./protobuf-envelope.ts";

/** One answer to a request for a list. */
export interface Page {
  readonly items: Iterable<unknown>;
  /** Absent on the last page. */
  readonly token?: string;
  /** How many objects come after this page, if the server says so. */
  readonly remainingCount?: number;
}

const heading = object({ metadata: object({ continue: text, remainingItemCount: number }) });
const jsonItems = object({ items: list(anything) });

/**
 * Throws unless the body is a whole page of that kind. A proxy can answer 200 with anything, and what it leaves out
 * must not pass for an empty cluster. `pageSize` is the limit that was asked for.
 */
export function openPage(resource: Resource, body: Buffer, pageSize: number): Page {
  const { kind, protobuf } = resource;
  const binary = protobuf && isProtobuf(body) ? protobufList(body, protobuf) : undefined;
  const raw = binary ?? parseJSON(body.toString());
  if (!isRecord(raw) || raw.kind !== `${kind}List`) throw new Error(`its answer is no ${kind}List`);
  // Protobuf has no way to write an empty list of items, but the apiserver always writes the metadata.
  if (binary && !binary.metadata) throw new Error(`its answer is a ${kind}List without metadata`);
  const items = binary ? binary.items : itemsOf(raw, kind, pageSize);

  const { metadata } = parse(heading, raw);
  if (metadata.remainingItemCount !== undefined && metadata.continue === undefined) {
    throw new Error("its answer says that more objects remain, but has no token to ask for them");
  }
  return { items, token: metadata.continue, remainingCount: metadata.remainingItemCount };
}

function itemsOf(page: Record<string, unknown>, kind: string, pageSize: number): readonly unknown[] {
  // The apiserver writes the items of an empty list as [] or as null, and never leaves the field out.
  if (page.items === undefined) throw new Error(`its answer is a ${kind}List without items`);
  const { items } = parse(jsonItems, page);
  if (items.some((item) => isOfOtherKind(item, kind))) throw new Error(`its ${kind}List holds another kind`);
  const isFull = pageSize > 0 && items.length === pageSize;
  if (isFull && !isRecord(page.metadata)) throw new Error("its answer is a full page that does not say if more follow");
  return items;
}

/** The apiserver leaves the kind out of a list's items, so an object without one passes. */
export function isOfOtherKind(raw: unknown, kind: string): boolean {
  return isRecord(raw) && Boolean(raw.kind) && raw.kind !== kind;
}
