// Reads for some traces. It reads a little, follows them as far as that goes, and reads what they have come to.
import { type Dial, legsOf } from "../../connections/dial.ts";
import type { Client, Leg } from "../../connections/leg.ts";
import { type Input, MAX_NARROW_READS } from "../../inputs/input.ts";
import { collect } from "../../inspect/collect/index.ts";
import type { Scope } from "../../inspect/scope.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Listing, queryKey, type Source, type Supplied } from "../../model/source.ts";
import type { TraceQuestion } from "../../model/trace.ts";
import { Pod } from "../../resources/core/pod.ts";
import { INSPECTED_RESOURCES } from "../../resources/index.ts";
import { getOrMake } from "../../util/collections.ts";
import { clientsOf, targetOf, type Unfound } from "./ends.ts";
import { inputsOn, inputsToStart, marksOf, passedBy, SWEEP_INPUTS } from "./inputs.ts";
import { Inside } from "./inside.ts";

interface ReadOptions {
  /** Whether commands may be run in containers. */
  readonly exec: boolean;
  readonly supplied: Supplied;
}

/** With no kind in scope, a run reads only what its inputs ask for. */
const QUESTION: Scope = { resources: [], names: [], addresses: [] };
const SWEEP: Scope = { resources: INSPECTED_RESOURCES, names: [] };

function allLegs(clients: readonly Client[], dial: Dial, cluster: Snapshot): Leg[] {
  return clients.flatMap((client) => legsOf(client, dial, cluster));
}

export function follow(question: TraceQuestion, cluster: Snapshot, legsFor: typeof allLegs = allLegs): Leg[] | Unfound {
  const { port, isURL } = question;
  const clients = clientsOf(question.client, cluster);
  if ("unfound" in clients) return clients;
  const target = targetOf(question.target, cluster);
  if ("unfound" in target) return target;
  return legsFor(clients, { target, port, isURL }, cluster);
}

/** Each attempt asks again for all that the earlier ones did. */
function rememberingReads(source: Source): Source {
  const started = new Map<string, Promise<Listing>>();
  const read: Source["read"] = (query) => getOrMake(started, queryKey(query), () => source.read(query));
  // A source has getters, which a spread would freeze.
  return Object.create(source, { read: { value: read } }) as Source;
}

interface Reading {
  readonly cluster: Snapshot;
  /** How each question fares in that snapshot, if reading has already had to find out. */
  readonly attempts?: readonly (Leg[] | Unfound)[];
}

/** Reads until the connections come to nothing new. With `--exec`, that includes what the pods at their ends show. */
export async function readFor(
  questions: readonly TraceQuestion[],
  given: Source,
  options: ReadOptions,
): Promise<Reading> {
  const source = rememberingReads(given);
  const { supplied, exec } = options;
  const read = (scope: Scope, inputs: readonly Input[]): Promise<Snapshot> =>
    collect(source, { scope, inputs: new Set(inputs), supplied });
  // Whole lists are cheaper for many questions, if the user may read them.
  const sweep = questions.length > MAX_NARROW_READS ? await read(SWEEP, SWEEP_INPUTS) : undefined;
  const whole = sweep?.failureOf(Pod)?.code === "forbidden" ? undefined : sweep;
  if (whole && !exec) return { cluster: whole };

  const toStart = inputsToStart(questions);
  const known = new Set<string>();
  // What an earlier attempt has come to stays in the snapshot, as it may be why a later one ends sooner.
  let legsSoFar: Leg[] = [];
  const inside = new Inside(source);
  let objects = whole ?? (await read(QUESTION, toStart));
  for (;;) {
    const cluster = exec ? objects.withViews(inside.views) : objects;
    const attempts = questions.map((question) => follow(question, cluster));
    const followed = attempts.filter((legs) => Array.isArray(legs));
    legsSoFar = [...legsSoFar, ...followed.flat()];
    const passed = passedBy(legsSoFar, cluster);
    const news = whole ? [] : marksOf(passed, cluster).filter((mark) => !known.has(mark));
    for (const mark of news) known.add(mark);
    if (news.length > 0) objects = await read(QUESTION, [...toStart, ...inputsOn(passed)]);
    else if (!exec || !(await inside.lookAlong(followed, cluster))) return { cluster, attempts };
  }
}
