/** A change counts when two passes in a row show it, so this is also the time that controllers get to finish a write. */
const MIN_INTERVAL_MS = 2000;
const MAX_PAUSE_MS = 30_000;
/** On a large cluster, the usual pause is this many times the work of a pass. */
const PAUSE_PER_WORK = 6;
/** Passes that come early take no more than this share of a core, together with the usual ones. */
const MAX_SHARE = 0.18;
/** How much work a quiet time can save up for a burst of changes. */
const MAX_SAVED_MS = 5000;

/** Spaces the passes of a watch, so that it uses little of a core and still confirms a change soon. */
export class Pace {
  #savedMs = MAX_SAVED_MS;

  /** How long to wait after a pass that kept the process busy for `workMs`. */
  pauseAfter(workMs: number, hasUnconfirmed: boolean): number {
    const shortest = Math.max(0, MIN_INTERVAL_MS - workMs);
    const usual = Math.min(Math.max(shortest, workMs * PAUSE_PER_WORK), MAX_PAUSE_MS);
    const pauseMs = hasUnconfirmed && this.#savedMs > 0 ? shortest : usual;
    const allowedMs = (workMs + pauseMs) * MAX_SHARE;
    this.#savedMs = Math.min(this.#savedMs + allowedMs - workMs, MAX_SAVED_MS);
    return pauseMs;
  }
}
