import type { DocumentSink } from "./document-sink.ts";
import { JSONSplitter } from "./json-splitter.ts";
import { EndsWithinLog, type Format, type LogListener, type Text, withoutLogs } from "./text.ts";
import { YAMLSplitter } from "./yaml-splitter.ts";

/** Hands a text's documents to the sink. If the text ends with a pod's log, it gives that pod's name. */
export async function readDocuments(
  text: Text,
  { syntax, line }: Format,
  sink: DocumentSink,
  onLogEnd?: LogListener["onLogEnd"],
): Promise<string | undefined> {
  const splitter = syntax === "json" ? new JSONSplitter(sink, line) : new YAMLSplitter(sink, line);
  let linesToSkip = line - 1;
  let podOfLastLog: string | undefined;
  try {
    for await (let piece of withoutLogs(text.bytes, { onLogEnd, onLastLog: (name) => (podOfLastLog = name) })) {
      while (linesToSkip > 0 && piece.includes("\n")) {
        piece = piece.subarray(piece.indexOf("\n") + 1);
        linesToSkip--;
      }
      if (linesToSkip === 0) splitter.write(piece);
    }
  } catch (error) {
    // The documents before the last log are whole, so the caller can go on with them.
    if (error instanceof EndsWithinLog) splitter.end();
    throw error;
  }
  splitter.end();
  return podOfLastLog;
}
