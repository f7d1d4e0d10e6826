// The hop `route`: what a proxy does with a request, as the legs that go on from there.
import { kubectl } from "../../advice/kubectl.ts";
import { type Entry, runsInCloud } from "../../facts/routes/entries.ts";
import { hasOwnKinds } from "../../facts/routes/proxies.ts";
import { listenersAt } from "../../facts/routes/tables.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { HOP_IDS } from "../../model/trace.ts";
import { isOfHTTP } from "../../replay/routes/gateway.ts";
import type { Request, Rule } from "../../replay/routes/model.ts";
import { pastRedirect } from "../../replay/routes/traefik.ts";
import { flatMap, present, unique } from "../../util/collections.ts";
import { asFarAsProven, blocks, type Fault, undecided, type Unknown } from "../fault.ts";
import {
  type Client,
  faultsAt,
  faultsOf,
  hasFault,
  joined,
  type Leg,
  type Onward,
  startOf,
  type Step,
  stops,
  withStep,
} from "../leg.ts";
import { objectNames } from "../object-names.ts";
import { workloadNames } from "../wording.ts";
import { decide, type Decision, type Share } from "./decide.ts";
import { atListener } from "./listener.ts";
import { whyNoRule } from "./no-match.ts";
import { doubtAbout, ruleStep } from "./rule-step.ts";
import { type Dialler, toShare } from "./to-backend.ts";
import { whyRoutesMayBeUnread } from "./unread.ts";
import { answering, conditionsAt } from "./wording.ts";

/** For a request that goes no further than the hop `route`. */
export function endingAtRoute(step: Step): Onward {
  return { legs: [withStep(startOf({}), "route", step)], isTaken: false };
}

export function onwardFrom(
  entry: Entry,
  proxies: readonly Client[],
  asked: Request,
  dialler: Dialler,
  cluster: Snapshot,
): Onward {
  // The same proxy takes a request that it has redirected to HTTPS, so the trace goes on with that one.
  const redirected = entry.product === "traefik" && entry.flags ? pastRedirect(entry.flags, asked) : undefined;
  const request = redirected ?? asked;
  const doors = joined(atListener(entry, request, cluster), { values: redirected && ["it first redirects to HTTPS"] });
  if (faultsOf(doors).some(stops)) return endingAtRoute(doors);

  const decision = decide(entry, request, cluster);
  const { rule } = decision;
  const alsoRead = present(decision.dropped.map(({ share }) => share.resolved?.service));
  if (!rule) return { ...endingAtRoute(withoutRule(doors, decision, entry, request, cluster)), alsoRead };

  const doubts = [whyRoutesMayBeUnread(entry, cluster), doubtAbout(decision, entry)];
  const step = ruleStep(joined(doors, { faults: doubts }), rule, decision, entry, request, cluster);
  // What is wrong behind a rule that may not take the request need not stop it, and its status code is not known.
  const isSure = !faultsOf(step).some(({ effect }) => effect === "undecided");
  const shares = isSure ? decision.shares : decision.shares.map((share) => ({ ...share, answer: 0 }));
  const legs = legsBy(rule, step, shares, proxies, dialler, cluster);
  return {
    legs: isSure ? legs : legs.map(withoutSureFaults),
    summary: summaryOf(rule, shares, request),
    isTaken: true,
    isSettledByHost: entry.id !== "" || entry.product === "gateway" || runsInCloud(entry),
    isProxyUnseen: !rule.redirect && !hasSignOfProxy(entry, rule, cluster),
    alsoRead,
  };
}

function withoutRule(doors: Step, decision: Decision, entry: Entry, request: Request, cluster: Snapshot): Step {
  const { table, dropped } = decision;
  const found = asFarAsProven(whyNoRule(entry, decision, request, cluster), cluster);
  const open =
    whyRoutesMayBeUnread(entry, cluster)?.because ??
    table.whyIncomplete ??
    whyOwnKinds(entry) ??
    doubtAbout(decision, entry)?.because;
  const isHTTP = listenersAt(entry, request, cluster).every(({ listener }) => isOfHTTP(listener));
  const fault =
    open === undefined
      ? answering(isHTTP ? table.withoutMatch : 0, found)
      : { ...found, ...undecided("addresses", `${found.because}, but ${open}`) };
  return { ...doors, objects: [...(doors.objects ?? []), ...dropped.map(({ rule }) => rule.route)], faults: [fault] };
}

function legsBy(
  rule: Rule,
  step: Step,
  shares: readonly Share[],
  proxies: readonly Client[],
  dialler: Dialler,
  cluster: Snapshot,
): readonly Leg[] {
  const { route, redirect, backends, handling } = rule;
  if (redirect) return endingAtRoute(step).legs;
  if (shares.length > 0) {
    return flatMap(shares, (share) =>
      toShare(
        joined(step, { objects: present([share.resolved?.service]) }),
        share,
        handling,
        proxies,
        dialler,
        cluster,
      ),
    );
  }
  const because = `the rule of ${objectNames([route])} has no backend${backends.length > 0 ? " with a weight above 0" : ""}`;
  const fault = blocks("backends", { because, remedy: "Give the rule a backend.", kubectl: [kubectl("edit", route)] });
  const status = hasFault(step) ? 0 : (handling.withoutBackends ?? handling.withoutService);
  return endingAtRoute(joined(step, { faults: [answering(Number(status) || 0, fault)] })).legs;
}

function summaryOf({ route, redirect }: Rule, shares: readonly Share[], request: Request): string {
  const name = objectNames([route]);
  if (!redirect)
    return `${name} sends it to ${objectNames(unique(present(shares.map(({ resolved }) => resolved?.service))))}`;
  const { status, scheme, host } = redirect;
  const where = (scheme ?? host) ? `${scheme ? `${scheme}://` : ""}${host ?? request.host}` : "another path";
  return `${name} answers with a redirect (${status}) to ${where}, which was not followed`;
}

function withoutSureFaults(leg: Leg): Leg {
  const softened = (fault: Fault | Unknown): Fault | Unknown =>
    stops(fault) ? { ...fault, effect: "undecided" } : fault;
  const steps = HOP_IDS.map((id) => [
    id,
    leg.steps[id] && { ...leg.steps[id], faults: faultsAt(leg, id).map(softened) },
  ]);
  return { ...leg, steps: Object.fromEntries(steps) as Leg["steps"] };
}

export function whyOwnKinds({ pods }: Pick<Entry, "pods">): string | undefined {
  const proxies = pods.filter(hasOwnKinds);
  return proxies.length > 0
    ? `${workloadNames(proxies)} is a proxy with its own kinds of route, which are not read`
    : undefined;
}

function hasSignOfProxy(entry: Entry, { route }: Rule, cluster: Snapshot): boolean {
  const { pods, services, addresses, gateways } = entry;
  const conditions = [...conditionsAt(route, entry, cluster), ...flatMap(gateways, (gateway) => gateway.conditions)];
  return pods.length + services.length + addresses.length > 0 || conditions.some(({ status }) => status === "True");
}
