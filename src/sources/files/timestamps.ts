import { isRecord } from "../../resources/shapes/shape.ts";
import { parseSavedTime, type Time } from "../../util/time.ts";

/** The fields that record something that has happened. `deletionTimestamp`, for one, can lie ahead. */
const PAST_EVENTS = new Set([
  "creationTimestamp",
  "endpoints.kubernetes.io/last-change-trigger-time",
  "eventTime",
  "finishedAt",
  "firstTimestamp",
  "lastHeartbeatTime",
  "lastObservedTime",
  "lastProbeTime",
  "lastTimestamp",
  "lastTransitionTime",
  "lastUpdateTime",
  "renewTime",
  "startedAt",
  "startTime",
  "timeAdded",
]);
/** Free-form content, where those names could mean anything. */
const FREE_FORM = new Set(["data", "labels", "fieldsV1"]);
const MAX_DEPTH = 6;
const MAX_GRACE_SECONDS = 2 ** 31;

/** The newest past event that an object records, or -Infinity. */
export function newestEvent(raw: Record<string, unknown>): Time {
  const meta = isRecord(raw.metadata) ? raw.metadata : {};
  const writes = Array.isArray(meta.managedFields) ? meta.managedFields.filter(isRecord) : [];
  const grace = meta.deletionGracePeriodSeconds;
  const deletionStart =
    typeof grace === "number" && grace >= 0 && grace <= MAX_GRACE_SECONDS
      ? toTime(meta.deletionTimestamp) - grace * 1000
      : -Infinity;
  return writes.reduce((newest, { time }) => Math.max(newest, toTime(time)), Math.max(newestIn(raw, 0), deletionStart));
}

function newestIn(value: unknown, depth: number): Time {
  if (typeof value !== "object" || value === null || depth > MAX_DEPTH) return -Infinity;
  let newest = -Infinity;
  for (const key in value) {
    const child = (value as Record<string, unknown>)[key];
    if (typeof child === "string" && PAST_EVENTS.has(key)) newest = Math.max(newest, toTime(child));
    else if (typeof child === "object" && !FREE_FORM.has(key)) newest = Math.max(newest, newestIn(child, depth + 1));
  }
  return newest;
}

function toTime(value: unknown): Time {
  return (typeof value === "string" ? parseSavedTime(value) : undefined) ?? -Infinity;
}
