// How Traefik routes. Its Ingresses and its Gateways' routes go into one list, in which a single priority decides.
import { switchValue } from "../../resources/command-line.ts";
import { UNSEEN_VALUE } from "../../resources/core/pod-proxy.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { isReplayedAnnotation, TRAEFIK } from "../../resources/routes/annotations.ts";
import type { GatewayRoute } from "../../resources/routes/gateway-route.ts";
import type { Ingress, IngressPath } from "../../resources/routes/ingress.ts";
import type { Labels } from "../../resources/shapes/structures.ts";
import type { IngressRoute } from "../../resources/traefik/ingress-route.ts";
import { flatMap, groupBy } from "../../util/collections.ts";
import { rulesAt, sharedHosts, type Socket } from "./gateway.ts";
import { defaultRule, pathRule, unreplayedAnnotation } from "./ingress.ts";
import { matchesHost, matchesPath, withoutLastSlash } from "./match.ts";
import type { Handling, PathMatch, Request, Rule, Table } from "./model.ts";

export interface Traefik {
  /** Absent if none of its pods is known. It is then taken to have its defaults. */
  readonly flags?: Labels;
  readonly ingresses: readonly Ingress[];
  /** The listeners of its Gateways at the request's port. */
  readonly sockets: readonly Socket[];
  readonly ingressRoutes: readonly IngressRoute[];
}

/** Traefik takes its settings from only one place, and a file wins over flags. */
export function hasUnseenSettings(flags: Labels): boolean {
  return flags.configfile !== undefined || !Object.keys(flags).some((flag) => flag.startsWith("providers."));
}

/** The values that a switch of the Ingress provider may have. */
function valuesOf(name: string, flags: Labels | undefined): boolean[] {
  const value = flags && hasUnseenSettings(flags) ? UNSEEN_VALUE : flags?.[`providers.kubernetesingress.${name}`];
  return value === UNSEEN_VALUE ? [false, true] : [switchValue(value) ?? false];
}

/** The name of the entry point at a port of its pods. */
export function entryPointAt(flags: Labels, port: number | undefined): string | undefined {
  const isAtPort = ([flag, value = ""]: [string, string | undefined]): boolean =>
    flag.endsWith(".address") && value.replace(/\/tcp$/, "").endsWith(`:${String(port)}`);
  return Object.entries(flags).find(isAtPort)?.[0].split(".")[1];
}

/** The request that follows if the entry point redirects every request. Its target is a name or a port of the Service. */
export function pastRedirect(flags: Labels, request: Request): Request | undefined {
  const target = flags[`entrypoints.${entryPointAt(flags, request.podPort) ?? ""}.http.redirections.entrypoint.to`];
  if (target === undefined || request.isTLS) return undefined;
  const address = flags[`entrypoints.${target.toLowerCase()}.address`] ?? flags["entrypoints.websecure.address"];
  const podPort = Number(/:(\d+)/.exec(address ?? "")?.[1]) || undefined;
  return { ...request, isTLS: true, serverName: request.host, port: 443, podPort };
}

/** One table for each set of settings that it may have. */
export function traefikTables(traefik: Traefik, request: Request): Table[] {
  const { flags, ingresses, sockets } = traefik;
  const entryPoint = flags && entryPointAt(flags, request.podPort);
  const setting = (name: string): string | undefined => flags?.[`entrypoints.${entryPoint ?? ""}.${name}`];
  const ofGateways = flatMap(sockets, (socket) => rulesAt(socket, request).map((rule) => gatewayRule(rule, socket)));
  const rival = rivalAmong(traefik, entryPoint, request);
  const unreplayed =
    setting("http.middlewares") && `the middlewares of Traefik's entry point ${entryPoint ?? ""} are not replayed`;
  const whyIncomplete = rival ?? whyMoreProviders(flags);

  return valuesOf("strictprefixmatching", flags).flatMap((isStrict) =>
    valuesOf("allowemptyservices", flags).map((keepsEmpty): Table => {
      const handling: Handling = {
        withoutService: "dropped",
        withoutEndpoints: keepsEmpty ? 503 : "dropped",
        dials: valuesOf("nativelbbydefault", flags).includes(false) ? "pods" : "ClusterIP",
        port: "of Service",
        takesExternalName: valuesOf("allowexternalnameservices", flags).includes(true),
      };
      const ofIngresses = flatMap(ingresses, (ingress) => {
        const rules = ingressRules(ingress, request, handling, isStrict);
        return rules.length > 0 ? atEntryPoint(rules, ingress, { flags, entryPoint }, request) : [];
      });
      const rules = withoutOwnTies([...ofIngresses, ...ofGateways], request).map((rule) => ({
        ...rule,
        unreplayed: rule.unreplayed ?? rival ?? unreplayed,
      }));
      return { rules, breaksTies: false, withoutMatch: 404, whyIncomplete };
    }),
  );
}

