// A verdict follows every kind of connection to a Service, and sums up how they fare.
import { type Fault, type Unknown, unseen } from "../connections/fault.ts";
import { type Attempt, follow } from "../connections/follow.ts";
import { portOf } from "../connections/leg.ts";
import { type Admission, admissionAt, type Door } from "../connections/network-policy/admission.ts";
import { proxiesDown } from "../connections/nodes/index.ts";
import { insideFaults } from "../connections/nodes/inside.ts";
import { serviceRulesFaults } from "../connections/nodes/service-rules.ts";
import { listeningAt } from "../connections/port/listening.ts";
import { addressFaults, connectionsTo } from "../connections/service/index.ts";
import type { BackendTarget } from "../facts/services/forwarding.ts";
import { AGENTS_OF_ALL_NODES } from "../inputs/agents.ts";
import { podsAtServiceAddresses, podsMatchingElsewhere } from "../inputs/backends.ts";
import { endpointDetails, podDetails, serviceDetails } from "../inputs/details.ts";
import type { Input } from "../inputs/input.ts";
import { STATES_FOR_VERDICT } from "../inputs/node-state.ts";
import { POLICIES_OF_BACKENDS } from "../inputs/policies.ts";
import { REFERRERS } from "../inputs/referrers.ts";
import { refTo } from "../model/report.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { ServiceVerdict, ServingState } from "../model/verdict.ts";
import { isExternalName, isHeadless } from "../replay/apiserver/service-families.ts";
import { usedUnderClusterPolicy } from "../replay/kube-proxy/endpoints.ts";
import { Service } from "../resources/core/service.ts";
import { RULES } from "../rules/index.ts";
import { inputsOf } from "../rules/rule.ts";
import { unique, uniqueBy } from "../util/collections.ts";
import { counted, listed } from "../util/words.ts";
import { referrersGap, referrersOf } from "./referrers.ts";
import { type Followed, pathOf, policyLinks } from "./verdict-path.ts";

/** Whether a Service can serve, and the path that shows why. An ExternalName Service is only a name, and has none. */
export function verdictOn(
  service: Service,
  cluster: Snapshot,
  kubectlFlags: readonly string[],
): ServiceVerdict | undefined {
  if (isExternalName(service)) return undefined;
  const assessment = assess(service, cluster);
  const policies = assessment.reached.length > 0 ? admissionAt(assessment.reached, cluster) : undefined;
  const { state, certainty, because } = pastPolicies(assessment, policies);
  return {
    object: refTo(service),
    state,
    certainty,
    because,
    path: [...pathOf(service, assessment, cluster, kubectlFlags), ...policyLinks(policies, kubectlFlags)],
    referrers: referrersOf(service, cluster),
    referrersGap: referrersGap(service, cluster),
  };
}

/** A verdict rests on what all rules on Services read, whichever of them were chosen. */
export const VERDICT_INPUTS: readonly Input[] = [
  ...inputsOf(RULES.filter(({ subject }) => subject === Service)),
  podsAtServiceAddresses,
  podsMatchingElsewhere,
  ...POLICIES_OF_BACKENDS,
  ...AGENTS_OF_ALL_NODES,
  ...STATES_FOR_VERDICT,
  ...REFERRERS,
];

type Effect = (Fault | Unknown)["effect"];

type Summary = Pick<ServiceVerdict, "state" | "certainty" | "because">;

/** How a Service fares if no network policy is in the way. */
interface Assessment extends Followed, Summary {
  /** The ports of pods to which some connection may get through. */
  readonly reached: readonly Door[];
  /** Set if it may have backends that are no known pods. */
  readonly hasOtherBackends?: boolean;
}

/** A policy can only take connections away, so what is wrong without it stays wrong. */
function pastPolicies(summary: Assessment, admission: Admission | undefined): Summary {
  const { state, hasOtherBackends } = summary;
  const { closes, faults: [cause] = [] } = admission ?? {};
  if (!cause || cause.effect === "unseen") return summary;
  if (closes === "all" && !hasOtherBackends) return { state: "fails", certainty: "known", because: cause.because };
  if (closes && (state === "serves" || state === "doubtful"))
    return { state: "partly", certainty: "known", because: cause.because };
  return state === "serves" ? { state: "unknown", certainty: "unknown", because: cause.because } : summary;
}

