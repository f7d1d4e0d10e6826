// Sums up the legs of one question as a state, a reason, and what each hop holds.
import { isPrivate } from "../../address/ip.ts";
import type { Fault, Unknown } from "../../connections/fault.ts";
import {
  type Client,
  faultsAt,
  hasFault,
  isStopped,
  type Leg,
  onwardLegs,
  onwardsOf,
  stops,
} from "../../connections/leg.ts";
import type { End } from "../../connections/nodes/crossing.ts";
import { portText } from "../../connections/wording.ts";
import { isProxy } from "../../facts/routes/proxies.ts";
import { MAX_RELATED, refTo } from "../../model/report.ts";
import type { Gap } from "../../model/source.ts";
import { type Hop, HOP_IDS, type HopID, type Trace, type TraceQuestion, type TraceState } from "../../model/trace.ts";
import { isHeadless } from "../../replay/apiserver/service-families.ts";
import { flatMap, getOrMake, groupBy, present, unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { linkStateOf, problemOf } from "../links.ts";

/** From the worst to the best. A leg is `endangered` if something is wrong on it that need not stop it. */
const OUTCOMES = ["blocked", "endangered", "doubtful", "undecided", "unseen", "through"] as const;
type Outcome = (typeof OUTCOMES)[number];

const OUTCOME_OF: Record<(Fault | Unknown)["effect"], Outcome> = {
  blocks: "blocked",
  idles: "blocked",
  threatens: "endangered",
  doubt: "doubtful",
  undecided: "undecided",
  unseen: "unseen",
};

/** A fault, with its hop and the legs that have it. */
interface Met {
  readonly id: HopID;
  readonly fault: Fault | Unknown;
  /** The fault as its legs have it, before it is told whom it affects. */
  readonly found: Fault | Unknown;
  readonly legs: readonly Leg[];
}

function rankOf({ effect }: Fault | Unknown): number {
  return OUTCOMES.indexOf(OUTCOME_OF[effect]);
}

function faultsMet(legs: readonly Leg[]): Met[] {
  const faulty = HOP_IDS.filter((id) => legs.some(({ steps }) => hasFault(steps[id])));
  return flatMap(faulty, (id) => {
    const all = flatMap(legs, (leg) => faultsAt(leg, id).map((fault) => ({ fault, leg })));
    return groupBy(all, ({ fault }) => `${fault.effect} ${fault.because}`).map((same) => ({
      id,
      fault: same[0].fault,
      found: same[0].fault,
      legs: same.map(({ leg }) => leg),
    }));
  });
}

/** Each leg fares as its worst fault has it. */
function outcomesOf(legs: readonly Leg[], met: readonly Met[]): Map<Leg, Outcome> {
  const outcomes = new Map<Leg, Outcome>(legs.map((leg) => [leg, "through"]));
  for (const { fault, legs: having } of met.toSorted((a, b) => rankOf(b.fault) - rankOf(a.fault))) {
    for (const leg of having) outcomes.set(leg, OUTCOME_OF[fault.effect]);
  }
  return outcomes;
}

function stateOf(outcomes: ReadonlySet<Outcome>): TraceState {
  if (outcomes.size === 1 && outcomes.has("through")) return "reaches";
  if (outcomes.size === 1 && outcomes.has("blocked")) return "blocked";
  return outcomes.has("through") && (outcomes.has("blocked") || outcomes.has("endangered")) ? "partly" : "unknown";
}

export interface Circumstances {
  readonly kubectlFlags: readonly string[];
  /** What was forbidden, failed, malformed or cut off. */
  readonly unread: readonly Gap[];
  /** Whether the user has passed `--probe`. */
  readonly isProbing?: boolean;
}

/** Without `wantsHops`, the trace has no hops and no notes. */
export function sumUp(
  question: TraceQuestion,
  legs: readonly Leg[],
  circumstances: Circumstances,
  wantsHops: boolean,
): Trace {
  const { from, to, expected, line } = question;
  const own = stageOf(legs);
  const ofProxies = stageOf(onwardLegs(legs));
  const { state, certainty, because } = answerOf(own, ofProxies, circumstances);
  const hops = wantsHops ? bothHops(own, ofProxies, state, circumstances.kubectlFlags) : [];
  const notes = wantsHops ? notesOn(question, legs) : [];
  const areNodesSeen = areAllNodesSeen([...legs, ...ofProxies.legs]);
  return { from, to, expected, line, state, certainty, because, hops, notes, areNodesSeen };
}

/** The legs of one connection: the client's own, or that of the proxy which it comes to. */
interface Stage {
  readonly legs: readonly Leg[];
  readonly met: readonly Met[];
  readonly outcomes: ReadonlyMap<Leg, Outcome>;
}

function stageOf(legs: readonly Leg[]): Stage {
  const found = faultsMet(legs);
  const outcomes = outcomesOf(legs, found);
  return { legs, outcomes, met: found.map((each) => ({ ...each, fault: withAffected(each, outcomes) })) };
}

/** A request through a proxy fares as the worse of its two connections. */
function finalOutcomes(own: Stage, ofProxies: Stage): Set<Outcome> {
  const ends = new Set<Outcome>();
  const beyond = new Map<Leg["onward"], (Outcome | undefined)[]>();
  for (const [{ onward }, first] of own.outcomes) {
    const seconds = getOrMake(beyond, onward, () =>
      onward ? unique(onward.legs.map((leg) => ofProxies.outcomes.get(leg))) : [undefined],
    );
    for (const second of seconds) ends.add(OUTCOMES.find((each) => each === first || each === second) ?? first);
  }
  return ends;
}

/** Undefined if no node was looked at. */
function areAllNodesSeen(legs: readonly Leg[]): boolean | undefined {
  const crossing = legs.filter(({ steps, onward }) => ((onward ?? steps.route) ? steps.nodes : true));
  if (crossing.length > 0 && crossing.every(({ areNodesSeen }) => areNodesSeen)) return true;
  return legs.some(({ areNodesSeen }) => areNodesSeen !== undefined) ? false : undefined;
}

function answerOf(
  own: Stage,
  ofProxies: Stage,
  { unread: [gap], isProbing }: Circumstances,
): Pick<Trace, "state" | "certainty" | "because"> {
  const state = stateOf(finalOutcomes(own, ofProxies));
  const isRouted = ofProxies.legs.length > 0;
  const { legs, met, outcomes } = isRouted ? bothStages(own, ofProxies) : own;
  // A failure behind the proxy decides, even if the way to the proxy could not be tried.
  const isBehindProxy = isRouted && state !== "reaches" && !own.legs.some(isStopped);
  const observed = observedAnswer(isBehindProxy ? ofProxies.legs : legs, met, state);
  if (observed) return { state, certainty: "observed", because: observed };
  const certainty = "inferred";
  const [cause] = met.map(({ fault }) => fault).sort((a, b) => rankOf(a) - rankOf(b));
  if (!cause && gap)
    return { state: "unknown", certainty, because: `nothing that was read blocks it, but ${gap.reason}` };
  if (!cause) return { state, certainty, because: whatWasRouted(own.legs) ?? whatWasSeen(legs) };
  if (state === "unknown") return { state, certainty, because: withDoubt(cause, met, outcomes, isProbing) };
  const isKnown = state === "blocked" && met.every(({ fault }) => !stops(fault) || !fault.isInferred);
  return { state, certainty: isKnown ? "known" : certainty, because: cause.because };
}

function bothStages(a: Stage, b: Stage): Stage {
  return { legs: [...a.legs, ...b.legs], met: [...a.met, ...b.met], outcomes: new Map([...a.outcomes, ...b.outcomes]) };
}

/** The reason, if test connections have decided the state. */
function observedAnswer(legs: readonly Leg[], met: readonly Met[], state: TraceState): string | undefined {
  const probes = present(legs.map(({ probed }) => probed));
  const causes = present(probes.map(({ cause }) => cause));
  const isDecided = state === "partly" ? causes.length < probes.length : probes.length === legs.length;
  if (state === "unknown" || !isDecided) return undefined;
  if (state === "reaches" && legs.every(({ client }) => client.isAPIServer)) {
    return "the apiserver's test connections get through to the pods' own addresses";
  }
  if (state === "reaches") {
    const sizes = probes.map(({ largePackets }) => largePackets);
    const untested = sizes.includes(undefined) ? "packets" : sizes.includes("one way") && "replies";
    const senders = legs.some(({ onward }) => onward) ? "the client and from the proxy" : "the client";
    return `test connections from ${senders} get through${untested ? `; large ${untested} were not tested` : ""}`;
  }
  // A cause that has a rule says more than a place does.
  const cause = causes.find(({ rule }) => rule) ?? causes[0];
  return cause && met.find(({ found }) => found.because === cause.because)?.fault.because;
}

/** Where something is wrong, the sentence also says why the answer is open all the same. */
function withDoubt(
  cause: Fault | Unknown,
  met: readonly Met[],
  outcomes: ReadonlyMap<Leg, Outcome>,
  isProbing = false,
): string {
  const mayProbe = !isProbing && [...outcomes.keys()].some(({ areNodesSeen }) => areNodesSeen);
  const source = isProbing ? "the probes" : "the objects";
  const doubt = mayProbe ? "--probe shows whether that stops it" : `${source} do not show whether that stops it`;
  if (cause.effect === "threatens") return `${cause.because}; ${doubt}`;
  const open = met.find(({ legs }) => legs.some((leg) => outcomes.get(leg) !== "blocked"));
  return stops(cause) && open ? `${cause.because}; for the rest, ${open.fault.because}` : cause.because;
}

/** Undefined if no proxy takes the request. */
function whatWasRouted(legs: readonly Leg[]): string | undefined {
  const onwards = onwardsOf(legs);
  const summary = unique(present(onwards.map((onward) => onward.summary))).join("; ");
  if (summary === "") return undefined;
  const beyond = onwardLegs(legs);
  if (onwards.some(({ isProxyUnseen }) => isProxyUnseen)) {
    return `${summary}; no status or pod shows a proxy, so only the route and its backends were judged`;
  }
  return beyond.some(({ backends }) => backends) ? `${summary}, and ${whatWasSeen([...legs, ...beyond])}` : summary;
}

/** Claims no more than was looked at. */
function whatWasSeen(legs: readonly Leg[]): string {
  const port = legs.every((leg) => leg.isListening) ? ", and the port is open" : "";
  const goesOutside = legs.some(({ client, leavesCluster }) => leavesCluster ?? client.isOutside);
  const areNodesSeen = areAllNodesSeen(legs);
  if (areNodesSeen) {
    const seen = `nothing in the objects or in the nodes' routes and filters blocks it${port}`;
    const crossesNodes = legs.some(({ client, backends = [] }) => backends.some(({ node }) => node !== client.node));
    if (goesOutside) return `${seen}; what lies outside the cluster was not looked at`;
    return crossesNodes ? `${seen}; the network between the nodes was not looked at` : seen;
  }
  const unseen = goesOutside ? "the nodes and what lies outside the cluster" : "the nodes";
  const wereTried = areNodesSeen !== undefined;
  return `nothing in the cluster's objects blocks it${port}; ${unseen} ${wereTried ? "could not be checked in full" : "were not looked at"}`;
}

/** Names the clients, the family or the port that have a fault, if others fare better. */
function withAffected({ fault, legs }: Met, outcomes: ReadonlyMap<Leg, Outcome>): Fault | Unknown {
  const better = [...outcomes].filter(([, outcome]) => OUTCOMES.indexOf(outcome) > rankOf(fault)).map(([leg]) => leg);
  const only = (lead: string, traitOf: (leg: Leg) => string | undefined): string[] => {
    const affected = new Set(legs.map(traitOf));
    const names = [...affected].filter((trait) => trait !== undefined);
    return names.length > 0 && better.some((leg) => !affected.has(traitOf(leg))) ? [`${lead} ${listed(names)}`] : [];
  };
  const limits = [
    ...only("from", ({ client }) => clientName(client)),
    ...only("over", ({ address }) => address?.family),
    ...only("at port", ({ port }) => port && portText(port.number, port.protocol)),
  ];
  return limits.length > 0 ? { ...fault, because: `${fault.because} (${limits.join(", ")})` } : fault;
}

function clientName({ pod, node }: Client): string | undefined {
  if (!pod) return node && `node ${node.name}`;
  return pod.nodeName === undefined ? pod.name : `${pod.name} on ${pod.nodeName}`;
}

/** A proxy chooses its route before it looks up any name. */
const ORDER_FROM_PROXY: readonly HopID[] = ["route", ...HOP_IDS.filter((id) => id !== "route")];

function bothHops(own: Stage, ofProxies: Stage, state: TraceState, kubectlFlags: readonly string[]): Hop[] {
  const isStoppedEarly = own.legs.every(isStopped);
  const first = hopsOf(own, HOP_IDS, isStoppedEarly ? state : "unknown", kubectlFlags);
  const second = hopsOf(ofProxies, ORDER_FROM_PROXY, state, kubectlFlags).map((hop): Hop => ({
    ...hop,
    state: isStoppedEarly && hop.state !== "broken" ? "unreached" : hop.state,
    isFromProxy: hop.id === "route" ? undefined : true,
  }));
  return [...first, ...second];
}

function hopsOf(
  { legs, met }: Stage,
  order: readonly HopID[],
  state: TraceState,
  kubectlFlags: readonly string[],
): Hop[] {
  const ids = order.filter((id) => legs.some(({ steps }) => steps[id]));
  const lastStop = met.findLast(({ fault }) => stops(fault));
  const lastReached = state === "blocked" && lastStop ? ids.indexOf(lastStop.id) : Infinity;
  const ends = endsOf(legs);
  return ids.map((id, index) => {
    // Replicas share most of their steps.
    const steps = unique(present(legs.map((leg) => leg.steps[id])));
    const faults = met.filter((each) => each.id === id).map(({ fault }) => fault);
    const isUnseen = faults.length === 0 && steps.some((step) => step.isUnseen);
    const objects = unique([...flatMap(steps, (step) => step.objects ?? []), ...endsAt(id, ends)]);
    const values = unique(flatMap(steps, (step) => step.values ?? []));
    const reachedState = isUnseen ? "unknown" : linkStateOf(faults);
    return {
      id,
      state: index > lastReached ? "unreached" : reachedState,
      values: id === "nodes" ? [nodesText(ends, values.length === 0), ...values] : values,
      problems: faults.map((fault) => problemOf(fault, kubectlFlags)),
      objects: objects.slice(0, MAX_RELATED).map(refTo),
    };
  });
}

interface Ends {
  readonly clients: readonly End[];
  readonly backends: readonly End[];
}

/** Each of them once, although every client of a workload meets the same backends. */
function endsOf(legs: readonly Leg[]): Ends {
  const lists = unique(present(legs.map(({ backends }) => backends)));
  return { clients: unique(legs.map(({ client }) => client)), backends: unique(flatMap(lists, (list) => list)) };
}

/** The pods and nodes at the ends that a hop judges. */
function endsAt(id: HopID, { clients, backends }: Ends): NonNullable<End["pod" | "node"]>[] {
  if (id === "egress-policy") return present(clients.map(({ pod }) => pod));
  if (id === "ingress-policy" || id === "port") return present(backends.map(({ pod }) => pod));
  return id === "nodes" ? present([...clients, ...backends].map(({ node }) => node)) : [];
}

/** Whatever `--exec` makes of a node is a value of the hop. */
function nodesText({ clients, backends }: Ends, areUnread: boolean): string {
  const placeOf = ({ node, pod, place = "outside" }: Client): string =>
    node?.name ?? (pod ? (pod.nodeName ?? "no node") : place);
  const places = (ends: readonly End[]): string => listed(unique(ends.map(placeOf)).sort());
  const [from, to] = [places(clients), places(backends)];
  return to === "" ? from : `${from} -> ${to}${areUnread ? " (routes and rules unseen)" : ""}`;
}

function notesOn({ port, isURL }: TraceQuestion, legs: readonly Leg[]): string[] {
  const hasNoPort = port.number === undefined && port.name === undefined && !legs[0]?.client.isAPIServer;
  const isVirtual = legs.some(({ service, address }) => service && address && !isHeadless(service));
  const inward = legs.find(({ client, address }) => client.isOutside && !client.ip && address && isPrivate(address));
  const endsAtProxy = legs.some(
    ({ onward, backends = [] }) => !onward && backends.some(({ pod }) => pod && isProxy(pod)),
  );
  return [
    ...(endsAtProxy && !isURL ? ["it ends at a proxy; give a URL to follow a request from there"] : []),
    ...(hasNoPort && isVirtual ? ["ping is no test of a Service's address, which answers only at its ports"] : []),
    ...(inward && !isStopped(inward)
      ? [`${inward.address?.text ?? ""} is a private address, so the client has to be in a network that leads there`]
      : []),
  ];
}
