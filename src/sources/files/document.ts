import { isKind, KINDS } from "../../model/kinds.ts";
import type { Kind } from "../../model/objects.ts";
import type { Time } from "../../util/time.ts";
import { quoted } from "../../util/words.ts";
import { isRecord, ShapeError } from "../decode/fields.ts";
import type { Collection } from "./collection.ts";
import type { Expectation } from "./dumps/layout.ts";
import { Backlog } from "./parse/backlog.ts";
import type { Sink } from "./parse/splitter.ts";
import { readRecord } from "./snapshot-record.ts";
import { newestEvent } from "./timestamps.ts";

interface Type {
  readonly kind: string;
  readonly apiVersion?: unknown;
}

/** What the document that is being read has held so far. */
class Contents {
  readonly namespaces = new Map<Kind, Set<string>>();
  readonly untyped = new Backlog();
  itemType?: Type;
  isList = false;
  newestEvent: Time = -Infinity;
}

/** Puts the objects of one file's documents into the collection, and tells it what they cover. */
export class DocumentReader implements Sink {
  /** Whether the file has shown an object that rules use, so that it is no stray. */
  hasObjects = false;
  documents = 0;
  readonly #collection: Collection;
  readonly #expected?: Expectation;
  /** The kind of a bare array's items, if they do not say. */
  readonly #namedKind?: Kind;
  readonly #isNamed: boolean;
  readonly #sliceNamespaces = new Set<string>();
  #hasServices = false;
  #contents = new Contents();

  constructor(
    collection: Collection,
    expected: Expectation | undefined,
    namedKind: Kind | undefined,
    isNamed: boolean,
  ) {
    this.#isNamed = isNamed;
    this.#collection = collection;
    this.#expected = expected;
    this.#namedKind = namedKind;
  }

  listStart(head: unknown): void {
    this.#contents.isList = true;
    this.#contents.itemType = itemTypeOf(head);
  }

  item(value: unknown, line: number): void {
    if (isRecord(value) && !value.kind && !this.#contents.itemType) this.#contents.untyped.add([value, line]);
    else this.#add(value, line, this.#contents.itemType);
  }

  document(value: unknown, line: number): void {
    if (value === null) return;
    this.documents++;
    const contents = this.#contents;
    if (!Array.isArray(value) && !isRecord(value))
      throw fault(line, "it holds something other than Kubernetes objects");
    if (isRecord(value) && !isList(value)) {
      // kubectl writes the keys in alphabetical order, so a list's kind comes after its items.
      if (contents.isList || (!value.kind && "items" in value))
        throw fault(line, "the list has no kind, so it was cut short");
      if (!value.kind) throw fault(line, "a document has no kind");
    }
    const itemType = Array.isArray(value) ? this.#namedKind && { kind: this.#namedKind } : itemTypeOf(value);
    for (const [item, itemLine] of contents.untyped.entries()) this.#add(item, itemLine, itemType);
    this.#add(value, line, itemType);
    this.#cover(isRecord(value) ? value : {}, itemType);
    this.#contents = new Contents();
  }

  /** Takes an object, or a list that came in one piece. */
  #add(value: unknown, line: number, itemType: Type | undefined): void {
    if (Array.isArray(value)) {
      for (const item of value) this.#add(item, line, itemType);
      return;
    }
    if (!isRecord(value)) throw fault(line, "an item should be an object");
    if (isList(value)) {
      if (value.items !== null && !Array.isArray(value.items)) throw fault(line, "items should be a list");
      this.#add(value.items ?? [], line, itemTypeOf(value));
      return;
    }
    const kind = value.kind || itemType?.kind;
    if (typeof kind !== "string") throw fault(line, "an item has no kind");
    this.#addObject(value, { kind, apiVersion: value.apiVersion || itemType?.apiVersion }, line);
  }

