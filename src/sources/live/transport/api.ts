import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { text } from "../../../resources/shapes/scalars.ts";
import { tryParse } from "../../../resources/shapes/shape.ts";
import { object } from "../../../resources/shapes/structures.ts";
import { Problem } from "../../../util/problem.ts";
import { withoutSecrets } from "../../../util/secrets.ts";
import { parseJSON, SyntaxFault } from "../../../util/syntax.ts";
import { MAX_TIMEOUT_MS, type Time } from "../../../util/time.ts";
import { plainReason } from "../../system-error.ts";
import type { Session } from "../auth/session.ts";
import { hasStatus, isDropped, requestedWaitMs, StatusError, unauthorized, unreachable } from "./failures.ts";
import { get, type Reply, type Request, TimeoutError, type Timeouts } from "./http.ts";

const MAX_CONNECTIONS = 8;
const MAX_RETRIES = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
const MAX_REDIRECTS = 10;
const MAX_RETRY_WAIT_MS = 60_000;
const DROPPED_BACKOFF_MS = 50;
/** The apiserver itself gives up on a request after 60 s. */
const TIMEOUTS: Timeouts = { headers: 70_000, silence: 30_000, total: 300_000 };
/** kubectl's limit for connecting. */
const FIRST_REQUEST_TIMEOUTS: Timeouts = { ...TIMEOUTS, headers: 30_000 };
/** Each watch is asked to end after this long, so one that stays silent for much longer has lost its connection. */
const WATCH_LIFE_MS = 30_000;
const WATCH_LEEWAY_MS = 10_000;

export interface APIOptions {
  /** Replaces all limits on a request's time. */
  readonly requestTimeoutMs?: number;
  /** Called with each of the server's warnings once. */
  readonly onWarning: (text: string) => void;
  /** Called as each request ends, with a line without credentials. */
  readonly onRequest?: (line: string) => void;
}

interface RequestOptions extends Pick<Request, "onStart" | "isLong"> {
  readonly parameters?: Readonly<Record<string, string | undefined>>;
  readonly accept?: string;
  readonly timeouts?: Timeouts;
  /** Once a request has timed out, later ones with the same topic fail at once, as they would only wait again. */
  readonly topic?: string;
  /** How long to wait for the headers at most, whatever the user allows. */
  readonly patienceMs?: number;
  /** Set if it waits for the apiserver's cache. A 504 then says that the cache is behind, and is not retried. */
  readonly isOfCache?: true;
}

export type Pieces = AsyncIterable<Buffer> | Iterable<Buffer>;

/** Answers from one apiserver, retried where kubectl retries. */
export class API {
  readonly session: Session;
  readonly #options: APIOptions;
  readonly #closing = new AbortController();
  readonly #limitConcurrency = pLimit(MAX_CONNECTIONS);
  readonly #warnings = new Set<string>();
  readonly #timeoutsByTopic = new Map<string, TimeoutError>();
  /** The paths on which the server has asked for a longer wait than a request could give it. */
  readonly #refusals = new Map<string, { readonly error: StatusError; readonly until: number }>();
  #serverTime?: Time;
  /** How far the server's clock is ahead of this machine's. */
  #clockLeadMs = 0;

