import type { Gap, Listing, NameLookup } from "../../model/source.ts";
import { type Decoder, MAX_OBJECTS } from "../../resources/decoder.ts";
import { qualifiedName } from "../../resources/reference.ts";
import type { Resource, SlimObject } from "../../resources/resource.ts";
import { ShapeError } from "../../resources/shapes/shape.ts";
import type { Time } from "../../util/time.ts";
import type { SnapshotRecord } from "./snapshot-record.ts";

interface Copy {
  readonly object: SlimObject;
  readonly time: Time;
}

function isNewer(a: Copy, b: Copy): boolean {
  const versionLead = Number(a.object.resourceVersion) - Number(b.object.resourceVersion);
  // The lead is NaN if a version is missing, and the times then decide, as they do for equal versions.
  return versionLead ? versionLead > 0 : a.time > b.time;
}

/** The objects of one kind, and the namespaces that they cover. */
class KindStore {
  readonly copies = new Map<string, Copy>();
  readonly namespaces = new Set<string>();
  coversAll = false;
  /** The namespaces of empty lists; undefined for one that does not say. */
  readonly emptyIn = new Set<string | undefined>();
  /** Whether a dump tells of a failure to read the kind, so that an empty list proves nothing. */
  hasFailed = false;
  readonly lookups: NameLookup[] = [];
  gap?: Gap;
}

/** The objects of all the files, and what they cover. */
export class Collection {
  readonly records: SnapshotRecord[] = [];
  /** The files that should hold objects, but cannot be used. */
  readonly unusableFiles: string[] = [];
  serverVersion?: string;
  readonly #decode: Decoder;
  readonly #stores = new Map<Resource, KindStore>();
  #newestEvent = -Infinity;

  constructor(decode: Decoder) {
    this.#decode = decode;
  }

  /** Keeps the newer of two copies: by resourceVersion, or else by `time`, the newest time that the object records. */
  add(resource: Resource, raw: unknown, time: Time): SlimObject {
    const object = this.#decode(resource, raw);
    const { copies } = this.#store(resource);
    const earlier = copies.get(qualifiedName(object));
    const copy = { object, time };
    if (!earlier || !isNewer(earlier, copy)) copies.set(qualifiedName(object), copy);
    if (copies.size > MAX_OBJECTS)
      throw new ShapeError(`there are more ${resource.plural} than the limit of ${MAX_OBJECTS.toLocaleString("en")}`);
    return object;
  }

  cover(resource: Resource, covers: Listing["covers"]): void {
    const store = this.#store(resource);
    if (covers === "all") store.coversAll = true;
    else for (const namespace of covers) store.namespaces.add(namespace);
  }

  coverEmpty(resource: Resource, namespace: string | undefined): void {
    this.#store(resource).emptyIn.add(namespace);
  }

  noteFailure(resource: Resource): void {
    this.#store(resource).hasFailed = true;
  }

  /** Records why an object of a fallback kind was left out. */
  noteDamage(resource: Resource, what: string): void {
    this.#store(resource).gap ??= { code: "not-in-input", reason: `some ${resource.plural} are damaged: ${what}` };
  }

  failedResources(): Resource[] {
    return [...this.#stores].flatMap(([resource, { hasFailed }]) => (hasFailed ? resource : []));
  }

  noteEvent(time: Time): void {
    this.#newestEvent = Math.max(this.#newestEvent, time);
  }

  addRecord(record: SnapshotRecord): void {
    this.records.push(record);
    for (const { resource, covers, lookups = [], gap } of record.reads) {
      this.cover(resource, covers);
      this.#store(resource).lookups.push(...lookups);
      this.#store(resource).gap ??= gap;
    }
  }

  newestEvent(): Time | undefined {
    return Number.isFinite(this.#newestEvent) ? this.#newestEvent : undefined;
  }

  names(of: Resource | "Namespace", namespace: string | undefined): string[] {
    const resources = of === "Namespace" ? [...this.#stores.keys()] : [of];
    const objects = resources.flatMap((each) => this.listing(each).objects);
    if (of === "Namespace") return objects.flatMap((object) => object.namespace ?? []);
    return objects
      .filter((object) => namespace === undefined || object.namespace === namespace)
      .map(({ name }) => name);
  }

  listing(resource: Resource): Listing {
    const { copies, namespaces, coversAll, emptyIn, hasFailed, lookups, gap } = this.#store(resource);
    const objects = [...copies.values()].map(({ object }) => object);
    // Objects of a fallback kind are used one by one, so nothing is concluded from the absence of one.
    if (resource.isFallback) return { resource, objects, covers: [], gap };
    const empty = hasFailed ? [] : [...emptyIn];
    const isEmptyEverywhere = empty.includes(undefined) && objects.length === 0;
    const covered = [...namespaces, ...empty.filter((namespace) => namespace !== undefined)];
    return { resource, objects, covers: coversAll || isEmptyEverywhere ? "all" : covered, lookups, gap };
  }

  #store(resource: Resource): KindStore {
    let store = this.#stores.get(resource);
    if (!store) {
      store = new KindStore();
      this.#stores.set(resource, store);
    }
    return store;
  }
}
