import { type Input, MAX_NARROW_READS, type Progress, roundOf } from "../../inputs/input.ts";
import { namespaceInDoubt } from "../../inputs/namespace.ts";
import { Snapshot } from "../../model/snapshot.ts";
import { isCluster, type Listing, type Query, queryKey, type Source, type Supplied } from "../../model/source.ts";
import { Pod } from "../../resources/core/pod.ts";
import { isPolicyOrRoute } from "../../resources/index.ts";
import { qualifiedName } from "../../resources/reference.ts";
import type { Resource, SlimObject } from "../../resources/resource.ts";
import { getOrMake, unique } from "../../util/collections.ts";
import { notFound } from "../not-found.ts";
import {
  isQuestion,
  kindAcrossNamespaces,
  labelsFor,
  namedObjects,
  namespaceFor,
  picksObjects,
  readableKinds,
  type Scope,
  scopesOf,
  subjectsOf,
} from "../scope.ts";
import { type Loss, lossesInFiles, unreadAmong } from "./unread.ts";

/** What to read. */
export interface ReadPlan {
  readonly scope: Scope;
  readonly inputs: ReadonlySet<Input>;
  readonly supplied: Supplied;
  /** Whether kubelets may be asked. */
  readonly kubelet?: boolean;
  /** Whether commands may be run in containers. */
  readonly exec?: boolean;
}

interface Reading {
  /** Absent for the objects to report on. */
  readonly input?: Input;
  /** The namespace that the input asked for. */
  readonly namespace?: string;
  readonly listing: Listing;
}

type Read = (query: Query) => Promise<Listing>;

/** Reads the objects to report on and the inputs. It judges nothing. */
export async function collect(source: Source, plan: ReadPlan): Promise<Snapshot> {
  // The user's flags win over what the source knows, but a flag that was not given must not erase that.
  const given = Object.entries(plan.supplied).filter(([, fact]) => fact);
  const circumstances = { readAt: source.now(), isLiveRead: isCluster(source) };
  const empty = new Snapshot([], { ...circumstances, ...source.known, ...Object.fromEntries(given) });
  return (isCluster(source) ? collectFromCluster : collectFromFiles)(source, plan, empty);
}

async function collectFromFiles(source: Source, plan: ReadPlan, empty: Snapshot): Promise<Snapshot> {
  const resources = unique([...readableKinds(plan.scope), ...[...plan.inputs].map(({ resource }) => resource)]);
  const cluster = empty.with(await Promise.all(resources.map((resource) => source.read({ resource }))));
  const losses = partsOf(plan).flatMap((part) => lossesInFiles(source.omissions ?? [], progressOf(part, cluster)));
  return cluster.withUnread(unreadAmong(losses, progressOf(plan, cluster)));
}

/** The reads of one round run side by side. A later round asks only for what the earlier ones left in doubt. */
async function collectFromCluster(source: Source, plan: ReadPlan, empty: Snapshot): Promise<Snapshot> {
  const read = readingOnce(source);
  const inputs = [...plan.inputs, namespaceInDoubt];
  const readRound = (round: number, cluster: Snapshot, parts: readonly ReadPlan[]): Promise<Reading[]> => {
    const asked = parts.flatMap((part) => {
      const progress = progressOf(part, cluster);
      return inputs.flatMap((input) => queriesOf(input, round, progress).map((query) => ({ input, query })));
    });
    return Promise.all(
      asked.map(async ({ input, query }) => ({ input, namespace: query.namespace, listing: await read(query) })),
    );
  };

  // Which pods a question needs is known only after other lists have come, and the wait for the cache can start now.
  if (isQuestion(plan.scope) && inputs.some(({ resource }) => resource === Pod)) {
    source.prepareFor?.({ resource: Pod, namespace: plan.scope.namespace });
  }
  const readingSubjects = Promise.all(
    partsOf(plan).flatMap((part) => readableKinds(part.scope).map((each) => readSubjects(each, part, source, read))),
  );
  // Where names can be in several namespaces, the inputs wait until it is known which those are.
  const spreadKind = kindAcrossNamespaces(plan.scope);
  const parts =
    spreadKind && !spreadKind.isDerived
      ? partsAsFound(spreadKind, plan, empty.with((await readingSubjects).flat()))
      : partsOf(plan);
  const readingInputs = readRound(0, empty, parts);
  // Nobody waits for the inputs if the subjects cannot be read, and their failure must not end the process then.
  readingInputs.catch(() => {});
  const subjects = (await readingSubjects).flat();
  // The subjects come first, because a snapshot remembers the first failure of each kind.
  const readings: Reading[] = subjects.map((listing) => ({ listing }));
  const hasFailed = subjects.length > 0 && subjects.every(({ gap }) => gap?.code === "failed");
  if (!hasFailed) readings.push(...(await readingInputs));

  const newListings = takingOnce();
  let cluster = empty.with(newListings(readings));
  const lastRound = hasFailed ? 0 : Math.max(...inputs.map((input) => roundOf(input) + (input.followUp ? 1 : 0)));
  for (let round = 1; round <= lastRound; round++) {
    const ofRound = await readRound(round, cluster, parts);
    readings.push(...ofRound);
    const earlier = cluster;
    cluster = cluster.with(newListings(ofRound));
    const renewed = await readAnew(source, outdatedKinds(inputs, earlier, cluster));
    readings.push(...renewed.map((listing) => ({ listing })));
    if (renewed.length > 0) cluster = cluster.replacing(renewed, cluster.supplied);
  }

  // Where any of several pods would do as an example, a question then names the same one as a sweep.
  if (isQuestion(plan.scope)) cluster = cluster.sorted(Pod);

  // A policy bears only on its own namespace, so a snapshot must not hold its loss against a run on another.
  const losses = readings.flatMap(({ input, namespace, listing: { resource, gap } }): Loss[] =>
    gap ? [{ input, omission: { ...gap, resource, ...(isPolicyOrRoute(resource) && { namespace }) } }] : [],
  );
  const malformed = (source.omissions ?? []).map((omission) => ({ omission }));
  return cluster.withUnread(unreadAmong([...losses, ...malformed], progressOf(plan, cluster)));
}

