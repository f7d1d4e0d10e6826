// Reads for some traces. It reads a little, follows them as far as that goes, and reads what they have come to.
import { type Dial, legsOf } from "../../connections/dial.ts";
import type { Fault, Unknown } from "../../connections/fault.ts";
import type { Client, Leg, Onward } from "../../connections/leg.ts";
import { faultsAt, onwardLegs } from "../../connections/leg.ts";
import { LOGS_OF_SUBJECTS } from "../../inputs/agents.ts";
import { type Input, MAX_NARROW_READS } from "../../inputs/input.ts";
import { STATES_OF_SUBJECTS } from "../../inputs/node-state.ts";
import { podViews } from "../../inputs/pod-views.ts";
import { PAUSE_MS } from "../../inspect/collect/confirm.ts";
import { collect } from "../../inspect/collect/index.ts";
import { insidesOf } from "../../inspect/exec-rules.ts";
import type { Scope } from "../../inspect/scope.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isCluster, type Listing, queryKey, type Source, type Supplied } from "../../model/source.ts";
import type { TraceQuestion } from "../../model/trace.ts";
import { HOP_IDS } from "../../model/trace.ts";
import { Pod } from "../../resources/core/pod.ts";
import { INSPECTED_RESOURCES } from "../../resources/index.ts";
import { getOrMake } from "../../util/collections.ts";
import { clientsOf, targetOf, type Unfound, viaOf } from "./ends.ts";
import { inputsOn, inputsToStart, marksOf, passedBy, QUESTION, SWEEP_INPUTS } from "./inputs.ts";
import { Inside } from "./inside.ts";

interface ReadOptions {
  /** Whether commands may be run in containers. */
  readonly exec: boolean;
  readonly supplied: Supplied;
}

const SWEEP: Scope = { resources: INSPECTED_RESOURCES, names: [] };

function allLegs(clients: readonly Client[], dial: Dial, cluster: Snapshot): Leg[] {
  return clients.flatMap((client) => legsOf(client, dial, cluster));
}

export function follow(question: TraceQuestion, cluster: Snapshot, legsFor: typeof allLegs = allLegs): Leg[] | Unfound {
  const { port, isURL, http } = question;
  const clients = clientsOf(question.client, cluster);
  if ("unfound" in clients) return clients;
  const target = targetOf(question.target, cluster);
  if ("unfound" in target) return target;
  const via = question.via && viaOf(question.via, cluster);
  if (via && "unfound" in via) return via;
  return legsFor(clients, { target, port, isURL, http, via }, cluster);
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

/** Slices lag behind pods for a moment, and a node's rules behind slices. Such a fault has to show in a second read too. */
export async function readFor(
  questions: readonly TraceQuestion[],
  source: Source,
  options: ReadOptions,
): Promise<Reading> {
  const insides = await insidesOf(source, options.exec);
  const isLive = isCluster(source);
  const saved = !isLive && (insides.ofNodes || insides.ofPods) ? SAVED_INSIDES : [];
  const readOnce = (): Promise<Reading> =>
    readAlong(questions, rememberingReads(source), { ...options, exec: isLive && options.exec }, saved);
  async function readAgain(earlier: Reading): Promise<Reading> {
    const disputed = new Set(faultsIn(earlier).flatMap((fault) => fault.disputed ?? []));
    if (disputed.size === 0) return earlier;
    await source.pause(PAUSE_MS);
    const { cluster, attempts } = await readOnce();
    return {
      cluster,
      attempts: attempts?.map((legs) => ("unfound" in legs ? legs : confirmed(legs, disputed))),
    };
  }
  const first = await readOnce();
  if (!isLive) return first;
  const second = await readAgain(first);
  // In a rollout, the rules for a Service can be ahead of the first read's slices, and behind those of the second.
  return faultsIn(second).some(({ rule }) => rule === "node-service-rules") ? readAgain(second) : second;
}

/** A snapshot may hold what `--exec` has seen. */
const SAVED_INSIDES: readonly Input[] = [podViews, ...STATES_OF_SUBJECTS, LOGS_OF_SUBJECTS];

function faultsIn({ attempts = [] }: Reading): (Fault | Unknown)[] {
  const legs = attempts.flatMap((each) => ("unfound" in each ? [] : each));
  return [...legs, ...onwardLegs(legs)].flatMap((leg) => HOP_IDS.flatMap((id) => faultsAt(leg, id)));
}

/** The legs without the faults that only the later read has. */
function confirmed(legs: readonly Leg[], earlier: ReadonlySet<string>): Leg[] {
  const stands = ({ disputed }: Fault | Unknown): boolean => disputed?.some((value) => earlier.has(value)) ?? true;
  // Nothing can be said of the way to a pod that has only just gone.
  const isPassing = (fault: Fault | Unknown): boolean => fault.rule === "service-endpoint-stale" && !stands(fault);
  const toLasting = legs.filter((leg) => !faultsAt(leg, "service").some(isPassing));
  const onwards = new Map<Onward, Onward>();
  const confirmedOnward = (onward: Onward): Onward =>
    getOrMake(onwards, onward, () => ({ ...onward, legs: confirmed(onward.legs, earlier) }));
  return (toLasting.length > 0 ? toLasting : legs).map((leg) => {
    const steps = HOP_IDS.filter((id) => leg.steps[id]).map(
      (id) => [id, { ...leg.steps[id], faults: faultsAt(leg, id).filter(stands) }] as const,
    );
    return { ...leg, steps: Object.fromEntries(steps), onward: leg.onward && confirmedOnward(leg.onward) };
  });
}

/** Reads until the connections come to nothing new. With `--exec`, that includes their pods and nodes from inside. */
async function readAlong(
  questions: readonly TraceQuestion[],
  source: Source,
  { supplied, exec }: ReadOptions,
  saved: readonly Input[],
): Promise<Reading> {
  const read = (scope: Scope, inputs: readonly Input[]): Promise<Snapshot> =>
    collect(source, { scope, inputs: new Set([...inputs, ...saved]), supplied });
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
    const cluster = exec ? objects.with(inside.listings) : objects;
    const attempts = questions.map((question) => follow(question, cluster));
    const followed = attempts.filter((legs) => Array.isArray(legs)).map((legs) => [...legs, ...onwardLegs(legs)]);
    legsSoFar = [...legsSoFar, ...followed.flat()];
    const passed = passedBy(legsSoFar, cluster);
    const news = whole ? [] : marksOf(passed, cluster).filter((mark) => !known.has(mark));
    for (const mark of news) known.add(mark);
    if (news.length > 0) objects = await read(QUESTION, [...toStart, ...inputsOn(passed)]);
    else if (!exec || !(await inside.lookAlong(followed, cluster))) return { cluster, attempts };
  }
}
