// No command can run in the apiserver, but it dials a pod itself when it is asked to relay a request there.
import { parsedIPs } from "../../../address/ip.ts";
import { apiServerClients } from "../../../connections/apiserver.ts";
import { undecided } from "../../../connections/fault.ts";
import { isStopped, type Leg, stops } from "../../../connections/leg.ts";
import { meshName } from "../../../connections/mesh.ts";
import { hangs } from "../../../connections/webhooks/route-step.ts";
import { workloadNames } from "../../../connections/wording.ts";
import { callsTo } from "../../../facts/webhooks.ts";
import type { ProbeOutcome } from "../../../model/probe.ts";
import type { TraceQuestion } from "../../../model/trace.ts";
import { type Pod, podAddresses } from "../../../resources/core/pod.ts";
import { getOrMake, groupBy } from "../../../util/collections.ts";
import { inTurns } from "./clients.ts";
import {
  allFaults,
  type Break,
  broken,
  type Found,
  isOfRule,
  isSettledByHandshake,
  observed,
  passed,
  withFault,
} from "./evidence.ts";
import { witnessed } from "./narrow.ts";
import { onTheWay, type Witnesses } from "./places.ts";
import { destinationText, isAnswered, outcomeOf, type Prober, type Tried } from "./prober.ts";
import { type Direct, directsOf, MAX_BACKENDS } from "./ways.ts";
import { attemptsText, symptomText, withExec } from "./wording.ts";

const HTTPS_PORT = 443;

type PodPort = Direct & { readonly pod: Pod };

/** The backends that the apiserver can be made to dial: pods at their first IPs, where a request does no harm. */
function podPortsOf(leg: Leg, question: TraceQuestion, { cluster }: Prober): PodPort[] {
  const { service, port } = leg;
  if (port && port.protocol !== "TCP") return [];
  const isCalled = service !== undefined && callsTo(service, cluster).some(({ to }) => to.port === port?.number);
  return directsOf(leg, question)
    .filter(({ speaksHTTP }) => speaksHTTP || isCalled || port?.number === HTTPS_PORT)
    .filter((each): each is PodPort => each.pod !== undefined)
    .filter(({ pod, ip }) => parsedIPs(podAddresses(pod))[0]?.text === ip.text);
}

/** `untried` are the legs that lead to no such backend. */
export async function dialledByAPIServer(
  legs: readonly Leg[],
  question: TraceQuestion,
  prober: Prober,
): Promise<{ tried: Leg[]; untried: Leg[] }> {
  const ofLegs = legs.map((leg) => inTurns(groupBy(podPortsOf(leg, question, prober), ({ node }) => node?.name ?? "")));
  const all = inTurns(ofLegs);
  const sample = all.slice(0, MAX_BACKENDS);
  if (sample.length < all.length) prober.notes.add(`${sample.length} of the ${all.length} backends were probed`);
  const tried = await Promise.all(sample.map((backend) => toBackend(backend, prober)));

  const others = legs.filter((leg) => !sample.some((backend) => backend.leg === leg));
  const isSampledOut = (leg: Leg): boolean => all.some((backend) => backend.leg === leg);
  return {
    tried: [...tried, ...others.filter((leg) => isSampledOut(leg) && allFaults(leg).length > 0)],
    untried: others.filter((leg) => !isSampledOut(leg)),
  };
}

/** Each apiserver has legs of its own, but the same one takes all of the plugin's requests. */
const attemptsByProber = new WeakMap<Prober, Map<string, Promise<Tried>>>();

function dial(pod: Pod, port: number, prober: Prober): Promise<Tried> {
  const attempts = attemptsByProber.get(prober) ?? new Map<string, Promise<Tried>>();
  attemptsByProber.set(prober, attempts);
  return getOrMake(attempts, `${pod.namespace}/${pod.name}:${port}`, () => dialTwice(pod, port, prober));
}

/**
 * Plain HTTP comes first, as a TLS server turns that away before the webhook sees a request. Some hang up without a word,
 * and are then tried with TLS. An answer is checked too, as it may have come over a connection from before the fault.
 */
async function dialTwice({ namespace, name }: Pod, port: number, prober: Prober): Promise<Tried> {
  const relay = { type: "relay", namespace, pod: name, port } as const;
  const first = await prober.send(relay);
  if ("code" in first && first.code !== "failed") return first;
  const second = await prober.send({ ...relay, usesTLS: !isAnswered(first) });
  return "code" in second && !isAnswered(first) ? first : second;
}