  constructor(session: Session, options: APIOptions) {
    this.session = session;
    this.#options = options;
    setMaxListeners(0, this.#closing.signal);
  }

  /** The time by the server's clock, as of its latest answer. */
  now(): Time {
    return this.#serverTime ?? Date.now();
  }

  /** The time by the server's clock, in whole seconds, also between its answers. */
  runningTime(): Time {
    return Math.floor((Date.now() + this.#clockLeadMs) / 1000) * 1000;
  }

  /** Gets the server's version. Call it first, so that a bad address or credential is reported only once. */
  async fetchVersion(onFailure?: (error: unknown) => void): Promise<string | undefined> {
    try {
      const version = tryParse(
        object({ gitVersion: text }),
        await this.json("/version", { timeouts: FIRST_REQUEST_TIMEOUTS }),
      );
      return version?.gitVersion;
    } catch (error) {
      // Some gateways pass only the resource paths. A server that is busy, or speaks HTTPS, says so on every path.
      if (error instanceof SyntaxFault || (error instanceof StatusError && !hasStatus(error, 400, 429, 503))) {
        onFailure?.(error);
        return undefined;
      }
      throw error instanceof Problem ? error : unreachable(this.session, error);
    }
  }

  async json(path: string, options: RequestOptions = {}): Promise<unknown> {
    return parseJSON((await this.bytes(path, options)).toString());
  }

  async bytes(path: string, options: RequestOptions = {}): Promise<Buffer> {
    return (await this.#retried(this.#request(path, options), options)).body;
  }

  /** Gives the body as it arrives. It is not asked for again if it breaks off, and its timeout holds up no other request. */
  async pieces(
    path: string,
    options: Pick<RequestOptions, "accept" | "parameters" | "isOfCache" | "isLong">,
  ): Promise<Pieces> {
    const request = { ...this.#request(path, options), isStreamed: true, isLong: options.isLong };
    return (await this.#retried(request, options)).pieces ?? [];
  }

  /** How long a watch should stay open. */
  get watchLifeMs(): number {
    return Math.ceil(Math.min(this.#options.requestTimeoutMs ?? Infinity, WATCH_LIFE_MS) / 1000) * 1000;
  }

  /** Opens a watch, and gives its body as it arrives. The caller retries it, and ends it with the signal. */
  async watch(
    path: string,
    parameters: RequestOptions["parameters"],
    signal: AbortSignal,
    lifeMs: number,
  ): Promise<Pieces> {
    const watching = { watch: "true", allowWatchBookmarks: "true", timeoutSeconds: String(lifeMs / 1000) };
    const { url } = this.#request(path, { parameters: { ...parameters, ...watching } });
    const withLeeway = (ms: number): number => ms + Math.min(ms, WATCH_LEEWAY_MS);
    const timeouts = { headers: withLeeway(this.watchLifeMs), silence: withLeeway(lifeMs), total: MAX_TIMEOUT_MS };
    // It is not compressed, as a proxy would hold events back until it has enough to compress.
    const reply = await this.#send({
      url,
      headers: { Accept: "application/json" },
      timeouts,
      signal,
      isStreamed: true,
    });
    if (!reply.pieces) throw new StatusError(reply);
    if (/html/i.test(reply.headers["content-type"] ?? ""))
      throw new Error("its answer is a web page, as a proxy's would be");
    return reply.pieces;
  }

  /** A single run gives up for good on a kind that timed out and on a login that failed. A watch tries them again. */
  forgetFailures(): void {
    this.#timeoutsByTopic.clear();
    this.session.allowNewLogin();
  }

  async #retried(request: Request, { topic, isOfCache }: RequestOptions): Promise<Reply> {
    const send = (): Promise<Reply> => this.#sendUnlessTimedOut(request, topic);
    const refusal = this.#refusals.get(request.url.pathname);
    if (refusal && performance.now() < refusal.until) throw refusal.error;
    let waitedMs = 0;
    for (let retries = 0; ; retries++) {
      const mayRetry = retries < MAX_RETRIES;
      const reply = await this.#limitConcurrency(send).catch((error: unknown) => {
        if (!mayRetry || !isDropped(error)) throw error;
      });
      if (reply?.status === 200) return reply;
      if (reply?.status === 504 && isOfCache) throw new StatusError(reply);
      const waitMs = reply ? requestedWaitMs(reply) : retries * DROPPED_BACKOFF_MS;
      waitedMs += waitMs ?? 0;
      if (reply && waitMs === undefined) throw new StatusError(reply);
      if (reply && !mayRetry) throw new StatusError(reply, `, still after ${MAX_RETRIES} retries`);
      if (reply && waitedMs > MAX_RETRY_WAIT_MS) {
        const error = new StatusError(reply, ` and asks to wait for more than ${MAX_RETRY_WAIT_MS / 1000} s`);
        this.#refusals.set(request.url.pathname, { error, until: performance.now() + (waitMs ?? 0) });
        throw error;
      }
      await sleep(waitMs, undefined, { signal: request.signal });
    }
  }

  /**
   * Gets, with any status, what the apiserver passes on from a kubelet. The kubelet's clock, warnings and redirects are
   * not the apiserver's, so they are ignored. The caller limits how many of these run at once.
   */
  async relayed(path: string, timeoutMs: number, maxBytes: number): Promise<Reply> {
    const timeouts = { headers: timeoutMs, silence: timeoutMs, total: 2 * timeoutMs };
    const request = { ...this.#request(path, { accept: "*/*", timeouts }), maxBytes };
    request.signal.throwIfAborted();
    const route = await this.session.route();
    const reply = await this.#logged(request.url.origin + request.url.pathname, get(request, route));
    // The apiserver's own 401 is a Status object. One in plain text is the kubelet's, and no fault of the user's login.
    if (reply.status !== 401 || new StatusError(reply).detail === undefined) return reply;
    if (this.session.shouldRenew(route)) return this.relayed(path, timeoutMs, maxBytes);
    throw unauthorized(this.session);
  }

  /** Also ends the requests that are still under way. */
  close(): void {
    this.#closing.abort();
    this.session.close();
  }

  #request(
    path: string,
    {
      parameters = {},
      accept = "application/json",
      timeouts = TIMEOUTS,
      patienceMs = Infinity,
      onStart,
    }: RequestOptions,
  ): Request {
    const { server, cluster } = this.session.target;
    const url = new URL(server);
    url.pathname = url.pathname.replace(/\/$/, "") + path;
    for (const [name, value] of Object.entries(parameters)) if (value) url.searchParams.set(name, value);
    const limit = this.#options.requestTimeoutMs;
    const allowed = limit === undefined ? timeouts : { headers: limit, silence: limit, total: limit };
    return {
      url,
      headers: { Accept: accept, ...(!cluster["disable-compression"] && { "Accept-Encoding": "gzip" }) },
      timeouts: { ...allowed, headers: Math.min(allowed.headers, patienceMs) },
      signal: this.#closing.signal,
      onStart,
    };
  }

  async #sendUnlessTimedOut(request: Request, topic: string | undefined): Promise<Reply> {
    if (topic === undefined) return this.#send(request);
    const earlier = this.#timeoutsByTopic.get(topic);
    if (earlier) throw earlier;
    try {
      return await this.#send(request);
    } catch (error) {
      if (error instanceof TimeoutError) this.#timeoutsByTopic.set(topic, error);
      throw error;
    }
  }

  async #send(request: Request, redirects: number = 0): Promise<Reply> {
    request.signal.throwIfAborted();
    const route = await this.session.route();
    // The query of a redirect is not the plugin's own, and can hold a token.
    const { origin, pathname, search } = request.url;
    const reply = await this.#logged(origin + pathname + (redirects === 0 ? search : ""), get(request, route));
    this.#setClock(Date.parse(reply.headers.date ?? ""));
    this.#passOnWarnings(reply.headers.warning ?? "");
    if (reply.status !== 401) this.session.accepted(route);
    else if (this.session.shouldRenew(route)) return this.#send(request, redirects);
    else throw unauthorized(this.session);
    const { location = "" } = reply.headers;
    if (!REDIRECTS.includes(reply.status) || !URL.canParse(location, request.url.href)) return reply;
    const url = new URL(location, request.url);
    // Credentials are for this server alone.
    if (url.origin !== request.url.origin) throw new Error(`it redirects to ${url.origin}, as a login page would`);
    return redirects < MAX_REDIRECTS ? this.#send({ ...request, url }, redirects + 1) : reply;
  }

  #setClock(serverTime: Time): void {
    if (Number.isNaN(serverTime)) return;
    this.#serverTime = serverTime;
    this.#clockLeadMs = serverTime - Date.now();
  }

  #logged(address: string, reply: Promise<Reply>): Promise<Reply> {
    const { onRequest } = this.#options;
    if (!onRequest) return reply;
    const start = Date.now();
    void reply
      .then(({ status }) => String(status), plainReason)
      .then((outcome) => onRequest(`GET ${address} ${outcome} in ${Date.now() - start} ms`));
    return reply;
  }

  #passOnWarnings(header: string): void {
    for (const [, code, escaped = ""] of Buffer.from(header, "latin1")
      .toString()
      .matchAll(/(\d{3}) \S+ "((?:[^"\\]|\\.)*)"/g)) {
      const warning = escaped.replace(/\\(.)/g, "$1");
      if (code !== "299" || this.#warnings.has(warning)) continue;
      this.#warnings.add(warning);
      this.#options.onWarning(withoutSecrets(warning));
    }
  }
}
