import type { Gap, Listing, NameLookup, Omission } from "../../model/source.ts";
import { Node } from "../../resources/core/node.ts";
import { isFinished, Pod } from "../../resources/core/pod.ts";
import { type Decoder, MAX_OBJECTS } from "../../resources/decoder.ts";
import { INSPECTED_RESOURCES } from "../../resources/index.ts";
import { qualifiedName } from "../../resources/reference.ts";
import type { Resource, SlimObject } from "../../resources/resource.ts";
import { ShapeError } from "../../resources/shapes/shape.ts";
import { getOrMake } from "../../util/collections.ts";
import type { Time } from "../../util/time.ts";
import type { RecordedFailure } from "./dumps/recorded-failures.ts";
import { ClusterSigns } from "./objects/one-cluster.ts";
import type { Standing } from "./objects/standing.ts";
import { describeFailure, Omissions } from "./omissions.ts";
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
  /** The namespaces that have a folder with a file for each object. */
  readonly folders = new Set<string>();
  readonly lookups: NameLookup[] = [];
  gap?: Gap;
}

/** The objects of all the files, and what they cover. */
export class Collection {
  readonly records: SnapshotRecord[] = [];
  readonly omissions = new Omissions();
  readonly signs = new ClusterSigns();
  readonly standings = new Set<Standing>();
  serverVersion?: string;
  /** Says what the first file is that holds something else in place of objects, such as a table of kubectl. */
  mistakenFile?: string;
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
    if (!earlier && copies.size === MAX_OBJECTS)
      throw new ShapeError(`there are more ${resource.plural} than the limit of ${MAX_OBJECTS.toLocaleString("en")}`);
    if (!earlier || !isNewer(earlier, copy)) copies.set(qualifiedName(object), copy);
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

  coverByFolder(resource: Resource, namespaces: Iterable<string>): void {
    for (const namespace of namespaces) this.#store(resource).folders.add(namespace);
  }

  noteEvent(time: Time): void {
    this.#newestEvent = Math.max(this.#newestEvent, time);
  }

  addRecord(record: SnapshotRecord): void {
    this.records.push(record);
    for (const omission of record.omissions) this.omissions.add(omission);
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
    const objects = resources.flatMap((each) => this.#objects(each));
    if (of === "Namespace") return objects.flatMap((object) => object.namespace ?? []);
    return objects
      .filter((object) => namespace === undefined || object.namespace === namespace)
      .map(({ name }) => name);
  }

  holdsAny(resource: Resource): boolean {
    return this.#store(resource).copies.size > 0;
  }

  allOmissions(): Omission[] {
    return this.omissions.all((failure) => {
      // A missing fallback kind matters only where its own kind is missing too, and the rules say so there.
      if (failure.resource?.isFallback) return undefined;
      if (failure.resource?.isSeldomNeeded || this.#wasMadeGood(failure)) return undefined;
      // If every kind is there, a failure that names none was probably tried again or was of another command.
      const isUnlikely = !failure.resource && INSPECTED_RESOURCES.every((resource) => this.holdsAny(resource));
      return isUnlikely ? { code: "not-in-input" } : failure;
    });
  }

  listing(resource: Resource): Listing {
    const { lookups, gap } = this.#store(resource);
    const objects = this.#objects(resource);
    if (resource.isFallback) {
      const damage = this.omissions.damageOf(resource);
      // Objects of a fallback kind are used one by one, so nothing is concluded from the absence of one.
      return { resource, objects, covers: [], gap: damage ? { code: "failed", reason: damage } : gap };
    }

    const damage = resource.isAddOn && this.omissions.damageOf(resource);
    if (damage) return { resource, objects, covers: [], gap: { code: "failed", reason: damage } };
    const failure = this.omissions.failuresOf(resource).find((each) => !this.#wasMadeGood(each));
    const covers = resource === Node && this.#nodesAreHandPicked() ? [] : this.#covers(resource, failure !== undefined);
    const isSample = covers.length === 0 && objects.length > 0 && resource.isOnlyEvidence !== true;
    const reason = `the input holds only some of the ${resource.plural}`;
    const inferred: Gap | undefined = isSample ? { code: "not-in-input", reason } : undefined;
    return { resource, objects, covers, lookups, gap: gap ?? (failure ? withoutResource(failure) : inferred) };
  }

  #covers(resource: Resource, hasFailed: boolean): Listing["covers"] {
    const { copies, namespaces, coversAll, emptyIn, folders } = this.#store(resource);
    // Tools write an empty list where a read fails, so it then proves nothing.
    const empty = hasFailed ? [] : [...emptyIn];
    if (coversAll || (empty.includes(undefined) && copies.size === 0)) return "all";
    const listed = [...namespaces, ...empty.filter((namespace) => namespace !== undefined)];
    // A tool that writes lists puts single objects only where something else refers to them.
    return listed.length > 0 ? listed : [...folders];
  }

  /** A cluster soon deletes the pods of a deleted node. If most pods' nodes are absent, they were just not saved. */
  #nodesAreHandPicked(): boolean {
    if (!this.holdsAny(Node) || this.records.some(({ isTimeInferred }) => !isTimeInferred)) return false;
    const nodeNames = this.#objects(Pod).flatMap((pod) => (isFinished(pod) ? [] : (pod.nodeName ?? [])));
    const absent = nodeNames.filter((name) => !this.#store(Node).copies.has(name));
    return absent.length * 2 > nodeNames.length;
  }

  /** A captured terminal can show a read that failed, and then a second try that worked. */
  #wasMadeGood({ resource, namespace }: RecordedFailure): boolean {
    if (!resource) return false;
    const { namespaces } = this.#store(resource);
    return resource.isNamespaced ? namespace !== undefined && namespaces.has(namespace) : this.holdsAny(resource);
  }

  #objects<T extends SlimObject>(resource: Resource<T>): T[] {
    return [...this.#store(resource).copies.values()].map(({ object }) => object as T);
  }

  #store(resource: Resource): KindStore {
    return getOrMake(this.#stores, resource, () => new KindStore());
  }
}

function withoutResource(failure: RecordedFailure): Gap {
  const { code, reason } = describeFailure(failure);
  return { code, reason };
}
