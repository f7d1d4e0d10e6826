// An Ingress as its specification has it, and what all controllers of Ingresses share.
import type { Ingress, IngressPath } from "../../resources/routes/ingress.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { flatMap } from "../../util/collections.ts";
import { matchesHost, specificityOf, withoutLastSlash } from "./match.ts";
import type { Handling, PathMatch, Request, Rule, Table } from "./model.ts";

/** The words by which an annotation's name shows that it has no say in where a request goes, or whether it is let in. */
const HARMLESS = [
  /timeout|buffer|body-size|keepalive|next-upstream|limit-/,
  /affinity|cookie|hash-by|load-balanc|health-?check|success-codes|threshold/,
  /rewrite|strip-path|preserve|vhost|prefix$|proxy-redirect|cors|hsts/,
  /cert|ssl-(ciphers|policy|prefer)|protocol|http-version|http2|websocket/,
  /log|trac(e|ing)|telemetry|observability/,
  /tags$|attributes|scheme$|subnets|address-type/,
  // Google's controller records in these what it has made.
  /(target-proxy|url-map|forwarding-rule|static-ip|backends)$/,
];

function isHarmless(key: string): boolean {
  const name = key.slice(key.indexOf("/") + 1);
  const guards = /auth|deny|allow|whitelist/.test(name) && !name.startsWith("cors");
  return !guards && HARMLESS.some((words) => words.test(name));
}

/** Why it is unknown what the controller does with a request for this Ingress, as far as its annotations go. */
export function unreplayedAnnotation(ingress: Ingress, isOfController: (key: string) => boolean): string | undefined {
  const key = Object.keys(ingress.annotations).find((each) => isOfController(each) && !isHarmless(each));
  return key && `the annotation ${key} of Ingress ${qualifiedName(ingress)} is not replayed`;
}

export function pathMatchOf({ path, pathType }: IngressPath, otherwise: PathMatch["type"]): PathMatch {
  const value = path || "/";
  if (pathType === "Exact") return { type: "exact", value };
  return { type: pathType === "Prefix" ? "segments" : otherwise, value };
}

/** The longest path wins, and an exact one wins a tie. */
export function rankOfPath({ type, value }: PathMatch): number[] {
  return [withoutLastSlash(value).length, Number(type === "exact")];
}

const ANY_PATH: PathMatch = { type: "segments", value: "/" };

export function defaultRule(ingress: Ingress, handling: Handling, rank: readonly number[]): Rule[] {
  const { defaultBackend } = ingress;
  return defaultBackend
    ? [{ route: ingress, path: ANY_PATH, isDefault: true, rank, backends: [defaultBackend], handling }]
    : [];
}

export function pathRule(ingress: Ingress, { host, backend }: IngressPath, path: PathMatch, handling: Handling): Rule {
  return { route: ingress, host, path, backends: backend ? [backend] : [], handling };
}

/** The domains of the controllers that have a replay of their own, and whose annotations the others pass over. */
const OF_OTHERS = /^((nginx|traefik|alb)\.ingress\.kubernetes\.io\/|kubernetes\.io\/ingress\.)/;

/**
 * For a controller that is not known. Controllers differ in whether a rule with a broken backend stays, and in whether the
 * rules of a less specific host get the requests that those of the most specific one leave. Each way is a table.
 */
export function ingressTables(ingresses: readonly Ingress[], request: Request): Table[] {
  return ([0, "dropped"] as const).flatMap((broken) => {
    const handling: Handling = { withoutService: broken, withoutEndpoints: 503, dials: "pods", port: "of Service" };
    const rules = flatMap(ingresses, (ingress) => specifiedRules(ingress, request, handling));
    const best = Math.max(0, ...rules.map(({ host }) => specificityOf(host)));
    const ofBestHost = rules.filter(({ host, isDefault }) => isDefault ?? specificityOf(host) === best);
    return [rules, ofBestHost].map((each) => ({ rules: each, breaksTies: false, withoutMatch: 404 }));
  });
}

function specifiedRules(ingress: Ingress, { host }: Request, handling: Handling): Rule[] {
  const paths = ingress.paths.filter((each) => matchesHost(each.host, host, "one label"));
  if (paths.length === 0 && !ingress.defaultBackend) return [];
  const ofPaths = paths.map((each): Rule => {
    const path = pathMatchOf(each, "unspecified");
    return { ...pathRule(ingress, each, path, handling), rank: [specificityOf(each.host), ...rankOfPath(path)] };
  });
  const namesHost = ingress.hosts.some((each) => matchesHost(each, host, "one label"));
  const unreplayed = unreplayedAnnotation(ingress, (key) => !OF_OTHERS.test(key));
  const rules = [...ofPaths, ...defaultRule(ingress, handling, [-1, Number(namesHost)])];
  return rules.map((rule) => ({ ...rule, unreplayed }));
}
