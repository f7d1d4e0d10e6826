import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { type Gap, isReadFailure, type Listing, type Query } from "../../../model/source.ts";
import type { Decoder } from "../../../resources/decoder.ts";
import { type Named, qualifiedName } from "../../../resources/reference.ts";
import type { SlimObject } from "../../../resources/resource.ts";
import { ShapeError } from "../../../resources/shapes/shape.ts";
import { mayBeWidened } from "../planner.ts";
import { actionOf, gapFor, type LiveListing, type WatchStart } from "../read.ts";
import type { API, Pieces } from "../transport/api.ts";
import { hasStatus, StatusError } from "../transport/failures.ts";
import { TimeoutError } from "../transport/http.ts";
import { eventsIn, type WatchEvent } from "./events.ts";

/** A watch counts as working once it has stayed open this long, as the apiserver refuses an old version after its 200. */
const STEADY_AFTER_MS = 500;
/** A dropped connection or an expired version is routine, and no outage unless the next attempts fail too. */
const ROUTINE_SETBACKS = 2;
const FIRST_BACKOFF_MS = 100;
const MAX_BACKOFF_MS = 5000;
/**
 * A proxy can accept a watch and pass nothing on. Only an event, or an end at the time that was asked for, proves that a
 * watch has worked. After so many in a row without that proof, staying open no longer counts as working.
 */
const MAX_UNPROVEN_WATCHES = 2;
/** The share of its life after which a watch's end counts as on time. */
const ON_TIME = 0.9;
/** A proxy may only limit how long a request lasts. A watch that is asked to end after this share of the limit tells. */
const TRIAL_LIFE = 1 / 3;
const MIN_TRIAL_LIFE_MS = 2000;

/** How long a watch bears with a state before it takes it seriously. */
export interface Patience {
  /** A new list is routine, but the findings stand still until it has come. */
  readonly behindMs: number;
  /** An apiserver that has just started can deny that it serves a custom resource, and that answer is kept for a minute. */
  readonly unservedMs: number;
}

const PATIENCE: Patience = { behindMs: 30_000, unservedMs: 90_000 };

/** What a watch needs of the connection. */
export interface WatchTools {
  readonly api: API;
  readonly read: (query: Query) => Promise<LiveListing>;
  /** Makes the next read ask the cluster, even for a list that was read before. */
  readonly forgetLists: () => void;
  readonly decode: Decoder;
  /** Called when the objects change, and when they are cut off or current again. */
  readonly onChange: () => void;
}

/** One list, kept up to date. If that fails, it keeps the objects that it has, and tries again for as long as it takes. */
export class WatchedList {
  /** Whether it has all changes up to now. */
  isCurrent = true;
  /** Why it is cut off. */
  outage?: Gap;
  /** Resolves when the apiserver has accepted or refused the first watch. */
  readonly opened: Promise<void>;

  readonly #query: Query;
  readonly #tools: WatchTools;
  readonly #patience: Patience;
  readonly #stopping = new AbortController();
  #request?: AbortController;
  #objects = new Map<string, SlimObject>();
  #coverage!: Omit<Listing, "objects">;
  /** Absent if the objects have to be listed again. */
  #start?: WatchStart;
  #setbacks = 0;
  #unprovenWatches = 0;
  /** Set if the next watch should be shorter than usual. */
  #trialLifeMs?: number;
  #unservedSince?: number;
  #behindTimer?: NodeJS.Timeout;
  #markOpened: () => void = () => {};

