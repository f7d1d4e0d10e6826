// Traces connections. It reads a little, follows them as far as that goes, and reads what they have come to.
import { type Dial, legsOf } from "../../connections/dial.ts";
import type { Client, Leg } from "../../connections/leg.ts";
import { distinctLegs } from "../../connections/replicas.ts";
import { endpointDetails, podDetails, serviceDetails } from "../../inputs/details.ts";
import { type Input, MAX_NARROW_READS } from "../../inputs/input.ts";
import { collect } from "../../inspect/collect/index.ts";
import type { Scope } from "../../inspect/scope.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Listing, queryKey, type Source, type Supplied } from "../../model/source.ts";
import type { Trace, TraceQuestion, Traces } from "../../model/trace.ts";
import { Pod } from "../../resources/core/pod.ts";
import { INSPECTED_RESOURCES } from "../../resources/index.ts";
import { getOrMake, groupBy } from "../../util/collections.ts";
import { clientsOf, targetOf, type Unfound } from "./ends.ts";
import { Inside } from "./inside.ts";
import { inputsOn, inputsToStart, marksOf, passedBy, SWEEP_INPUTS } from "./inputs.ts";
import { type Circumstances, sumUp } from "./sum-up.ts";
import { unfoundProblem } from "./unfound.ts";

export interface TraceOptions {
  /** For the operands that name none. If it is absent, they are looked for in every namespace. */
  readonly namespace?: string;
  /** Whether commands may be run in containers. */
  readonly exec: boolean;
  /** Which connections get their hops and notes. Working those out takes most of the time. */
  readonly hops: "all" | "unexpected" | "none";
  readonly supplied: Supplied;
  readonly kubectlFlags: readonly string[];
}

/** With no kind in scope, a run reads only what its inputs ask for. */
const QUESTION: Scope = { resources: [], names: [], addresses: [] };
const SWEEP: Scope = { resources: INSPECTED_RESOURCES, names: [] };

export async function trace(source: Source, asked: readonly TraceQuestion[], options: TraceOptions): Promise<Traces> {
  const questions = asked.map((question) => inNamespace(question, options.namespace));
  const { cluster, attempts } = await readFor(questions, rememberingReads(source), options);
  const circumstances = { kubectlFlags: options.kubectlFlags, unread: cluster.unread };
  const lacking = [podDetails, serviceDetails, endpointDetails].map((input) => input.gap(cluster)).find(Boolean);

  const brief = options.hops === "all" ? undefined : briefTraces(questions, cluster, circumstances);
  const wholeTrace = async (question: TraceQuestion, attempt?: Leg[] | Unfound): Promise<Trace> => {
    const legs = attempt ?? follow(question, cluster);
    if ("unfound" in legs) throw await unfoundProblem(legs, question, source, cluster);
    return sumUp(question, legs, circumstances, options.hops !== "none");
  };

  const traces: Trace[] = [];
  for (const [index, question] of questions.entries()) {
    const summed = brief?.get(question) ?? (await wholeTrace(question, attempts?.[index]));
    // A missing field looks like one that is unset, so no hop of such a snapshot can be trusted.
    traces.push(
      lacking ? { ...summed, state: "unknown", certainty: "inferred", because: lacking.reason, hops: [] } : summed,
    );
  }
  return { source: source.origin, asOf: source.now(), traces, unread: cluster.unread };
}

function inNamespace(question: TraceQuestion, namespace: string | undefined): TraceQuestion {
  const placed = <T extends TraceQuestion["client" | "target"]>(operand: T): T =>
    operand.type === "object" && operand.kind !== "Node" && operand.namespace === undefined
      ? { ...operand, namespace }
      : operand;
  return { ...question, client: placed(question.client), target: placed(question.target) };
}

/** It holds only the connections that are as expected. Any other answer names the clients that it concerns. */
function briefTraces(
  questions: readonly TraceQuestion[],
  cluster: Snapshot,
  circumstances: Circumstances,
): Map<TraceQuestion, Trace> {
  const traces = new Map<TraceQuestion, Trace>();
  // Those with one target go in a row, as its objects are then still in the processor's cache.
  for (const question of groupBy(questions, targetName).flat()) {
    const legs = follow(question, cluster, distinctLegs);
    const summed = "unfound" in legs ? undefined : sumUp(question, legs, circumstances, false);
    if (summed?.state === question.expected) traces.set(question, summed);
  }
  return traces;
}

function targetName({ target }: TraceQuestion): string {
  if (target.type === "address") return target.ip.text;
  return target.type === "host" ? target.host.replace(/\..*/, "") : target.name;
}

function allLegs(clients: readonly Client[], dial: Dial, cluster: Snapshot): Leg[] {
  return clients.flatMap((client) => legsOf(client, dial, cluster));
}

function follow(question: TraceQuestion, cluster: Snapshot, legsFor: typeof allLegs = allLegs): Leg[] | Unfound {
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
async function readFor(questions: readonly TraceQuestion[], source: Source, options: TraceOptions): Promise<Reading> {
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
