// Reading from the apiserver's cache, and making sure first that it is current.
import { Pod } from "../../../resources/core/pod.ts";
import { isOfResource, type SlimObject } from "../../../resources/resource.ts";
import { fieldIs } from "../../../util/selectors.ts";
import type { API } from "../transport/api.ts";
import { openPage } from "./page.ts";
import { acceptHeader, decodeItem, type List, type ListRequest } from "./request.ts";
import { readStreamedList } from "./streamed.ts";

const OBJECTS_PER_PROGRESS = 500;
const MIN_LONG_LIST = 5000;

/** The apiserver answers such a list from its cache, but only once the cache has reached the version. */
function notOlderThan(version: string): Record<string, string> {
  return { resourceVersion: version, resourceVersionMatch: "NotOlderThan" };
}

/**
 * Throws unless the cache reaches the version in time. An apiserver cannot tell that it has if its etcd does not report its
 * progress, and then it answers 504 after 3 seconds. `path` is that of the list of the object's namespace.
 */
export async function awaitVersion(
  api: API,
  path: string,
  object: SlimObject,
  version: string,
  patienceMs: number,
): Promise<void> {
  // One object is asked for, as that is cheap wherever it comes from.
  const parameters = { fieldSelector: fieldIs("metadata.name", object.name), ...notOlderThan(version) };
  await api.bytes(path, { parameters, patienceMs, isOfCache: true });
}

/**
 * An apiserver that runs without a cache gives the same guarantee, but scans etcd for each list. It gives itself away
 * by heeding a limit that a cache ignores. The first pod matches the selector, so no scan goes beyond that one.
 */
export async function hasCache(api: API, path: string, first: SlimObject, patienceMs: number): Promise<boolean> {
  if (!isOfResource(first, Pod)) return true;
  const parameters = {
    fieldSelector: fieldIs("spec.nodeName", first.nodeName ?? ""),
    resourceVersion: "0",
    limit: "1",
  };
  const body = await api.bytes(path, { accept: acceptHeader(Pod), parameters, patienceMs, isOfCache: true });
  return openPage(Pod, body, 0).token === undefined;
}

/** Gives a list from the cache in one answer, which is decoded as it arrives. */
export async function readFromCache(api: API, request: ListRequest, version: string): Promise<List> {
  const { resource, path, selectors, limit, forHost } = request;
  const objects: SlimObject[] = [];
  let seen = 0;
  const onItem = (item: unknown): void => {
    if (++seen % OBJECTS_PER_PROGRESS === 0) request.onPage(seen, request.start?.total);
    // The first is always kept, as it shows that the answer is not empty.
    if (forHost !== undefined && objects.length > 0 && resource.mayTakeHost?.(item, forHost) === false) return;
    const object = decodeItem(item, seen - 1, request);
    if (object) objects.push(object);
  };
  const parameters = { ...selectors, limit: limit?.toString(), ...notOlderThan(version) };
  const isLong = (request.start?.total ?? 0) >= MIN_LONG_LIST;
  const pieces = await api.pieces(path, { accept: acceptHeader(resource), parameters, isOfCache: true, isLong });
  const { token, resourceVersion } = await readStreamedList(pieces, request, onItem);
  if (token !== undefined && limit === undefined) throw new Error("its answer is only a part of the list");
  if (request.start && objects.length === 0) throw new Error("its answer lacks the objects of the first page");
  return { objects, resourceVersion, token };
}
