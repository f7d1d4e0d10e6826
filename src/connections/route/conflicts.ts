// Routes that have the same host and path as an older one, and other backends.
import { oncePerSnapshot } from "../../facts/fact.ts";
import { socketsOf } from "../../facts/routes/attachment.ts";
import { portMeaningOf } from "../../facts/routes/backends.ts";
import { entriesOf, type Entry } from "../../facts/routes/entries.ts";
import { routesByHost } from "../../facts/routes/objects.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isAction } from "../../replay/routes/cloud.ts";
import { pathOf, sharedHosts, type Socket } from "../../replay/routes/gateway.ts";
import { pathMatchOf } from "../../replay/routes/ingress.ts";
import { doTheSame } from "../../replay/routes/match.ts";
import type { Rule } from "../../replay/routes/model.ts";
import type { Ingress } from "../../resources/routes/ingress.ts";
import type { Route } from "../../resources/routes/route.ts";
import { flatMap, getOrMake, present, sameList } from "../../util/collections.ts";
import { resolveBackend } from "./backend.ts";

/** What a route asks of a proxy. */
export interface Bid extends Pick<
  Rule,
  "route" | "host" | "path" | "method" | "headers" | "query" | "backends" | "redirect"
> {
  /** Whatever else tells it from a bid with the same match, such as the entry points of Traefik. */
  readonly terms?: string;
}

export interface Conflict {
  readonly lost: Bid;
  readonly to: Bid;
  readonly entry: Entry;
}

/** The conflicts of each route that is the newer of two. */
export const conflictsByRoute = oncePerSnapshot((cluster: Snapshot) => {
  const byRoute = new Map<Route, Conflict[]>();
  const byHost = routesByHost(cluster);
  // Most routes are alone with their hosts.
  const isAlone = ({ hosts }: Route): boolean =>
    hosts.length > 0 && hosts.every((host) => byHost.get(host)?.length === 1);
  for (const entry of entriesOf(cluster)) {
    const sockets = flatMap(entry.gateways, (gateway) => socketsOf(gateway, cluster));
    const ofIngresses = flatMap(
      entry.ingresses.filter((each) => !isAlone(each) || each.paths.some(({ host }) => host === undefined)),
      bidsOfIngress,
    );
    const ofSockets = sockets.map((socket) =>
      bidsAt({
        ...socket,
        routes: socket.routes.filter(({ route }) => !isAlone(route) || socket.listener.hostname !== undefined),
      }),
    );
    for (const bids of [ofIngresses, ...ofSockets]) {
      const firsts = new Map<string, Bid>();
      for (const lost of bids) {
        const to = getOrMake(firsts, keyOf(lost), () => lost);
        // A redirect to HTTPS is meant to win on the plain listener.
        if (to.route === lost.route || to.redirect || doTheSame(to, lost) || haveSameTargets(to, lost, cluster))
          continue;
        getOrMake(byRoute, lost.route, () => []).push({ lost, to, entry });
      }
    }
  }
  return byRoute;
});

/** One route can name a port by its number, and the other by its name. */
function haveSameTargets(a: Bid, b: Bid, cluster: Snapshot): boolean {
  const portsOf = ({ route, backends }: Bid): unknown[] =>
    backends.flatMap((backend): readonly unknown[] => {
      const resolved = resolveBackend(route, backend, portMeaningOf(route, cluster), cluster);
      return "effect" in resolved || resolved.ports.length === 0 ? [backend] : resolved.ports;
    });
  return a.backends.length === 1 && sameList(portsOf(a), portsOf(b));
}

function keyOf({ route, host = "", path, method = "", headers = [], query = [], terms = "" }: Bid): string {
  const wanted = [...headers, ...query].map(({ name, digest }) => `${name}=${digest ?? route.name}`);
  return `${route.kind} ${host} ${path.type} ${path.value} ${method} ${wanted.sort().join()} ${terms}`;
}

/** With these, two Ingresses share a host and a path on purpose. */
const OF_CANARY = /canary|\/conditions\./;
const OF_PLACE = /\/(router\.(entrypoints|tls|priority)|listen-ports)$/;

function bidsOfIngress(ingress: Ingress): Bid[] {
  const annotations = Object.entries(ingress.annotations);
  if (annotations.some(([key, value]) => OF_CANARY.test(key) && value !== "false")) return [];
  const terms = annotations
    .filter(([key]) => OF_PLACE.test(key))
    .sort()
    .join();
  return ingress.paths
    .filter(({ backend }) => backend && !isAction(backend))
    .map((each) => ({
      route: ingress,
      host: each.host,
      path: pathMatchOf(each, each.path.length > 1 ? "characters" : "segments"),
      backends: present([each.backend]),
      terms,
    }));
}

function bidsAt({ listener, routes }: Socket): Bid[] {
  return flatMap(routes, ({ route }) =>
    flatMap(sharedHosts(route, listener), (host) =>
      flatMap(route.rules, ({ matches, backends, redirect }) =>
        matches.map((match): Bid => ({ ...match, route, host, path: pathOf(match), backends, redirect })),
      ),
    ),
  );
}
