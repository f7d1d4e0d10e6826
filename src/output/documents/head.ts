import type { Answer } from "../../queries/answers.ts";
import { formatTime } from "../../util/time.ts";
import { VERSION } from "../../util/version.ts";

/** Fields may be added to an answer, but never changed or removed. */
export function answerDocument(kind: string, { source, asOf, ...rest }: Answer): object {
  return { apiVersion: "network-inspect/v1", kind, version: VERSION, source, asOf: formatTime(asOf), ...rest };
}
