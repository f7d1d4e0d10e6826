import http, { type IncomingHttpHeaders, type IncomingMessage, type OutgoingHttpHeaders } from "node:http";
import https from "node:https";
import { pipeline } from "node:stream";
import { promisify } from "node:util";
import { constants, createGunzip, gunzip, gunzipSync } from "node:zlib";
import { codeOf } from "../../../util/problem.ts";
import type { Route } from "./route.ts";

export interface Reply {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
  /** Takes the place of the body if a streamed request succeeds. The request ends when the caller stops reading. */
  readonly pieces?: AsyncIterable<Buffer>;
}

/** How long to wait, in milliseconds: for the headers, for each piece of the body, and for all of it. */
export interface Timeouts {
  readonly headers: number;
  readonly silence: number;
  readonly total: number;
}

export interface Request {
  readonly url: URL;
  readonly headers: OutgoingHttpHeaders;
  readonly timeouts: Timeouts;
  readonly signal: AbortSignal;
  /** Replaces the limit that suits a page of a list. */
  readonly maxBytes?: number;
  /** Called with the start of the body, before the rest has come. */
  readonly onStart?: (start: Buffer) => void;
  /** Whether a successful reply is given as soon as its headers have come. */
  readonly isStreamed?: boolean;
  /** Set if that body is expected to be long, so that large pieces pay. */
  readonly isLong?: boolean;
}

export class TimeoutError extends Error {}

/** The longest string that V8 allows is only a little longer than this. */
const MAX_RESPONSE_BYTES = 500_000_000;
const START_BYTES = 2000;
const MAX_CHUNK_BYTES = 32_000_000;
const PIECE_BYTES = 1 << 16;
const LONG_BODY_PIECE_BYTES = 1 << 20;

/** Sends a GET. Apart from the WebSocket of --exec, the plugin makes no other kind of request. */
export async function get(request: Request, route: Route): Promise<Reply> {
  const { response, received } = await open(request, route);
  const head = { status: response.statusCode ?? 0, headers: response.headers };
  const isZipped = response.headers["content-encoding"] === "gzip";
  if (request.isStreamed && head.status === 200) {
    return { ...head, body: Buffer.alloc(0), pieces: isZipped ? unzippedPieces(received, request) : received };
  }
  return { ...head, body: await readBody(received, isZipped, request) };
}

interface OpenResponse {
  readonly response: IncomingMessage;
  /** The body as it arrives. Reading it throws a TimeoutError if it stalls. */
  readonly received: AsyncIterable<Buffer>;
}

function open({ url, headers, timeouts, signal }: Request, route: Route): Promise<OpenResponse> {
  return new Promise((resolve, reject) => {
    const request = (url.protocol === "http:" ? http : https).get(url, {
      ...route,
      headers: { ...route.headers, ...headers },
      signal,
    });
    let answer: IncomingMessage | undefined;
    const giveUpAfter = (ms: number, complaint: string): NodeJS.Timeout => {
      const timer = setTimeout(() => {
        const error = new TimeoutError(`${complaint} ${ms / 1000} s`);
        reject(error);
        (answer ?? request).destroy(error);
      }, ms);
      request.on("close", () => clearTimeout(timer));
      return timer.unref();
    };
    giveUpAfter(timeouts.total, "no complete answer within");
    const untilHeaders = giveUpAfter(timeouts.headers, "no answer within");
    request.on("error", reject);
    // The agent would pass the proxy's refusal off as the server's answer.
    request.on("proxyConnect", ({ statusCode }: { statusCode: number }) => {
      if (statusCode !== 200) reject(new Error(`the proxy refused the tunnel with ${statusCode}`));
    });
    request.on("response", (response) => {
      answer = response;
      clearTimeout(untilHeaders);
      resolve({ response, received: refreshing(giveUpAfter(timeouts.silence, "the answer stalled for"), response) });
    });
  });
}

async function* refreshing(timer: NodeJS.Timeout, pieces: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  for await (const piece of pieces) {
    timer.refresh();
    yield piece;
  }
}

function unzippedPieces(pieces: AsyncIterable<Buffer>, { isLong }: Request): AsyncIterable<Buffer> {
  const chunkSize = isLong ? LONG_BODY_PIECE_BYTES : PIECE_BYTES;
  // The callback has nothing to do, as an error also reaches whoever reads the result.
  return pipeline(pieces, createGunzip({ chunkSize }), () => {});
}

async function readBody(
  received: AsyncIterable<Buffer>,
  isZipped: boolean,
  { maxBytes = MAX_RESPONSE_BYTES, onStart }: Pick<Request, "maxBytes" | "onStart">,
): Promise<Buffer> {
  const pieces: Buffer[] = [];
  let size = 0;
  for await (const piece of received) {
    size += piece.length;
    if (size > maxBytes) throw tooLarge(maxBytes);
    pieces.push(piece);
    if (onStart && size >= START_BYTES && size - piece.length < START_BYTES) {
      const start = Buffer.concat(pieces, START_BYTES);
      onStart(isZipped ? gunzipSync(start, { finishFlush: constants.Z_SYNC_FLUSH }) : start);
    }
  }
  const body = Buffer.concat(pieces);
  return isZipped && size > 0 ? unzipped(body, maxBytes) : body;
}

async function unzipped(body: Buffer, maxBytes: number): Promise<Buffer> {
  // gzip ends in the size of its content. Room for all of that saves a copy, and thousands of calls into zlib.
  const stated = body.length < 4 ? 0 : body.readUInt32LE(body.length - 4);
  const chunkSize = Math.min(stated, MAX_CHUNK_BYTES, maxBytes) + constants.Z_MIN_CHUNK;
  try {
    return await promisify(gunzip)(body, { chunkSize, maxOutputLength: maxBytes });
  } catch (error) {
    throw codeOf(error) === "ERR_BUFFER_TOO_LARGE" ? tooLarge(maxBytes) : error;
  }
}

function tooLarge(maxBytes: number): Error {
  if (maxBytes < MAX_RESPONSE_BYTES) return new Error(`the answer is over ${maxBytes / 1000} kB`);
  return new Error(`the answer is over ${MAX_RESPONSE_BYTES / 1e6} MB; lower --chunk-size`);
}
