import { type Gap, hasSelector, type Listing, type Query } from "../../model/source.ts";
import { labelTexts } from "../../resources/metadata.ts";
import { kubectlName, type Resource } from "../../resources/resource.ts";
import { text } from "../../resources/shapes/scalars.ts";
import { isRecord, parse } from "../../resources/shapes/shape.ts";
import { list, object } from "../../resources/shapes/structures.ts";
import { Problem } from "../../util/problem.ts";
import { fieldIs } from "../../util/selectors.ts";
import { quoted } from "../../util/words.ts";
import type { VersionFinder } from "./discovery.ts";
import { readFromCache } from "./lists/cache.ts";
import { isOfOtherKind } from "./lists/page.ts";
import { readList } from "./lists/pages.ts";
import type { List, ListRequest } from "./lists/request.ts";
import { leftOut } from "./malformed.ts";
import type { API } from "./transport/api.ts";
import { hasStatus, readFailure } from "./transport/failures.ts";

const discovery = object({ resources: list(object({ name: text })) });

/** What all reads of one source have in common. */
export interface Reading extends Pick<ListRequest, "pageSize" | "decode" | "onLeftOut"> {
  readonly versionsOf: VersionFinder;
  readonly onPage: (resource: Resource, read: number, total?: number) => void;
}

/** How to read a list. By default, it is read consistently, in pages, from its start to its end. */
export interface Method {
  /** Read only one page of this size, and say in `rest` how to go on. */
  readonly firstPageSize?: number;
  /** The answer that gave the first page. */
  readonly after?: LiveListing;
  /** Read from the apiserver's cache, which has to be at this version or a later one. */
  readonly notOlderThan?: string;
}

/** What the first page of a longer list says of the rest. */
export interface Rest extends Pick<List, "token" | "total" | "resourceVersion"> {
  /** The path of the API's version that served it. */
  readonly base: string;
}

/** Where a watch can take up a list. */
export interface WatchStart extends Pick<ListRequest, "path" | "selectors"> {
  readonly resourceVersion: string;
}

export interface LiveListing extends Listing {
  /** Absent for a single object, a sample, a failed read, or a list that lacks a malformed object. */
  readonly watchStart?: WatchStart;
  /** Set if a malformed object was left out. */
  readonly damage?: Gap;
  /** Set if it is only the start of a list. */
  readonly rest?: Rest;
  /** Set if it answers this wider query, which was cheaper than the one that was asked. */
  readonly answers?: Query;
}

/** Reads all that a query matches, or nothing: part of a list would look like a cluster with fewer objects. */
export async function readQuery(api: API, query: Query, reading: Reading, method: Method = {}): Promise<LiveListing> {
  const { namespace, name } = query;
  const listing = await readServedVersion(api, query, reading, method);
  return name === undefined ? listing : { ...listing, lookups: [{ namespace, name, gap: listing.gap }] };
}

/** Tries the resource's versions in turn, until the apiserver serves one. */
async function readServedVersion(api: API, query: Query, reading: Reading, method: Method): Promise<LiveListing> {
  const { resource, name } = query;
  const { group, plural } = resource;
  const unread = (gap: Gap): Listing => ({ resource, objects: [], covers: [], gap });
  const known = method.after?.rest?.base;
  const baseOf = (version: string): string => (group === "" ? `/api/${version}` : `/apis/${group}/${version}`);
  for (const base of known === undefined ? (await reading.versionsOf(resource)).map(baseOf) : [known]) {
    try {
      if (name !== undefined) return await readOne(api, base, query, name, reading);
      return await readMany(api, base, query, reading, method);
    } catch (error) {
      if (error instanceof Problem) throw error;
      if (group === "" || !(await isUnserved(api, base, query, error))) return unread(gapFor(error, actionOf(query)));
    }
  }
  return unread({ code: "not-applicable", reason: `this apiserver does not serve ${plural}` });
}

export function collectionPath(base: string, { resource, namespace }: Query): string {
  return `${base}${namespace === undefined ? "" : `/namespaces/${encodeURIComponent(namespace)}`}/${resource.apiName}`;
}

async function readOne(api: API, base: string, query: Query, name: string, reading: Reading): Promise<LiveListing> {
  const { resource } = query;
  const nothing: Listing = { resource, objects: [], covers: [] };
  let raw: unknown;
  try {
    raw = await api.json(`${collectionPath(base, query)}/${encodeURIComponent(name)}`, { topic: resource.key });
  } catch (error) {
    if (isAbsent(error)) return nothing;
    throw error;
  }
  const hasName = isRecord(raw) && isRecord(raw.metadata) && raw.metadata.name === name;
  if (!hasName || isOfOtherKind(raw, resource.kind)) {
    throw new Error(`its answer is not the ${resource.singular} that was asked for`);
  }
  try {
    return { ...nothing, objects: [reading.decode(resource, raw)] };
  } catch (error) {
    const gap = leftOut(resource, error);
    reading.onLeftOut(resource, gap);
    return { ...nothing, gap, damage: gap };
  }
}

