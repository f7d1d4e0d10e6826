import { setTimeout as sleep } from "node:timers/promises";
import { type FindingTracker, nextGraceEnd } from "../../inspect/changes/tracker.ts";
import type { Evaluation } from "../../inspect/evaluate/index.ts";
import { laterReport, type ReportOptions } from "../../queries/report.ts";
import type { WatchedSource } from "../../sources/live/watch/source.ts";
import { Problem } from "../../util/problem.ts";
import type { Display } from "./display.ts";
import { Pace } from "./pace.ts";

/** Some objects cannot be watched and some rules go by age, so passes go on in a quiet cluster too. */
const MAX_IDLE_MS = 30_000;

interface Watching {
  readonly source: WatchedSource;
  readonly options: ReportOptions;
  readonly display: Display;
  readonly signal: AbortSignal;
}

/** Runs the rules again whenever the cluster has changed or a grace period has ended. It ends by throwing when stopped. */
export async function keepEvaluating(
  { source, options, display, signal }: Watching,
  tracker: FindingTracker,
): Promise<never> {
  /** Gives nothing if some list was not current, as lists of different times show a state that never existed. */
  async function evaluate(): Promise<Evaluation | undefined> {
    try {
      await source.startPass(tracker.hasUnconfirmed);
      const wasCurrent = source.isCurrent();
      const evaluation = await laterReport(source, options);
      return wasCurrent && source.isCurrent() ? evaluation : undefined;
    } catch (error) {
      // A login that has expired is an outage like any other.
      if (!(error instanceof Problem) || signal.aborted) throw error;
      display.cutOff({ code: "failed", reason: error.message });
      return undefined;
    }
  }

  /** Gives how long the cluster may stay quiet before the next pass. */
  async function pass(): Promise<number> {
    const evaluation = await evaluate();
    signal.throwIfAborted();
    if (!evaluation) return 0;
    const events = tracker.update(evaluation);
    display.update({ ...evaluation.report, findings: tracker.findings }, events);
    return tracker.hasUnconfirmed ? 0 : Math.min(nextGraceEnd(evaluation) - source.now(), MAX_IDLE_MS);
  }

  const pace = new Pace();
  for (;;) {
    // Passes go on while only some lists are cut off, since a pass can show that those are no longer needed.
    while (source.isWhollyCutOff()) await source.untilChange(MAX_IDLE_MS, signal);
    const start = performance.eventLoopUtilization();
    const idleMs = await pass();
    const workMs = performance.eventLoopUtilization(start).active;
    const pauseMs = pace.pauseAfter(workMs, tracker.hasUnconfirmed);
    await sleep(pauseMs, undefined, { signal });
    await source.untilChange(idleMs - pauseMs, signal);
  }
}
