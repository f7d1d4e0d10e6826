import { KINDS } from "../../model/kinds.ts";
import { type ClusterObject, type Kind, qualifiedName } from "../../model/objects.ts";
import type { Gap, Listing } from "../../model/source.ts";
import type { Time } from "../../util/time.ts";
import { ShapeError } from "../decode/fields.ts";
import { type Decoder, MAX_OBJECTS } from "../decode/index.ts";
import type { SnapshotRecord } from "./snapshot-record.ts";

class Shelf {
  readonly copies = new Map<string, { readonly object: ClusterObject; readonly time: Time }>();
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
  readonly duds: string[] = [];
  serverVersion?: string;
  readonly #decode: Decoder;
  readonly #shelves = new Map<Kind, Shelf>();
  #newestEvent = -Infinity;

  constructor(decode: Decoder) {
    this.#decode = decode;
  }

  /** `time` is the newest that the object records. It tells the newer of two copies where their versions do not. */
  add(kind: Kind, raw: unknown, time: Time): ClusterObject {
    const object = this.#decode(kind, raw);
    const { copies } = this.#shelf(kind);
    const earlier = copies.get(qualifiedName(object));
    const lead = earlier
      ? Number(earlier.object.resourceVersion) - Number(object.resourceVersion) || earlier.time - time
      : 0;
    if (!(lead > 0)) copies.set(qualifiedName(object), { object, time });
    if (copies.size > MAX_OBJECTS)
      throw new ShapeError(
        `there are more ${KINDS[kind].plural} than the limit of ${MAX_OBJECTS.toLocaleString("en")}`,
      );
    return object;
  }

  cover(kind: Kind, covers: Listing["covers"]): void {
    const shelf = this.#shelf(kind);
    if (covers === "all") shelf.coversAll = true;
    else for (const namespace of covers) shelf.namespaces.add(namespace);
  }

  coverEmpty(kind: Kind, namespace: string | undefined): void {
    this.#shelf(kind).emptyIn.add(namespace);
  }

  noteFailure(kind: Kind): void {
    this.#shelf(kind).hasFailed = true;
  }

  failedKinds(): Kind[] {
    return [...this.#shelves].flatMap(([kind, { hasFailed }]) => (hasFailed ? kind : []));
  }

  noteEvent(time: Time): void {
    this.#newestEvent = Math.max(this.#newestEvent, time);
  }

  addRecord(record: SnapshotRecord): void {
    this.records.push(record);
    for (const { kind, covers, gap } of record.reads) {
      this.cover(kind, covers);
      this.#shelf(kind).gap ??= gap;
    }
  }

  newestEvent(): Time | undefined {
    return Number.isFinite(this.#newestEvent) ? this.#newestEvent : undefined;
  }

  names(kind: Kind | "Namespace", namespace: string | undefined): string[] {
    const kinds = kind === "Namespace" ? [...this.#shelves.keys()] : [kind];
    const objects = kinds.flatMap((each) => this.listing(each).objects);
    if (kind === "Namespace") return objects.flatMap((object) => object.namespace ?? []);
    return objects
      .filter((object) => namespace === undefined || object.namespace === namespace)
      .map(({ name }) => name);
  }

  listing(kind: Kind): Listing {
    const { copies, namespaces, coversAll, emptyIn, hasFailed, gap } = this.#shelf(kind);
    const objects = [...copies.values()].map(({ object }) => object);
    const empty = hasFailed ? [] : [...emptyIn];
    const isEmptyEverywhere = empty.includes(undefined) && objects.length === 0;
    const covered = [...namespaces, ...empty.filter((namespace) => namespace !== undefined)];
    return { kind, objects, covers: coversAll || isEmptyEverywhere ? "all" : covered, gap };
  }

  #shelf(kind: Kind): Shelf {
    let shelf = this.#shelves.get(kind);
    if (!shelf) this.#shelves.set(kind, (shelf = new Shelf()));
    return shelf;
  }
}