async function readMany(api: API, base: string, query: Query, reading: Reading, method: Method): Promise<LiveListing> {
  const { resource, namespace, listedName, labels, nodeName, podIP, mentions } = query;
  const { firstPageSize, after, notOlderThan } = method;
  const place = { path: collectionPath(base, query), selectors: selectorsOf(query) };
  // A first page can be short, and one object is enough to go on from.
  const limit = firstPageSize === undefined ? query.limit : 1;
  let damage = after?.damage;
  const request: ListRequest = {
    resource,
    ...place,
    limit,
    pageSize: firstPageSize ?? query.limit ?? reading.pageSize,
    start: after && { objects: after.objects, ...after.rest },
    mentions,
    forHost: query.forHost,
    decode: reading.decode,
    // The size of a list says nothing of how much of it will be read.
    onPage: (read, total) => reading.onPage(resource, read, limit === undefined ? total : undefined),
    onLeftOut(kind, gap) {
      damage = gap;
      reading.onLeftOut(kind, gap);
    },
  };
  const list = await (notOlderThan === undefined ? readList(api, request) : readFromCache(api, request, notOlderThan));
  const { objects, resourceVersion, token, total } = list;
  if (damage && resource.isAddOn) return { resource, objects, covers: [], gap: damage, damage };
  if (token !== undefined)
    return { resource, objects, covers: [], damage, rest: { base, token, total, resourceVersion } };
  const canBeWatched = query.limit === undefined && resourceVersion !== undefined && !damage;
  return {
    resource,
    objects,
    covers: hasSelector(query) ? [] : namespace === undefined ? "all" : [namespace],
    lookups: listedName === undefined ? undefined : [{ namespace, name: listedName }],
    coversNode: mentions ? undefined : nodeName,
    coversIP: podIP,
    selections: labels && [{ namespace, labels }],
    damage,
    watchStart: canBeWatched ? { ...place, resourceVersion } : undefined,
  };
}

function selectorsOf(query: Query): ListRequest["selectors"] {
  const { labels, labelSelector, fieldSelector } = query;
  const fields = { "metadata.name": query.listedName, "spec.nodeName": query.nodeName, "status.podIP": query.podIP };
  const terms = Object.entries(fields).flatMap(([field, value]) => (value === undefined ? [] : fieldIs(field, value)));
  return {
    labelSelector: labelTexts(labels).join() || labelSelector,
    fieldSelector: fieldSelector ?? terms[0],
  };
}

/** A web page comes from a proxy, which knows nothing of what the apiserver has. */
function isAbsent(error: unknown): boolean {
  return hasStatus(error, 404) && !error.isWebPage;
}

/** Authorization comes before routing, so a 403 can also hide an API that this release lacks. */
async function isUnserved(api: API, base: string, { resource }: Query, error: unknown): Promise<boolean> {
  if (!hasStatus(error, 403)) return isAbsent(error);
  try {
    const { resources } = parse(discovery, await api.json(base));
    // An API that is served has some resource, so an answer without any is not the apiserver's.
    return resources.length > 0 && !resources.some(({ name }) => name === resource.apiName);
  } catch (discoveryError) {
    return isAbsent(discoveryError);
  }
}

/** Describes the request with the verb and resource that an RBAC role would need. */
export function actionOf({ resource, namespace, name }: Query, verb = name === undefined ? "list" : "get"): string {
  const { isAddOn, isNamespaced } = resource;
  const apiName = isAddOn ? kubectlName(resource) : resource.apiName;
  const everywhere = isNamespaced ? " in all namespaces" : "";
  return `${verb} ${apiName}${namespace === undefined ? everywhere : ` in namespace ${quoted(namespace)}`}`;
}

export function gapFor(error: unknown, action: string): Gap {
  if (!hasStatus(error, 403)) return { code: "failed", reason: `could not ${action}: ${readFailure(error)}` };
  // The kubeconfig's name for a user need not be the server's.
  const [, user, verb] = /User "([^"]*)" cannot (\w+)/.exec(error.detail ?? "") ?? [];
  if (user === "system:anonymous") {
    return { code: "forbidden", reason: `the context supplies no credentials, and anonymous users may not ${action}` };
  }
  if (user === undefined) return { code: "forbidden", reason: `may not ${action}: ${error.message}` };
  return {
    code: "forbidden",
    reason: `user ${quoted(user)} may not ${verb === "impersonate" ? "impersonate as asked" : action}`,
  };
}
