import { parseRelease } from "../../model/release.ts";
import { hasSelector, type Query, queryKey } from "../../model/source.ts";
import { Event } from "../../resources/core/event.ts";
import { Pod } from "../../resources/core/pod.ts";
import type { Resource } from "../../resources/resource.ts";
import { getOrMake } from "../../util/collections.ts";
import { Problem } from "../../util/problem.ts";
import { awaitVersion, hasCache } from "./lists/cache.ts";
import { collectionPath, type LiveListing, type Method, type Reading, readQuery } from "./read.ts";
import type { API } from "./transport/api.ts";

/** Many lists end within this page, and it costs the others little. */
const FIRST_PAGE_SIZE = 50;
/** Up to this size, etcd gives a list in about the time that it takes to ask whether the cache is current. */
const MAX_SMALL_LIST = 250;
/** The same for an older apiserver, whose cache often cannot tell, so that the wait for it is lost. */
const MAX_SMALL_LIST_IF_OLD = 1000;
/** Earlier releases build a whole answer in memory, which can be more than the apiserver has. */
const FIRST_STREAMING_MINOR = 33;
/** The longer a pass over a list would take, the longer it pays to wait for the cache. */
const MIN_PATIENCE_MS = 500;
const PATIENCE_MS_PER_OBJECT = 0.01;
/** A pass over a namespace with more than this share of the objects is made over the whole cluster instead. */
const LARGE_SHARE = 0.1;

interface FirstPage extends LiveListing {
  readonly elapsedMs: number;
}

/**
 * Chooses how to read each list, so that it is current and costs the cluster little.
 *
 * The first page of a list is a consistent read, which gives the list's size and the cluster's present version. A large
 * list then comes from the apiserver's cache, with the guarantee that it is not older than that version.
 *
 * Without the cache, the apiserver scans etcd for each selector. So there the list is read once without any, and that
 * one pass answers all the queries that it covers.
 */
export class Planner {
  readonly #api: API;
  readonly #reading: Reading;
  readonly #streamsLists: boolean;
  readonly #mayUseCache: boolean;
  /** Once the cache has let a run down, the run does not wait for it again. */
  #trustsCache: boolean;
  /** By the key of their query, which has no selector. */
  readonly #firstPages = new Map<string, Promise<FirstPage>>();
  readonly #wholeLists = new Map<string, Promise<LiveListing>>();
  readonly #largePasses = new Map<string, LiveListing>();
  /** The version that each kind's cache was seen to have reached. Undefined if it was not. */
  readonly #versions = new Map<Resource, Promise<string | undefined>>();
  /** The kinds that some query has asked for across all namespaces. */
  readonly #wantedEverywhere = new Set<Resource>();

  constructor(api: API, reading: Reading, serverVersion: string | undefined, mayUseCache: boolean) {
    this.#api = api;
    this.#reading = reading;
    this.#streamsLists = (parseRelease(serverVersion ?? "")?.minor ?? 0) >= FIRST_STREAMING_MINOR;
    this.#mayUseCache = mayUseCache;
    this.#trustsCache = mayUseCache;
  }

  read(query: Query): Promise<LiveListing> {
    if (!needsPlan(query)) return this.#read(query);
    if (query.namespace === undefined) this.#wantedEverywhere.add(query.resource);
    return mayBeWidened(query) ? this.#readSelected(query) : this.#readWholeOrWider(query);
  }

  /** Starts to find out whether selectors on this list can go to the cache. Gives the first page, if that took one. */
  async prepareFor(whole: Query): Promise<LiveListing | undefined> {
    if (!this.#trustsCache || this.#versions.has(whole.resource)) return undefined;
    const first = await this.#firstPage(whole);
    this.#askCache(whole, first);
    return first;
  }

  /** Makes the reads that follow show the cluster as it is from now on. No selector repeats a large pass over pods. */
  moveOn(): void {
    for (const known of [this.#firstPages, this.#wholeLists, this.#versions, this.#wantedEverywhere]) known.clear();
  }

  /** For a watch, which runs for long enough to try the cache again. */
  forgetAll(): void {
    this.moveOn();
    this.#largePasses.clear();
    this.#trustsCache = this.#mayUseCache;
  }

  #read(query: Query, method?: Method): Promise<LiveListing> {
    return readQuery(this.#api, query, this.#reading, method);
  }

  /** Once all pods are being read, a namespace of them costs no pass of its own. */
  async #readWholeOrWider(query: Query): Promise<LiveListing> {
    const everywhere = { resource: Pod };
    const isPartOfPods = query.resource === Pod && query.namespace !== undefined;
    const pass = isPartOfPods ? this.#wholeLists.get(queryKey(everywhere)) : undefined;
    const wide = pass && (await pass);
    return wide && !wide.gap ? { ...wide, answers: everywhere } : this.#readWhole(query);
  }

  #readWhole({ resource, namespace, forHost }: Query): Promise<LiveListing> {
    const query = { resource, namespace };
    const wanted = { ...query, forHost };
    return getOrMake(this.#wholeLists, queryKey(wanted), async () => {
      const canBeCached = this.#trustsCache && this.#streamsLists;
      const first = await (canBeCached ? this.#firstPage(query) : this.#firstPages.get(queryKey(query)));
      if (first && !first.rest) return first;
      if (first && canBeCached) this.#askCache(query, first);
      const cached = first && canBeCached && this.#isLarge(first) ? await this.#readCached(wanted, first) : undefined;
      if (cached) return cached;
      const pass = await this.#read(query, { after: first });
      const isLargePass = resource === Pod && pass.objects.length > MAX_SMALL_LIST_IF_OLD;
      if (isLargePass) this.#largePasses.set(queryKey(query), pass);
      return pass;
    });
  }

  async #readSelected(query: Query): Promise<LiveListing> {
    const whole = { resource: query.resource, namespace: query.namespace };
    const first = await this.prepareFor(whole);
    if (first && !first.rest) return { ...first, answers: whole };
    // Older apiservers pass a list with a limit on to etcd.
    const cached = await this.#readCached(this.#streamsLists ? query : { ...query, limit: undefined });
    if (cached) return cached;

    const everywhere = { resource: query.resource };
    const isWidened = query.namespace !== undefined && (await this.#isBetterEverywhere(query));
    const wide = isWidened ? await this.#pass(everywhere) : undefined;
    return wide && !wide.gap ? wide : this.#pass(whole);
  }

  async #pass(query: Query): Promise<LiveListing> {
    const listing = this.#largePasses.get(queryKey(query)) ?? (await this.#readWholeOrWider(query));
    return { answers: query, ...listing };
  }

