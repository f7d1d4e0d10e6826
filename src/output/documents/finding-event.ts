import type { FindingEvent } from "../../model/finding-event.ts";
import type { Origin } from "../../model/source.ts";
import { formatTime } from "../../util/time.ts";
import { VERSION } from "../../util/version.ts";
import { API_VERSION, type DocumentHead, objectRefDocument, sourceDocument } from "./common.ts";
import { findingDocument, type FindingDocument } from "./report.ts";

/** One line of `--watch -o json`. */
export interface FindingEventDocument extends DocumentHead<"FindingEvent"> {
  readonly type: "ADDED" | "MODIFIED" | "RESOLVED";
  /** When the change was first seen. `asOf` is the same. */
  readonly time: string;
  readonly finding: FindingDocument;
  /** Present only if the fault is still there, and this other finding now explains it. */
  readonly explainedBy?: Pick<FindingDocument, "rule" | "object">;
}

export function findingEventDocument(event: FindingEvent, origin: Origin): FindingEventDocument {
  const { explainedBy } = event;
  const time = formatTime(event.time);
  return {
    apiVersion: API_VERSION,
    kind: "FindingEvent",
    version: VERSION,
    source: sourceDocument(origin),
    asOf: time,
    type: event.type,
    time,
    finding: findingDocument(event.finding),
    explainedBy: explainedBy && { rule: explainedBy.rule, object: objectRefDocument(explainedBy.object) },
  };
}
