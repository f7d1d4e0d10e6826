// How ingress-nginx routes. One server takes the request by its host, and only that server's paths are tried.
import { switchValue } from "../../resources/command-line.ts";
import { UNSEEN_VALUE } from "../../resources/core/pod-proxy.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { CANARY_VALUE, NGINX, isReplayedAnnotation } from "../../resources/routes/annotations.ts";
import type { Ingress, IngressPath } from "../../resources/routes/ingress.ts";
import { digestOf } from "../../resources/routes/route.ts";
import type { Labels } from "../../resources/shapes/structures.ts";
import { flatMap } from "../../util/collections.ts";
import { defaultRule, pathMatchOf, pathRule, rankOfPath, unreplayedAnnotation } from "./ingress.ts";
import { matchesHost, specificityOf } from "./match.ts";
import type { Handling, PathMatch, Request, Rule, Table } from "./model.ts";

function annotation({ annotations }: Ingress, name: string): string | undefined {
  return annotations[NGINX + name];
}

export function isCanary(ingress: Ingress): boolean {
  return switchValue(annotation(ingress, "canary")) === true;
}

/** The further hosts of an Ingress. Each stands for its first host, or redirects there. */
export function aliasesOf(ingress: Ingress): string[] {
  const aliases = annotation(ingress, "server-alias")?.split(/[\s,]+/) ?? [];
  const twinOf = (host: string): string => (host.startsWith("www.") ? host.slice("www.".length) : `www.${host}`);
  return switchValue(annotation(ingress, "from-to-www-redirect"))
    ? [...aliases, ...ingress.hosts.map(twinOf)]
    : aliases;
}

/** The Ingresses come oldest first. */
export function nginxTable(all: readonly Ingress[], flags: Labels, request: Request): Table {
  const ingresses = all.filter((ingress) => !isCanary(ingress));
  const server = serverFor(request.host, ingresses);
  const isOnServer = ({ host }: IngressPath): boolean => host === server;
  const own = ingresses.filter(({ hosts, paths }) =>
    server === undefined ? paths.some(isOnServer) : hosts.includes(server),
  );
  const usesRegex = own.some(
    (each) => switchValue(annotation(each, "use-regex")) || annotation(each, "rewrite-target") !== undefined,
  );
  const canaries = all.filter(isCanary);

  const ofPaths = flatMap(own, (ingress) =>
    ingress.paths.filter(isOnServer).map((each) => {
      const path = usesRegex ? asRegex(each) : pathMatchOf(each, "characters");
      const rank = usesRegex ? [each.path.length] : rankOf(path);
      return withCanary(
        { ...pathRule(ingress, each, path, handlingOf(ingress, flags)), rank },
        each,
        canaries,
        request,
      );
    }),
  );
  const catchAll =
    server === undefined ? ingresses.filter(({ hosts, paths }) => hosts.length + paths.length === 0) : [];
  const defaults = flatMap([...catchAll, ...own], (ingress) => defaultRule(ingress, handlingOf(ingress, flags), [-1]));

  // These annotations act on the whole server, whichever Ingress has them.
  const isOfServer = (key: string): boolean => /\/(server-snippet|app-root|ssl-passthrough|auth-tls-)/.test(key);
  const whyIncomplete = own.map((ingress) => unreplayedOf(ingress, isOfServer)).find(Boolean);
  const isRedirected = !request.isTLS && own.some(({ tlsHosts }) => tlsHosts.includes(server ?? ""));
  // Of two patterns of one length, the later in the alphabet is tried first.
  const inOrder = ofPaths.sort(({ path: a }, { path: b }) => (a.value < b.value ? 1 : -Number(a.value > b.value)));
  const rules = [...inOrder, ...defaults].map((rule) => withAnnotations(rule, whyIncomplete, isRedirected));
  return {
    rules,
    breaksTies: true,
    withoutMatch: 404,
    whyIncomplete: whyIncomplete ?? whyOthersMayAnswer(ingresses, flags),
  };
}

/** A Prefix becomes a location with a slash at its end, which is longer than the same path without a type. */
function rankOf(path: PathMatch): number[] {
  return [...rankOfPath(path), Number(path.type === "segments" && path.value !== "/")];
}

function whyOthersMayAnswer(ingresses: readonly Ingress[], flags: Labels): string | undefined {
  const withPattern = ingresses.find((ingress) => aliasesOf(ingress).some((alias) => alias.startsWith("~")));
  if (withPattern) return `the pattern in the server-alias of Ingress ${qualifiedName(withPattern)} is not replayed`;
  // The chart's own default backend is a page that says 404, and its namespace is a variable.
  const service = flags["default-backend-service"];
  const isOwnPage = service === undefined || service === UNSEEN_VALUE || /default-?(http-)?backend/.test(service);
  return isOwnPage ? undefined : `ingress-nginx hands such requests to Service ${service}`;
}

