import { setTimeout as sleep } from "node:timers/promises";
import type { Gap, Source } from "../../../model/source.ts";
import { Store } from "./store.ts";
import type { WatchTools } from "./watched-list.ts";

/** A cluster can be upgraded while it is watched. */
const VERSION_MAX_AGE_MS = 60_000;

/** A cluster whose lists are read once, and then kept up to date in memory. */
export interface WatchedSource extends Source {
  /** Whether every list has all changes up to now. */
  isCurrent(): boolean;
  /** Whether no list has. */
  isWhollyCutOff(): boolean;
  /** Why some list is cut off. */
  outage(): Gap | undefined;
  /** Call this before reading again. What cannot be watched is read anew sooner if `wantsFreshAnswers` is set. */
  startPass(wantsFreshAnswers: boolean): Promise<void>;
  /** Waits until something has changed since the last call, but no longer than this. */
  untilChange(maxMs: number, signal: AbortSignal): Promise<void>;
  stop(): void;
}

export function watchedSource(
  live: Source,
  tools: Omit<WatchTools, "onChange">,
  onOutage: (gap: Gap) => void,
): WatchedSource {
  const { api } = tools;
  let changed = new AbortController();
  let { known } = live;
  let versionReadAt = performance.now();
  const store: Store = new Store({
    ...tools,
    onChange() {
      changed.abort();
      if (store.outage) onOutage(store.outage);
    },
  });
  return {
    ...live,
    get known() {
      return known;
    },
    get omissions() {
      return store.omissions;
    },
    read: (query) => store.read(query),
    prepareFor: undefined,
    now: () => api.runningTime(),
    isCurrent: () => store.isCurrent,
    isWhollyCutOff: () => store.isWhollyCutOff,
    outage: () => store.outage,
    async startPass(wantsFreshAnswers) {
      store.startPass(wantsFreshAnswers);
      if (performance.now() - versionReadAt < VERSION_MAX_AGE_MS) return;
      versionReadAt = performance.now();
      const serverVersion = await api.fetchVersion().catch(() => undefined);
      if (serverVersion) known = { serverVersion };
    },
    async untilChange(maxMs, signal) {
      const wake = (): void => changed.abort();
      signal.throwIfAborted();
      signal.addEventListener("abort", wake);
      await sleep(Math.max(0, maxMs), undefined, { signal: changed.signal }).catch(() => {});
      signal.removeEventListener("abort", wake);
      changed = new AbortController();
      signal.throwIfAborted();
    },
    stop: () => store.stop(),
  };
}
