// How a client walks its search list: glibc's res_query.c, musl's lookup_name.c and Go's dnsclient_unix.go.
import type { ResolvConf } from "../../resources/pod-view.ts";
import { unique } from "../../util/collections.ts";
import { canonicalName } from "./names.ts";
import type { Reply } from "./reply.ts";

export type ResolverKind = "glibc" | "musl" | "Go" | "Windows";

/** musl skips a longer line of resolv.conf. */
const MAX_MUSL_LINE = 254;
const MAX_NAME_LENGTH = 253;

export interface Attempt {
  readonly asked: string;
  readonly reply: Reply;
}

/** The full names that a resolver would try, in order. */
export function candidateNames(host: string, { searches, ndots }: ResolvConf, kind: ResolverKind): string[] {
  const name = canonicalName(host);
  if (host.endsWith(".")) return [name];
  const dots = name.split(".").length - 1;
  const searched = searches
    .map((domain) => (domain === "" ? name : `${name}.${domain}`))
    .filter(({ length }) => length <= MAX_NAME_LENGTH);
  if (kind === "Windows") return dots > 0 ? [name] : [...searched.slice(0, 1), name];
  if (kind === "musl" && (dots >= ndots || `search ${searches.join(" ")}`.length > MAX_MUSL_LINE)) return [name];
  return unique(dots >= ndots ? [name, ...searched] : [...searched, name]);
}

/** Asks for each name until one ends the search. What a forwarded name gives is unseen, so the search goes on past it. */
export function search(host: string, conf: ResolvConf, kind: ResolverKind, ask: (name: string) => Reply): Attempt[] {
  const asWritten = canonicalName(host);
  const attempts: Attempt[] = [];
  let skipsDomains = false;
  for (const asked of candidateNames(host, conf, kind)) {
    if (skipsDomains && asked !== asWritten) continue;
    const reply = ask(asked);
    attempts.push({ asked, reply });
    if (reply.type === "addresses" || reply.type === "unknown") break;
    // An ExternalName Service has answered, whatever its target turns out to be.
    if (reply.type === "forwarded" && reply.aliases?.length) break;
    if (reply.type !== "none") continue;
    if (kind === "musl" && reply.rcode !== "NXDOMAIN") break;
    if (kind === "glibc" && reply.rcode === "REFUSED" && asked !== asWritten) skipsDomains = true;
  }
  return attempts;
}
