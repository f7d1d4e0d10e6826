// Traces connections, and sums each up as a state.
import type { Leg } from "../../connections/leg.ts";
import { distinctLegs } from "../../connections/replicas.ts";
import { wereNodesRead } from "../../facts/nodes/state.ts";
import { endpointDetails, podDetails, serviceDetails } from "../../inputs/details.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Source, type Supplied } from "../../model/source.ts";
import type { Trace, TraceQuestion, Traces } from "../../model/trace.ts";
import { groupBy } from "../../util/collections.ts";
import { type Unfound } from "./ends.ts";
import { follow, readFor } from "./reading.ts";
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

export async function trace(source: Source, asked: readonly TraceQuestion[], options: TraceOptions): Promise<Traces> {
  const questions = asked.map((question) => inNamespace(question, options.namespace));
  const { cluster, attempts } = await readFor(questions, source, options);
  const circumstances = { kubectlFlags: options.kubectlFlags, unread: cluster.unread };
  const lacking = [podDetails, serviceDetails, endpointDetails].map((input) => input.gap(cluster)).find(Boolean);

  // What a node shows can differ from one replica's node to the next.
  const isBrief = options.hops !== "all" && !wereNodesRead(cluster);
  const brief = isBrief ? briefTraces(questions, cluster, circumstances) : undefined;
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
