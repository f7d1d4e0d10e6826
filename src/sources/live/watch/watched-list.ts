import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { type Gap, isReadFailure, type Listing, type Query } from "../../../model/source.ts";
import type { Decoder } from "../../../resources/decoder.ts";
import { type Named, qualifiedName } from "../../../resources/reference.ts";
import type { SlimObject } from "../../../resources/resource.ts";
import { ShapeError } from "../../../resources/shapes/shape.ts";
import { actionOf, gapFor, type LiveListing, type WatchStart } from "../read.ts";
import type { API, Pieces } from "../transport/api.ts";
import { hasStatus } from "../transport/failures.ts";
import { TimeoutError } from "../transport/http.ts";
import { eventsIn } from "./events.ts";

/** A watch counts as working once it has stayed open this long, as the apiserver refuses an old version after its 200. */
const STEADY_AFTER_MS = 500;
/** A dropped connection or an expired version is routine, and no outage unless the next attempts fail too. */
const ROUTINE_SETBACKS = 2;
const FIRST_BACKOFF_MS = 100;
const MAX_BACKOFF_MS = 5000;
/** After so many watches in a row that were accepted and then stalled, staying open no longer counts as working. */
const MAX_TRUSTED_STALLS = 2;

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
  #objects = new Map<string, SlimObject>();
  #coverage!: Omit<Listing, "objects">;
  /** Absent if the objects have to be listed again. */
  #start?: WatchStart;
  #setbacks = 0;
  #stalls = 0;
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

  /** It also ends by itself if there is nothing left to watch, as when a CRD has been removed. */
  get hasEnded(): boolean {
    return this.#stopping.signal.aborted;
  }

  find(object: Named): SlimObject | undefined {
    return this.#objects.get(qualifiedName(object));
  }

  stop(): void {
    this.#stopping.abort();
    clearTimeout(this.#behindTimer);
  }

  async #keepUp(): Promise<void> {
    while (!this.hasEnded) {
      try {
        if (this.#start) await this.#follow(this.#start);
        else await this.#listAgain();
      } catch (error) {
        if (hasStatus(error, 404, 410) || error instanceof ShapeError) this.#start = undefined;
        const isSerious = error instanceof TimeoutError || hasStatus(error, 403);
        await this.#afterSetback(gapFor(error, actionOf(this.#query, "watch")), isSerious);
      }
    }
  }

  /** Returns when the apiserver ends the watch, as it was asked to do after a while. */
  async #follow(start: WatchStart): Promise<void> {
    const { path, selectors, resourceVersion } = start;
    const pieces = await this.#tools.api.watch(path, { ...selectors, resourceVersion }, this.#stopping.signal);
    this.#markOpened();
    const steadyAt = performance.now() + STEADY_AFTER_MS;
    const timer = this.#stalls < MAX_TRUSTED_STALLS ? setTimeout(() => this.#recover(), STEADY_AFTER_MS) : undefined;
    try {
      await this.#applyEvents(pieces, start);
      this.#stalls = 0;
    } catch (error) {
      this.#stalls = error instanceof TimeoutError ? this.#stalls + 1 : 0;
      throw error;
    } finally {
      clearTimeout(timer);
    }
    if (performance.now() < steadyAt) throw new Error("the server ends each watch at once");
  }

  async #applyEvents(pieces: Pieces, start: WatchStart): Promise<void> {
    for await (const event of eventsIn(pieces)) {
      if (event.type === "ERROR") {
        // This is nearly always an expired version. A new list also makes up for any other error.
        this.#start = undefined;
        throw new Error("the server ends the watch with an error");
      }
      if (event.type !== "BOOKMARK") this.#apply(event.object, event.type === "DELETED");
      this.#start = { ...start, resourceVersion: event.resourceVersion };
    }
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
    const listing = await this.#tools.read(this.#query);
    const { gap } = listing;
    if (gap?.code !== "not-applicable") this.#unservedSince = undefined;
    if (gap && (isReadFailure(gap) || !this.#isRemoved())) return this.#afterSetback(gap, true);
    this.#replaceWith(listing);
    if (this.#start) return;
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

  async #afterSetback(gap: Gap, isSerious: boolean): Promise<void> {
    this.#markOpened();
    if (this.hasEnded) return;
    if (this.isCurrent) this.#behindTimer = setTimeout(() => this.#cutOff(this.outage ?? gap), this.#patience.behindMs);
    this.isCurrent = false;
    if (isSerious || this.#setbacks >= ROUTINE_SETBACKS) this.#cutOff(gap);
    const backoffMs = Math.min(FIRST_BACKOFF_MS * 2 ** this.#setbacks++, MAX_BACKOFF_MS);
    await sleep(backoffMs, undefined, { signal: this.#stopping.signal }).catch(() => {});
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
