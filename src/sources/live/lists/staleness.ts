import { qualifiedName } from "../../../resources/reference.ts";
import { indexBy } from "../../../util/collections.ts";
import type { List } from "./request.ts";

/** The start of a consistent read. */
export interface FirstPage extends Pick<List, "objects" | "resourceVersion"> {
  /** How many objects the whole list had. */
  readonly total: number;
}

/**
 * Whether a list from the cache misses a change that an earlier, consistent page shows.
 *
 * A lower version of the list itself proves nothing. A consistent list has the version of the latest write to any kind,
 * such as a Lease, but the cache has that of the latest write to its own kind.
 */
export function lagsBehind(cached: Pick<List, "objects" | "resourceVersion">, firstPage: FirstPage): boolean {
  // A cache that has seen a later change may rightly have other objects than the page counted.
  const hasMovedOn = isLater(cached.resourceVersion, firstPage.resourceVersion);
  if (!hasMovedOn && cached.objects.length !== firstPage.total) return true;
  const names = new Set(firstPage.objects.map(({ name }) => name));
  const copies = indexBy(cached.objects, (object) => (names.has(object.name) ? [qualifiedName(object)] : []));
  return firstPage.objects.some((object) => {
    const { resourceVersion } = object;
    const [copy] = copies.get(qualifiedName(object)) ?? [];
    if (!copy) return !hasMovedOn;
    return copy.resourceVersion !== resourceVersion && !isLater(copy.resourceVersion, resourceVersion);
  });
}

/** The apiserver's versions are etcd's revisions. Any other text has no order. */
function isLater(version: string = "", other: string = ""): boolean {
  return /^\d+$/.test(version) && /^\d+$/.test(other) && BigInt(version) > BigInt(other);
}