/** One plan for each namespace that the names give, and one for the names that may be in any. */
function partsOf(plan: ReadPlan): ReadPlan[] {
  const resource = kindAcrossNamespaces(plan.scope);
  if (!resource) return [plan];
  return scopesOf(namedObjects(resource, plan.scope), plan.scope).map((scope) => ({ ...plan, scope }));
}

/** One plan for each namespace that has a named object, so that each costs what it would with -n. */
function partsAsFound(resource: Resource, plan: ReadPlan, subjects: Snapshot): ReadPlan[] {
  const withNamespace = namedObjects(resource, plan.scope).filter(({ namespace }) => namespace !== undefined);
  const objects = [...withNamespace, ...subjectsOf(resource, plan.scope, subjects)];
  const scopes = scopesOf(objects, plan.scope);
  if (scopes.length === 0) return [plan];
  if (scopes.length <= MAX_NARROW_READS) return scopes.map((scope) => ({ ...plan, scope }));
  // For so many, the inputs are read across all namespaces.
  return [{ ...plan, scope: { ...plan.scope, names: unique(objects.map(qualifiedName)) } }];
}

function outdatedKinds(inputs: readonly Input[], earlier: Snapshot, cluster: Snapshot): Resource[] {
  const hasJustCome = ({ resource }: Input): boolean =>
    cluster.coversAllNamespaces(resource) && !earlier.coversAllNamespaces(resource);
  const kinds = unique(inputs.filter(hasJustCome).flatMap(({ outdates = [] }) => outdates));
  return kinds.filter((kind) => cluster.coversAllNamespaces(kind) && cluster.holdsAny(kind));
}

async function readAnew(source: Source, kinds: readonly Resource[]): Promise<Listing[]> {
  if (kinds.length > 0) await source.pause(0);
  return Promise.all(kinds.map((resource) => source.read({ resource })));
}

function progressOf({ scope, inputs, kubelet = false, exec = false }: ReadPlan, cluster: Snapshot): Progress {
  const subjects = new Map<Resource, SlimObject[]>();
  return {
    cluster,
    scope,
    inputs,
    picksObjects: picksObjects(scope),
    isQuestion: isQuestion(scope),
    asksKubelets: kubelet,
    mayExec: exec,
    subjects<T extends SlimObject>(resource: Resource<T>) {
      if (!scope.resources.includes(resource)) return [];
      return getOrMake(subjects, resource, () => subjectsOf(resource, scope, cluster)) as T[];
    },
  };
}

function queriesOf(input: Input, round: number, progress: Progress): Query[] {
  if (round === roundOf(input)) return input.queries(progress);
  return round === roundOf(input) + 1 ? (input.followUp?.(progress) ?? []) : [];
}

/** Several inputs can ask for the same list, which is then read once. */
function readingOnce(source: Source): Read {
  const started = new Map<string, Promise<Listing>>();
  return (query) => getOrMake(started, queryKey(query), () => source.read(query));
}

/** One pass over a list can answer many queries, and its objects go into the snapshot only the first time. */
function takingOnce(): (readings: readonly Reading[]) => Listing[] {
  const taken = new Set<Listing["objects"]>();
  return (readings) =>
    readings.flatMap(({ listing }) => {
      if (taken.has(listing.objects)) return [];
      taken.add(listing.objects);
      return [listing];
    });
}

/** Reads as widely as the rules want, and falls back on what a user with narrower rights may read. */
async function readSubjects(
  resource: Resource,
  { scope, inputs }: ReadPlan,
  source: Source,
  read: Read,
): Promise<Listing[]> {
  const namespace = namespaceFor(resource, scope);
  const wantsAllNamespaces = [...inputs].some((input) => input.widensScope && input.resource === resource);
  const wide = wantsAllNamespaces ? await read({ resource }) : undefined;
  const lists = wide && !wide.gap ? [wide] : await listSubjects(resource, scope, read);
  const list = lists.find(({ gap }) => gap?.code === "forbidden");
  // A get needs the object's namespace.
  if (!list || scope.names.length === 0 || kindAcrossNamespaces(scope)) return lists;

  const named = await Promise.all(scope.names.map((name) => read({ resource, namespace, name })));
  const absent = namedObjects(resource, scope).filter(
    (_, index) => !named[index]?.gap && named[index]?.objects.length === 0,
  );
  if (absent.length > 0) throw notFound(resource, absent, source.origin);
  // A snapshot keeps the first gap of a kind, and a get that failed says more than the list that was forbidden.
  return named.some(({ gap }) => gap?.code === "failed") ? [...named, list] : [list, ...named];
}

/** A namespace can hold most of a cluster, so a few named objects are listed one by one, there or in all namespaces. */
async function listSubjects(resource: Resource, scope: Scope, read: Read): Promise<Listing[]> {
  const { names } = scope;
  const namespace = namespaceFor(resource, scope);
  if (!resource.isNamespaced || names.length === 0 || names.length > MAX_NARROW_READS) {
    return [await read({ resource, namespace, labels: labelsFor(resource, scope) })];
  }
  return Promise.all(names.map((listedName) => read({ resource, namespace, listedName })));
}