/** A headless Service's name is followed apart from its ports, and has a door only if the Service has no port. */
function doorsOf(attempts: readonly Attempt[]): Door[] {
  return attempts.flatMap(({ fault, forwarding, target: { pod, address, port: number } }) => {
    if (!pod || fault?.effect === "blocks") return [];
    const { port, protocol } = forwarding.port ?? {};
    return {
      backend: { pod, ip: address.ip },
      port: portOf({ number, protocol }),
      dialled: portOf({ number: port, protocol }),
    };
  });
}

function assess(service: Service, cluster: Snapshot): Assessment {
  const lacking = [podDetails, serviceDetails, endpointDetails].map((input) => input.gap(cluster)).find(Boolean);
  if (lacking) return notFollowed(unseen("backends", lacking.reason), []);
  const ofAddresses = [
    ...addressFaults(service, cluster),
    ...proxiesDown(service, cluster),
    ...serviceRulesFaults(service, cluster),
  ];
  const connections = connectionsTo(service, cluster);
  if ("because" in connections) return notFollowed(connections, ofAddresses);

  const passages = connections.map((connection) => follow(connection, cluster));
  const attempts = withoutRepeatedNames(unique(passages.flatMap((passage) => passage.attempts)));
  const early = passages.flatMap((passage) => passage.faults);
  // The backends' faults come first, as they stop every client and so make the better reason.
  const all = [
    ...early.filter(({ link }) => link !== "policies"),
    ...attempts.flatMap(({ fault }) => fault ?? []),
    ...early.filter(({ link }) => link === "policies"),
    ...ofAddresses,
    ...attempts.flatMap((attempt) => insideFaults(attempt, cluster).forSome),
  ];
  const faults = uniqueBy(all, ({ because }) => because);

  const hasTargets = attempts.length > 0;
  const reached = doorsOf(attempts);
  const hasOtherBackends = mayHaveUnseenBackends(faults) || attempts.some(({ target }) => !target.pod);
  const followed = { faults, hasTargets, reached, hasOtherBackends };
  const state = stateOf(attempts, faults);
  const cause = faults.find(({ effect }) => CAUSES[state].includes(effect));
  if (!cause) {
    const { certainty, because } = withoutCause(state, attempts, service, cluster);
    return { state, certainty, because: because + portCaveat(attempts, service), ...followed };
  }
  const isReplayed = connections.some(({ forwarding }) => forwarding.isReplayed);
  const isSure = !isReplayed && !cause.isInferred && (cause.effect === "blocks" || cause.effect === "idles");
  const certaintyOfState = isSure ? "known" : "inferred";
  return {
    state,
    certainty: state === "unknown" ? "unknown" : certaintyOfState,
    because: cause.because,
    ...followed,
  };
}

function notFollowed(reason: Unknown, others: readonly (Fault | Unknown)[]): Assessment {
  return {
    state: "unknown",
    certainty: "unknown",
    because: reason.because,
    faults: [...others, reason],
    hasTargets: false,
    reached: [],
  };
}

/** A headless Service without ports serves if DNS gives its pods' addresses. If it has ports, judge those instead. */
function withoutRepeatedNames(attempts: readonly Attempt[]): Attempt[] {
  const followed = new Set(
    attempts.filter(({ forwarding }) => forwarding.port).map(({ target }) => target.address.text),
  );
  return attempts.filter(
    ({ forwarding, target }) => forwarding.port !== undefined || !followed.has(target.address.text),
  );
}

