import { isRecord } from "../../resources/shapes/shape.ts";
import { withAPINames } from "./dialects.ts";
import type { FileIntake } from "./intake.ts";
import { inferredType, itemTypeOf, type ObjectType, resourceInUse, typeOf } from "./object-type.ts";
import { Backlog } from "./parse/backlog.ts";
import { type DocumentSink, faultAt } from "./parse/document-sink.ts";
import type { Format } from "./parse/text.ts";

type Raw = Record<string, unknown>;

/** The list whose items are arriving one by one. */
interface OpenList {
  readonly itemType?: ObjectType;
  /** The items without a kind, which wait for the list's own. */
  readonly untyped: Backlog;
}

/** Finds the objects in one file's documents, works out their types, and hands them to the intake. */
export class ObjectReader implements DocumentSink {
  documentCount = 0;
  readonly #intake: FileIntake;
  readonly #syntax: Format["syntax"];
  #list?: OpenList;

  constructor(intake: FileIntake, syntax: Format["syntax"]) {
    this.#intake = intake;
    this.#syntax = syntax;
  }

  noise(line: string): void {
    this.#intake.addNoise(line);
  }

  listStart(head: unknown): void {
    this.#list = { itemType: itemTypeOf(inAPIForm(head)), untyped: new Backlog() };
  }

  item(value: unknown, line: number): void {
    const list = this.#list;
    if (list && !list.itemType && isRecord(value) && !value.kind) list.untyped.add([value, line]);
    else this.#add(value, line, list?.itemType);
  }

  document(saved: unknown, line: number): void {
    const value = inAPIForm(saved);
    if (value === null) return;
    this.documentCount++;
    const list = this.#list;
    this.#list = undefined;
    if (!Array.isArray(value) && !isRecord(value))
      throw faultAt(line, "it holds something other than Kubernetes objects");
    if (isRecord(value) && this.#isCutShort(value, list !== undefined))
      throw faultAt(line, "the list has no kind, so it was cut short");

    // A bare array has no kind, so the path of the file has to supply it.
    const { impliedResource, place } = this.#intake.file;
    const itemType = Array.isArray(value) ? impliedResource && typeOf(impliedResource) : itemTypeOf(value);
    for (const [item, itemLine] of list?.untyped.entries() ?? []) this.#add(item, itemLine, itemType);
    this.#add(value, line, Array.isArray(value) ? itemType : undefined, "a document");

    const isWholeList = Array.isArray(value) || isList(value);
    const listedResource = itemType ? resourceInUse(itemType) : place?.resource;
    this.#intake.endDocument(isRecord(value) ? value : {}, isWholeList, isWholeList ? listedResource : undefined);
  }

  /**
   * kubectl writes the keys in alphabetical order, so a list's kind comes after its items. A list that never had a kind
   * has no apiVersion either, and in YAML its metadata shows that the end is there.
   */
  #isCutShort(document: Raw, hadItems: boolean): boolean {
    if (document.kind) return hadItems && !isList(document);
    if (!("items" in document) || this.#syntax === "json") return false;
    return Boolean(document.apiVersion) || !("metadata" in document);
  }

  /** Takes an object, or a list that came in one piece. */
  #add(saved: unknown, line: number, itemType: ObjectType | undefined, what: string = "an item"): void {
    const value = inAPIForm(saved);
    if (Array.isArray(value)) {
      for (const item of value) this.#add(item, line, itemType);
      return;
    }
    if (!isRecord(value)) throw faultAt(line, "an item should be an object");
    if (isList(value)) {
      const items = value.items === "null" ? null : value.items;
      if (items !== null && !Array.isArray(items)) throw faultAt(line, "items should be a list");
      this.#add(items ?? [], line, itemTypeOf(value));
      return;
    }
    const type = this.#typeOf(value, itemType);
    if (!type) throw faultAt(line, `${what} has no kind`);
    this.#intake.addObject(value, type, line);
  }

  #typeOf(raw: Raw, itemType: ObjectType | undefined): ObjectType | undefined {
    const kind = raw.kind || itemType?.kind;
    if (typeof kind === "string") return { kind, apiVersion: raw.apiVersion || itemType?.apiVersion };
    return kind ? undefined : inferredType(raw, this.#intake.file.impliedResource);
  }
}

function isList({ kind, items }: Raw): boolean {
  return items !== undefined && (!kind || (typeof kind === "string" && kind.endsWith("List")));
}

function inAPIForm(value: unknown): unknown {
  return isRecord(value) ? withAPINames(value) : value;
}