function rivalAmong({ ingressRoutes }: Traefik, entryPoint: string | undefined, { host }: Request): string | undefined {
  const isHere = ({ entryPoints }: IngressRoute): boolean =>
    entryPoints.length === 0 ||
    entryPoints.some((name) => (entryPoint ? name.toLowerCase() === entryPoint : name !== "traefik"));
  const rival = ingressRoutes.find(
    (each) =>
      isHere(each) && (each.takesAnyHost || each.hosts.some((name) => matchesHost(name.toLowerCase(), host, "any"))),
  );
  return rival && `IngressRoute ${qualifiedName(rival)} may take the request, and its rules are not replayed`;
}

function whyMoreProviders(flags: Labels | undefined): string | undefined {
  if (!flags) return undefined;
  if (hasUnseenSettings(flags))
    return "Traefik's settings are in a file or in variables, and may give it further routes";
  const other = Object.keys(flags).find((flag) =>
    /^providers\.(?!kubernetes(ingress|gateway|crd)$|providersthrottleduration$)\w+$/.test(flag),
  );
  return other && `Traefik also has routes from --${other}, which are not read`;
}

function ingressRules(ingress: Ingress, request: Request, handling: Handling, isStrict: boolean): Rule[] {
  // With neither a host nor a path, the rule's text is empty, and Traefik refuses it.
  const paths = ingress.paths.filter(
    ({ host, path }) => (host !== undefined || path !== "") && matchesHost(host, request.host, "one label"),
  );
  const ofPaths = paths.map((each): Rule => {
    const path = pathOf(each, ingress, isStrict);
    const priority = Number(ingress.annotations[`${TRAEFIK}router.priority`]) || ruleText(each, path).length;
    return { ...pathRule(ingress, each, path, handling), rank: [priority] };
  });
  // A default backend counts only in an Ingress without rules.
  const hasRules = ingress.hosts.length + ingress.paths.length > 0;
  return hasRules ? ofPaths : defaultRule(ingress, handling, [-Infinity]);
}

function pathOf({ path: value, pathType }: IngressPath, ingress: Ingress, isStrict: boolean): PathMatch {
  const matcher =
    pathType === "ImplementationSpecific" ? ingress.annotations[`${TRAEFIK}router.pathmatcher`] : undefined;
  if (value !== "" && (pathType === "Exact" || matcher === "Path")) return { type: "exact", value };
  if (matcher === "PathRegexp") return unanchored(value);
  return { type: isStrict ? "segments" : "characters", value };
}

function unanchored(pattern: string): PathMatch {
  return { type: "regex", value: `.*(?:${pattern}).*`, written: pattern };
}

function isSameRouter(a: Rule, b: Rule): boolean {
  const textOf = ({ type, value }: PathMatch): string => (type === "segments" ? withoutLastSlash(value) : value);
  return a.route === b.route && a.host === b.host && a.path.type === b.path.type && textOf(a.path) === textOf(b.path);
}

/**
 * Rules of one priority tie, and chance decides. But where they are all the same rule of one Ingress, each replaces the
 * one before it, so the last that is not dropped wins.
 */
function withoutOwnTies(rules: readonly Rule[], { path }: Request): Rule[] {
  const matching = rules.filter((rule) => matchesPath(rule.path, path) !== false);
  const repeats = groupBy(matching, ({ rank }) => String(rank)).filter(
    ([first, ...others]) => first.route.kind === "Ingress" && others.every((other) => isSameRouter(first, other)),
  );
  const places = new Map(flatMap(repeats, (same) => same.map((rule, place) => [rule, place] as const)));
  return rules.map((rule) => ({ ...rule, rank: [...(rule.rank ?? []), places.get(rule) ?? 0] }));
}

