import { countLines, SyntaxFault } from "../../../util/syntax.ts";
import type { Bytes } from "./bytes.ts";

/** The rest of the line names a container and its pod or, in very old dumps, only a pod. */
const START = Buffer.from("\n==== START logs for ");
/** Longer than a marker with the longest names. */
const MAX_MARKER_BYTES = 512;

/** Raised after all the text outside the logs has been handed over. */
export class EndsWithinLog extends SyntaxFault {}

/** Blanks the logs that `kubectl cluster-info dump` prints between its lists. Line numbers stay the same. */
export async function* withoutLogs(bytes: Bytes): Bytes {
  let rest: Buffer = Buffer.alloc(0);
  let endMarker: Buffer | undefined;
  const take = (length: number): Buffer => {
    const taken = rest.subarray(0, Math.max(0, length));
    rest = rest.subarray(taken.length);
    return endMarker ? Buffer.alloc(countLines(taken), "\n") : taken;
  };
  for await (const piece of bytes) {
    rest = Buffer.concat([rest, piece]);
    for (;;) {
      const at = rest.indexOf(endMarker ?? START);
      if (at < 0) break;
      if (endMarker) {
        // A log that lacks its last newline puts this marker in mid-line.
        yield take(at + endMarker.length);
        endMarker = undefined;
        continue;
      }
      const lineEnd = rest.indexOf("\n", at + 1);
      if (lineEnd < 0) break;
      endMarker = Buffer.from(
        rest
          .toString("latin1", at + 1, lineEnd)
          .trimEnd()
          .replace("START", "END"),
        "latin1",
      );
      yield rest.subarray(0, at + 1);
      rest = rest.subarray(lineEnd);
    }
    // A marker may lie across two pieces.
    yield take(rest.length - MAX_MARKER_BYTES);
  }
  const logStart = endMarker ? 0 : rest.indexOf(START);
  yield logStart < 0 ? rest : rest.subarray(0, logStart);
  if (logStart >= 0) throw new EndsWithinLog("a dump that ends too early, within a container's log");
}
