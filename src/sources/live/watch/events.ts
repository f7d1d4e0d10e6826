import { anything, choice, requiredText } from "../../../resources/shapes/scalars.ts";
import { parse } from "../../../resources/shapes/shape.ts";
import { object } from "../../../resources/shapes/structures.ts";
import { JSONSplitter } from "../../files/parse/json-splitter.ts";
import type { Pieces } from "../transport/api.ts";

export type WatchEvent =
  | { readonly type: "ERROR" }
  | {
      readonly type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK";
      readonly object: unknown;
      /** Where a later watch can go on. */
      readonly resourceVersion: string;
    };

const envelope = object({
  type: choice(["ADDED", "MODIFIED", "DELETED", "BOOKMARK", "ERROR"], "a type of watch event"),
  object: anything,
});
const versioned = object({ metadata: object({ resourceVersion: requiredText }) });

/** The events in the body of a watch, which is one JSON document after another. */
export async function* eventsIn(pieces: Pieces): AsyncGenerator<WatchEvent> {
  const documents: unknown[] = [];
  const splitter = new JSONSplitter({ listStart() {}, item() {}, document: (value) => documents.push(value) }, 1);
  for await (const piece of pieces) {
    splitter.write(piece);
    yield* documents.splice(0).map(toEvent);
  }
  splitter.end();
}

function toEvent(document: unknown): WatchEvent {
  const { type, object } = parse(envelope, document);
  if (type === "ERROR") return { type };
  return { type, object, resourceVersion: parse(versioned, object).metadata.resourceVersion };
}
