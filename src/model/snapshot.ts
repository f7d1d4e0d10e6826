import { Pod } from "../resources/core/pod.ts";
import { labelTexts } from "../resources/metadata.ts";
import { kindKey, type KindRef, type Named, qualifiedName } from "../resources/reference.ts";
import type { Resource, SlimObject } from "../resources/resource.ts";
import type { Labels } from "../resources/shapes/structures.ts";
import {
  type Coverage,
  type Gap,
  isInPlace,
  type Listing,
  type NameLookup,
  type Omission,
  type Place,
  type Selection,
  type Supplied,
} from "./source.ts";

interface KindRecord {
  readonly objects: Map<string, SlimObject>;
  /** The namespaces that were read whole. */
  readonly namespaces: Set<string>;
  /** The selections by labels that were read whole, by `selectionKey`. */
  readonly selections: Map<string, Selection>;
  /** The objects that were asked for by name. */
  readonly lookups: Map<string, NameLookup>;
  coversAll: boolean;
  mayLackSome?: true;
  /** The first read that went wrong. */
  gap?: Gap;
}

const NOTHING_READ: Readonly<KindRecord> = {
  objects: new Map(),
  namespaces: new Set(),
  selections: new Map(),
  lookups: new Map(),
  coversAll: false,
};

function copyOf(record: KindRecord): KindRecord {
  return {
    ...record,
    objects: new Map(record.objects),
    namespaces: new Set(record.namespaces),
    selections: new Map(record.selections),
    lookups: new Map(record.lookups),
  };
}

function selectionKey({ namespace, labels }: Selection): string {
  return JSON.stringify([namespace, labelTexts(labels).sort()]);
}

/** The objects that were read, with a record of what was not, because an unread kind is not an empty one. */
export class Snapshot {
  readonly supplied: Supplied;
  /** What `oncePerSnapshot` has worked out. Each fact has its own place, which is quicker to look up than a key. */
  readonly derived: ({ readonly fact: unknown } | undefined)[] = [];
  #unread: readonly Omission[];
  /** By the key of their resource. */
  readonly #records: Map<string, KindRecord>;
  /** The nodes whose pods were all read. */
  readonly #coveredNodes: Set<string>;
  /** The IPs for which all pods that list them first were read. */
  readonly #coveredIPs: Set<string>;

  /** Of two objects with one name, the one in the later listing is kept. */
  constructor(listings: readonly Listing[], supplied: Supplied = {}, earlier?: Snapshot) {
    this.supplied = supplied;
    this.#unread = earlier?.unread ?? [];
    this.#records = new Map(earlier ? earlier.#records : []);
    this.#coveredNodes = new Set(earlier ? earlier.#coveredNodes : []);
    this.#coveredIPs = new Set(earlier ? earlier.#coveredIPs : []);
    // Only the kinds that a listing adds to are copied. The others stay shared with the earlier snapshot.
    for (const { key } of new Set(listings.map((listing) => listing.resource))) {
      this.#records.set(key, copyOf(this.#record(key)));
    }
    for (const listing of listings) this.#add(listing);
  }

  with(listings: readonly Listing[]): Snapshot {
    return listings.length === 0 ? this : new Snapshot(listings, this.supplied, this);
  }

  /** A copy that holds nothing of the listings' kinds but what the listings say. */
  replacing(listings: readonly Listing[], supplied: Supplied): Snapshot {
    const copy = new Snapshot([], supplied, this);
    for (const listing of listings) {
      copy.#records.set(listing.resource.key, copyOf(NOTHING_READ));
      copy.#add(listing);
    }
    return copy;
  }

  /** A copy with the objects of a kind in the order in which the apiserver lists them. */
  sorted({ key }: Resource): Snapshot {
    const copy = new Snapshot([], this.supplied, this);
    const record = this.#record(key);
    const entries = [...record.objects].sort(([a], [b]) => (a < b ? -1 : 1));
    copy.#records.set(key, { ...record, objects: new Map(entries) });
    return copy;
  }

  /** What was forbidden, failed, malformed or cut off, as far as it bears on the run that read this. */
  get unread(): readonly Omission[] {
    return this.#unread;
  }

  withUnread(unread: readonly Omission[]): Snapshot {
    if (unread.length === 0) return this;
    const copy = new Snapshot([], this.supplied, this);
    copy.#unread = [...this.#unread, ...unread];
    return copy;
  }

