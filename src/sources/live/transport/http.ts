import http, { type IncomingHttpHeaders, type IncomingMessage, type OutgoingHttpHeaders } from "node:http";
import https from "node:https";
import { promisify } from "node:util";
import { constants, gunzip, gunzipSync } from "node:zlib";
import { codeOf } from "../../../util/problem.ts";
import type { Route } from "./route.ts";

export interface Reply {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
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
}

export class TimeoutError extends Error {}

/** The longest string that V8 allows is only a little longer than this. */
const MAX_RESPONSE_BYTES = 500_000_000;
const START_BYTES = 2000;
const MAX_CHUNK_BYTES = 32_000_000;

/** Sends a GET. Apart from the WebSocket of --exec, the plugin makes no other kind of request. */
export function get({ url, headers, timeouts, signal, maxBytes, onStart }: Request, route: Route): Promise<Reply> {
  const timers: NodeJS.Timeout[] = [];
  const reply = new Promise<Reply>((resolve, reject) => {
    const request = (url.protocol === "http:" ? http : https).get(url, {
      ...route,
      headers: { ...route.headers, ...headers },
      signal,
    });
    const giveUpAfter = (ms: number, complaint: string): NodeJS.Timeout => {
      const timer = setTimeout(() => {
        reject(new TimeoutError(`${complaint} ${ms / 1000} s`));
        request.destroy();
      }, ms);
      timers.push(timer.unref());
      return timer;
    };
    giveUpAfter(timeouts.total, "no complete answer within");
    const untilHeaders = giveUpAfter(timeouts.headers, "no answer within");
    request.on("error", reject);
    // The agent would pass the proxy's refusal off as the server's answer.
    request.on("proxyConnect", ({ statusCode }: { statusCode: number }) => {
      if (statusCode !== 200) reject(new Error(`the proxy refused the tunnel with ${statusCode}`));
    });
    request.on("response", (response) => {
      clearTimeout(untilHeaders);
      const untilNextPiece = giveUpAfter(timeouts.silence, "the answer stalled for");
      readBody(response, () => untilNextPiece.refresh(), { maxBytes, onStart }).then(
        (body) => resolve({ status: response.statusCode ?? 0, headers: response.headers, body }),
        reject,
      );
    });
  });
  return reply.finally(() => timers.forEach(clearTimeout));
}

async function readBody(
  response: IncomingMessage,
  onPiece: () => void,
  { maxBytes = MAX_RESPONSE_BYTES, onStart }: Pick<Request, "maxBytes" | "onStart">,
): Promise<Buffer> {
  const isZipped = response.headers["content-encoding"] === "gzip";
  const pieces: Buffer[] = [];
  let size = 0;
  for await (const piece of response as AsyncIterable<Buffer>) {
    onPiece();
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
