import { Node } from "../../../resources/core/node.ts";
import { resourceWithKey } from "../../../resources/index.ts";
import { describeRaw, isOfResource, type Resource, type SlimObject } from "../../../resources/resource.ts";
import { isRecord, ShapeError } from "../../../resources/shapes/shape.ts";
import { getOrMake } from "../../../util/collections.ts";
import type { Time } from "../../../util/time.ts";
import { quoted } from "../../../util/words.ts";
import type { Collection } from "../collection.ts";
import type { ObjectFile } from "../dumps/classify.ts";
import { FileCoverage } from "../dumps/coverage.ts";
import { failureInLine, failureInStatus, type RecordedFailure } from "../dumps/recorded-failures.ts";
import { Backlog } from "../parse/backlog.ts";
import { faultAt } from "../parse/document-sink.ts";
import { readRecord } from "../snapshot-record.ts";
import { withRealNulls } from "./null-as-text.ts";
import { groupOf, misspeltResource, type ObjectType, resourceInUse } from "./object-type.ts";
import type { Part } from "./one-cluster.ts";
import { signOfRewriting } from "./rewritten.ts";
import { hasClusterObjects, isUsed, type Standing, standingOf } from "./standing.ts";
import { newestEvent } from "./timestamps.ts";

type Raw = Record<string, unknown>;

/** The groups of Kubernetes' own stored objects: those without a dot, and those under k8s.io other than audit logs. */
const BUILT_IN_GROUP = /^[^.]*$|^(?!audit\.).*\.k8s\.io$/;

/** What the document that is being read has held so far. */
class Contents implements Part {
  readonly fileName: string;
  readonly nodes: Node[] = [];
  readonly namespaces = new Map<Resource, Set<string>>();
  /** Whether it has objects that were not added, so that it is no empty list. */
  hasOthers = false;
  newestEvent: Time = -Infinity;

  constructor(fileName: string) {
    this.fileName = fileName;
  }
}

/** An object that may be a manifest, with the key of its resource. */
type SetAside = readonly [key: string, standing: Standing, raw: Raw];

/** Checks the objects of one file and puts them into the collection, with what the file covers. */
export class FileIntake {
  /** Whether the file has held a snapshot's record, or an object that does more than add evidence. */
  hasObjects = false;
  /** Whether it has told of a read that failed. */
  hasRecordedFailure = false;
  readonly file: ObjectFile;
  readonly #collection: Collection;
  readonly #coverage: FileCoverage;
  readonly #standings = new Set<Standing>();
  #setAside?: Backlog;
  #isSnapshot = false;
  #contents: Contents;

  constructor(collection: Collection, file: ObjectFile) {
    this.file = file;
    this.#collection = collection;
    this.#coverage = new FileCoverage(collection, file);
    this.#contents = new Contents(file.name);
  }

  /** Takes a line from between the documents, where kubectl's stderr may tell of a read that failed. */
  addNoise(line: string): void {
    this.#addFailure(failureInLine(line));
  }