  /** A question nearly always looks beyond its namespace, and must not pay for most of the cluster twice. */
  async #isBetterEverywhere({ resource, namespace, limit }: Query): Promise<boolean> {
    const here = await this.#firstPage({ resource, namespace });
    const size = here.rest?.total ?? 0;
    if (size <= MAX_SMALL_LIST_IF_OLD) return false;
    if (this.#wantedEverywhere.has(resource)) return true;
    // A sweep asks for a few pods of kube-system, and may have no use for any other.
    if (limit !== undefined) return false;
    const everywhere = await this.#firstPage({ resource });
    return size > (everywhere.rest?.total ?? Infinity) * LARGE_SHARE;
  }

  #firstPage(query: Query): Promise<FirstPage> {
    return getOrMake(this.#firstPages, queryKey(query), async () => {
      const start = performance.now();
      const listing = await this.#read(query, { firstPageSize: FIRST_PAGE_SIZE });
      return { ...listing, elapsedMs: performance.now() - start };
    });
  }

  /** Starts to find out whether the cache of this kind is current, unless the list is too small for that to pay. */
  #askCache(query: Query, first: FirstPage): void {
    if (!this.#trustsCache || !this.#isLarge(first)) return;
    const reaching = getOrMake(this.#versions, query.resource, () => this.#reachedVersion(query, first));
    // A failure comes up again in each read that waits for this.
    reaching.catch(() => {});
  }

  #isLarge({ rest }: FirstPage): boolean {
    return (rest?.total ?? 0) > (this.#streamsLists ? MAX_SMALL_LIST : MAX_SMALL_LIST_IF_OLD);
  }

  /** Gives nothing unless the cache is current and answers. A fault that pages have too is reported when they are read. */
  async #readCached(query: Query, after?: FirstPage): Promise<LiveListing | undefined> {
    const reaching = this.#versions.get(query.resource);
    if (!this.#trustsCache || !reaching) return undefined;
    const notOlderThan = await reaching;
    const listing = notOlderThan === undefined ? undefined : await this.#read(query, { after, notOlderThan });
    if (listing && (listing.gap?.code !== "failed" || listing.damage)) return listing;
    this.#trustsCache = false;
    return undefined;
  }

  async #reachedVersion(query: Query, { objects: [object], rest, elapsedMs }: FirstPage): Promise<string | undefined> {
    const { base, resourceVersion, total = 0 } = rest ?? {};
    if (!object || !base || !resourceVersion) return undefined;
    // The time that the first page took allows for a slow network or a busy server.
    const patienceMs = Math.ceil(MIN_PATIENCE_MS + total * PATIENCE_MS_PER_OBJECT + elapsedMs);
    const pathOfObject = collectionPath(base, { ...query, namespace: object.namespace });
    try {
      const [isCached] = await Promise.all([
        hasCache(this.#api, collectionPath(base, query), object, patienceMs),
        awaitVersion(this.#api, pathOfObject, object, resourceVersion, patienceMs),
      ]);
      return isCached ? resourceVersion : undefined;
    } catch (error) {
      if (error instanceof Problem) throw error;
      return undefined;
    }
  }
}

/** Whether the query may be answered with a wider or an earlier list, because it could not go to the cache. */
export function mayBeWidened(query: Query): boolean {
  return needsPlan(query) && (hasSelector(query) || query.acceptsEarlierPass === true);
}

/** One object and the start of a list are cheap as they are, and the apiserver has no cache of events. */
function needsPlan(query: Query): boolean {
  const { resource, name, listedName, limit } = query;
  const isOneObject = (name ?? listedName) !== undefined;
  const isSample = limit !== undefined && !hasSelector(query);
  return !isOneObject && !isSample && resource !== Event;
}
