import { groupBy, unique } from "../util/collections.ts";
import { KINDS } from "../model/kinds.ts";
import { objectKey } from "../model/objects.ts";
import { type Finding, findingKey } from "../model/report.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Listing, Place, Source } from "../model/source.ts";
import { MAX_NARROW_READS } from "./reads.ts";

/** Long enough for a controller or kubelet to finish a write that was under way. */
const PAUSE_MS = 2000;

/** Separate lists race, so an error or warning that compares objects may describe a state that never was. */
export function needsConfirming({ severity, turnsOn }: Finding): boolean {
  return severity !== "info" && turnsOn.length > 0;
}

/** Waits briefly, then lists again what the findings turn on, with at most ten lists of each kind. */
export async function readAgain(source: Source, findings: readonly Finding[], cluster: Snapshot): Promise<Listing[]> {
  await source.pause(PAUSE_MS);
  const places = findings.flatMap(({ object: { kind, namespace, name }, turnsOn }) => [
    { kind, namespace, name },
    ...turnsOn,
  ]);
  const fewest = groupBy(places, ({ kind }) => kind).flatMap((ofKind) => widened(ofKind, cluster));
  return Promise.all(
    fewest.map(async (place) => {
      const { kind, namespace, name } = place;
      // A list by name needs no right beyond the one that the first read used.
      const listing = await source.read({ kind, namespace, fieldSelector: name && `metadata.name=${name}` });
      return listing.gap ? listing : { ...listing, replaces: place };
    }),
  );
}

function widened(ofKind: readonly [Place, ...Place[]], cluster: Snapshot): Place[] {
  const [{ kind }] = ofKind;
  const wholeNamespaces = new Set(ofKind.filter(({ name }) => name === undefined).map(({ namespace }) => namespace));
  const distinct = groupBy(
    ofKind.filter(({ namespace, name }) => name === undefined || !wholeNamespaces.has(namespace)),
    ({ namespace, name = "" }) => objectKey({ kind, namespace, name }),
  ).map(([place]) => place);
  if (distinct.length <= MAX_NARROW_READS) return distinct;
  const namespaces = KINDS[kind].isNamespaced ? unique(distinct.map(({ namespace }) => namespace)) : [undefined];
  // A second look is never wider than the first.
  if (namespaces.length > MAX_NARROW_READS && cluster.coversAllNamespaces(kind)) return [{ kind }];
  return namespaces.slice(0, MAX_NARROW_READS).map((namespace) => ({ kind, namespace }));
}

/** Tells the findings of a second look that were there at the first, about some of the same addresses. */
export function lasting(earlier: readonly Finding[]): (finding: Finding) => boolean {
  const byKey = new Map(earlier.map((finding) => [findingKey(finding.rule, finding.object), finding]));
  return ({ rule, object, disputed }) => {
    const before = byKey.get(findingKey(rule, object));
    const wereDisputed = new Set(before?.disputed);
    return before !== undefined && (disputed?.some((address) => wereDisputed.has(address)) ?? true);
  };
}
