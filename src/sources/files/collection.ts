import { KINDS } from "../../model/kinds.ts";
import { type ClusterObject, type Kind, qualifiedName } from "../../model/objects.ts";
import type { Gap, Listing } from "../../model/source.ts";
import type { Time } from "../../util/time.ts";
import { ShapeError } from "../decode/fields.ts";
import { type Decoder, MAX_OBJECTS } from "../decode/index.ts";
import type { SnapshotRecord } from "./snapshot-record.ts";

interface Copy {
  readonly object: ClusterObject;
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
  gap?: Gap;
}

/** The objects of all the files, and what they cover. */
export class Collection {
  readonly records: SnapshotRecord[] = [];
  /** The files that should hold objects, but cannot be used. */
  readonly unusableFiles: string[] = [];
  serverVersion?: string;
  readonly #decode: Decoder;
  readonly #stores = new Map<Kind, KindStore>();
  #newestEvent = -Infinity;

  constructor(decode: Decoder) {
    this.#decode = decode;
  }

  /** Keeps the newer of two copies: by resourceVersion, or else by `time`, the newest time that the object records. */
  add(kind: Kind, raw: unknown, time: Time): ClusterObject {
    const object = this.#decode(kind, raw);
    const { copies } = this.#store(kind);
    const earlier = copies.get(qualifiedName(object));
    const copy = { object, time };
    if (!earlier || !isNewer(earlier, copy)) copies.set(qualifiedName(object), copy);
    if (copies.size > MAX_OBJECTS)
      throw new ShapeError(
        `there are more ${KINDS[kind].plural} than the limit of ${MAX_OBJECTS.toLocaleString("en")}`,
      );
    return object;
  }

  cover(kind: Kind, covers: Listing["covers"]): void {
    const store = this.#store(kind);
    if (covers === "all") store.coversAll = true;
    else for (const namespace of covers) store.namespaces.add(namespace);
  }

  coverEmpty(kind: Kind, namespace: string | undefined): void {
    this.#store(kind).emptyIn.add(namespace);
  }

  noteFailure(kind: Kind): void {
    this.#store(kind).hasFailed = true;
  }

  failedKinds(): Kind[] {
    return [...this.#stores].flatMap(([kind, { hasFailed }]) => (hasFailed ? kind : []));
  }

  noteEvent(time: Time): void {
    this.#newestEvent = Math.max(this.#newestEvent, time);
  }

  addRecord(record: SnapshotRecord): void {
    this.records.push(record);
    for (const { kind, covers, gap } of record.reads) {
      this.cover(kind, covers);
      this.#store(kind).gap ??= gap;
    }
  }

  newestEvent(): Time | undefined {
    return Number.isFinite(this.#newestEvent) ? this.#newestEvent : undefined;
  }

  names(kind: Kind | "Namespace", namespace: string | undefined): string[] {
    const kinds = kind === "Namespace" ? [...this.#stores.keys()] : [kind];
    const objects = kinds.flatMap((each) => this.listing(each).objects);
    if (kind === "Namespace") return objects.flatMap((object) => object.namespace ?? []);
    return objects
      .filter((object) => namespace === undefined || object.namespace === namespace)
      .map(({ name }) => name);
  }

  listing(kind: Kind): Listing {
    const { copies, namespaces, coversAll, emptyIn, hasFailed, gap } = this.#store(kind);
    const objects = [...copies.values()].map(({ object }) => object);
    const empty = hasFailed ? [] : [...emptyIn];
    const isEmptyEverywhere = empty.includes(undefined) && objects.length === 0;
    const covered = [...namespaces, ...empty.filter((namespace) => namespace !== undefined)];
    return { kind, objects, covers: coversAll || isEmptyEverywhere ? "all" : covered, gap };
  }

  #store(kind: Kind): KindStore {
    let store = this.#stores.get(kind);
    if (!store) {
      store = new KindStore();
      this.#stores.set(kind, store);
    }
    return store;
  }
}
