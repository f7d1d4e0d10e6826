import pLimit from "p-limit";
import type { ClusterIdentity } from "../../model/contexts.ts";
import type { Gap, Query, Source } from "../../model/source.ts";
import type { Decoder } from "../../resources/decoder.ts";
import type { Resource } from "../../resources/resource.ts";
import type { Environment, MergedKubeconfig } from "../kubeconfig/merge.ts";
import { chooseTarget } from "../kubeconfig/target.ts";
import { Session, type SessionOptions } from "./auth/session.ts";
import { versionFinder } from "./discovery.ts";
import { identityOf, withSignsIn } from "./identity.ts";
import { readNames } from "./names.ts";
import { Planner } from "./planner.ts";
import { gapFor, type LiveListing, type Reading } from "./read.ts";
import { READERS, type ReaderTools } from "./readers.ts";
import { API, type APIOptions } from "./transport/api.ts";
import { hasStatus } from "./transport/failures.ts";
import type { WatchedSource } from "./watch/source.ts";

/** Small reads queue for a few connections, because each takes less time than opening a new connection would. */
const MAX_SMALL_READS = 2;
const DEFAULT_PAGE_SIZE = 500;

export interface LiveOptions extends APIOptions, SessionOptions {
  /** Set if the caller has read it already. */
  readonly kubeconfig?: MergedKubeconfig;
  /** Objects in a page; 0 for all at once. If it is given, no list comes from the apiserver's cache. */
  readonly chunkSize?: number;
  readonly decode: Decoder;
  readonly sleep: (ms: number) => Promise<void>;
  readonly onProgress: (what: string, read: number, total?: number) => void;
}

export interface LiveSource extends Source {
  /** As far as the reads so far show it. */
  readonly identity: ClusterIdentity;
  read(query: Query): Promise<LiveListing>;
  /** The same cluster, with each list read only once and then watched. */
  watched(onOutage: (gap: Gap) => void): Promise<WatchedSource>;
  close(): void;
}

export async function connect(options: LiveOptions, env: Environment): Promise<LiveSource> {
  const target = chooseTarget(options.overrides, env, options.kubeconfig);
  const session = new Session(target, options, env);
  const api = new API(session, options);
  const progressOf = (what: string) => (read: number, total?: number) => {
    if (!session.isLoggingIn) options.onProgress(what, read, total);
  };
  // One malformed object of each kind is named, because a cluster can have thousands of events.
  const malformed = new Map<Resource, Gap>();
  const { decode, sleep } = options;
  const limitConcurrency = pLimit(MAX_SMALL_READS);
  let versionGap: Gap | undefined;
  const noteFailure = (error: unknown): void => {
    // A gateway that lacks the path never shows the version.
    if (!hasStatus(error, 404)) versionGap = { ...gapFor(error, "get /version"), nextStep: "Pass --server-version" };
  };
  const serverVersion = await api.fetchVersion(noteFailure).catch((error: unknown) => {
    api.close();
    throw error;
  });
  const reading: Reading = {
    versionsOf: versionFinder(api),
    pageSize: options.chunkSize ?? DEFAULT_PAGE_SIZE,
    decode,
    onPage: ({ plural }, count, total) => progressOf(plural)(count, total),
    onLeftOut: (resource, gap) => malformed.set(resource, gap),
  };
  const planner = new Planner(api, reading, serverVersion, options.chunkSize === undefined);
  const tools: ReaderTools = { api, session, decode, sleep, progressOf, timeoutMs: options.requestTimeoutMs };
  const read = (query: Query): Promise<LiveListing> =>
    READERS.get(query.resource)?.(query, tools) ?? planner.read(query);
  let identity = identityOf(target);
  let prober: Promise<NonNullable<Source["probe"]>> | undefined;
  const source: LiveSource = {
    origin: target.origin,
    namespace: target.namespace,
    known: { serverVersion, versionGap },
    get omissions() {
      return [...malformed.values()];
    },
    get identity() {
      return identity;
    },
    async read(query) {
      const listing = await (query.name === undefined ? read(query) : limitConcurrency(read, query));
      identity = withSignsIn(listing, identity);
      return listing;
    },
    // A failure comes up again with the first query that follows.
    prepareFor: (query) => void planner.prepareFor(query).catch(() => {}),
    names: (of, namespace) => readNames(api, of === "Namespace" ? "namespaces" : of.apiName, namespace),
    async probe(probe) {
      prober ??= import("./probe/index.ts").then(({ proberFor }) => proberFor(api, options.requestTimeoutMs));
      return (await prober)(probe);
    },
    async pause(ms) {
      await sleep(ms);
      planner.moveOn();
    },
    now: () => api.now(),
    infersTime: false,
    async watched(onOutage) {
      const forWatch = {
        api,
        decode,
        read: (query: Query) => source.read(query),
        forgetLists: () => planner.forgetAll(),
      };
      return (await import("./watch/source.ts")).watchedSource(source, forWatch, onOutage);
    },
    close: () => api.close(),
  };
  return source;
}
