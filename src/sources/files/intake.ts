import { EndpointSlice } from "../../resources/core/endpoint-slice.ts";
import { Node } from "../../resources/core/node.ts";
import { Pod } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { isPolicyOrRoute, resourceWithKey } from "../../resources/index.ts";
import { describeRaw, type Resource } from "../../resources/resource.ts";
import { isRecord, ShapeError } from "../../resources/shapes/shape.ts";
import { getOrMake } from "../../util/collections.ts";
import type { Time } from "../../util/time.ts";
import { quoted } from "../../util/words.ts";
import { newestEvent } from "./clock.ts";
import type { Collection } from "./collection.ts";
import { signOfRewriting, withRealNulls } from "./dialects.ts";
import { type DumpPlace, namedAfterResource } from "./layout.ts";
import { groupOf, misspeltResource, type ObjectType, resourceInUse } from "./object-type.ts";
import type { Part } from "./one-cluster.ts";
import { Backlog } from "./parse/backlog.ts";
import { faultAt } from "./parse/document-sink.ts";
import { hasClusterObjects, hasContent, type Provenance, provenanceOf } from "./provenance.ts";
import { failureInLine, failureInStatus, type RecordedFailure } from "./recorded-failures.ts";
import { readRecord } from "./snapshot-record.ts";
import type { Member } from "./unpack/walk.ts";

type Raw = Record<string, unknown>;

export interface ObjectFile extends Member {
  readonly place?: DumpPlace;
  /** The kind of those objects in it that name none. */
  readonly impliedResource?: Resource;
  /** Whether an error in it tells of objects that are missing. One that some stray script printed does not. */
  readonly errorsCount: boolean;
  readonly hasNullAsText: boolean;
}

/** The groups of Kubernetes' own stored objects: those without a dot, and those under k8s.io other than audit logs. */
const BUILT_IN_GROUP = /^[^.]*$|^(?!audit\.).*\.k8s\.io$/;

/** What the document that is being read has held so far. */
interface Contents extends Part {
  /** The namespaces in which objects of each kind appeared. */
  readonly namespaces: Map<Resource, Set<string>>;
  /** Whether it has objects that were not added, so that it is no empty list. */
  hasOthers: boolean;
  newestEvent: Time;
}

function noContents(fileName: string): Contents {
  return { fileName, nodes: [], namespaces: new Map(), hasOthers: false, newestEvent: -Infinity };
}

/** An object that may be a manifest, with the key of its resource. */
type SetAside = readonly [key: string, provenance: Provenance, raw: Raw];

/** Checks the objects of one file and puts them into the collection, with what the file covers. */
export class FileIntake {
  /** Whether the file has held a snapshot's record, or an object that does more than add evidence. */
  hasObjects = false;
  /** Whether it has told of a read that failed. */
  hasRecordedFailure = false;
  /** In the order of the file. */
  readonly podNames: string[] = [];
  readonly file: ObjectFile;
  readonly #collection: Collection;
  readonly #provenances = new Set<Provenance>();
  #setAside?: Backlog;
  #isSnapshot = false;
  /** Whether it starts as the output of `kubectl cluster-info dump` does. Undefined before its first document. */
  #startsAsDump?: boolean;
  #contents: Contents;

  constructor(collection: Collection, file: ObjectFile) {
    this.file = file;
    this.#collection = collection;
    this.#contents = noContents(file.name);
  }

  /** Takes a line from between the documents, where kubectl's stderr may tell of a read that failed. */
  addNoise(line: string): void {
    this.#addFailure(failureInLine(line));
  }

