// How rules and status codes are worded. No value from a request is ever repeated, as it can be a credential.
import { attachmentsOf, conditionIn, isGatewayRoute } from "../../facts/routes/attachment.ts";
import type { Entry } from "../../facts/routes/entries.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { PathMatch, Rule } from "../../replay/routes/model.ts";
import { OpenShiftRoute } from "../../resources/openshift/route.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { isOfResource } from "../../resources/resource.ts";
import type { BackendRef, Route, StatusCondition } from "../../resources/routes/route.ts";
import { present, unique } from "../../util/collections.ts";
import { listed, shortened } from "../../util/words.ts";
import type { Fault, Unknown } from "../fault.ts";

const MAX_PATH_LENGTH = 80;

function pathText({ type, value, written = value }: PathMatch): string {
  const kinds = {
    exact: " (exact)",
    regex: " (pattern)",
    "loose regex": " (pattern)",
    segments: "",
    characters: "",
    unspecified: "",
  };
  return shortened(written || "/", MAX_PATH_LENGTH) + kinds[type];
}

/** Such as `shop.example.com/api`, or `POST /orders with header version`. */
export function matchText({
  host = "",
  path,
  method,
  headers = [],
  query = [],
  isDefault,
}: Pick<Rule, "host" | "path" | "method" | "headers" | "query" | "isDefault">): string {
  if (isDefault) return "default backend";
  const wanted = [...headers.map(({ name }) => `header ${name}`), ...query.map(({ name }) => `parameter ${name}`)];
  return `${method ? `${method} ` : ""}${host}${pathText(path)}${wanted.length > 0 ? ` with ${listed(wanted)}` : ""}`;
}

export function ruleText(rule: Rule): string {
  return `${rule.route.kind} ${qualifiedName(rule.route)}, ${matchText(rule)}`;
}

/** A backend in the route's own namespace goes by its name alone. */
export function backendText(backend: BackendRef, { namespace }: Route): string {
  const name = backend.namespace === namespace ? backend.name : qualifiedName(backend);
  return backend.port === undefined ? name : `${name}:${backend.port}`;
}

/** Such as `web:80 (90%) and canary:80 (10%)`. */
export function backendsText(backends: readonly BackendRef[], route: Route): string {
  const total = backends.reduce((sum, { weight }) => sum + weight, 0);
  const shareOf = ({ weight }: BackendRef): string =>
    backends.length > 1 ? ` (${Number(((weight * 100) / (total || 1)).toFixed(1))}%)` : "";
  return listed(backends.map((backend) => backendText(backend, route) + shareOf(backend))) || "no backend";
}

/** Leads a sure fault with the status code that the client gets. With 0, that is not known. */
export function answering(status: number, fault: Fault | Unknown): Fault | Unknown {
  const isSure = fault.effect === "blocks" || fault.effect === "idles";
  return status > 0 && isSure ? { ...fault, because: `the client gets ${status}, because ${fault.because}` } : fault;
}

/** Such as `Accepted=False (NotAllowedByListeners)`. */
export function conditionText({ type = "", status, reason }: StatusCondition): string {
  return `${type}=${status}${status === "True" || reason === undefined ? "" : ` (${reason})`}`;
}

export function staleRemark(conditions: readonly StatusCondition[]): string {
  return conditions.some(({ isStale }) => isStale) ? "; that is stale, as the object has changed since" : "";
}

export function conditionsText(conditions: readonly StatusCondition[]): string {
  return unique(conditions.map(conditionText)).join(", ") + staleRemark(conditions);
}

/** What the controller of this entry has written in a route's status. */
export function conditionsAt(route: Route, entry: Entry, cluster: Snapshot): StatusCondition[] {
  if (isOfResource(route, OpenShiftRoute))
    return route.routers.flatMap(({ name, conditions }) => (name === entry.id ? conditions : []));
  if (!isGatewayRoute(route)) return [];
  const own = attachmentsOf(route, cluster).filter(({ sockets }) =>
    sockets.some(({ gateway }) => entry.gateways.includes(gateway)),
  );
  return own.flatMap(({ conditions }) =>
    present(["Accepted", "ResolvedRefs", "PartiallyInvalid"].map((type) => conditionIn(conditions, type))),
  );
}
