import { Service } from "../../resources/core/service.ts";
import { resourceOfType, RESOURCES } from "../../resources/index.ts";
import type { Resource } from "../../resources/resource.ts";
import { isRecord, ShapeError } from "../../resources/shapes/shape.ts";
import type { Time } from "../../util/time.ts";
import { quoted } from "../../util/words.ts";
import type { Collection } from "./collection.ts";
import type { ObjectFile } from "./dumps/classify.ts";
import { FileCoverage } from "./dumps/coverage.ts";
import { Backlog } from "./parse/backlog.ts";
import type { DocumentSink } from "./parse/document-sink.ts";
import { readRecord } from "./snapshot-record.ts";
import { newestEvent } from "./timestamps.ts";

/** The groups of Kubernetes' own stored objects: those without a dot, and those under k8s.io other than audit logs. */
const BUILT_IN_GROUP = /^[^.]*$|^(?!audit\.).*\.k8s\.io$/;

interface Type {
  readonly kind: string;
  readonly apiVersion?: unknown;
}

/** What the document that is being read has held so far. */
class Contents {
  readonly namespaces = new Map<Resource, Set<string>>();
  readonly untyped = new Backlog();
  itemType?: Type;
  isList = false;
  newestEvent: Time = -Infinity;
}

/** Puts the objects of one file's documents into the collection. */
export class ObjectReader implements DocumentSink {
  /** Whether the file has held a snapshot's record, or an object that rules use. Fallback kinds do not count. */
  hasObjects = false;
  documentCount = 0;
  readonly #collection: Collection;
  readonly #file: ObjectFile;
  readonly #coverage: FileCoverage;
  #contents = new Contents();

  constructor(collection: Collection, file: ObjectFile) {
    this.#collection = collection;
    this.#file = file;
    this.#coverage = new FileCoverage(collection, file.place);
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
    this.documentCount++;
    const contents = this.#contents;
    if (!Array.isArray(value) && !isRecord(value))
      throw fault(line, "it holds something other than Kubernetes objects");
    if (isRecord(value) && !isList(value)) {
      // kubectl writes the keys in alphabetical order, so a list's kind comes after its items.
      if (contents.isList || (!value.kind && "items" in value))
        throw fault(line, "the list has no kind, so it was cut short");
      if (!value.kind) throw fault(line, "a document has no kind");
    }
    // A bare array has no kind, so the path of the file has to supply it.
    const { impliedResource } = this.#file;
    const itemType = Array.isArray(value) ? impliedResource && typeOf(impliedResource) : itemTypeOf(value);
    for (const [item, itemLine] of contents.untyped.entries()) this.#add(item, itemLine, itemType);
    this.#add(value, line, itemType);
    this.#endDocument(isRecord(value) ? value : {}, itemType);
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
    const resource = resourceInUse(type);
    // Custom resources give the same field names other meanings, such as a scheduled startTime.
    const time = resource || BUILT_IN_GROUP.test(groupOf(type) ?? "") ? newestEvent(raw) : -Infinity;
    this.#contents.newestEvent = Math.max(this.#contents.newestEvent, time);
    if (!resource) {
      refuseMisspelt(type, line);
      return;
    }
    if (resource === Service && this.#file.expectation !== "named by the user" && isUnapplied(raw)) return;
    if (!resource.isFallback) this.hasObjects = true;
    try {
      const { namespace } = this.#collection.add(resource, raw, time);
      const { namespaces } = this.#contents;
      namespaces.set(resource, (namespaces.get(resource) ?? new Set<string>()).add(namespace ?? ""));
    } catch (error) {
      if (!(error instanceof ShapeError)) throw error;
      if (!resource.isFallback) throw fault(line, error.message);
      this.#collection.noteDamage(resource, error.message);
    }
  }

  /** A snapshot's record states its time and what it covers. For any other document both are inferred. */
  #endDocument(document: Record<string, unknown>, itemType: Type | undefined): void {
    const record = readRecord(document);
    if (record) {
      this.hasObjects = true;
      this.#collection.addRecord(record);
      return;
    }
    this.#collection.noteEvent(this.#contents.newestEvent);
    const resourceByPlace = isList(document) ? this.#file.place?.resource : undefined;
    this.#coverage.addDocument({
      namespaces: this.#contents.namespaces,
      listedResource: itemType ? resourceInUse(itemType) : resourceByPlace,
      isOnePage: isRecord(document.metadata) && Boolean(document.metadata.continue),
    });
  }
}

function fault(line: number, what: string): ShapeError {
  return new ShapeError(`at line ${line}, ${what}`);
}

/** Whether a Service is a manifest that was never applied. An apiserver gives every Service a UID, and a ClusterIP or `None`. */
function isUnapplied({ metadata, spec }: Record<string, unknown>): boolean {
  const isStored =
    isRecord(metadata) && Boolean(metadata.uid ?? metadata.creationTimestamp ?? metadata.resourceVersion);
  return !isStored && isRecord(spec) && spec.type !== "ExternalName" && !spec.clusterIP && !spec.clusterIPs;
}

function isList({ kind, items }: Record<string, unknown>): boolean {
  return typeof kind === "string" && kind.endsWith("List") && items !== undefined;
}

/** The type of the items of a list such as `PodList`. A plain `List` has none, as each item names its own. */
function itemTypeOf(list: unknown): Type | undefined {
  const kind = isRecord(list) && typeof list.kind === "string" ? /^(.+)List$/.exec(list.kind)?.[1] : undefined;
  return kind === undefined ? undefined : { kind, apiVersion: (list as Type).apiVersion };
}

/** The API group, or undefined if the object has no apiVersion. */
function groupOf({ apiVersion }: Type): string | undefined {
  return typeof apiVersion === "string" ? apiVersion.slice(0, Math.max(0, apiVersion.indexOf("/"))) : undefined;
}

/** Passing over a hand-edited `kind: pod` would silently leave the object out. */
function refuseMisspelt(type: Type, line: number): void {
  const letters = type.kind.normalize("NFKC").replace(/\W/g, "").toLowerCase();
  const meant = RESOURCES.find(({ kind }) => kind.toLowerCase() === letters && resourceInUse({ ...type, kind }));
  if (meant && !meant.isFallback) throw fault(line, `the kind ${quoted(type.kind)} should be spelt ${meant.kind}`);
}

function resourceInUse(type: Type): Resource | undefined {
  return resourceOfType(type.kind, groupOf(type));
}

function typeOf({ kind, apiVersion }: Resource): Type {
  return { kind, apiVersion };
}