  addObject(saved: Raw, type: ObjectType, line: number): void {
    const resource = resourceInUse(type);
    if (!resource) {
      this.#addUnused(saved, type, line);
      return;
    }
    const raw = this.file.hasNullAsText || Object.values(saved).includes("null") ? withRealNulls(saved) : saved;
    const provenance = provenanceOf(resource, raw);
    this.#provenances.add(provenance);
    this.#collection.provenances.add(provenance);
    const isInDoubt = provenance === "manifest" || (provenance === "unclear" && !hasClusterObjects(this.#provenances));
    if (isInDoubt) {
      (this.#setAside ??= new Backlog()).add([[resource.key, provenance, raw] satisfies SetAside, line]);
      this.#contents.hasOthers = true;
    } else this.#admit(resource, raw, line);
  }

  /**
   * A snapshot's record states its time and what it covers. For any other document both are inferred. `document` is
   * empty for a bare array, and `listed` is the kind that it is a list of, if that is known.
   */
  endDocument(document: Raw, isList: boolean, listed: Resource | undefined): void {
    const contents = this.#contents;
    this.#contents = noContents(this.file.name);
    const record = readRecord(document);
    if (record) {
      this.hasObjects = true;
      this.#isSnapshot = true;
      this.#collection.addRecord(record);
      this.#collection.signs.addSnapshot(record, contents);
      return;
    }

    this.#collection.clock.note(contents.newestEvent);
    const { namespaces } = contents;
    const token = isRecord(document.metadata) ? document.metadata.continue : undefined;
    if (token && token !== "null") {
      for (const resource of new Set([...namespaces.keys(), ...(listed ? [listed] : [])]))
        this.#collection.omitFile(this.file.name, "only one page of a list", resource);
      return;
    }
    // kubectl get writes a plain List. Any other list is as an apiserver gave it.
    const isTyped = isList && (document.kind ? document.kind !== "List" : "metadata" in document);
    if (this.#startsAsDump && isTyped) this.#collection.cover(Node, "all", true);
    this.#cover(contents, contents.hasOthers ? undefined : listed, isList, isTyped);
    this.#startsAsDump ??= isTyped && namespaces.has(Node);
    // A plain list of nodes alone may be one pool's, but a typed list or one with other kinds is the whole cluster's.
    if (listed === Node || namespaces.size > 1) this.#collection.signs.addNodeList(contents);
  }

  /** Files do not say which namespaces were asked for, so only those that appear in them or in their paths count as read. */
  #cover({ namespaces }: Contents, listed: Resource | undefined, isList: boolean, isTyped: boolean): void {
    const { place, path, innerPath } = this.file;
    // A file of one object says something of the others only if it comes with the rest of its folder.
    const hasItsFolder = innerPath.lastIndexOf("/") > 0;
    if (place?.holds === "one of some") return;
    if (place?.holds === "one of all") {
      for (const [resource, seen] of hasItsFolder ? namespaces : []) this.#collection.coverByFolder(resource, seen);
      return;
    }

    const named = namedAfterResource(path);
    const isStated = (resource: Resource, seen: readonly string[]): boolean => {
      if (place) return place.resource === resource && (isList || hasItsFolder);
      if (!isTyped) return false;
      const isInDumpFolder = !resource.isNamespaced || seen.every((namespace) => namespace === named.folder);
      return this.#startsAsDump === true || (named.resource === resource && isInDumpFolder);
    };
    if (listed && !namespaces.has(listed)) {
      const isOfFolder = !place && isTyped && named.resource === listed && listed.isNamespaced && hasItsFolder;
      const namespace = isOfFolder ? named.folder : place?.namespace;
      const isOfAll = !listed.isNamespaced || place?.holds === "list of all namespaces";
      this.#collection.coverEmpty(listed, namespace, isStated(listed, []) && (isOfAll || namespace !== undefined));
    }
    for (const [resource, seen] of namespaces) {
      const isAll = !resource.isNamespaced || place?.holds === "list of all namespaces";
      this.#collection.cover(resource, isAll ? "all" : [...seen], isStated(resource, [...seen]));
    }
    // kubectl lists each kind in the same namespaces, and a stopped controller can leave one without any EndpointSlice.
    if (namespaces.has(EndpointSlice))
      this.#collection.cover(EndpointSlice, [...(namespaces.get(Service) ?? [])], false);
  }

  get hasObjectsInDoubt(): boolean {
    return this.#setAside !== undefined;
  }

  /** Decides on the objects that may be manifests. That takes the whole input, so it is called after the last file. */
  settleObjectsInDoubt(): void {
    for (const [entry, line] of this.#setAside?.entries() ?? []) {
      const [key, provenance, raw] = entry as SetAside;
      const resource = resourceWithKey(key) as Resource;
      // A policy looks the same whether or not it was applied, and leaving one out could make a connection seem open.
      const isNamedPolicyOrRoute = this.file.isNamed && isPolicyOrRoute(resource);
      if (this.#isSnapshot || isNamedPolicyOrRoute || this.#isUsed(provenance)) this.#admit(resource, raw, line);
      else if (!resource.isSeldomNeeded) this.#collection.passOverManifest(this.file.name);
    }
    if (!this.#isSnapshot) this.#cover(this.#contents, undefined, false, false);
  }

  /** Beside a dump, a manifest would pass for a part of the cluster, and for proof that its namespace was saved. */
  #isUsed(provenance: Provenance): boolean {
    const inInput = this.#collection.provenances;
    if (provenance === "manifest") return this.file.isNamed && !hasClusterObjects(inInput);
    return hasClusterObjects(this.#provenances) || !inInput.has("stored");
  }

  #addUnused(raw: Raw, type: ObjectType, line: number): void {
    const meant = misspeltResource(type);
    // A policy that was passed over could make a connection seem open.
    if (meant && (!meant.isOnlyEvidence || isPolicyOrRoute(meant)))
      throw faultAt(line, `the kind ${quoted(type.kind)} should be spelt ${meant.kind}`);
    if (groupOf(type) === "network-inspect") {
      this.#collection.mistakenFile ??= `${this.file.name} is a result of this plugin, and no snapshot`;
    }
    // Custom resources give the same field names other meanings, such as a scheduled startTime.
    if (!BUILT_IN_GROUP.test(groupOf(type) ?? "")) return;
    this.#collection.clock.noteUnused(newestEvent(raw));
    if (type.kind === "Status") this.#addFailure(failureInStatus(raw));
  }

  #addFailure(failure: RecordedFailure | undefined): void {
    if (!failure || !(this.file.errorsCount || this.hasObjects)) return;
    this.hasRecordedFailure = true;
    this.#collection.addFailure(failure);
  }

  #admit(resource: Resource, raw: Raw, line: number): void {
    const contents = this.#contents;
    const time = newestEvent(raw);
    contents.newestEvent = Math.max(contents.newestEvent, time);
    if (!resource.isOnlyEvidence) this.hasObjects = true;
    try {
      const sign = signOfRewriting(resource, raw);
      if (sign) throw new ShapeError(`in ${describeRaw(resource.kind, raw)}, ${sign}`);
      const object = this.#collection.add(resource, raw, time);
      const { namespace = "" } = object;
      getOrMake(contents.namespaces, resource, () => new Set<string>()).add(namespace);
      if (resource === Pod) this.podNames.push(object.name);
      // An apiserver gives each pod a status at once, but backups leave it out.
      if (resource === Pod && !hasContent(raw.status)) this.#collection.notePodWithoutStatus(namespace);
      this.#collection.signs.addObject(object, contents);
      this.#collection.signs.addLandmarks(resource.key, raw, contents);
    } catch (error) {
      if (!(error instanceof ShapeError)) throw error;
      if (!resource.isOnlyEvidence) throw faultAt(line, error.message);
      contents.hasOthers = true;
      this.#collection.omitObject(resource, error.message);
    }
  }
}