/** The length of this text is the priority. */
function ruleText({ host, path }: IngressPath, { type }: PathMatch): string {
  const ofHost = host && `Host(\`${host}\`)`;
  const bare = withoutLastSlash(path);
  const ofPath = {
    exact: `Path(\`${path}\`)`,
    regex: `PathRegexp(\`${path}\`)`,
    segments: path === "/" ? undefined : `(Path(\`${bare}\`) || PathPrefix(\`${bare}/\`))`,
  }[type as string];
  return [ofHost, path && (ofPath ?? `PathPrefix(\`${path}\`)`)].filter(Boolean).join(" && ");
}

interface Place {
  readonly flags?: Labels;
  readonly entryPoint?: string;
}

/** A router serves only its own entry points, and either requests with TLS or those without. */
function atEntryPoint(
  rules: readonly Rule[],
  ingress: Ingress,
  { flags = {}, entryPoint }: Place,
  request: Request,
): Rule[] {
  const name = `Ingress ${qualifiedName(ingress)}`;
  const defaults = Object.keys(flags).filter((flag) => flag.endsWith(".asdefault") && switchValue(flags[flag]));
  const own = ingress.annotations[`${TRAEFIK}router.entrypoints`]?.toLowerCase().split(/\s*,\s*/);
  const entryPoints = own ?? defaults.map((flag) => flag.split(".")[1]);
  if (entryPoint !== undefined && entryPoints.length > 0 && !entryPoints.includes(entryPoint)) return [];

  const hasTLS =
    switchValue(ingress.annotations[`${TRAEFIK}router.tls`]) ??
    switchValue(flags[`entrypoints.${entryPoint ?? ""}.http.tls`]);
  if (hasTLS && !request.isTLS) return [];
  const usual = request.isTLS ? "websecure" : "web";
  const doubts = [
    entryPoint === undefined && own && !own.includes(usual) && `${name} is only on the entry point ${own.join(", ")}`,
    entryPoint !== undefined &&
      request.isTLS &&
      !hasTLS &&
      `${name} has no TLS, so it takes HTTPS only if a load balancer ends that`,
  ];
  const isUnreplayed = (key: string): boolean =>
    key.startsWith(TRAEFIK) && !key.includes("router.tls.") && !isReplayedAnnotation(key);
  const unreplayed = unreplayedAnnotation(ingress, isUnreplayed);
  return rules.map((rule) => ({ ...rule, doubt: doubts.find((each) => typeof each === "string"), unreplayed }));
}

/** Traefik 3.7 answers 500 for a rule with one of these, and a later release may support it. */
const UNSUPPORTED_FILTERS = ["RequestMirror", "CORS"];

function gatewayRule(rule: Rule, socket: Socket): Rule {
  const route = rule.route as GatewayRoute;
  const place = route.rules.findIndex(({ backends }) => backends === rule.backends);
  const filter = route.rules[place]?.filters.find((type) => UNSUPPORTED_FILTERS.includes(type));
  const unsupported =
    filter && `${route.kind} ${qualifiedName(route)} has the filter ${filter}, for which Traefik 3.7 answers 500`;
  return {
    ...rule,
    path: rule.path.type === "loose regex" ? unanchored(rule.path.value) : rule.path,
    rank: [pointsOfMatch(rule) + pointsOfHost(route, socket) + route.rules.length - place],
    handling: { ...rule.handling, withoutBackends: 503, takesExternalName: false },
    unreplayed: rule.unreplayed ?? unsupported,
  };
}

function pointsOfMatch({ path, method, headers = [], query = [] }: Rule): number {
  const ofPrefix = path.value === "/" && path.type === "segments" ? 1 : 10_000 + path.value.length * 100;
  return (path.type === "exact" ? 100_000 : ofPrefix) + (method ? 1000 : 0) + headers.length * 100 + query.length * 10;
}

/** It is the longest host that counts, whichever matches, and for far less than the specification says. */
function pointsOfHost(route: GatewayRoute, { listener }: Socket): number {
  return Math.max(...sharedHosts(route, listener).map((host) => host?.length ?? 0));
}
