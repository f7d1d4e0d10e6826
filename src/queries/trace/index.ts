// Traces connections, and sums each up as a state.
import type { Leg } from "../../connections/leg.ts";
import { distinctLegs } from "../../connections/replicas.ts";
import { wereNodesRead } from "../../facts/nodes/state.ts";
import { endpointDetails, podDetails, serviceDetails } from "../../inputs/details.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Source, type Supplied } from "../../model/source.ts";
import type { Trace, TraceQuestion, Traces } from "../../model/trace.ts";
import { groupBy } from "../../util/collections.ts";
import { probedTraces } from "./probe/index.ts";
import { follow, readFor } from "./reading.ts";
import { type Circumstances, sumUp } from "./sum-up.ts";
import { unfoundProblem } from "./unfound.ts";

export interface TraceOptions {
  /** For the operands that name none. If it is absent, they are looked for in every namespace. */
  readonly namespace?: string;
  /** Whether commands may be run in containers. */
  readonly exec: boolean;
  /** Whether test traffic may be sent. */
  readonly probe?: boolean;
  /** Which connections get their hops and notes. Working those out takes most of the time. */
  readonly hops: "all" | "unexpected" | "none";
  readonly supplied: Supplied;
  readonly kubectlFlags: readonly string[];
}

export async function trace(source: Source, asked: readonly TraceQuestion[], options: TraceOptions): Promise<Traces> {
  const questions = asked.map((question) => inNamespace(question, options.namespace));
  const { cluster, attempts } = await readFor(questions, source, options);
  const circumstances = { kubectlFlags: options.kubectlFlags, unread: cluster.unread, isProbing: options.probe };
  const lacking = [podDetails, serviceDetails, endpointDetails].map((input) => input.gap(cluster)).find(Boolean);

  const legsOf = async (question: TraceQuestion, index: number): Promise<Leg[]> => {
    const legs = attempts?.[index] ?? follow(question, cluster);
    if ("unfound" in legs) throw await unfoundProblem(legs, question, source, cluster);
    return legs;
  };
  const wantsHops = options.hops !== "none";
  const run = (traces: Trace[]): Traces => ({
    source: source.origin,
    asOf: source.now(),
    traces,
    unread: cluster.unread,
  });

  if (options.probe) {
    // Nothing is sent until every operand has been found.
    const followed = [];
    for (const [index, question] of questions.entries())
      followed.push({ question, legs: await legsOf(question, index) });
    return run(await probedTraces(followed, source, cluster, circumstances));
  }

  // What a node shows can differ from one replica's node to the next.
  const isBrief = options.hops !== "all" && !wereNodesRead(cluster);
  const brief = isBrief ? briefTraces(questions, cluster, circumstances) : undefined;
  const traces: Trace[] = [];
  for (const [index, question] of questions.entries()) {
    const summed = brief?.get(question) ?? sumUp(question, await legsOf(question, index), circumstances, wantsHops);
    // A missing field looks like one that is unset, so no hop of such a snapshot can be trusted.
    traces.push(
      lacking ? { ...summed, state: "unknown", certainty: "inferred", because: lacking.reason, hops: [] } : summed,
    );
  }
  return run(traces);
}

function inNamespace(question: TraceQuestion, namespace: string | undefined): TraceQuestion {
  const placed = <T extends TraceQuestion["client" | "target"]>(operand: T): T =>
    operand.type === "object" && operand.kind !== "Node" && operand.namespace === undefined
      ? { ...operand, namespace }
      : operand;
  const { client, target, via } = question;
  return { ...question, client: placed(client), target: placed(target), via: via && placed(via) };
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
