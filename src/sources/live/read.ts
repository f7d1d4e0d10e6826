import type { Gap, Listing, Query } from "../../model/source.ts";
import { kubectlName } from "../../resources/resource.ts";
import { text } from "../../resources/shapes/scalars.ts";
import { isRecord, parse } from "../../resources/shapes/shape.ts";
import { list, object } from "../../resources/shapes/structures.ts";
import { Problem } from "../../util/problem.ts";
import { quoted } from "../../util/words.ts";
import type { VersionFinder } from "./discovery.ts";
import { isOfOtherKind } from "./lists/page.ts";
import { readList } from "./lists/pages.ts";
import type { ListRequest } from "./lists/request.ts";
import { leftOut } from "./malformed.ts";
import type { API } from "./transport/api.ts";
import { hasStatus, readFailure } from "./transport/failures.ts";

const discovery = object({ resources: list(object({ name: text })) });

type Reading = Pick<ListRequest, "pageSize" | "mayUseCache" | "decode" | "onPage" | "onLeftOut"> & {
  readonly versionsOf: VersionFinder;
};

/** Where a watch can take up a list. */
export interface WatchStart extends Pick<ListRequest, "path" | "selectors"> {
  readonly resourceVersion: string;
}

export interface LiveListing extends Listing {
  /** Absent for a single object, a sample, a failed read, or a list that lacks a malformed object. */
  readonly watchStart?: WatchStart;
  /** Set if a malformed object was left out. */
  readonly damage?: Gap;
}

/** Reads all that a query matches, or nothing: part of a list would look like a cluster with fewer objects. */
export async function readQuery(api: API, query: Query, reading: Reading): Promise<LiveListing> {
  const { namespace, name } = query;
  const listing = await readServedVersion(api, query, reading);
  return name === undefined ? listing : { ...listing, lookups: [{ namespace, name, gap: listing.gap }] };
}

/** Tries the resource's versions in turn, until the apiserver serves one. */
async function readServedVersion(api: API, query: Query, reading: Reading): Promise<LiveListing> {
  const { resource, name } = query;
  const { group, plural } = resource;
  const unread = (gap: Gap): Listing => ({ resource, objects: [], covers: [], gap });
  for (const version of await reading.versionsOf(resource)) {
    const base = group === "" ? `/api/${version}` : `/apis/${group}/${version}`;
    try {
      if (name !== undefined) return await readOne(api, base, query, name, reading);
      return await readMany(api, base, query, reading);
    } catch (error) {
      if (error instanceof Problem) throw error;
      if (group === "" || !(await isUnserved(api, base, query, error))) return unread(gapFor(error, actionOf(query)));
    }
  }
  return unread({ code: "not-applicable", reason: `this apiserver does not serve ${plural}` });
}

function collectionPath(base: string, { resource, namespace }: Query): string {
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

async function readMany(api: API, base: string, query: Query, reading: Reading): Promise<LiveListing> {
  const { resource, namespace, labelSelector, nodeName, limit } = query;
  const fieldSelector = nodeName === undefined ? query.fieldSelector : `spec.nodeName=${nodeName}`;
  let damage: Gap | undefined;
  const place = { path: collectionPath(base, query), selectors: { labelSelector, fieldSelector } };
  const result = await readList(api, {
    resource,
    ...place,
    ...reading,
    onLeftOut(kind, gap) {
      damage = gap;
      reading.onLeftOut(kind, gap);
    },
    pageSize: limit ?? reading.pageSize,
    limit,
  });
  const { objects, resourceVersion } = result;
  if (damage && resource.isAddOn) return { resource, objects, covers: [], gap: damage, damage };
  const isWhole = result.isComplete && labelSelector === undefined && fieldSelector === undefined;
  return {
    resource,
    objects,
    covers: !isWhole ? [] : namespace === undefined ? "all" : [namespace],
    coversNode: nodeName,
    isCached: result.isCached,
    damage,
    watchStart: limit === undefined && resourceVersion && !damage ? { ...place, resourceVersion } : undefined,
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
