import type { DocumentSink, Splitter } from "../../files/parse/document-sink.ts";
import { JSONSplitter } from "../../files/parse/json-splitter.ts";
import { MAGIC } from "../protobuf-envelope.ts";
import type { Pieces } from "../transport/api.ts";
import { type Heading, headingOf, isOfOtherKind, requireList } from "./page.ts";
import { ProtobufSplitter } from "./protobuf-splitter.ts";
import type { ListRequest } from "./request.ts";

/** Hands over each item of a list as it arrives, so that the answer is never held whole. */
export async function readStreamedList(
  pieces: Pieces,
  { resource: { kind, protobuf }, mentions }: Pick<ListRequest, "resource" | "mentions">,
  onItem: (item: unknown) => void,
): Promise<Heading> {
  let list: unknown;
  const sink: DocumentSink = {
    listStart() {},
    item(item) {
      if (isOfOtherKind(item, kind)) throw new Error(`its ${kind}List holds another kind`);
      onItem(item);
    },
    document: (value) => (list = value),
  };
  let splitter: Splitter | undefined;
  for await (const piece of pieces) {
    splitter ??=
      protobuf && piece[0] === MAGIC[0] ? new ProtobufSplitter(sink, protobuf, mentions) : new JSONSplitter(sink, 1);
    splitter.write(piece);
  }
  splitter?.end();
  requireList(list, kind);
  return headingOf(list);
}
