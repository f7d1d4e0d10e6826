// Why no rule takes a request, and which rule comes nearest.
import { closest } from "fastest-levenshtein";
import { kubectl } from "../../advice/kubectl.ts";
import { attachmentsOf, isGatewayRoute } from "../../facts/routes/attachment.ts";
import { type Entry, hostsOf, routesOf } from "../../facts/routes/entries.ts";
import { routeObjects, routesByHost } from "../../facts/routes/objects.ts";
import { listenerFor, listenersAt } from "../../facts/routes/tables.ts";
import { compareObjects } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { pathOf } from "../../replay/routes/gateway.ts";
import { pathMatchOf } from "../../replay/routes/ingress.ts";
import { matchesHost, matchesPath, missesOf } from "../../replay/routes/match.ts";
import type { PathMatch, Request, Rule } from "../../replay/routes/model.ts";
import { takesScheme } from "../../replay/routes/openshift.ts";
import { OpenShiftRoute } from "../../resources/openshift/route.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { isOfResource } from "../../resources/resource.ts";
import type { GatewayRoute } from "../../resources/routes/gateway-route.ts";
import { Ingress } from "../../resources/routes/ingress.ts";
import type { Route } from "../../resources/routes/route.ts";
import { unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { blocks, type Fault, type FaultWording, type Unknown } from "../fault.ts";
import { objectNames } from "../object-names.ts";
import type { Decision } from "./decide.ts";
import { whyUnattached, whyUnserved } from "./unserved.ts";
import { ruleText } from "./wording.ts";

/** The Ingresses, Gateways and routes that name the host, or a wildcard over it. The most specific come first. */
export function routesNaming(host: string, cluster: Snapshot): Route[] {
  const labels = host.split(".");
  const wildcards = labels.slice(1).map((_, index) => ["*", ...labels.slice(index + 1)].join("."));
  return unique(
    [host, ...wildcards].flatMap((name) => routesByHost(cluster).get(name)?.toSorted(compareObjects) ?? []),
  );
}

export interface Stray {
  readonly route: Route;
  readonly fault: Fault | Unknown;
}

/** The routes that were meant for the request, but that this entry does not serve for a fault of theirs. */
export function straysFor({ host, path }: Request, entry: Entry | undefined, cluster: Snapshot): Stray[] {
  const withoutHost = entry?.gateways.length
    ? routeObjects(cluster)
        .filter((route) => isGatewayRoute(route) && route.hosts.length === 0)
        .sort(compareObjects)
    : [];
  return [...routesNaming(host, cluster), ...withoutHost].flatMap((route) => {
    if (!mayHavePath(route, path)) return [];
    const ofEntry = entry && isGatewayRoute(route) ? refusalBy(entry, route, cluster) : undefined;
    const fault = ofEntry ?? (route.hosts.length > 0 ? whyUnserved(route, cluster) : undefined);
    return fault ? { route, fault } : [];
  });
}

function mayHavePath(route: Route, path: string): boolean {
  const mayMatch = (match: PathMatch): boolean => matchesPath(match, path) !== false;
  if (isGatewayRoute(route))
    return route.rules.length === 0 || route.rules.some(({ matches }) => matches.map(pathOf).some(mayMatch));
  if (isOfResource(route, OpenShiftRoute)) return path.startsWith(route.path);
  if (!isOfResource(route, Ingress) || route.defaultBackend || route.paths.length === 0) return true;
  return route.paths.some((each) => mayMatch(pathMatchOf(each, "unspecified")));
}

function refusalBy(entry: Entry, route: GatewayRoute, cluster: Snapshot): Fault | Unknown | undefined {
  const own = attachmentsOf(route, cluster).filter(({ parent }) =>
    entry.gateways.some((each) => qualifiedName(each) === qualifiedName(parent)),
  );
  const faults = own.map((attachment) => whyUnattached(route, attachment, cluster));
  return faults.includes(undefined) ? undefined : faults[0];
}

export function whyNoRule(
  entry: Entry,
  { table, dropped }: Decision,
  request: Request,
  cluster: Snapshot,
): Fault | Unknown {
  const [gone] = dropped;
  if (gone?.share.fault) {
    const { fault } = gone.share;
    return { ...fault, because: `${fault.because}; ${entry.name} leaves such a rule out` };
  }
  const [stray] = straysFor(request, entry, cluster);
  if (stray) return stray.fault;
  const nearest = nearestRule(table.rules, request);
  return blocks("addresses", nearest ? missedRule(entry, nearest, request) : missedHost(entry, request, cluster));
}

/** Of those that miss in the fewest ways, the one whose path starts most like the request's. */
function nearestRule(rules: readonly Rule[], request: Request): Rule | undefined {
  const path = request.path.toLowerCase();
  const scored = rules.map((rule) => {
    const own = (rule.path.written ?? rule.path.value).toLowerCase();
    let shared = 0;
    while (shared < own.length && own[shared] === path[shared]) shared++;
    const misses = missesOf(rule, request);
    return { rule, shared, cost: misses.length + Number(misses.some(({ part }) => part === "path")) };
  });
  return scored.sort((a, b) => a.cost - b.cost || b.shared - a.shared)[0]?.rule;
}

function missedRule(entry: Entry, rule: Rule, request: Request): Omit<Fault, "link" | "effect"> {
  const misses = missesOf(rule, request);
  const parts = misses.map(({ part, name }) => (name === undefined ? `the ${part}` : `the ${part} ${name}`));
  const flags = unique(misses.flatMap(({ part }) => (part === "method" || part === "header" ? `--${part}` : [])));
  return {
    because: `no rule of ${entry.name} matches the request for ${request.host}`,
    details: [`The nearest rule is that of ${ruleText(rule)}. The request differs in ${listed(parts)}.`],
    remedy: `Correct the request, or add a rule for it.${flags.length > 0 ? ` Pass ${listed(flags)} if the client sends more than the URL.` : ""}`,
    kubectl: [kubectl("get", rule.route, "-o", "yaml")],
  };
}

function missedHost(entry: Entry, request: Request, cluster: Snapshot): FaultWording & Pick<Fault, "details"> {
  const { host, isTLS, port } = request;
  const ofOtherScheme = entry.openShiftRoutes.find(
    (route) => route.hosts.some((each) => matchesHost(each, host, "one label")) && !takesScheme(route, request),
  );
  if (ofOtherScheme) {
    const because = `${objectNames([ofOtherScheme])} takes only ${isTLS ? "plain HTTP" : "HTTPS"}`;
    return { because, remedy: `Dial ${isTLS ? "http" : "https"}://, or change its spec.tls.` };
  }
  const socket = listenerFor(listenersAt(entry, request, cluster), request);
  const served = routesOf(entry, cluster);
  const named = routesNaming(host, cluster).find((route) => served.includes(route));
  if (named) {
    const where = socket
      ? `on listener ${socket.listener.name}, which takes the request`
      : `for ${host} at port ${port}`;
    return {
      because: `${entry.name} has no rule ${where}`,
      details: [`The nearest is ${objectNames([named])}, for ${listed(named.hosts)}.`],
      remedy: "Check at which ports and for which hosts that is served.",
      kubectl: [kubectl("get", named, "-o", "yaml")],
    };
  }
  const hosts = unique(hostsOf(entry, cluster)).filter((each) => each !== host);
  return {
    because: `${entry.name} has no rule for the host ${host}`,
    details: hosts.length > 0 ? [`Its nearest host is ${closest(host, hosts)}.`] : [],
    remedy: "Correct the host, or add a route for it.",
  };
}
