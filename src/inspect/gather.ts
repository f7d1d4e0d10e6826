import { unique } from "../util/collections.ts";
import type { InspectedKind } from "../model/objects.ts";
import { Snapshot } from "../model/snapshot.ts";
import { isLive, type Listing, type Query, type Source, type Supplied } from "../model/source.ts";
import { type Input, INPUTS } from "../rules/inputs.ts";
import { ROUNDS } from "./reads.ts";
import { namespaceFor, notFound, type Scope } from "./scope.ts";

/** Reads the objects to report on and the inputs, side by side wherever one does not depend on another. */
export async function gather(
  source: Source,
  scope: Scope,
  inputs: ReadonlySet<Input>,
  supplied: Supplied,
): Promise<Snapshot> {
  const read = readingOnce(source);
  let cluster = new Snapshot([], {
    ...source.known,
    ...Object.fromEntries(Object.entries(supplied).filter(([, fact]) => fact)),
  });
  if (!isLive(source)) {
    const kinds = unique([...scope.kinds, ...[...inputs].map((input) => INPUTS[input].kind)]);
    return cluster.with(await Promise.all(kinds.map((kind) => read({ kind }))));
  }

  const used = new Set<Listing>();
  for (const round of ROUNDS) {
    const queries = [...inputs].flatMap((input) => round[input]?.({ scope, inputs, cluster }) ?? []);
    // These come first, so that a failure to read them is the one that the snapshot tells of.
    const subjects =
      round === ROUNDS[0] ? scope.kinds.map((kind) => readSubjects(kind, scope, inputs, source, read)) : [];
    const others = Promise.all(queries.map(read));
    // Nobody waits for them if the objects to report on could not be read.
    others.catch(() => {});
    const own = (await Promise.all(subjects)).flat();
    if (own.length > 0 && own.every(({ gap }) => gap?.code === "failed")) return cluster.with(own);
    const listings = unique([...own, ...(await others)]);
    cluster = cluster.with(listings.filter((listing) => !used.has(listing)));
    for (const listing of listings) used.add(listing);
  }
  return cluster;
}

type Read = (query: Query) => Promise<Listing>;

function readingOnce(source: Source): Read {
  const started = new Map<string, Promise<Listing>>();
  return (query) => {
    const key = JSON.stringify(query);
    const listing = started.get(key) ?? source.read(query);
    started.set(key, listing);
    return listing;
  };
}

/** Reads as widely as the rules want, and falls back on what a user with narrower rights may read. */
async function readSubjects(
  kind: InspectedKind,
  scope: Scope,
  inputs: ReadonlySet<Input>,
  source: Source,
  read: Read,
): Promise<Listing[]> {
  const namespace = namespaceFor(kind, scope);
  const readsAll = (kind === "Service" && inputs.has("all-services")) || (kind === "Pod" && inputs.has("all-pods"));
  const wide = readsAll ? await read({ kind }) : undefined;
  const list = wide && !wide.gap ? wide : await read({ kind, namespace });
  if (list.gap?.code !== "forbidden" || scope.names.length === 0) return [list];

  const named = await Promise.all(scope.names.map((name) => read({ kind, namespace, name })));
  const absent = scope.names.filter((_, index) => !named[index]?.gap && named[index]?.objects.length === 0);
  if (absent.length > 0) throw notFound(kind, absent, scope, source.origin);
  return [list, ...named];
}
