import type { Resource } from "../../../resources/resource.ts";
import { anything, number, text } from "../../../resources/shapes/scalars.ts";
import { isRecord, parse } from "../../../resources/shapes/shape.ts";
import { list, object } from "../../../resources/shapes/structures.ts";
import { parseJSON } from "../../../util/syntax.ts";
import { isProtobuf, protobufList } from "../protobuf-envelope.ts";

/** What an answer to a request for a list says of itself. */
export interface Heading {
  /** The point in the cluster's history that it shows, from which a watch can go on. */
  readonly resourceVersion?: string;
  /** Absent on the last page. */
  readonly token?: string;
  /** How many objects come after this page, if the server says so. */
  readonly remainingCount?: number;
}

export interface Page extends Heading {
  readonly items: Iterable<unknown>;
}

const heading = object({ metadata: object({ resourceVersion: text, continue: text, remainingItemCount: number }) });
const jsonItems = object({ items: list(anything) });

/**
 * Throws unless the body is a whole page of that kind. A proxy can answer 200 with anything, and what it leaves out
 * must not pass for an empty cluster. `pageSize` is the limit that was asked for.
 */
export function openPage(resource: Resource, body: Buffer, pageSize: number): Page {
  const { kind, protobuf } = resource;
  const binary = protobuf && isProtobuf(body) ? protobufList(body, protobuf) : undefined;
  const raw = binary ?? parseJSON(body.toString());
  requireList(raw, kind);
  // Protobuf has no way to write an empty list of items, but the apiserver always writes the metadata.
  if (binary && !binary.metadata) throw new Error(`its answer is a ${kind}List without metadata`);
  return { items: binary ? binary.items : itemsOf(raw, kind, pageSize), ...headingOf(raw) };
}

export function requireList(raw: unknown, kind: string): asserts raw is Record<string, unknown> {
  if (!isRecord(raw) || raw.kind !== `${kind}List`) throw new Error(`its answer is no ${kind}List`);
}

export function headingOf(raw: unknown): Heading {
  const { metadata } = parse(heading, raw);
  if (metadata.remainingItemCount !== undefined && metadata.continue === undefined) {
    throw new Error("its answer says that more objects remain, but has no token to ask for them");
  }
  return {
    resourceVersion: metadata.resourceVersion,
    token: metadata.continue,
    remainingCount: metadata.remainingItemCount,
  };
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
