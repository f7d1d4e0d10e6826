import { isPlaceholder } from "../../facts/serving/hand-written.ts";
import { listeningAt } from "../../facts/serving/listening.ts";
import { type PortRoute, routingOf, type RouteTarget, targetsInUse } from "../../facts/serving/routes.ts";
import { allEndpoints } from "../../facts/services/offers.ts";
import { endpointDetails, podDetails, serviceDetails } from "../../inputs/details.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { LinkID, ServiceVerdict, ServingState } from "../../model/verdict.ts";
import { isHeadless } from "../../replay/apiserver/service-families.ts";
import { PROXY_NAME_LABEL, type Service } from "../../resources/core/service.ts";
import { absentLocalBackends } from "../../rules/wording/serving/endpoints.ts";
import { groupBy, unique } from "../../util/collections.ts";
import { counted, listed } from "../../util/words.ts";
import { addressTroubles, isReachable, policyTroubles } from "./clients.ts";
import { whyEmpty } from "./empty-route.ts";
import { targetCheck } from "./targets.ts";
import { asFarAsProven, type Trouble, unseen } from "./trouble.ts";

export interface Assessment extends Pick<ServiceVerdict, "state" | "certainty" | "because"> {
  readonly troubles: readonly Trouble[];
  /** Whether any connection could be followed as far as a backend. */
  readonly hasTargets: boolean;
}

/** A target that gets connections, and what keeps it from answering them. */
interface Attempt {
  readonly route: PortRoute;
  readonly target: RouteTarget;
  readonly trouble?: Trouble;
}

const LEFT_TO_OTHER_PROXY = `kube-proxy skips it for its label ${PROXY_NAME_LABEL}, and no object shows what another proxy does with it`;

/** Follows every kind of connection to a Service, and sums up how they fare. */
export function assess(service: Service, cluster: Snapshot): Assessment {
  const lacking = [podDetails, serviceDetails, endpointDetails].map((input) => input.gap(cluster)).find(Boolean);
  if (lacking) return unknown(lacking.reason, []);
  const proven = (trouble: Trouble): Trouble => asFarAsProven(trouble, cluster);
  const ofAddresses = addressTroubles(service, cluster).map(proven);
  if (service.hasOtherProxy) return unknown(LEFT_TO_OTHER_PROXY, ofAddresses);
  const routing = routingOf(service, cluster);
  if ("code" in routing) return unknown(routing.reason, ofAddresses);
  const whyHidden = whyRoutesSayNothing(service, cluster);
  if (whyHidden) return unknown(whyHidden, ofAddresses);

  const { routes, isReplayed } = routing;
  const check = targetCheck(service, cluster);
  const attempts = withoutRepeatedNames(
    routes.flatMap((route) =>
      usedTargets(route, service, cluster).map((target): Attempt => {
        const trouble = check(target, route);
        return { route, target, trouble: trouble && proven(trouble) };
      }),
    ),
  );
  const ofBackends = [
    ...routes.filter(({ targets }) => targets.length === 0).map((route) => proven(whyEmpty(route, service, cluster))),
    ...attempts.flatMap(({ trouble }) => trouble ?? []),
  ];
  const ofPolicies = policyTroubles(service, routes, cluster).map((trouble) =>
    isReplayed && trouble.effect === "blocks" ? proven({ ...trouble, restsOn: absentLocalBackends(service) }) : trouble,
  );
  // The backends' troubles come first, as they stop every client and so make the better reason.
  const all = [...ofBackends, ...ofPolicies, ...ofAddresses];
  const troubles = groupBy(all, ({ because }) => because).map(([first]) => first);

  const hasTargets = attempts.length > 0;
  const state = stateOf(attempts, troubles);
  const cause = troubles.find(({ effect }) => CAUSES[state].includes(effect));
  if (!cause) {
    const { certainty, because } = withoutCause(state, attempts, service, cluster);
    return { state, certainty, because: because + portCaveat(attempts, service), troubles, hasTargets };
  }
  const isSure = !isReplayed && !cause.isInferred && (cause.effect === "blocks" || cause.effect === "idles");
  const certaintyOfState = isSure ? "known" : "inferred";
  return {
    state,
    certainty: state === "unknown" ? "unknown" : certaintyOfState,
    because: cause.because,
    troubles,
    hasTargets,
  };
}

