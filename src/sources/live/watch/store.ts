import { type Gap, hasSelector, type Listing, type Query, queryKey } from "../../../model/source.ts";
import type { SlimObject } from "../../../resources/resource.ts";
import { getOrMake } from "../../../util/collections.ts";
import type { LiveListing } from "../read.ts";
import { WatchedList, type WatchTools } from "./watched-list.ts";

/** How long an answer that cannot be watched is used: as a rule, and if it failed or a finding may rest on it. */
const USUAL_MAX_AGE_MS = 60_000;
const SHORT_MAX_AGE_MS = 10_000;
/** A list that is wanted only while something is in doubt is often wanted again soon. */
const KEEP_UNUSED_MS = 15_000;

interface Entry {
  readonly query: Query;
  askedAt: number;
  /** A read can outlast a pass that has failed, and the next pass must not start a second watch. */
  reading?: Promise<Listing>;
  watched?: WatchedList;
  /** Set if the cluster has answered a wider query instead. Several entries then share the watch of that one. */
  wider?: Query;
  /** For a single object, a sample, or a list that could not be read in full. */
  polled?: { readonly listing: LiveListing; readonly readAt: number };
}

/** Answers queries from memory. Each is read from the cluster when it is first asked, and from then on kept up to date. */
export class Store {
  readonly #tools: WatchTools;
  readonly #entries = new Map<string, Entry>();
  #maxAgeMs = USUAL_MAX_AGE_MS;
  #passStart = 0;
  #isStopped = false;

  constructor(tools: WatchTools) {
    this.#tools = tools;
  }

  /** Whether every list has all changes up to now. If not, the lists show the cluster at different times. */
  get isCurrent(): boolean {
    return this.#watches().every(({ isCurrent }) => isCurrent);
  }

  get isWhollyCutOff(): boolean {
    return !this.isCurrent && !this.#watches().some(({ isCurrent }) => isCurrent);
  }

  /** Why some list is cut off. */
  get outage(): Gap | undefined {
    return this.#watches().find(({ outage }) => outage)?.outage;
  }

  /** The malformed objects that the answers of this round lack. */
  get omissions(): Gap[] {
    const asked = [...this.#entries.values()].filter(({ askedAt }) => askedAt >= this.#passStart);
    return asked.flatMap(({ polled }) => polled?.listing.damage ?? []);
  }

  /** Call this before asking a round of queries. It ends the watches that the previous rounds had no use for. */
  startPass(wantsFreshAnswers: boolean): void {
    for (const [key, { askedAt, reading, watched }] of this.#entries) {
      if (reading || askedAt >= this.#passStart || performance.now() - askedAt < KEEP_UNUSED_MS) continue;
      watched?.stop();
      this.#entries.delete(key);
    }
    this.#passStart = performance.now();
    this.#maxAgeMs = wantsFreshAnswers ? SHORT_MAX_AGE_MS : USUAL_MAX_AGE_MS;
    this.#tools.api.forgetFailures();
    this.#tools.forgetLists();
  }

  async read(query: Query): Promise<Listing> {
    if (query.isSecondRead) return this.#tools.read(query);
    const entry = getOrMake(this.#entries, queryKey(query), (): Entry => ({ query, askedAt: 0 }));
    entry.askedAt = performance.now();
    const { watched, polled, wider } = entry;
    if (wider) return this.read(wider);
    if (watched && !watched.hasEnded) return watched.listing;
    const hasFailed = polled?.listing.gap?.code === "failed" || polled?.listing.damage !== undefined;
    const maxAgeMs = hasFailed ? SHORT_MAX_AGE_MS : this.#maxAgeMs;
    if (polled && performance.now() - polled.readAt < maxAgeMs) return this.#updated(polled.listing);
    return (entry.reading ??= this.#readAnew(entry).finally(() => (entry.reading = undefined)));
  }

  stop(): void {
    this.#isStopped = true;
    for (const watched of this.#watches()) watched.stop();
  }

  async #readAnew(entry: Entry): Promise<Listing> {
    entry.watched = undefined;
    entry.polled = undefined;
    const listing = await this.#tools.read(entry.query);
    entry.wider = listing.answers;
    if (entry.wider) return this.read(entry.wider);
    if (listing.watchStart && !this.#isStopped) {
      entry.watched = new WatchedList(entry.query, listing, this.#tools);
      await entry.watched.opened;
    } else {
      entry.polled = { listing, readAt: performance.now() };
    }
    return listing;
  }

  /** An old sample must not bring back a pod that a watch has seen change or go. */
  #updated(listing: Listing): Listing {
    const ofKind = [...this.#entries.values()].filter(({ query }) => query.resource === listing.resource);
    const latest = (object: SlimObject): SlimObject | [] => {
      const whole = ofKind.find(({ query, watched }) => watched && coversNamespace(query, object.namespace));
      return whole ? (whole.watched?.find(object) ?? []) : object;
    };
    return { ...listing, objects: listing.objects.flatMap(latest) };
  }

  #watches(): WatchedList[] {
    return [...this.#entries.values()].flatMap(({ watched }) => watched ?? []);
  }
}

function coversNamespace(query: Query, wanted?: string): boolean {
  return !hasSelector(query) && (query.namespace ?? wanted) === wanted;
}
