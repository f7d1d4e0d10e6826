// Works out what the client's handshakes show of each of its legs.
import { undecided } from "../../../connections/fault.ts";
import { isStopped, type Leg } from "../../../connections/leg.ts";
import { meshName } from "../../../connections/mesh.ts";
import type { ProbeOutcome } from "../../../model/probe.ts";
import { HOP_IDS, type HopID, type TraceQuestion } from "../../../model/trace.ts";
import type { Pod } from "../../../resources/core/pod.ts";
import { present } from "../../../util/collections.ts";
import {
  allFaults,
  broken,
  type Found,
  isOfRule,
  isSettledByHandshake,
  observed,
  passed,
  withFault,
} from "./evidence.ts";
import { type Handshakes, shakeHands } from "./handshakes.ts";
import { narrowed } from "./narrow.ts";
import { atFront } from "./places.ts";
import { destinationText, isAnswered, outcomeOf, type Prober, type Tried } from "./prober.ts";
import { SizeTests } from "./size.ts";
import { untested } from "./untested.ts";
import { type Direct, type Way, waysOf, whyNoHandshake } from "./ways.ts";
import { attemptsText } from "./wording.ts";

/** Of the pairs of an address and a port that one client dials. */
const MAX_WAYS = 6;

const PAST_THE_SERVICE: readonly HopID[] = ["egress-policy", "nodes", "ingress-policy", "port"];

export async function connectAlong(
  legs: readonly Leg[],
  pod: Pod,
  question: TraceQuestion,
  prober: Prober,
): Promise<Leg[]> {
  const others = legs.flatMap((leg) => {
    const reason = whyNoHandshake(leg, question);
    return reason === undefined ? [] : [leftOpen(leg, reason)];
  });
  const ways = waysOf(
    legs.filter((leg) => whyNoHandshake(leg, question) === undefined),
    question,
    prober,
  );
  const sizes = new SizeTests(pod, prober);
  const tried = await Promise.all(ways.slice(0, MAX_WAYS).map((way) => tryWay(way, pod, question, prober, sizes)));
  const beyond = ways.slice(MAX_WAYS).flatMap((way) => way.legs);
  const tooMany = `--probe tries at most ${MAX_WAYS} addresses and ports, so name one port`;
  return [...tried.flat(), ...others, ...beyond.map((leg) => leftOpen(leg, tooMany))];
}

/** Whoever passes `--probe` takes `reaches` to mean that a connection was made. */
function leftOpen(leg: Leg, reason: string): Leg {
  const fault = undecided("target-ports", `no test connection was sent: ${reason}`);
  // A leg that never came to a port already has a fault which says why.
  return isStopped(leg) || !leg.steps.port ? leg : withFault(leg, "port", fault);
}

interface Shown extends Handshakes {
  readonly prober: Prober;
  readonly sizes: SizeTests;
}

async function tryWay(way: Way, pod: Pod, question: TraceQuestion, prober: Prober, sizes: SizeTests): Promise<Leg[]> {
  const handshakes = await shakeHands(way, pod, prober);
  if ("code" in handshakes) return untested(way.legs, handshakes, question, prober);
  const { front, backends, legs } = handshakes.way;
  if (!front && backends.length === 0)
    return legs.map((leg) => leftOpen(leg, "its pods have gone since they were read"));

  const shown = { ...handshakes, prober, sizes };
  const judged = await Promise.all(
    legs.map(async (leg) => {
      const start = front ? observed(leg, frontHop(leg), attemptsText(destinationText(front), shown.ofFront)) : leg;
      const own = backends.filter((backend) => backend.leg === leg);
      if (own.length === 0) return [withoutBackend(start, shown)];
      return (await Promise.all(own.map((backend) => toBackend(start, backend, shown)))).flat();
    }),
  );
  return withStraySuccesses(withStrayFailures(present(judged.flat()), shown), shown);
}

function frontHop({ steps }: Leg): HopID {
  return steps.service ? "service" : "nodes";
}

function failureAmong(attempts: readonly Tried[]): ProbeOutcome | undefined {
  return attempts.map(outcomeOf).find((outcome) => outcome !== "answered");
}

/** For a leg that ends at its Service, or whose backends are not in the sample. */
function withoutBackend(leg: Leg, shown: Shown): Leg | undefined {
  const { way, ofFront } = shown;
  const failure = failureAmong(ofFront);
  const isSampledOut = leg.backends !== undefined && way.backends.length > 0;
  if (isSampledOut) return allFaults(leg).length > 0 ? leg : undefined;
  if (failure && (isStopped(leg) || !ofFront.some(isAnswered)))
    return broken(leg, atFront(leg, failure, "untried", shown.prober));
  return wentThrough(leg, undefined, shown);
}

