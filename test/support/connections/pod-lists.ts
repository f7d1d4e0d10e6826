// What a run has asked of the pods, as its `-v=6` log shows it.
import assert from "node:assert/strict";

/** Gives each list as its path and its parameters. */
export function podLists(log) {
  return [...log.matchAll(/GET (\S+)/g)]
    .map(([, address]) => new URL(address))
    .filter(({ pathname }) => pathname.endsWith("/pods"))
    .map(({ pathname, searchParams }) => ({ path: pathname, ...Object.fromEntries(searchParams) }));
}

/** A selector by name is looked up, and any other is tried on each pod. */
export const isFiltered = ({ labelSelector, fieldSelector }) =>
  labelSelector !== undefined || (fieldSelector !== undefined && !fieldSelector.startsWith("metadata.name="));

export const isScanOfEtcd = (list) => isFiltered(list) && list.resourceVersion === undefined;
export const isFurtherPage = (list) => list.continue !== undefined;
export const isWholeFromCache = ({ resourceVersionMatch, labelSelector, fieldSelector }) =>
  resourceVersionMatch === "NotOlderThan" && labelSelector === undefined && fieldSelector === undefined;

/** No selector is tried on the pods, but for one that stops at the first, and the pages of all pods are read once. */
export function assertOnePass(lists, podCount, message) {
  assert.deepEqual(
    lists.filter((list) => isFiltered(list) && list.limit !== "1"),
    [],
    message,
  );
  const pages = lists.filter(({ path, limit }) => path === "/api/v1/pods" && limit === "500");
  assert.ok(pages.length <= Math.ceil(podCount / 500), message);
}
