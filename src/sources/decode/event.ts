import type { Event } from "../../model/objects.ts";
import { latest } from "../../util/time.ts";
import { checked, part, text, time } from "./fields.ts";
import { metadata, namespacedIdentity } from "./metadata.ts";

const reference = part({ kind: text, namespace: text, name: text, uid: text });

// Both the core group's fields and those of events.k8s.io, which serves the same objects.
const schema = part({
  metadata,
  involvedObject: reference,
  regarding: reference,
  reason: text,
  message: text,
  note: text,
  eventTime: time,
  firstTimestamp: time,
  lastTimestamp: time,
  deprecatedLastTimestamp: time,
  series: part({ lastObservedTime: time }),
});

/** A CNI's error can quote its configuration: as JSON, which may be quoted again, or as `name=value`. */
const CREDENTIAL = /((?:password|secret|token|key)\\*":\s?\\*")[^"\\]+|((?:password|secret|token)=)[^\s;,&"]+/gi;

export function decodeEvent(raw: unknown): Event {
  const event = checked(schema, raw);
  const { eventTime, firstTimestamp, lastTimestamp, deprecatedLastTimestamp, series } = event;
  return {
    kind: "Event",
    ...namespacedIdentity(event.metadata),
    about: event.regarding.name === undefined ? event.involvedObject : event.regarding,
    reason: event.reason ?? "",
    message: (event.message ?? event.note ?? "").replace(CREDENTIAL, "$1$2(hidden)"),
    lastSeen:
      latest(eventTime, firstTimestamp, lastTimestamp, deprecatedLastTimestamp, series.lastObservedTime) ??
      event.metadata.creationTimestamp,
  };
}
