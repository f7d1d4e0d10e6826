import { performance } from "node:perf_hooks";
import type { EventLoopUtilization } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { type FindingTracker, nextGraceEnd } from "../../inspect/changes/tracker.ts";
import type { Evaluation } from "../../inspect/evaluate/index.ts";
import { laterReport, recheck, type ReportOptions } from "../../queries/report.ts";
import type { WatchedSource } from "../../sources/live/watch/source.ts";
import { Problem } from "../../util/problem.ts";
import type { Display } from "./display.ts";

/** A change counts when two passes in a row show it, so this is also the time that controllers get to finish a write. */
const MIN_PAUSE_MS = 2000;
/** On a large cluster, the pause is this many times the work of a pass, which bounds the share of a core. */
const PAUSE_PER_WORK = 4.5;
const MAX_PAUSE_MS = 30_000;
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
  async function whileCurrent(evaluate: () => Promise<Evaluation>): Promise<Evaluation | undefined> {
    try {
      await source.startPass(tracker.hasUnconfirmed);
      const wasCurrent = source.isCurrent();
      const evaluation = await evaluate();
      signal.throwIfAborted();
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
    const evaluation = await whileCurrent(() => laterReport(source, options));
    if (!evaluation) return 0;
    const events = tracker.update(evaluation);
    display.update({ ...evaluation.report, findings: tracker.findings }, events, tracker.unknown);
    return tracker.hasUnconfirmed ? 0 : Math.min(nextGraceEnd(evaluation) - source.now(), MAX_IDLE_MS);
  }

  /** Confirms a change with a fraction of the work, as it leaves out the rules that have found nothing. */
  async function shortPass(): Promise<void> {
    const evaluation = await whileCurrent(() => recheck(source, options, tracker.rulesWithFindings));
    if (!evaluation) return;
    const events = tracker.update(evaluation);
    display.updateFindings(tracker.findings, events);
  }

  for (;;) {
    // Passes go on while only some lists are cut off, since a pass can show that those are no longer needed.
    while (source.isWhollyCutOff()) await source.untilChange(MAX_IDLE_MS, signal);
    const start = performance.eventLoopUtilization();
    const sinceStart = (): EventLoopUtilization => performance.eventLoopUtilization(start);
    const idleMs = await pass();
    if (tracker.hasUnconfirmed && pauseAfter(sinceStart()) > MIN_PAUSE_MS) {
      await sleep(Math.max(0, MIN_PAUSE_MS - sinceStart().active), undefined, { signal });
      await shortPass();
    }
    const pauseMs = pauseAfter(sinceStart());
    await sleep(pauseMs, undefined, { signal });
    await source.untilChange(idleMs - pauseMs, signal);
  }
}

/** The time that has already been spent waiting counts towards the pause. */
function pauseAfter({ active: workMs, idle: waitedMs }: EventLoopUtilization): number {
  return Math.min(Math.max(MIN_PAUSE_MS, workMs * PAUSE_PER_WORK - waitedMs), MAX_PAUSE_MS);
}