  addObject(raw: Raw, type: ObjectType, line: number): void {
    const resource = resourceInUse(type);
    if (!resource) {
      this.#addUnused(raw, type, line);
      return;
    }
    const standing = standingOf(resource, raw);
    this.#standings.add(standing);
    this.#collection.standings.add(standing);
    const isInDoubt = standing === "manifest" || (standing === "unclear" && !hasClusterObjects(this.#standings));
    if (isInDoubt) {
      (this.#setAside ??= new Backlog()).add([[resource.key, standing, raw] satisfies SetAside, line]);
      this.#contents.hasOthers = true;
    } else this.#admit(resource, raw, line);
  }

  /** A snapshot's record states its time and what it covers. For any other document both are inferred. */
  endDocument(document: Raw, listedResource: Resource | undefined): void {
    const contents = this.#contents;
    this.#contents = new Contents(this.file.name);
    const record = readRecord(document);
    if (record) {
      this.hasObjects = true;
      this.#isSnapshot = true;
      this.#collection.addRecord(record);
      this.#collection.signs.addSnapshot(record, contents);
      return;
    }

    const token = isRecord(document.metadata) ? document.metadata.continue : undefined;
    const isOnePage = Boolean(token) && token !== "null";
    if (isOnePage && contents.namespaces.size > 0)
      this.#collection.omissions.addFile("one page", this.file.name, listedResource);
    this.#collection.noteEvent(contents.newestEvent);
    if (isOnePage) return;
    this.#coverage.addDocument(contents.namespaces, contents.hasOthers ? undefined : listedResource);
    // A plain list of nodes alone may be one pool's, but a typed list or one with other kinds is the whole cluster's.
    if (listedResource === Node || contents.namespaces.size > 1) this.#collection.signs.addNodeList(contents);
  }

  get hasObjectsInDoubt(): boolean {
    return this.#setAside !== undefined;
  }

  /** Decides on the objects that may be manifests. That takes the whole input, so it is called after the last file. */
  settleObjectsInDoubt(): void {
    const around = { isFileNamed: this.file.isNamed, inFile: this.#standings, inInput: this.#collection.standings };
    for (const [entry, line] of this.#setAside?.entries() ?? []) {
      const [key, standing, raw] = entry as SetAside;
      const resource = resourceWithKey(key) as Resource;
      if (this.#isSnapshot || isUsed(standing, around)) this.#admit(resource, raw, line);
      else if (!resource.isSeldomNeeded) this.#collection.omissions.addFile("manifests", this.file.name);
    }
    if (!this.#isSnapshot) this.#coverage.addDocument(this.#contents.namespaces, undefined);
  }

  #addUnused(raw: Raw, type: ObjectType, line: number): void {
    const meant = misspeltResource(type);
    if (meant && !meant.isOnlyEvidence)
      throw faultAt(line, `the kind ${quoted(type.kind)} should be spelt ${meant.kind}`);
    if (groupOf(type) === "network-inspect") {
      this.#collection.mistakenFile ??= `${this.file.name} is a result of this plugin, and no snapshot`;
    }
    // Custom resources give the same field names other meanings, such as a scheduled startTime.
    if (!BUILT_IN_GROUP.test(groupOf(type) ?? "")) return;
    this.#contents.newestEvent = Math.max(this.#contents.newestEvent, newestEvent(raw));
    if (type.kind === "Namespace") this.#collection.signs.addObject(type.kind, raw, this.#contents);
    if (type.kind === "Status") this.#addFailure(failureInStatus(raw));
  }

  #addFailure(failure: RecordedFailure | undefined): void {
    if (!failure || !(this.file.errorsCount || this.hasObjects)) return;
    this.hasRecordedFailure = true;
    this.#collection.omissions.addFailure(failure);
  }

  #admit(resource: Resource, raw: Raw, line: number): void {
    const contents = this.#contents;
    const time = newestEvent(raw);
    contents.newestEvent = Math.max(contents.newestEvent, time);
    if (!resource.isOnlyEvidence) this.hasObjects = true;
    try {
      const sign = signOfRewriting(resource, raw);
      if (sign) throw new ShapeError(`in ${describeRaw(resource.kind, raw)}, ${sign}`);
      const object = this.#decode(resource, raw, time);
      getOrMake(contents.namespaces, resource, () => new Set<string>()).add(object.namespace ?? "");
      if (isOfResource(object, Node)) contents.nodes.push(object);
      this.#collection.signs.addObject(resource.key, raw, contents);
    } catch (error) {
      if (!(error instanceof ShapeError)) throw error;
      if (!resource.isOnlyEvidence) throw faultAt(line, error.message);
      contents.hasOthers = true;
      this.#collection.omissions.addDamagedObject(resource, error.message);
    }
  }

  #decode(resource: Resource, raw: Raw, time: Time): SlimObject {
    if (this.file.place?.tool !== "Rancher") {
      try {
        return this.#collection.add(resource, raw, time);
      } catch (error) {
        // A file that was copied out of a Rancher bundle shows its origin only by failing here.
        if (!(error instanceof ShapeError)) throw error;
      }
    }
    return this.#collection.add(resource, withRealNulls(raw), time);
  }
}
