import { parseRelease } from "../../../model/release.ts";
import type { SlimObject } from "../../../resources/resource.ts";
import { Problem } from "../../../util/problem.ts";
import { limitHeapGrowth } from "../heap.ts";
import type { API } from "../transport/api.ts";
import { acceptHeader, decodeItem, type List, type ListRequest } from "./request.ts";
import { type FirstPage, lagsBehind } from "./staleness.ts";
import { readStreamedList } from "./streamed.ts";

/** Up to this size, the remaining page costs no more than the whole list from the cache. */
const MAX_SMALL_LIST = 1000;
const MIN_HUGE_LIST = 50_000;
const HEAP_GROWTH_PERCENT = 20;
/** Earlier releases build the whole answer in memory, which can be more than the apiserver has. */
const FIRST_STREAMING_MINOR = 33;

export function streamsLists(serverVersion: string | undefined): boolean {
  return (parseRelease(serverVersion ?? "")?.minor ?? 0) >= FIRST_STREAMING_MINOR;
}

/** The apiserver gives no total for a list with a selector, so such a list is always read in pages. */
export function isLarge(total: number | undefined): total is number {
  return total !== undefined && total > MAX_SMALL_LIST;
}

/** Gives the whole list from the apiserver's cache, or nothing if that lags or fails, so that pages are read instead. */
export async function readFromCache(api: API, request: ListRequest, firstPage: FirstPage): Promise<List | undefined> {
  const { resource, path, pageSize } = request;
  if (firstPage.total >= MIN_HUGE_LIST) limitHeapGrowth(HEAP_GROWTH_PERCENT);
  const objects: SlimObject[] = [];
  const onItem = (item: unknown): void => {
    const object = decodeItem(item, objects.length, request);
    if (object) objects.push(object);
    if (objects.length % pageSize === 0) request.onPage(objects.length, firstPage.total);
  };
  try {
    // A cache ignores the limit. Where the kind has no cache, the limit keeps etcd from sending all objects at once.
    const parameters = { resourceVersion: "0", limit: String(pageSize) };
    const pieces = await api.pieces(path, { accept: acceptHeader(resource), parameters });
    const { token, resourceVersion } = await readStreamedList(pieces, resource, onItem);
    const list: List = { objects, resourceVersion, isComplete: true, isCached: true };
    // The first page has just shown many objects, so an answer without any is not believed.
    const isWhole = token === undefined && objects.length > 0;
    return isWhole && !lagsBehind(list, firstPage) ? list : undefined;
  } catch (error) {
    if (error instanceof Problem) throw error;
    // Some proxies refuse or cut so long an answer. A fault that pages have too is reported when they are read.
    return undefined;
  }
}