  all<T extends SlimObject>({ key }: Resource<T>): T[] {
    return [...this.#record(key).objects.values()] as T[];
  }

  get<T extends SlimObject>({ key }: Resource<T>, name: string, namespace?: string): T | undefined {
    return this.#record(key).objects.get(qualifiedName({ namespace, name })) as T | undefined;
  }

  holdsAny({ key }: Resource): boolean {
    return this.#record(key).objects.size > 0;
  }

  /** The object that a reference names. */
  find(ref: KindRef & Named): SlimObject | undefined {
    return this.#record(kindKey(ref)).objects.get(qualifiedName(ref));
  }

  /**
   * Why the kind is unread in that namespace or, given none, in every namespace. Undefined if it was read. Given labels,
   * it is enough that the objects with those labels were read.
   */
  gap({ key, plural }: Resource, namespace?: string, labels?: Labels): Gap | undefined {
    const { coversAll, namespaces, selections, gap } = this.#record(key);
    if (coversAll || (namespace === undefined ? namespaces.size + selections.size > 0 : namespaces.has(namespace))) {
      return undefined;
    }
    if (labels && selections.has(selectionKey({ namespace, labels }))) return undefined;
    const where = namespaces.size > 0 ? " of the namespace concerned" : "";
    return gap ?? { code: "not-in-input", reason: `the input holds no ${plural}${where}` };
  }

  /** Why one object is not there. Undefined if it is. */
  gapOfObject(resource: Resource, object: Named): Gap | undefined {
    const { objects, lookups, gap } = this.#record(resource.key);
    const name = qualifiedName(object);
    if (objects.has(name)) return undefined;
    const what = `${resource.singular} ${name}`;
    const lookup = lookups.get(name);
    if (lookup) return lookup.gap ?? { code: "not-applicable", reason: `the cluster has no ${what}` };
    // Where lookups are on record, the kind's failure is that of another object.
    const failure = lookups.size === 0 ? gap : undefined;
    return failure ?? { code: "not-in-input", reason: `the input holds no ${what}` };
  }

  /** Whether the object would be here if it existed, because its namespace was listed or it was asked for by name. */
  hasLookedFor(resource: Resource, object: Named): boolean {
    const lookup = this.#record(resource.key).lookups.get(qualifiedName(object));
    return (lookup !== undefined && !lookup.gap) || !this.gap(resource, object.namespace);
  }

  /** Whether the kind comes from files that may have been saved with a selector, names or one namespace. */
  mayLackSome({ key }: Resource): boolean {
    return this.#record(key).mayLackSome === true;
  }

  /** Whether an object that was not read does not exist, in that namespace or, given none, in any. */
  provesAbsence(resource: Resource, namespace?: string): boolean {
    const isListed = namespace === undefined ? this.coversAllNamespaces(resource) : !this.gap(resource, namespace);
    return isListed && !this.mayLackSome(resource);
  }

  /** What went wrong in reading the kind, even if a narrower read then succeeded. */
  failureOf({ key }: Resource): Gap | undefined {
    return this.#record(key).gap;
  }

  coversAllNamespaces({ key }: Resource): boolean {
    return this.#record(key).coversAll;
  }

  /** What was read of a kind, and what went wrong. */
  coverageOf(resource: Resource): Coverage {
    const { coversAll, namespaces, mayLackSome, lookups, selections, gap } = this.#record(resource.key);
    const covers = coversAll ? "all" : [...namespaces].sort();
    const further = [...selections.values()].filter(({ namespace = "" }) => !coversAll && !namespaces.has(namespace));
    return { resource, covers, mayLackSome, lookups: [...lookups.values()], selections: further, gap };
  }

  holdsAllPodsOn(nodeName: string): boolean {
    return this.coversAllNamespaces(Pod) || this.#coveredNodes.has(nodeName);
  }

  holdsAllPodsWith(podIP: string): boolean {
    return this.coversAllNamespaces(Pod) || this.#coveredIPs.has(podIP);
  }

  #add(listing: Listing): void {
    const { resource, objects, covers, mayLackSome, lookups = [], replaces, gap } = listing;
    const { coversNode, coversIP, selections = [] } = listing;
    const record = this.#record(resource.key);
    if (replaces) forgetDeleted(record, replaces, objects);
    for (const object of objects) record.objects.set(qualifiedName(object), object);
    for (const lookup of lookups) record.lookups.set(qualifiedName(lookup), lookup);
    if (covers === "all") record.coversAll = true;
    else for (const namespace of covers) record.namespaces.add(namespace);
    if (coversNode !== undefined) this.#coveredNodes.add(coversNode);
    if (coversIP !== undefined) this.#coveredIPs.add(coversIP);
    for (const selection of selections) record.selections.set(selectionKey(selection), selection);
    record.mayLackSome ??= mayLackSome;
    record.gap ??= gap;
  }

  #record(key: string): KindRecord {
    return this.#records.get(key) ?? NOTHING_READ;
  }
}

/** The objects that are listed again keep their places, so that a second read does not reorder a report. */
function forgetDeleted({ objects }: KindRecord, place: Place, listed: readonly SlimObject[]): void {
  const kept = new Set(listed.map(qualifiedName));
  for (const [key, object] of objects) if (isInPlace(object, place) && !kept.has(key)) objects.delete(key);
}
