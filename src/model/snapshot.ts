import { KINDS } from "./kinds.ts";
import { type ClusterObject, type Kind, type ObjectOf, qualifiedName } from "./objects.ts";
import type { PodView } from "./pod-view.ts";
import type { Gap, Listing, Place, Supplied } from "./source.ts";

interface KindRecord {
  readonly objects: Map<string, ClusterObject>;
  readonly namespaces: Set<string>;
  coversAll: boolean;
  gap?: Gap;
}

/** The objects that were read, with a record of what was not: an unread kind is not an empty one. */
export class Snapshot {
  readonly supplied: Supplied;
  /** By pod, and only with `--exec`. */
  readonly views?: ReadonlyMap<string, PodView>;
  readonly #records: Map<Kind, KindRecord>;
  readonly #coveredNodes: Set<string | undefined>;

  /** Of two objects with one name, the one in the later listing is kept. */
  constructor(
    listings: readonly Listing[],
    supplied: Supplied = {},
    earlier?: Snapshot,
    views: Snapshot["views"] = earlier?.views,
  ) {
    this.views = views;
    this.supplied = supplied;
    this.#records = new Map(earlier ? earlier.#records : []);
    this.#coveredNodes = new Set(earlier ? earlier.#coveredNodes : []);
    // The kinds that no listing adds to stay shared with the earlier snapshot.
    for (const kind of new Set(listings.map((listing) => listing.kind))) {
      const { objects, namespaces, ...rest } = this.#record(kind);
      this.#records.set(kind, { ...rest, objects: new Map(objects), namespaces: new Set(namespaces) });
    }
    for (const { kind, objects, covers, coversNode, replaces, gap } of listings) {
      this.#coveredNodes.add(coversNode);
      const record = this.#record(kind);
      if (replaces) forget(record, replaces);
      for (const object of objects) record.objects.set(qualifiedName(object), object);
      if (covers === "all") record.coversAll = true;
      else for (const namespace of covers) record.namespaces.add(namespace);
      record.gap ??= gap;
    }
  }

  with(listings: readonly Listing[]): Snapshot {
    return listings.length === 0 ? this : new Snapshot(listings, this.supplied, this);
  }

  withViews(views: ReadonlyMap<string, PodView>): Snapshot {
    return new Snapshot([], this.supplied, this, views);
  }

  all<K extends Kind>(kind: K): ObjectOf<K>[] {
    return [...this.#record(kind).objects.values()] as ObjectOf<K>[];
  }

  get<K extends Kind>(kind: K, name: string, namespace?: string): ObjectOf<K> | undefined {
    return this.#record(kind).objects.get(qualifiedName({ namespace, name })) as ObjectOf<K> | undefined;
  }

  /** Why the kind is unread in that namespace or, given none, everywhere. Undefined if it was read. */
  gap(kind: Kind, namespace?: string): Gap | undefined {
    const { coversAll, namespaces, gap } = this.#record(kind);
    if (coversAll || (namespace === undefined ? namespaces.size > 0 : namespaces.has(namespace))) return undefined;
    const where = namespaces.size > 0 ? " of the namespace concerned" : "";
    return gap ?? { code: "not-in-input", reason: `the input holds no ${KINDS[kind].plural}${where}` };
  }

  coversAllNamespaces(kind: Kind): boolean {
    return this.#record(kind).coversAll;
  }

  /** What was read of each kind, and what went wrong. */
  reads(): Pick<Listing, "kind" | "covers" | "gap">[] {
    return (Object.keys(KINDS) as Kind[]).map((kind) => {
      const { coversAll, namespaces, gap } = this.#record(kind);
      return { kind, covers: coversAll ? "all" : [...namespaces].sort(), gap };
    });
  }

  holdsAllPodsOn(nodeName: string): boolean {
    return this.coversAllNamespaces("Pod") || this.#coveredNodes.has(nodeName);
  }

  #record(kind: Kind): KindRecord {
    let record = this.#records.get(kind);
    if (!record) this.#records.set(kind, (record = { objects: new Map(), namespaces: new Set(), coversAll: false }));
    return record;
  }
}

function forget({ objects }: KindRecord, { namespace, name }: Place): void {
  for (const [key, object] of objects) {
    if ((namespace ?? object.namespace) === object.namespace && (name ?? object.name) === object.name)
      objects.delete(key);
  }
}