async function toBackend(start: Leg, backend: Direct, shown: Shown): Promise<Leg[]> {
  const { way, ofFront, ofBackends, prober, sizes } = shown;
  const tried = ofBackends.get(backend);
  const text = attemptsText(destinationText(backend), present([tried]));
  const leg = observed(start, start.steps.nodes ? "nodes" : "port", text);
  const failure = failureAmong(present([tried]));
  const frontFailure = failureAmong(ofFront);
  const directs = [...ofBackends.values()];

  if (failure) {
    // A firewall can pass what a Service has translated, and nothing else.
    const worksOnlyByService = way.front && !frontFailure && !directs.some(isAnswered);
    const isAlone = [...ofBackends].some(([other, result]) => other.node === backend.node && isAnswered(result));
    if (!worksOnlyByService) return [await narrowed(leg, backend, { outcome: failure, isAlone }, prober)];
    prober.notes.add("the backends answer through the address that is dialled, though not at their own");
    return sizes.past(wentThrough(leg, undefined, shown), way.front, backend);
  }
  if (!frontFailure || ofFront.some(isAnswered)) {
    const isSamePath = !way.front || leg.way?.isTranslatedAtHome === true;
    return sizes.past(wentThrough(leg, backend, shown), isSamePath ? backend : way.front, backend);
  }
  const past = pastTheService(leg, backend);
  // Every attempt may have come to one of the backends that fail.
  if (!directs.every(isAnswered) && !isStopped(past)) return [past];
  return [broken(past, atFront(past, frontFailure, "answer", prober))];
}

/** The faults that concern only a connection which a node has translated. */
function isOfTranslation(fault: Found): boolean {
  return isOfRule(fault, "node-service-rules", "node-agent-down");
}

/** A mesh's proxy takes every connection, whether or not it can pass it on. */
function meshOn({ client, backends = [] }: Leg): string | undefined {
  return present([client.pod, backends[0]?.pod]).map(meshName).find(Boolean);
}

/** The backend has answered at its own address, whereas the connection by the Service has not been seen to get there. */
function pastTheService(leg: Leg, backend: Direct): Leg {
  if (meshOn(leg) !== undefined) return leg;
  const atPort = passed(observed(leg, "port", `${destinationText(backend)} accepts`), ["port"], isSettledByHandshake);
  // Another node's translation changes the packet's way and its source. A firewall or a bridge can tell it apart anyway.
  if (!leg.way?.isTranslatedAtHome) return atPort;
  const isSpared = (fault: Found): boolean =>
    fault.maySpareDirect === true || isOfTranslation(fault) || isOfRule(fault, "node-firewall", "node-forwarding");
  return passed(atPort, PAST_THE_SERVICE, (fault) => isSettledByHandshake(fault) && !isSpared(fault));
}

/** The address that the client dials has answered. `backend` is set if that has answered at its own address too. */
function wentThrough(start: Leg, backend: Direct | undefined, { way, ofFront, prober }: Shown): Leg {
  const mesh = meshOn(start);
  if (mesh !== undefined) {
    const because = `${mesh} accepts connections on a pod's behalf, so a test connection proves nothing`;
    return withFault(start, "port", undecided("target-ports", because));
  }
  if (start.way?.mayBeProxied) prober.notes.add("a load balancer may accept a connection that it cannot pass on");
  // A Service may have sent every attempt along another leg.
  const isSurelyTaken = !start.way?.mayBeProxied && (way.legs.length === 1 || way.legs.every(isStopped));
  const isClean = !way.front || (isSurelyTaken && ofFront.every(isAnswered));
  const atService = passed(start, ["service"], (fault) => isSettledByHandshake(fault) && (isClean || isUnknown(fault)));
  const isTested = (fault: Found): boolean =>
    isSettledByHandshake(fault) && (isClean || (backend !== undefined && !isOfTranslation(fault)));
  const past = passed(atService, PAST_THE_SERVICE, isTested);
  const leg = backend ? observed(past, "port", `${destinationText(backend)} accepts`) : past;
  return allFaults(leg).length === 0 ? { ...leg, probed: {} } : leg;
}

/** What is only unknown about a Service is settled by any connection through it. */
function isUnknown({ effect }: Found): boolean {
  return effect === "undecided" || effect === "unseen";
}

/** Some attempts have got through, although every backend that was dialled directly has failed. */
function withStraySuccesses(legs: Leg[], { way, ofFront }: Shown): Leg[] {
  if (!ofFront.some(isAnswered) || !legs.every(isStopped)) return legs;
  return [...legs, { ...passed(way.legs[0], HOP_IDS, () => true), probed: {} }];
}

/** Some attempts have failed, and no backend that was dialled directly accounts for that. */
function withStrayFailures(legs: Leg[], { ofFront, ofBackends, prober }: Shown): Leg[] {
  const failure = failureAmong(ofFront);
  const isAccountedFor = ![...ofBackends.values()].every(isAnswered) || !ofFront.some(isAnswered);
  const suspect = legs.find(isStopped) ?? legs[0];
  if (!failure || isAccountedFor || !suspect || suspect.probed?.cause) return legs;
  const stray = broken(suspect, atFront(suspect, failure, "sometimes", prober));
  return [...legs.filter((leg) => leg !== suspect || !isStopped(leg)), stray];
}
