import { setImmediate as yieldToNetwork } from "node:timers/promises";
import { qualifiedName } from "../../../resources/reference.ts";
import type { SlimObject } from "../../../resources/resource.ts";
import { peekToken } from "../protobuf-envelope.ts";
import type { API } from "../transport/api.ts";
import { hasStatus } from "../transport/failures.ts";
import { openPage } from "./page.ts";
import { acceptHeader, decodeItem, type List, type ListRequest } from "./request.ts";

const MAX_PAGES = 10_000;

/** Starts again if a continue token expires, which takes minutes. After a second expiry, it reads without paging. */
export async function readList(api: API, request: ListRequest): Promise<List> {
  const unlessExpired = (error: unknown): undefined => {
    if (!hasStatus(error, 410)) throw error;
  };
  const anew = { ...request, start: undefined };
  return (
    (await readPages(api, request).catch(unlessExpired)) ??
    (await readPages(api, anew).catch(unlessExpired)) ??
    readPages(api, request.limit === undefined ? { ...anew, pageSize: 0 } : anew)
  );
}

interface Fetch {
  readonly token?: string;
  readonly body: Promise<Buffer>;
  /** The next page's token, as soon as the start of the body shows it. Only a guess, as a retry can change it. */
  readonly peekedToken: Promise<string | undefined>;
}

function fetchPage(api: API, { resource, path, selectors, pageSize }: ListRequest, token?: string): Fetch {
  const parameters = { ...selectors, limit: pageSize > 0 ? String(pageSize) : undefined, continue: token };
  let resolveToken: (token?: string) => void = () => {};
  const peekedToken = new Promise<string | undefined>((resolve) => (resolveToken = resolve));
  const onStart = (start: Buffer): void => resolveToken(peekToken(start));
  const body = api.bytes(path, { accept: acceptHeader(resource), parameters, onStart, topic: resource.key });
  // A short or failed body shows no token. The catch also keeps an abandoned page from ending the process.
  void body.catch(() => {}).finally(resolveToken);
  return { token, body, peekedToken };
}

async function readPages(api: API, request: ListRequest): Promise<List> {
  const { resource, start, limit = Infinity } = request;
  const objects = new Map<string, SlimObject>(start?.objects.map((object) => [qualifiedName(object), object]));
  const tokens = new Set<string>(start?.token === undefined ? [] : [start.token]);
  // The server works on the next page while this one is received and decoded.
  const prefetch = (token: string | undefined): Fetch | undefined =>
    token !== undefined && limit === Infinity ? fetchPage(api, request, token) : undefined;
  for (let current = fetchPage(api, request, start?.token); ;) {
    let next = prefetch(await current.peekedToken);
    const body = await current.body.catch((error: unknown) => {
      // Only on the first page does a 404 mean that the API is not served.
      throw current.token !== undefined && hasStatus(error, 404) ? new Error(error.message) : error;
    });
    // A short or empty page is not the end; only the lack of a token is.
    const { items, token, remainingCount, resourceVersion } = openPage(resource, body, request.pageSize);
    if (token !== undefined) checkProgress(token, tokens);
    if (next?.token !== token) next = prefetch(token);
    await yieldToNetwork();
    for (const item of items) {
      const object = decodeItem(item, objects.size, request);
      if (object) objects.set(qualifiedName(object), object);
    }
    const total = remainingCount && objects.size + remainingCount;
    request.onPage(objects.size, total);
    if (token === undefined || objects.size >= limit) {
      return { objects: [...objects.values()], resourceVersion, token, total };
    }
    current = next ?? fetchPage(api, request, token);
  }
}

function checkProgress(token: string, earlier: Set<string>): void {
  if (earlier.has(token)) throw new Error("the server keeps sending the same page");
  earlier.add(token);
  if (earlier.size >= MAX_PAGES)
    throw new Error(`the list does not end within ${MAX_PAGES.toLocaleString("en")} pages; try a larger --chunk-size`);
}