function stateOf(attempts: readonly Attempt[], faults: readonly (Fault | Unknown)[]): ServingState {
  const has = (...effects: Effect[]): boolean => faults.some(({ effect }) => effects.includes(effect));
  const someAttemptHas = (effect?: Effect): boolean => attempts.some(({ fault }) => fault?.effect === effect);
  if (someAttemptHas(undefined)) {
    if (has("blocks", "threatens")) return "partly";
    if (has("doubt")) return "doubtful";
    return has("undecided") ? "unknown" : "serves";
  }
  if (someAttemptHas("doubt")) return "doubtful";
  // No policy can help a Service without a working backend, so only unseen backends leave the outcome open.
  if (someAttemptHas("threatens") || someAttemptHas("undecided") || mayHaveUnseenBackends(faults)) return "unknown";
  return has("idles") ? "idle" : "fails";
}

function mayHaveUnseenBackends(faults: readonly (Fault | Unknown)[]): boolean {
  return faults.some(({ link, effect }) => (link === "selector" || link === "backends") && effect === "undecided");
}

/** The effects of the faults that can be given as the reason for each state. */
const CAUSES: Record<ServingState, readonly Effect[]> = {
  serves: [],
  partly: ["blocks", "threatens"],
  fails: ["blocks"],
  doubtful: ["doubt"],
  idle: ["idles"],
  unknown: ["threatens", "undecided"],
};

function withoutCause(
  state: ServingState,
  attempts: readonly Attempt[],
  service: Service,
  cluster: Snapshot,
): Pick<Assessment, "certainty" | "because"> {
  if (state !== "serves") {
    return { certainty: "inferred", because: "its traffic policy is Local, and no backend is on a known node" };
  }
  // One node may use a backend that is shutting down. The sentence counts such backends only if there is no other.
  const targets = usedUnderClusterPolicy(attempts.map(({ target }) => target));
  const count = unique(targets.map(({ pod, address }) => pod ?? address.text)).length;
  const backends = backendsText(targets, count, service);

  const looks = attempts.flatMap((attempt) =>
    attempt.forwarding.port ? [{ pod: attempt.target.pod, seen: listeningAt(attempt, cluster) }] : [],
  );
  const seenIn = looks.map(({ seen }) => (seen && "seenIn" in seen ? seen.seenIn : undefined));
  if (looks.length === 0) return { certainty: "inferred", because: `DNS answers with its ${backends}` };
  const outside = unique(targets.flatMap(({ pod, address }) => (pod || service.selector ? [] : address.text)));
  if (outside.length > 0) {
    const because = `it has ${backends}; whether anything answers at ${listed(outside)} cannot be seen from here`;
    return { certainty: "inferred", because };
  }
  if (seenIn.includes(undefined)) return { certainty: "inferred", because: `it has ${backends}` };
  const isWhole = looks.every(({ pod }, index) => pod === seenIn[index]);
  const isAssumed = looks.some(({ seen }) => seen && "isAssumed" in seen && seen.isAssumed);
  const listen = count === 1 ? "it listens" : "they listen";
  const who = isWhole ? listen : `the ${unique(seenIn).length} that were looked into listen`;
  return {
    certainty: isWhole && !isAssumed ? "known" : "inferred",
    because: `it has ${backends}, and ${who} on every target port`,
  };
}

function backendsText(targets: readonly BackendTarget[], count: number, { publishesNotReady }: Service): string {
  if (targets.every(({ isDraining }) => isDraining)) return `${counted(count, "backend")} in shutdown`;
  const unready = unique(targets.flatMap(({ pod }) => (pod && !pod.isReady ? pod : [])));
  if (!publishesNotReady || unready.length === 0) return counted(count, "ready backend");
  return `${counted(count, "backend")} (${unready.length} not ready, but published)`;
}

/** The clients of a headless Service connect to the pods themselves, so nothing maps its port to the target port. */
function portCaveat(attempts: readonly Attempt[], service: Service): string {
  const differing = attempts.find(({ forwarding, target }) => forwarding.port && forwarding.port.port !== target.port);
  if (!isHeadless(service) || !differing) return "";
  const { forwarding, target } = differing;
  return `; as it is headless, clients have to use port ${String(target.port)} and not ${String(forwarding.port?.port)}`;
}
