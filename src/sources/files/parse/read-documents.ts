import type { DocumentSink } from "./document-sink.ts";
import { JSONSplitter } from "./json-splitter.ts";
import { EndsWithinLog, type Format, type Text, withoutLogs } from "./text.ts";
import { YAMLSplitter } from "./yaml-splitter.ts";

/** Hands a text's documents to the sink. */
export async function readDocuments(text: Text, { syntax, offset, line }: Format, sink: DocumentSink): Promise<void> {
  const splitter = syntax === "json" ? new JSONSplitter(sink, line) : new YAMLSplitter(sink, line);
  let toSkip = offset;
  try {
    for await (const piece of withoutLogs(text.pieces)) {
      splitter.write(piece.slice(toSkip));
      toSkip = Math.max(0, toSkip - piece.length);
    }
  } catch (error) {
    // The documents before the last log are whole, so the caller can go on with them.
    if (error instanceof EndsWithinLog) splitter.end();
    throw error;
  }
  splitter.end();
}