/** Whether a request can get to the backends of this Ingress. */
export function usesBackends(ingress: Ingress): boolean {
  const has = (name: string): boolean => annotation(ingress, name) !== undefined;
  if (has("permanent-redirect") || has("temporal-redirect")) return false;
  const hasWeight = Number(annotation(ingress, "canary-weight")) > 0;
  return !isCanary(ingress) || hasWeight || has("canary-by-header") || has("canary-by-cookie");
}

/** Undefined for the server that takes all other hosts. */
function serverFor(host: string, ingresses: readonly Ingress[]): string | undefined {
  const names = flatMap(ingresses, (ingress) => [
    ...ingress.hosts.map((name) => ({ name, server: name })),
    ...aliasesOf(ingress).map((name) => ({ name, server: ingress.hosts[0] })),
  ]);
  const matching = names.filter(({ name }) => matchesHost(name, host, "one label"));
  return matching.sort((a, b) => specificityOf(b.name) - specificityOf(a.name))[0]?.server;
}

/** It is anchored only at its start, and ignores case. */
function asRegex({ path }: IngressPath): PathMatch {
  return { type: "regex", value: `(?i)(?:${path || "/"}).*`, written: path };
}

function handlingOf(ingress: Ingress, flags: Labels): Handling {
  return {
    withoutService: 503,
    withoutEndpoints: 503,
    dials: switchValue(annotation(ingress, "service-upstream")) ? "ClusterIP" : "pods",
    port: "of Service or target",
    takesExternalName: !switchValue(flags["disable-svc-external-name"]),
    skipsBroken: true,
  };
}

function unreplayedOf(ingress: Ingress, isMeant: (key: string) => boolean): string | undefined {
  const isReplayed = (key: string): boolean => key === CANARY_VALUE || isReplayedAnnotation(key);
  return unreplayedAnnotation(ingress, (key) => key.startsWith(NGINX) && !isReplayed(key) && isMeant(key));
}

/** The same rule takes a request that was redirected to HTTPS, so the trace goes on. */
function withAnnotations(rule: Rule, ofServer: string | undefined, hasCertificate: boolean): Rule {
  const ingress = rule.route as Ingress;
  const isRedirected = hasCertificate && switchValue(annotation(ingress, "ssl-redirect")) !== false;
  return {
    ...rule,
    unreplayed: rule.unreplayed ?? ofServer ?? unreplayedOf(ingress, () => true),
    notes: [...(rule.notes ?? []), ...(isRedirected ? ["by default, it first redirects to HTTPS (308)"] : [])],
  };
}

function withCanary(rule: Rule, { host, path }: IngressPath, canaries: readonly Ingress[], request: Request): Rule {
  const isSame = (other: IngressPath): boolean => other.host === host && other.path === path;
  const canary = canaries.find(({ paths }) => paths.some(isSame));
  const backend = canary?.paths.find(isSame)?.backend;
  const [primary] = rule.backends;
  if (!canary || !backend || !primary) return rule;
  const share = shareOfCanary(canary, request);
  return {
    ...rule,
    primary,
    backends: [
      { ...primary, weight: 1 - share },
      { ...backend, weight: share },
    ],
    unreplayed: unreplayedOf(canary, (key) => key.includes("/canary")),
    notes: [`Ingress ${qualifiedName(canary)} is its canary`],
  };
}

/** A header decides first, then a cookie, and then the weight. */
function shareOfCanary(canary: Ingress, { headers }: Request): number {
  const header = headers.get(annotation(canary, "canary-by-header")?.toLowerCase() ?? "");
  const wanted = canary.annotations[CANARY_VALUE];
  if (header !== undefined && digestOf(header) === wanted) return 1;
  const cookies = headers.get("cookie")?.split(/;\s*/) ?? [];
  const cookie = cookies.find((each) => each.split("=")[0] === annotation(canary, "canary-by-cookie"))?.split("=")[1];
  const word = [wanted === undefined ? header : undefined, cookie].find(
    (each) => each === "always" || each === "never",
  );
  if (word !== undefined) return Number(word === "always");
  const total = Math.max(100, Number(annotation(canary, "canary-weight-total")) || 0);
  return Math.min(1, Math.max(0, Number(annotation(canary, "canary-weight")) || 0) / total);
}
