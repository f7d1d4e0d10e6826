import { setImmediate as yieldToNetwork } from "node:timers/promises";
import { type Decoder, MAX_OBJECTS } from "../../resources/decoder.ts";
import { qualifiedName } from "../../resources/reference.ts";
import type { Resource, SlimObject } from "../../resources/resource.ts";
import { anything, number, requiredText, text } from "../../resources/shapes/scalars.ts";
import { parse, type Value } from "../../resources/shapes/shape.ts";
import { list, object } from "../../resources/shapes/structures.ts";
import { parseJSON } from "../../util/syntax.ts";
import { isProtobuf, peekToken, protobufList } from "./protobuf-envelope.ts";
import type { API } from "./transport/api.ts";
import { hasStatus } from "./transport/failures.ts";

const MAX_PAGES = 10_000;

export interface ListRequest {
  readonly resource: Resource;
  readonly path: string;
  readonly selectors: Readonly<Record<string, string | undefined>>;
  /** Objects in a page; 0 for all at once. */
  readonly pageSize: number;
  /** Stop after about this many objects. */
  readonly limit?: number;
  readonly decode: Decoder;
  readonly onPage: (read: number, total?: number) => void;
}

export interface List {
  readonly objects: SlimObject[];
  readonly isComplete: boolean;
}

/** Starts again if a continue token expires, which takes minutes. After a second expiry, it reads without paging. */
export async function readList(api: API, request: ListRequest): Promise<List> {
  const unlessExpired = (error: unknown): undefined => {
    if (!hasStatus(error, 410)) throw error;
  };
  return (
    (await readPages(api, request).catch(unlessExpired)) ??
    (await readPages(api, request).catch(unlessExpired)) ??
    readPages(api, request.limit === undefined ? { ...request, pageSize: 0 } : request)
  );
}

interface Fetch {
  readonly token?: string;
  readonly body: Promise<Buffer>;
  /** The next page's token, as soon as the start of the body shows it. Only a guess, as a retry can change it. */
  readonly peekedToken: Promise<string | undefined>;
}

function fetchPage(api: API, { resource, path, selectors, pageSize }: ListRequest, token?: string): Fetch {
  const accept = `${resource.protobuf ? "application/vnd.kubernetes.protobuf, " : ""}application/json`;
  const parameters = { ...selectors, limit: pageSize > 0 ? String(pageSize) : undefined, continue: token };
  let resolveToken: (token?: string) => void = () => {};
  const peekedToken = new Promise<string | undefined>((resolve) => (resolveToken = resolve));
  const body = api.bytes(path, { accept, parameters, onStart: (start) => resolveToken(peekToken(start)) });
  // A short or failed body shows no token. The catch also keeps an abandoned page from ending the process.
  void body.catch(() => {}).finally(resolveToken);
  return { token, body, peekedToken };
}

async function readPages(api: API, request: ListRequest): Promise<List> {
  const { resource, decode, limit = Infinity } = request;
  const objects = new Map<string, SlimObject>();
  const tokens = new Set<string>();
  // The server works on the next page while this one is received and decoded.
  const prefetch = (token: string | undefined): Fetch | undefined =>
    token !== undefined && limit === Infinity ? fetchPage(api, request, token) : undefined;
  for (let current = fetchPage(api, request); ;) {
    let next = prefetch(await current.peekedToken);
    const { metadata, items } = openPage(
      resource,
      await current.body.catch((error: unknown) => {
        // Only on the first page does a 404 mean that the API is not served.
        throw current.token !== undefined && hasStatus(error, 404) ? new Error(error.message) : error;
      }),
    );
    // A short or empty page is not the end; only the lack of a token is.
    const token = metadata.continue;
    if (token !== undefined) checkProgress(token, tokens, objects.size);
    if (next?.token !== token) next = prefetch(token);
    await yieldToNetwork();
    for (const item of items) {
      const object = decode(resource, item);
      objects.set(qualifiedName(object), object);
    }
    request.onPage(objects.size, metadata.remainingItemCount && objects.size + metadata.remainingItemCount);
    if (token === undefined || objects.size >= limit)
      return { objects: [...objects.values()], isComplete: token === undefined };
    current = next ?? fetchPage(api, request, token);
  }
}

function checkProgress(token: string, earlier: Set<string>, objectCount: number): void {
  if (earlier.has(token)) throw new Error("the server keeps sending the same page");
  earlier.add(token);
  if (earlier.size >= MAX_PAGES)
    throw new Error(`the list does not end within ${MAX_PAGES.toLocaleString("en")} pages; try a larger --chunk-size`);
  if (objectCount > MAX_OBJECTS)
    throw new Error(`the list does not end within ${MAX_OBJECTS.toLocaleString("en")} objects`);
}

const heading = { kind: requiredText, metadata: object({ continue: text, remainingItemCount: number }) };
const jsonPage = object({ ...heading, items: list(anything) });
const protobufHeading = object(heading);

interface Page extends Value<typeof protobufHeading> {
  readonly items: Iterable<unknown>;
}

function openPage(resource: Resource, body: Buffer): Page {
  const { kind, protobuf } = resource;
  const binary = protobuf && isProtobuf(body) ? protobufList(body, protobuf) : undefined;
  const page = binary
    ? { ...parse(protobufHeading, binary), items: binary.items }
    : parse(jsonPage, parseJSON(body.toString()));
  if (page.kind !== `${kind}List`) throw new Error(`its answer is no ${kind}List`);
  return page;
}
