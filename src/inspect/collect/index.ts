import { type Input, type Progress, roundOf } from "../../inputs/input.ts";
import { Snapshot } from "../../model/snapshot.ts";
import { isCluster, type Listing, type Query, queryKey, type Source, type Supplied } from "../../model/source.ts";
import type { Resource } from "../../resources/resource.ts";
import { getOrMake, unique } from "../../util/collections.ts";
import { notFound } from "../require-subjects.ts";
import { namespaceFor, picksObjects, type Scope, subjectsOf } from "../scope.ts";

/** What to read. */
export interface ReadPlan {
  readonly scope: Scope;
  readonly inputs: ReadonlySet<Input>;
  readonly supplied: Supplied;
  /** Whether kubelets may be asked. */
  readonly kubelet?: boolean;
}

type Read = (query: Query) => Promise<Listing>;

/** Reads the objects to report on and the inputs. It judges nothing. */
export async function collect(source: Source, plan: ReadPlan): Promise<Snapshot> {
  // The user's flags win over what the source knows, but a flag that was not given must not erase that.
  const given = Object.entries(plan.supplied).filter(([, fact]) => fact);
  const circumstances = { readAt: source.now(), knowsCoverage: isCluster(source) };
  const empty = new Snapshot([], { ...circumstances, ...source.known, ...Object.fromEntries(given) });
  const scope = { ...plan.scope, resources: plan.scope.resources.filter(({ isDerived }) => !isDerived) };
  return (isCluster(source) ? collectFromCluster : collectFromFiles)(source, { ...plan, scope }, empty);
}

async function collectFromFiles(source: Source, { scope, inputs }: ReadPlan, empty: Snapshot): Promise<Snapshot> {
  const resources = unique([...scope.resources, ...[...inputs].map(({ resource }) => resource)]);
  return empty.with(await Promise.all(resources.map((resource) => source.read({ resource }))));
}

/** The reads of one round run side by side. A later round asks only for what the earlier ones left in doubt. */
async function collectFromCluster(source: Source, plan: ReadPlan, empty: Snapshot): Promise<Snapshot> {
  const read = readingOnce(source);
  const readRound = (round: number, cluster: Snapshot): Promise<Listing[]> =>
    Promise.all(queriesOfRound(round, plan, cluster).map(read));

  const readingSubjects = Promise.all(plan.scope.resources.map((each) => readSubjects(each, plan, source, read)));
  const readingInputs = readRound(0, empty);
  // Nobody waits for the inputs if the subjects cannot be read, and their failure must not end the process then.
  readingInputs.catch(() => {});
  const subjects = (await readingSubjects).flat();
  if (subjects.length > 0 && subjects.every(({ gap }) => gap?.code === "failed")) return empty.with(subjects);

  // The subjects come first, because a snapshot remembers the first failure of each kind.
  const added = new Set([...subjects, ...(await readingInputs)]);
  let cluster = empty.with([...added]);
  const lastRound = Math.max(0, ...[...plan.inputs].map((input) => roundOf(input) + (input.followUp ? 1 : 0)));
  for (let round = 1; round <= lastRound; round++) {
    const listings = unique(await readRound(round, cluster)).filter((listing) => !added.has(listing));
    for (const listing of listings) added.add(listing);
    cluster = cluster.with(listings);
  }
  return cluster;
}

function queriesOfRound(round: number, { scope, inputs, kubelet = false }: ReadPlan, cluster: Snapshot): Query[] {
  const progress: Progress = {
    cluster,
    scope,
    inputs,
    picksObjects: picksObjects(scope),
    asksKubelets: kubelet,
    subjects: (resource) => (scope.resources.includes(resource) ? subjectsOf(resource, scope, cluster) : []),
  };
  return [...inputs].flatMap((input) => {
    if (round === roundOf(input)) return input.queries(progress);
    return round === roundOf(input) + 1 ? (input.followUp?.(progress) ?? []) : [];
  });
}

/** Several inputs can ask for the same list, which is then read once. */
function readingOnce(source: Source): Read {
  const started = new Map<string, Promise<Listing>>();
  return (query) => getOrMake(started, queryKey(query), () => source.read(query));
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
  const list = wide && !wide.gap ? wide : await read({ resource, namespace });
  if (list.gap?.code !== "forbidden" || scope.names.length === 0) return [list];

  const named = await Promise.all(scope.names.map((name) => read({ resource, namespace, name })));
  const absent = scope.names.filter((_, index) => !named[index]?.gap && named[index]?.objects.length === 0);
  if (absent.length > 0) throw notFound(resource, absent, scope, source.origin);
  // A snapshot keeps the first gap of a kind, and a get that failed says more than the list that was forbidden.
  return named.some(({ gap }) => gap?.code === "failed") ? [...named, list] : [list, ...named];
}
