import { Pod } from "../resources/core/pod.ts";
import { kindKey, type KindRef, type Named, qualifiedName } from "../resources/reference.ts";
import type { Resource, SlimObject } from "../resources/resource.ts";
import type { PodView } from "./pod-view.ts";
import type { Coverage, Gap, Listing, NameLookup, Omission, Place, Supplied } from "./source.ts";

interface KindRecord {
  readonly objects: Map<string, SlimObject>;
  /** The namespaces that were read whole. */
  readonly namespaces: Set<string>;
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
  lookups: new Map(),
  coversAll: false,
};

function copyOf(record: KindRecord): KindRecord {
  const { objects, namespaces, lookups } = record;
  return { ...record, objects: new Map(objects), namespaces: new Set(namespaces), lookups: new Map(lookups) };
}

/** The objects that were read, with a record of what was not, because an unread kind is not an empty one. */
export class Snapshot {
  readonly supplied: Supplied;
  /** What `--exec` saw inside each pod, by the pod's qualified name. */
  readonly views?: ReadonlyMap<string, PodView>;
  /** Whether some objects come from the apiserver's cache, which can be behind. */
  readonly hasCachedObjects: boolean;
  #unread: readonly Omission[];
  /** By the key of their resource. */
  readonly #records: Map<string, KindRecord>;
  /** The nodes whose pods were all read. */
  readonly #coveredNodes: Set<string>;

  /** Of two objects with one name, the one in the later listing is kept. */
  constructor(
    listings: readonly Listing[],
    supplied: Supplied = {},
    earlier?: Snapshot,
    views: Snapshot["views"] = earlier?.views,
  ) {
    this.views = views;
    this.supplied = supplied;
    this.#unread = earlier?.unread ?? [];
    this.hasCachedObjects = earlier?.hasCachedObjects === true || listings.some(({ isCached }) => isCached);
    this.#records = new Map(earlier ? earlier.#records : []);
    this.#coveredNodes = new Set(earlier ? earlier.#coveredNodes : []);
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

  withViews(views: ReadonlyMap<string, PodView>): Snapshot {
    return new Snapshot([], this.supplied, this, views);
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

  /** Why the kind is unread in that namespace or, given none, in every namespace. Undefined if it was read. */
  gap({ key, plural }: Resource, namespace?: string): Gap | undefined {
    const { coversAll, namespaces, gap } = this.#record(key);
    if (coversAll || (namespace === undefined ? namespaces.size > 0 : namespaces.has(namespace))) return undefined;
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
    const { coversAll, namespaces, mayLackSome, lookups, gap } = this.#record(resource.key);
    const covers = coversAll ? "all" : [...namespaces].sort();
    return { resource, covers, mayLackSome, lookups: [...lookups.values()], gap };
  }

  holdsAllPodsOn(nodeName: string): boolean {
    return this.coversAllNamespaces(Pod) || this.#coveredNodes.has(nodeName);
  }

  #add({ resource, objects, covers, coversNode, mayLackSome, lookups = [], replaces, gap }: Listing): void {
    const record = this.#record(resource.key);
    if (replaces) forget(record, replaces);
    for (const object of objects) record.objects.set(qualifiedName(object), object);
    for (const lookup of lookups) record.lookups.set(qualifiedName(lookup), lookup);
    if (covers === "all") record.coversAll = true;
    else for (const namespace of covers) record.namespaces.add(namespace);
    if (coversNode !== undefined) this.#coveredNodes.add(coversNode);
    record.mayLackSome ??= mayLackSome;
    record.gap ??= gap;
  }

  #record(key: string): KindRecord {
    return this.#records.get(key) ?? NOTHING_READ;
  }
}

function forget({ objects }: KindRecord, { namespace, name }: Place): void {
  for (const [key, object] of objects) {
    const isInNamespace = namespace === undefined || namespace === object.namespace;
    if (isInNamespace && (name === undefined || name === object.name)) objects.delete(key);
  }
}
