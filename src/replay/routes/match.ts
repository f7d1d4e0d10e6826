// Which rule takes a request.
import { RE2JS } from "re2js";
import type { ValueMatch } from "../../resources/routes/gateway-route.ts";
import { digestOf } from "../../resources/routes/route.ts";
import type { PathMatch, Request, Rule, Table } from "./model.ts";

export type Maybe = boolean | "maybe";

export function isWildcard(host: string): boolean {
  return host.startsWith("*.");
}

/** An Ingress's wildcard stands for one label, and a Gateway's for any number. */
export function matchesHost(pattern: string | undefined, host: string, wildcard: "one label" | "any"): boolean {
  if (pattern === undefined) return true;
  if (!isWildcard(pattern)) return pattern === host;
  const suffix = pattern.slice(1);
  if (!host.endsWith(suffix) || host.length === suffix.length) return false;
  return wildcard === "any" || !host.slice(0, -suffix.length).includes(".");
}

/** Any exact host is more specific than any wildcard, and a longer wildcard more than a shorter one. */
export function specificityOf(host: string | undefined): number {
  if (host === undefined) return 0;
  return isWildcard(host) ? host.length : Number.MAX_SAFE_INTEGER;
}

export function withoutLastSlash(path: string): string {
  return path.endsWith("/") ? path.slice(0, -1) : path;
}

export function matchesPath({ type, value }: PathMatch, path: string): Maybe {
  switch (type) {
    case "exact":
      return path === value;
    case "segments":
      return `${path}/`.startsWith(`${withoutLastSlash(value)}/`);
    case "characters":
      return path.startsWith(value);
    case "regex":
      return compiled(value)?.testExact(path) ?? "maybe";
    case "loose regex":
      return matchesLoosely(compiled(value), path);
    case "unspecified":
      if (path === value || value === "/" || value === "") return true;
      return (
        path.toLowerCase().startsWith(withoutLastSlash(/^[\w/-]*/.exec(value)?.[0] ?? "").toLowerCase()) && "maybe"
      );
  }
}

function matchesLoosely(pattern: RE2JS | undefined, path: string): Maybe {
  if (!pattern) return "maybe";
  return pattern.testExact(path) || (pattern.test(path) && "maybe");
}

const MAX_PATTERN_LENGTH = 500;
const MAX_PROGRAM_SIZE = 2000;

/**
 * RE2 takes time in proportion to the path's length, whatever the pattern. Undefined for a pattern that is too large, or
 * that needs more than RE2 has, such as a look-ahead.
 */
function compiled(pattern: string): RE2JS | undefined {
  // A count of hundreds makes a short pattern a huge program.
  if (pattern.length > MAX_PATTERN_LENGTH || /\{(\d*,)?\d{3}/.test(pattern)) return undefined;
  try {
    const program = RE2JS.compile(pattern);
    return program.programSize() <= MAX_PROGRAM_SIZE ? program : undefined;
  } catch {
    return undefined;
  }
}

/** Of several conditions on one name, only the first counts. */
function unmet(
  wanted: readonly ValueMatch[] = [],
  given: ReadonlyMap<string, string>,
  keyOf: (name: string) => string,
): { name: string; matches: Maybe }[] {
  const first = wanted.filter(
    ({ name }, index) => wanted.findIndex((each) => keyOf(each.name) === keyOf(name)) === index,
  );
  return first.flatMap(({ name, digest }): { name: string; matches: Maybe }[] => {
    const value = given.get(keyOf(name));
    if (value !== undefined && digest === undefined) return [{ name, matches: "maybe" }];
    return value !== undefined && digestOf(value) === digest ? [] : [{ name, matches: false }];
  });
}

/** A part of a rule that the request does not meet, or may not. */
export interface Miss {
  readonly part: "path" | "method" | "header" | "query parameter";
  readonly name?: string;
  readonly matches: Maybe;
}

export function missesOf(rule: Rule, request: Request): Miss[] {
  const parts: Miss[] = [
    { part: "path", matches: matchesPath(rule.path, request.path) },
    { part: "method", matches: (rule.method ?? request.method) === request.method },
    ...unmet(rule.headers, request.headers, (name) => name.toLowerCase()).map((each): Miss => ({
      part: "header",
      ...each,
    })),
    ...unmet(rule.query, request.query, (name) => name).map((each): Miss => ({ part: "query parameter", ...each })),
  ];
  return parts.filter(({ matches }) => matches !== true);
}

export interface Choice {
  /** The rule that takes the request. Absent if none does. */
  readonly rule?: Rule;
  /** Set if it is not sure that this rule matches. */
  readonly isUnsure?: boolean;
  /** Another rule that may take the request in its place. */
  readonly rival?: Rule;
}

export function choose({ rules, breaksTies }: Table, request: Request): Choice {
  const candidates = rules
    .map((rule) => ({ rule, misses: missesOf(rule, request) }))
    .filter(({ misses }) => misses.every(({ matches }) => matches === "maybe"))
    .sort((a, b) => compareRanks(b.rule.rank, a.rule.rank));
  const [first, ...others] = candidates;
  if (!first) return {};
  const { rule, misses } = first;
  const mayWin = ({ rank }: Rule): boolean =>
    !rank || !rule.rank || (!breaksTies && compareRanks(rank, rule.rank) === 0);
  const rival = others.find((other) => mayWin(other.rule) && !doTheSame(rule, other.rule))?.rule;
  return { rule, isUnsure: misses.length > 0 || rule.doubt !== undefined, rival };
}

function compareRanks(a: readonly number[] = [], b: readonly number[] = []): number {
  const index = a.findIndex((number, at) => number !== b[at]);
  return index < 0 ? a.length - b.length : Math.sign((a[index] ?? 0) - (b[index] ?? -Infinity));
}

export function doTheSame(a: Pick<Rule, "backends" | "redirect">, b: Pick<Rule, "backends" | "redirect">): boolean {
  return JSON.stringify([a.backends, a.redirect]) === JSON.stringify([b.backends, b.redirect]);
}