async function toBackend(backend: PodPort, prober: Prober): Promise<Leg> {
  const { pod, port } = backend;
  const tried = await dial(pod, port, prober);
  if ("code" in tried) {
    const because = `the apiserver did not try the backend: ${tried.reason}`;
    if (isStopped(backend.leg)) prober.notes.add(because);
    return withFault(backend.leg, "nodes", undecided("addresses", because));
  }
  if (apiServerClients(prober.cluster).length > 1) {
    prober.notes.add("of the apiservers, only the one that took the plugin's requests has dialled");
  }
  const leg = observed(backend.leg, "nodes", attemptsText(destinationText(backend), [tried]));
  return isAnswered(tried) ? wentThrough(leg, backend, prober) : failed(leg, backend, tried.outcome, prober);
}

function wentThrough(start: Leg, backend: PodPort, prober: Prober): Leg {
  const mesh = meshName(backend.pod);
  if (mesh !== undefined) {
    const because = `${mesh} accepts connections on a pod's behalf, so a test connection proves nothing`;
    return withFault(start, "port", undecided("target-ports", because));
  }
  const skipped = start.way
    ? "neither the way by the ClusterIP nor their certificate was"
    : "their certificate was not";
  prober.notes.add(`the apiserver dialled the pods' own addresses; ${skipped} tested`);
  const hasPeers = apiServerClients(prober.cluster).length > 1;
  const isTested = (fault: Found): boolean => {
    // The fault may be that of another apiserver than the one which has dialled.
    if (hasPeers && stops(fault)) return false;
    const isOfClusterIP = fault.maySpareDirect === true || isOfRule(fault, "node-service-rules", "node-agent-down");
    return isSettledByHandshake(fault) && !(start.way && isOfClusterIP);
  };
  const past = passed(start, ["egress-policy", "nodes", "ingress-policy", "port"], isTested);
  const leg = observed(past, "port", `${destinationText(backend)} accepts`);
  return allFaults(leg).length === 0 ? { ...leg, probed: {} } : leg;
}

async function failed(start: Leg, backend: PodPort, outcome: ProbeOutcome, prober: Prober): Promise<Leg> {
  // A policy that denies the call leaves nothing to find out.
  if (hangs(start)) return broken(start, beforeThePod(backend, outcome, {}, undefined, prober));
  const [{ leg, witnesses }, openPort] = await Promise.all([
    witnessed(start, backend, prober, false),
    otherPortThatPasses(backend, outcome, prober),
  ]);
  const listens = Object.values(witnesses).includes("answered");
  if (!listens && (witnesses.itself !== undefined || outcome === "refused")) {
    return broken(leg, onTheWay(leg, backend, { outcome, isAlone: false }, witnesses, prober));
  }
  const open = listens ? passed(leg, ["port"], isSettledByHandshake) : leg;
  return broken(open, beforeThePod(backend, outcome, witnesses, openPort, prober));
}

/** Firewalls are often opened for the Service's port. A refusal there comes from the pod, and so shows that it passes. */
async function otherPortThatPasses(
  { leg, pod, port }: PodPort,
  outcome: ProbeOutcome,
  prober: Prober,
): Promise<number | undefined> {
  if (leg.port?.number !== HTTPS_PORT || port === HTTPS_PORT || pod.hostNetwork || outcome === "refused")
    return undefined;
  const there = outcomeOf(await dial(pod, HTTPS_PORT, prober));
  return there === "refused" || there === "answered" ? HTTPS_PORT : undefined;
}

function beforeThePod(
  { leg, pod, port }: PodPort,
  outcome: ProbeOutcome,
  { itself, neighbour }: Witnesses,
  openPort: number | undefined,
  { cluster }: Prober,
): Break {
  const symptom = symptomText(outcome, "the apiserver's test connections");
  const toPods = symptomText(outcome, `its test connections to port ${port} of ${workloadNames([pod])}`);
  const contrast = [
    openPort !== undefined && `port ${openPort} gets through`,
    neighbour === "answered" && "a pod beside it connects",
    itself === "answered" && "the pod listens",
  ].find(Boolean);
  const ofService = leg.service && leg.port?.number !== port ? " A rule for the Service's port is not enough." : "";
  const remedy = `Allow TCP port ${port} from the control plane to the nodes and their pods, in each firewall between them.${ofService}`;
  return {
    hop: "nodes",
    symptom,
    because: `it dies between the apiserver and the pod: ${toPods}${contrast ? `, though ${contrast}` : ""}`,
    remedy: withExec(remedy, cluster),
    couldBe: (fault, hop) =>
      ["nodes", "ingress-policy"].includes(hop) && !isOfRule(fault, "node-service-rules", "node-mtu"),
  };
}
