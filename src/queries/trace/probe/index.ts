// Tries traced connections with real packets, and sums each up again with what was observed.
import pLimit from "p-limit";
import { type Client, type Leg, type Onward, onwardLegs, onwardsOf } from "../../../connections/leg.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import type { Source } from "../../../model/source.ts";
import type { Hop, Trace, TraceQuestion } from "../../../model/trace.ts";
import { Pod } from "../../../resources/core/pod.ts";
import { unique } from "../../../util/collections.ts";
import { type Circumstances, sumUp } from "../sum-up.ts";
import { clientPodOf, sampleOfClients } from "./clients.ts";
import { connectAlong } from "./connect.ts";
import { lookUp } from "./name.ts";
import { Prober } from "./prober.ts";
import { untested } from "./untested.ts";

const MAX_CONCURRENT_CHECKS = 4;

export interface Followed {
  readonly question: TraceQuestion;
  readonly legs: readonly Leg[];
}

export function probedTraces(
  all: readonly Followed[],
  source: Source,
  cluster: Snapshot,
  circumstances: Circumstances,
): Promise<Trace[]> {
  return pLimit(MAX_CONCURRENT_CHECKS).map(all, async ({ question, legs }) => {
    const prober = new Prober(source, cluster);
    const onwards = await probedOnwards(legs, question, prober);
    const own = await probedLegs(legs, question, prober);
    const probed = own.map((leg) => (leg.onward ? { ...leg, onward: onwards.get(leg.onward) ?? leg.onward } : leg));
    const computed = sumUp(question, legs, circumstances, true);
    const trace = sumUp(question, probed, circumstances, true);
    const hops = trace.hops.map((hop) => withObservation(hop, hop.isFromProxy ? onwardLegs(probed) : probed, computed));
    return { ...trace, hops, notes: [...trace.notes, ...prober.notes], sent: prober.sent };
  });
}

async function probedLegs(legs: readonly Leg[], question: TraceQuestion, prober: Prober): Promise<Leg[]> {
  const sample = sampleOfClients(legs, prober);
  const tried = await Promise.all(sample.probed.map((each) => probeFrom(each.client, each.legs, question, prober)));
  return [...tried.flat(), ...sample.rest];
}

const MAX_PROBED_ONWARDS = 3;

/** A proxy's own connections are tried from its pods. Which rule it chooses stays computed. */
async function probedOnwards(
  legs: readonly Leg[],
  question: TraceQuestion,
  prober: Prober,
): Promise<Map<Onward, Onward>> {
  const ofProxy: TraceQuestion = {
    ...question,
    client: { type: "outside" },
    target: { type: "object", ...Pod.ref, name: "" },
    port: {},
  };
  const isDialled = ({ client, backends }: Leg): boolean => client.pod !== undefined && backends !== undefined;
  const onwards = onwardsOf(legs).filter((onward) => onward.legs.some(isDialled));
  if (onwards.length > 0)
    prober.notes.add("the proxy's choice of a rule was computed, and no request was sent through it");
  const probed = new Map<Onward, Onward>();
  for (const onward of onwards.slice(0, MAX_PROBED_ONWARDS)) {
    const tried = await probedLegs(onward.legs.filter(isDialled), ofProxy, prober);
    probed.set(onward, { ...onward, legs: [...tried, ...onward.legs.filter((leg) => !isDialled(leg))] });
  }
  return probed;
}

async function probeFrom(
  client: Client,
  legs: readonly Leg[],
  question: TraceQuestion,
  prober: Prober,
): Promise<Leg[]> {
  const pod = await clientPodOf(client, question, prober);
  if ("code" in pod) return untested(legs, pod, question, prober);
  const named = await lookUp(legs, pod, question, prober);
  return named.finish(await connectAlong(named.legs, pod, question, prober));
}

function withObservation(hop: Hop, legs: readonly Leg[], computed: Trace): Hop {
  const steps = legs.flatMap((leg) => leg.steps[hop.id] ?? []);
  const values = unique(steps.flatMap(({ observed = [] }) => observed));
  // What was only unseen has not been contradicted.
  const faults = steps.flatMap(({ overruled = [] }) => overruled).filter(({ effect }) => effect !== "unseen");
  if (values.length === 0 && faults.length === 0) return hop;
  const computedState =
    computed.hops.find(({ id, isFromProxy }) => id === hop.id && isFromProxy === hop.isFromProxy)?.state ?? "unreached";
  return { ...hop, observed: { values, computedState, overruled: unique(faults.map(({ because }) => because)) } };
}
