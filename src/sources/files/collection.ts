import {
  type Coverage,
  type Gap,
  isReadFailure,
  type Listing,
  type NameLookup,
  type Omission,
  type Selection,
  type Supplied,
} from "../../model/source.ts";
import { Pod } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { type Decoder, MAX_OBJECTS } from "../../resources/decoder.ts";
import { isPolicyOrRoute, isVouchedForUnlisted } from "../../resources/index.ts";
import { qualifiedName } from "../../resources/reference.ts";
import type { Resource, SlimObject } from "../../resources/resource.ts";
import { ShapeError } from "../../resources/shapes/shape.ts";
import { getOrMake, groupBy, unique, uniqueBy } from "../../util/collections.ts";
import type { Time } from "../../util/time.ts";
import { listed } from "../../util/words.ts";
import { Clock, type Copy } from "./clock.ts";
import { ClusterSigns } from "./one-cluster.ts";
import type { Provenance } from "./provenance.ts";
import { describeFailure, type RecordedFailure } from "./recorded-failures.ts";
import type { SnapshotRecord } from "./snapshot-record.ts";

function isNewer(a: Copy, b: Copy): boolean {
  const versionLead = Number(a.object.resourceVersion) - Number(b.object.resourceVersion);
  // The lead is NaN if a version is missing, and the times then decide, as they do for equal versions.
  return versionLead ? versionLead > 0 : a.time > b.time;
}

/** Stands for all namespaces, as no namespace can have this name. */
const ALL = "*";

/** The namespaces of which there is a list, each with whether something states that the list is whole. */
type Lists = Map<string, boolean>;

function addList(lists: Lists, namespace: string, isStated: boolean): void {
  lists.set(namespace, isStated || lists.get(namespace) === true);
}

/** The objects of one kind, and the namespaces that they cover. */
class KindStore {
  readonly copies = new Map<string, Copy>();
  readonly lists: Lists = new Map();
  readonly emptyLists: Lists = new Map();
  /** The namespaces that have a folder with a file for each object. */
  readonly folders: Lists = new Map();
  /** What is wrong with each object that was left out. */
  readonly malformed: string[] = [];
  readonly lookups: NameLookup[] = [];
  readonly selections: Selection[] = [];
  /** Set if a snapshot of plain files has left out all their lists, as those were of other namespaces. */
  hadUnstatedLists = false;
  gap?: Gap;
}

interface FileFault extends Omit<Omission, "reason"> {
  readonly name: string;
  /** Completes "FILE is". */
  readonly fault: string;
}

const WITHOUT_STATUS: Gap = { code: "not-in-input", reason: "the input holds pods without their status" };

