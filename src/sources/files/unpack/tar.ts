import { pipeline } from "node:stream";
import { codeOf, messageOf } from "../../../util/problem.ts";
import { SyntaxFault } from "../../../util/syntax.ts";
import type { Entry } from "./archive.ts";
import type { Bytes } from "./bytes.ts";
import { withFileName } from "./file-fault.ts";

/** The files of a tar archive, in its order. Links are left out, as what they point to is in the archive too. */
export async function* tarEntries(archiveName: string, bytes: Bytes): AsyncIterable<Entry> {
  const entries = (await import("tar-stream")).default.extract();
  // The pipeline's errors surface in the loop below.
  pipeline(bytes, entries, () => {});
  for await (const entry of explained(archiveName, entries)) {
    const content = explained(archiveName, entry as Bytes)[Symbol.asyncIterator]();
    const { name, type } = entry.header;
    if (type === "file") yield { name, content: () => ({ [Symbol.asyncIterator]: () => content }) };
    // The next entry comes only after the rest of this one.
    while (!(await content.next()).done);
  }
}

/** Blames the archive for a failure of the stream, and not the entry that was being read. */
async function* explained<T>(archiveName: string, pieces: AsyncIterable<T>): AsyncIterable<T> {
  try {
    yield* pieces;
  } catch (error) {
    const isOfOuterLayer = error instanceof SyntaxFault || codeOf(error)?.startsWith("E");
    if (isOfOuterLayer) throw withFileName(archiveName, error);
    const fault = messageOf(error).includes("end of data") ? "ends too early" : "is damaged";
    throw withFileName(archiveName, new SyntaxFault(`a tar archive that ${fault}`));
  }
}