  constructor(query: Query, listing: LiveListing, tools: WatchTools, patience: Patience = PATIENCE) {
    this.#query = query;
    this.#tools = tools;
    this.#patience = patience;
    this.#replaceWith(listing);
    this.opened = new Promise((resolve) => (this.#markOpened = resolve));
    void this.#keepUp();
  }

  get listing(): Listing {
    return { ...this.#coverage, objects: [...this.#objects.values()] };
  }

  /** It also ends by itself if a new list cannot be watched, as when its CRD has been removed. */
  get hasEnded(): boolean {
    return this.#stopping.signal.aborted;
  }

  find(object: Named): SlimObject | undefined {
    return this.#objects.get(qualifiedName(object));
  }

  stop(): void {
    this.#stopping.abort();
    this.#request?.abort();
    clearTimeout(this.#behindTimer);
  }

  async #keepUp(): Promise<void> {
    while (!this.hasEnded) {
      try {
        if (this.#start) await this.#follow(this.#start);
        else await this.#listAgain();
      } catch (error) {
        if (hasStatus(error, 404, 410) || error instanceof ShapeError) this.#start = undefined;
        const waitMs = (error instanceof StatusError && error.retryAfterMs) || 0;
        const isSerious =
          error instanceof TimeoutError || hasStatus(error, 403) || waitMs > MAX_BACKOFF_MS || this.#isDistrusted;
        await this.#afterSetback(gapFor(error, actionOf(this.#query, "watch")), isSerious, waitMs);
      }
    }
  }

  get #isDistrusted(): boolean {
    return this.#unprovenWatches >= MAX_UNPROVEN_WATCHES;
  }

  /** Returns when the apiserver ends the watch, as it was asked to do after a while. */
  async #follow(start: WatchStart): Promise<void> {
    const { api } = this.#tools;
    const { path, selectors, resourceVersion } = start;
    const lifeMs = this.#trialLifeMs ?? api.watchLifeMs;
    const askedAt = performance.now();
    this.#request = new AbortController();
    try {
      const pieces = await api.watch(path, { ...selectors, resourceVersion }, this.#request.signal, lifeMs);
      this.#markOpened();
      await this.#applyEvents(pieces, start, askedAt + lifeMs * ON_TIME);
    } catch (error) {
      // An answer that was not read would otherwise keep its connection.
      this.#request.abort();
      throw error;
    }
  }

  async #applyEvents(pieces: Pieces, start: WatchStart, onTimeFrom: number): Promise<void> {
    const openedAt = performance.now();
    const age = (): number => performance.now() - openedAt;
    let isProven = false;
    const recoverIfTrusted = (): void => {
      if (isProven || !this.#isDistrusted) this.#recover();
    };
    const timer = setTimeout(recoverIfTrusted, STEADY_AFTER_MS);
    try {
      for await (const event of eventsIn(pieces)) {
        isProven = true;
        this.#applyEvent(event, start);
        if (age() >= STEADY_AFTER_MS) this.#recover();
      }
      if (age() < STEADY_AFTER_MS) throw new Error("the server ends each watch at once");
      isProven ||= performance.now() >= onTimeFrom;
      if (!isProven) throw new Error("the server or a proxy ends each watch early, without an event");
      this.#recover();
    } finally {
      clearTimeout(timer);
      this.#unprovenWatches = isProven ? 0 : this.#unprovenWatches + 1;
      const trialMs = Math.floor((age() * TRIAL_LIFE) / 1000) * 1000;
      const wasEarly = !isProven && performance.now() < onTimeFrom;
      this.#trialLifeMs = wasEarly && trialMs >= MIN_TRIAL_LIFE_MS ? trialMs : undefined;
    }
  }

  #applyEvent(event: WatchEvent, start: WatchStart): void {
    if (event.type === "ERROR") {
      // This is nearly always an expired version. A new list also makes up for any other error.
      this.#start = undefined;
      throw new Error("the server ends the watch with an error");
    }
    if (event.type !== "BOOKMARK") this.#apply(event.object, event.type === "DELETED");
    this.#start = { ...start, resourceVersion: event.resourceVersion };
  }

  #apply(raw: unknown, isDeleted: boolean): void {
    const object = this.#tools.decode(this.#query.resource, raw);
    const before = this.find(object);
    if (isDeleted) this.#objects.delete(qualifiedName(object));
    // Most writes, such as a node's heartbeat, touch no field that a rule uses.
    else if (isDeepStrictEqual(before, { ...object, resourceVersion: before?.resourceVersion })) return;
    else this.#objects.set(qualifiedName(object), object);
    this.#tools.onChange();
  }

  async #listAgain(): Promise<void> {
    // Each such list could take a pass of its own here. The store reads them all together, with one pass at most.
    if (mayBeWidened(this.#query)) {
      this.#end();
      return;
    }
    this.#tools.forgetLists();
    const listing = await this.#tools.read(this.#query);
    const { gap, damage } = listing;
    if (gap?.code !== "not-applicable") this.#unservedSince = undefined;
    // A malformed object is no outage. Its list is not watched until it is repaired, and the rules that need it say so.
    if (gap && !damage && (isReadFailure(gap) || !this.#isRemoved())) return this.#afterSetback(gap, true);
    this.#replaceWith(listing);
    if (!this.#start) this.#end();
  }

  #end(): void {
    this.stop();
    this.#recover();
  }

  /** Whether to believe that the kind is no longer served. The objects of a CRD are deleted before it is. */
  #isRemoved(): boolean {
    if (this.#objects.size === 0 && !this.outage) return true;
    this.#unservedSince ??= performance.now();
    return performance.now() - this.#unservedSince >= this.#patience.unservedMs;
  }

  #replaceWith({ objects, watchStart, ...coverage }: LiveListing): void {
    this.#objects = new Map(objects.map((object) => [qualifiedName(object), object]));
    this.#coverage = coverage;
    this.#start = watchStart;
  }

  async #afterSetback(gap: Gap, isSerious: boolean, waitMs: number = 0): Promise<void> {
    this.#markOpened();
    if (this.hasEnded) return;
    if (this.isCurrent) this.#behindTimer = setTimeout(() => this.#cutOff(this.outage ?? gap), this.#patience.behindMs);
    this.isCurrent = false;
    if (isSerious || this.#setbacks >= ROUTINE_SETBACKS) this.#cutOff(gap);
    const backoffMs = Math.min(FIRST_BACKOFF_MS * 2 ** this.#setbacks++, MAX_BACKOFF_MS);
    await sleep(Math.max(backoffMs, waitMs), undefined, { signal: this.#stopping.signal }).catch(() => {});
    this.#tools.api.forgetFailures();
  }

  #cutOff(gap: Gap): void {
    this.outage = gap;
    this.#tools.onChange();
  }

  #recover(): void {
    if (this.isCurrent) return;
    clearTimeout(this.#behindTimer);
    this.#setbacks = 0;
    this.isCurrent = true;
    this.outage = undefined;
    this.#tools.onChange();
  }
}