function unknown(because: string, others: readonly Trouble[]): Assessment {
  return {
    state: "unknown",
    certainty: "unknown",
    because,
    troubles: [...others, unseen("backends", because)],
    hasTargets: false,
  };
}

function whyRoutesSayNothing(service: Service, cluster: Snapshot): string | undefined {
  const endpoints = allEndpoints(service, cluster);
  if (endpoints.some(isPlaceholder))
    return "its endpoint is Cilium's placeholder, and Cilium's own proxy takes its traffic";
  if (endpoints.some(({ ports }) => !ports)) return "the ports of its endpoints are malformed";
  return service.ports.length === 0 && !isHeadless(service) ? "the input shows no port of it" : undefined;
}

/** Under a Local policy, each node chooses among its own targets. */
function usedTargets({ targets }: PortRoute, service: Service, cluster: Snapshot): RouteTarget[] {
  const reachable = targets.filter((target) => isReachable(target, service, cluster));
  return groupBy(reachable, ({ nodeName = "" }) => (service.isInternallyLocal ? nodeName : "")).flatMap(targetsInUse);
}

/** A headless Service without ports serves if DNS gives its pods' addresses. If it has ports, judge those instead. */
function withoutRepeatedNames(attempts: readonly Attempt[]): Attempt[] {
  const followed = new Set(attempts.filter(({ route }) => route.port).map(({ target }) => target.address.text));
  return attempts.filter(({ route, target }) => route.port !== undefined || !followed.has(target.address.text));
}

function stateOf(attempts: readonly Attempt[], troubles: readonly Trouble[]): ServingState {
  const has = (...effects: Trouble["effect"][]): boolean => troubles.some(({ effect }) => effects.includes(effect));
  const someAttemptHas = (effect?: Trouble["effect"]): boolean =>
    attempts.some(({ trouble }) => trouble?.effect === effect);
  if (someAttemptHas(undefined)) {
    if (has("blocks", "threatens")) return "partly";
    if (has("doubt")) return "doubtful";
    return has("undecided") ? "unknown" : "serves";
  }
  if (someAttemptHas("doubt")) return "doubtful";
  // No policy can help a Service without a working backend, so only unseen backends leave the outcome open.
  const picksBackends = (link: LinkID): boolean => link === "selector" || link === "backends";
  const mayHaveBackends = troubles.some(({ link, effect }) => picksBackends(link) && effect === "undecided");
  if (someAttemptHas("threatens") || someAttemptHas("undecided") || mayHaveBackends) return "unknown";
  return has("idles") ? "idle" : "fails";
}

/** The effects of the troubles that can be given as the reason for each state. */
const CAUSES: Record<ServingState, readonly Trouble["effect"][]> = {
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
  const targets = attempts.map(({ target }) => target);
  const count = unique(targets.map(({ pod, address }) => pod ?? address.text)).length;
  const backends = backendsText(targets, count, service);

  const looks = attempts.flatMap(({ route, target }) =>
    route.port ? [{ pod: target.pod, seen: listeningAt(service, route, target, cluster) }] : [],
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

function backendsText(targets: readonly RouteTarget[], count: number, { publishesNotReady }: Service): string {
  if (targets.every(({ isDraining }) => isDraining)) return `${counted(count, "backend")} in shutdown`;
  const unready = unique(targets.flatMap(({ pod }) => (pod && !pod.isReady ? pod : [])));
  if (!publishesNotReady || unready.length === 0) return counted(count, "ready backend");
  return `${counted(count, "backend")} (${unready.length} not ready, but published)`;
}

/** The clients of a headless Service connect to the pods themselves, so nothing maps its port to the target port. */
function portCaveat(attempts: readonly Attempt[], service: Service): string {
  const differing = attempts.find(({ route, target }) => route.port && route.port.port !== target.port);
  if (!isHeadless(service) || !differing) return "";
  const { route, target } = differing;
  return `; as it is headless, clients have to use port ${String(target.port)} and not ${String(route.port?.port)}`;
}