  #addObject(raw: Record<string, unknown>, type: Type, line: number): void {
    const kind = kindInUse(type);
    // Custom resources give the same field names other meanings, such as a scheduled startTime.
    const time = kind || /^[^.]*$|^(?!audit\.).*\.k8s\.io$/.test(groupOf(type) ?? "") ? newestEvent(raw) : -Infinity;
    this.#contents.newestEvent = Math.max(this.#contents.newestEvent, time);
    if (!kind) {
      refuseMisspelt(type, line);
      return;
    }
    if (kind === "Service" && !this.#isNamed && isUnapplied(raw)) return;
    this.hasObjects = true;
    try {
      const { namespace } = this.#collection.add(kind, raw, time);
      const { namespaces } = this.#contents;
      namespaces.set(kind, (namespaces.get(kind) ?? new Set<string>()).add(namespace ?? ""));
    } catch (error) {
      throw error instanceof ShapeError ? fault(line, error.message) : error;
    }
  }

  /** Files do not say which namespaces were asked for, so only those that appear in them count as read. */
  #cover(document: Record<string, unknown>, itemType: Type | undefined): void {
    const { namespaces, newestEvent } = this.#contents;
    const record = readRecord(document);
    this.hasObjects ||= record !== undefined;
    if (record) {
      this.#collection.addRecord(record);
      return;
    }
    this.#collection.noteEvent(newestEvent);
    const isOnePage = isRecord(document.metadata) && Boolean(document.metadata.continue);
    if (isOnePage || this.#expected?.holds === "object") return;

    const { kind: expectedKind, namespace: expectedNamespace } = this.#expected ?? {};
    const listed = itemType ? kindInUse(itemType) : isList(document) ? expectedKind : undefined;
    if (listed && !namespaces.has(listed)) this.#collection.coverEmpty(listed, expectedNamespace);
    for (const [kind, seen] of namespaces) this.#collection.cover(kind, KINDS[kind].isNamespaced ? [...seen] : "all");
    if (expectedNamespace === undefined) this.#coverSlices();
  }

  /**
   * A namespace without any slice is the very fault that a stopped controller leaves. But it is proof only if the slices
   * were saved together with the Services, or from more namespaces than one.
   */
  #coverSlices(): void {
    const { namespaces } = this.#contents;
    for (const namespace of namespaces.get("EndpointSlice") ?? []) this.#sliceNamespaces.add(namespace);
    this.#hasServices ||= namespaces.has("Service");
    if (this.#sliceNamespaces.size > (this.#hasServices ? 0 : 1)) this.#collection.cover("EndpointSlice", "all");
  }
}

function fault(line: number, what: string): ShapeError {
  return new ShapeError(`at line ${line}, ${what}`);
}

/** A manifest beside a dump. An apiserver gives every Service a UID, and a ClusterIP or `None`. */
function isUnapplied({ metadata, spec }: Record<string, unknown>): boolean {
  const isStored =
    isRecord(metadata) && Boolean(metadata.uid ?? metadata.creationTimestamp ?? metadata.resourceVersion);
  return !isStored && isRecord(spec) && spec.type !== "ExternalName" && !spec.clusterIP && !spec.clusterIPs;
}

function isList({ kind, items }: Record<string, unknown>): boolean {
  return typeof kind === "string" && kind.endsWith("List") && items !== undefined;
}

/** Undefined for a plain `List`, whose items name their own. */
function itemTypeOf(list: unknown): Type | undefined {
  const kind = isRecord(list) && typeof list.kind === "string" ? /^(.+)List$/.exec(list.kind)?.[1] : undefined;
  return kind === undefined ? undefined : { kind, apiVersion: (list as Type).apiVersion };
}

/** Undefined if the object does not say. */
function groupOf({ apiVersion }: Type): string | undefined {
  return typeof apiVersion === "string" ? apiVersion.slice(0, Math.max(0, apiVersion.indexOf("/"))) : undefined;
}

/** Passing over a hand-edited `kind: pod` would silently leave the object out. */
function refuseMisspelt(type: Type, line: number): void {
  const letters = type.kind.normalize("NFKC").replace(/\W/g, "").toLowerCase();
  const meant = Object.keys(KINDS).find((kind) => kind.toLowerCase() === letters && kindInUse({ ...type, kind }));
  if (meant) throw fault(line, `the kind ${quoted(type.kind)} should be spelt ${meant}`);
}

/** Other groups have kinds named Service, Node and IPAddress too. */
function kindInUse(type: Type): Kind | undefined {
  const [{ kind }, group] = [type, groupOf(type)];
  if (!isKind(kind)) return undefined;
  return group === undefined || group === KINDS[kind].group || (kind === "Event" && group === "events.k8s.io")
    ? kind
    : undefined;
}
