import { EndpointSlice } from "../../resources/core/endpoint-slice.ts";
import { Endpoints } from "../../resources/core/endpoints.ts";
import { Event } from "../../resources/core/event.ts";
import { Service } from "../../resources/core/service.ts";
import { type KindRef, type Named, objectKey } from "../../resources/reference.ts";
import { isOfResource, type SlimObject } from "../../resources/resource.ts";
import { isRecord } from "../../resources/shapes/shape.ts";
import { parseSavedTime, type Time } from "../../util/time.ts";

/** An object, and the newest past event that it records. */
export interface Copy {
  readonly object: SlimObject;
  readonly time: Time;
}

/** Files other than snapshots do not say when they were saved, so their timestamps have to tell the time. */
export class Clock {
  /** The newest timestamp outside snapshots. */
  newest?: Time;
  readonly #copies: () => Copy[];
  #newestOfUnused = -Infinity;
  #newestFirst?: Copy[];

  constructor(copies: () => Copy[]) {
    this.#copies = copies;
  }

  note(time: Time): void {
    if (time > (this.newest ?? -Infinity)) this.newest = time;
  }

  /** For an object of a kind that no rule uses, such as a Lease. */
  noteUnused(time: Time): void {
    this.note(time);
    this.#newestOfUnused = Math.max(this.#newestOfUnused, time);
  }

  /** The newest time that anything records but these objects, their events and their endpoints. It may be -Infinity. */
  newestBesides(objects: readonly (KindRef & Named)[]): Time {
    const own = new Set(objects.map(objectKey));
    const isOther = ({ object }: Copy): boolean =>
      !own.has(objectKey(object)) && !own.has(objectKey(subjectOf(object)));
    this.#newestFirst ??= this.#copies()
      .filter(({ time }) => Number.isFinite(time))
      .sort((a, b) => b.time - a.time);
    return Math.max(this.#newestFirst.find(isOther)?.time ?? -Infinity, this.#newestOfUnused);
  }
}

/** The object that an event or a list of endpoints is about. Any other object is about itself. */
function subjectOf(object: SlimObject): KindRef & Named {
  const { namespace, name } = object;
  if (isOfResource(object, EndpointSlice)) return { ...Service.ref, namespace, name: object.serviceName ?? name };
  if (isOfResource(object, Endpoints)) return { ...Service.ref, namespace, name };
  if (!isOfResource(object, Event)) return object;
  const { about } = object;
  return { kind: about.kind ?? "", namespace: about.namespace, name: about.name ?? "" };
}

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