/** The objects of all the files, what they cover, and what was left out of them. */
export class Collection {
  readonly records: SnapshotRecord[] = [];
  readonly clock = new Clock(() => this.#copies());
  readonly signs = new ClusterSigns();
  readonly provenances = new Set<Provenance>();
  serverVersion?: string;
  /** Says what the first file is that holds something else in place of objects, such as a table of kubectl. */
  mistakenFile?: string;
  readonly #decode: Decoder;
  readonly #isComplete: boolean;
  readonly #stores = new Map<Resource, KindStore>();
  readonly #fileFaults: FileFault[] = [];
  readonly #failures = new Map<string, RecordedFailure>();
  readonly #namespacesWithoutStatus = new Set<string>();

  /** `isComplete` is the user's word that the files hold every object of their kinds. */
  constructor(decode: Decoder, isComplete: boolean) {
    this.#decode = decode;
    this.#isComplete = isComplete;
  }

  /** Keeps the newer of two copies. */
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

  addRecord(record: SnapshotRecord): void {
    this.records.push(record);
    for (const { resource, covers, mayLackSome, lookups = [], selections = [], gap } of record.reads) {
      this.cover(resource, covers, !mayLackSome);
      if (mayLackSome && covers.length === 0) this.#store(resource).hadUnstatedLists = true;
      this.#store(resource).lookups.push(...lookups);
      this.#store(resource).selections.push(...selections);
      this.#store(resource).gap ??= gap;
    }
  }

  names(of: Resource | "Namespace", namespace: string | undefined): string[] {
    const resources = of === "Namespace" ? [...this.#stores.keys()] : [of];
    const objects = resources.flatMap((each) => this.#objects(each));
    if (of === "Namespace") return objects.flatMap((object) => object.namespace ?? []);
    return objects
      .filter((object) => namespace === undefined || object.namespace === namespace)
      .map(({ name }) => name);
  }

  /** `isStated` is set if a snapshot or a bundle's layout says that the lists are whole. */
  cover(resource: Resource, covers: Coverage["covers"], isStated: boolean): void {
    for (const namespace of covers === "all" ? [ALL] : covers)
      addList(this.#store(resource).lists, namespace, isStated);
  }

  /** `namespace` is undefined for a list that does not say where it is from. */
  coverEmpty(resource: Resource, namespace: string | undefined, isStated: boolean): void {
    addList(this.#store(resource).emptyLists, namespace ?? ALL, isStated);
  }

  coverByFolder(resource: Resource, namespaces: Iterable<string>): void {
    for (const namespace of namespaces) addList(this.#store(resource).folders, namespace, true);
  }

  notePodWithoutStatus(namespace: string): void {
    this.#namespacesWithoutStatus.add(namespace);
  }

  /** The groups of fields that the objects lack. */
  lacks(): Supplied["lacks"] {
    const ofSnapshots = this.records.flatMap(({ facts }) => Object.entries(facts.lacks ?? {}));
    // A backup that leaves out the pods' status leaves out that of the Services too, so they would all seem pending.
    const balanced =
      this.#namespacesWithoutStatus.size > 0 ? this.#objects(Service).filter(({ loadBalancer }) => loadBalancer) : [];
    const isBackup = balanced.length > 0 && balanced.every(({ ingressIPs }) => ingressIPs.length === 0);
    return { ...(isBackup && { "service-details": WITHOUT_STATUS }), ...Object.fromEntries(ofSnapshots) };
  }

  listing(resource: Resource): Listing {
    const { lookups, selections, malformed, hadUnstatedLists } = this.#store(resource);
    const objects = this.#objects(resource);
    const lists = this.#lists(resource);
    // Objects of a fallback kind are used one by one, and what remains of an add-on's list would give a wrong picture.
    if (resource.isFallback || (resource.isAddOn && malformed.length > 0))
      return { resource, objects, covers: [], gap: this.#store(resource).gap ?? this.#lossOf(resource) };

    const isUnstated =
      lists.size === 0 ? hadUnstatedLists : lists.get(ALL) !== true && [...lists.values()].includes(false);
    // Where each object has a file of its own, a file that was lost leaves no sign in the others.
    const mayHaveOwnFiles = !resource.isNamespaced || lists === this.#store(resource).folders;
    const isUnproven =
      !this.#isComplete && (isUnstated || (mayHaveOwnFiles && lists.size > 0 && this.#hasLostFileOf(resource)));
    const listing = { resource, objects, lookups, selections, mayLackSome: isUnproven || undefined };
    if (resource === Pod && this.#namespacesWithoutStatus.size > 0) {
      // Such a pod says nothing of its addresses or its readiness, so its namespace counts as unread.
      const namespaces = lists.has(ALL) ? unique(this.names("Namespace", undefined)) : [...lists.keys()];
      const covers = namespaces.filter((namespace) => !this.#namespacesWithoutStatus.has(namespace));
      return { ...listing, covers, gap: WITHOUT_STATUS };
    }
    // The user's word is about the kinds that the files hold, and about all policies and routes.
    const isVouchedFor = (lists.size > 0 || isVouchedForUnlisted(resource)) && this.#isDeclaredComplete(resource);
    const coversAll = lists.has(ALL) || isVouchedFor;
    return { ...listing, covers: coversAll ? "all" : [...lists.keys()], gap: this.#gap(resource, lists) };
  }

  /** The user's word does not outweigh what the files themselves say of their coverage, or of a loss. */
  #isDeclaredComplete(resource: Resource): boolean {
    if (!this.#isComplete || this.#store(resource).gap || this.#failureOf(resource)) return false;
    const reads = this.records.flatMap((record) => record.reads).filter((read) => read.resource === resource);
    // A snapshot of files that held no policy says no more of policies than those files did.
    const telling = isPolicyOrRoute(resource) ? reads.filter(({ covers }) => covers.length > 0) : reads;
    if (telling.some(({ mayLackSome }) => !mayLackSome)) return false;
    return !this.omissions().some((each) => isReadFailure(each) && (each.resource ?? resource) === resource);
  }

  /** Why a namespace that has no list is unread. */
  #gap(resource: Resource, lists: Lists): Gap | undefined {
    const { gap, copies } = this.#store(resource);
    const failure = this.#failureOf(resource);
    if (gap || failure) return gap ?? (failure && asGap(describeFailure(failure)));
    // A file that was lost may have held any policy, so the user's word does not help.
    const lossOfAnyKind = this.#isComplete && isPolicyOrRoute(resource) ? this.#lossOf(undefined) : undefined;
    if (lossOfAnyKind) return lossOfAnyKind;
    if (copies.size === 0) return this.#lossOf(resource);
    const isSample = lists.size === 0 && !resource.isOnlyEvidence;
    return isSample
      ? { code: "not-in-input", reason: `the input holds only some of the ${resource.plural}` }
      : undefined;
  }

  #hasLostFileOf(resource: Resource): boolean {
    return this.#fileFaults.some((each) => each.code === "failed" && (each.resource ?? resource) === resource);
  }

  #failureOf(resource: Resource): RecordedFailure | undefined {
    return this.#openFailures().find((each) => each.resource === resource);
  }

  #lossOf(resource: Resource | undefined): Gap | undefined {
    const loss = this.omissions().find((each) => each.resource === resource && isReadFailure(each));
    return loss && asGap(loss);
  }

  #lists(resource: Resource): Lists {
    const { copies, lists, emptyLists, folders } = this.#store(resource);
    const all = new Map(lists);
    // Tools write an empty list where a read fails, so it then proves nothing.
    for (const [namespace, isStated] of this.#failureOf(resource) ? [] : emptyLists) {
      if (namespace !== ALL || copies.size === 0) addList(all, namespace, isStated);
    }
    // A tool that writes lists puts single objects only where something else refers to them.
    return all.size > 0 ? all : folders;
  }

  /** For a file that was meant to hold objects, of that kind if it is known, and that was not read to its end. */
  omitFile(name: string, fault: string, resource?: Resource, namespace?: string): void {
    this.#fileFaults.push({ code: "failed", name, fault, resource, namespace });
  }

  /** For a malformed object that only adds evidence. `what` names it and its fault. */
  omitObject(resource: Resource, what: string): void {
    this.#store(resource).malformed.push(what);
  }

  /** Manifests are no part of the cluster, so the input lacks nothing without them. */
  passOverManifest(name: string): void {
    const fault = "taken for a manifest that was never applied, and passed over";
    if (this.#fileFaults.at(-1)?.name !== name) this.#fileFaults.push({ code: "not-applicable", name, fault });
  }

  addFailure(failure: RecordedFailure): void {
    this.#failures.set([failure.code, failure.resource?.key, failure.namespace].join(), failure);
  }

  /** All that the files hold or mention, but that does not get into the run. */
  omissions(): Omission[] {
    return uniqueBy(this.#allOmissions(), ({ reason, resource, namespace }) =>
      [resource?.key, namespace, reason].join(),
    );
  }

  *#allOmissions(): Generator<Omission> {
    for (const { omissions } of this.records) yield* omissions;
    // Where a rule misses a kind that it seldom needs, it says so itself.
    const failures = this.#openFailures().filter(({ resource }) => !resource?.isFallback && !resource?.isSeldomNeeded);
    yield* failures.map(describeFailure);
    for (const same of groupBy(this.#fileFaults, ({ fault, resource }) => `${resource?.key} ${fault}`)) {
      const [{ code, fault, resource }] = same;
      const names = unique(same.map(({ name }) => name));
      const [namespace, ...others] = unique(same.map((each) => each.namespace));
      yield {
        code,
        resource,
        namespace: others.length === 0 ? namespace : undefined,
        reason: `${listed(names)} ${names.length === 1 ? "is" : "are each"} ${fault}`,
      };
    }
    for (const [resource, { malformed }] of this.#stores) {
      const { length } = malformed;
      const what =
        length === 1 ? `a malformed ${resource.singular} was` : `${length} malformed ${resource.plural} were`;
      if (length > 0) yield { code: "failed", resource, reason: `${what} left out (${malformed[0]})` };
    }
  }

  /** A captured terminal can show a read that failed, and then a second try that worked. */
  #openFailures(): RecordedFailure[] {
    return [...this.#failures.values()].filter(({ resource, namespace }) => {
      if (!resource) return true;
      const { lists, copies } = this.#store(resource);
      return resource.isNamespaced ? namespace === undefined || !lists.has(namespace) : copies.size === 0;
    });
  }

  #copies(): Copy[] {
    return [...this.#stores.values()].flatMap(({ copies }) => [...copies.values()]);
  }

  #objects<T extends SlimObject>(resource: Resource<T>): T[] {
    return [...this.#store(resource).copies.values()].map(({ object }) => object as T);
  }

  #store(resource: Resource): KindStore {
    return getOrMake(this.#stores, resource, () => new KindStore());
  }
}

function asGap({ code, reason }: Omission): Gap {
  return { code, reason };
}
