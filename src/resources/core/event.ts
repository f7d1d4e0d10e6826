import type { CoreV1Event, EventsV1Event } from "@kubernetes/client-node";
import { withoutSecrets } from "../../util/secrets.ts";
import { formatTime, latest } from "../../util/time.ts";
import { briefMetadata, identity, namespaceOf } from "../metadata.ts";
import { type ObjectOf, resource } from "../resource.ts";
import { fieldsOf } from "../shapes/api-type.ts";
import { lenient, savedAs } from "../shapes/modifiers.ts";
import { freeText, text, time } from "../shapes/scalars.ts";
import { object } from "../shapes/structures.ts";

const reference = object({ kind: text, namespace: text, name: text, uid: text });

/** The core group and events.k8s.io serve the same events under different field names, and files can hold either. */
const fields = object({
  metadata: briefMetadata,
  involvedObject: reference,
  regarding: reference,
  type: lenient(text),
  source: lenient(object({ component: text })),
  reportingComponent: lenient(text),
  reportingController: lenient(text),
  reason: freeText,
  // These two are scrubbed in `slim`, which knows the names that they may hold.
  message: text,
  note: text,
  eventTime: time,
  firstTimestamp: time,
  lastTimestamp: time,
  deprecatedLastTimestamp: time,
  series: object({ lastObservedTime: time }),
});

export type Event = ObjectOf<typeof Event>;
export const Event = resource({
  group: "",
  otherGroups: ["events.k8s.io"],
  versions: ["v1"],
  kind: "Event",
  apiName: "events",
  isNamespaced: true,
  isOnlyEvidence: true,
  singular: "event",
  plural: "events",
  // All but the metadata is saved from the slim event, so that a snapshot has the core group's field names only.
  shape: savedAs(fieldsOf<CoreV1Event & EventsV1Event>()(fields), object({ metadata: briefMetadata }).save),

  slim(event) {
    const { metadata, eventTime, firstTimestamp, lastTimestamp, deprecatedLastTimestamp, series } = event;
    const times = [eventTime, firstTimestamp, lastTimestamp, deprecatedLastTimestamp, series.lastObservedTime];
    const about = event.regarding.name === undefined ? event.involvedObject : event.regarding;
    return {
      kind: "Event",
      ...identity(metadata),
      namespace: namespaceOf(metadata),
      about,
      isWarning: event.type === "Warning",
      /** The program that wrote it. */
      reporter: event.source.component ?? event.reportingComponent ?? event.reportingController,
      reason: event.reason ?? "",
      message: withoutSecrets(event.message ?? event.note ?? "", [about.name, about.namespace]),
      lastSeen: latest(...times) ?? metadata.creationTimestamp,
    };
  },

  amendSaved: (saved, { about, isWarning, reporter, reason, message, lastSeen }) => ({
    ...saved,
    involvedObject: about,
    type: isWarning ? "Warning" : undefined,
    reportingComponent: reporter,
    reason,
    message,
    lastTimestamp: lastSeen === undefined ? undefined : formatTime(lastSeen),
  }),
});
