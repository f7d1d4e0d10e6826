import { once } from "node:events";
import { FindingTracker } from "../../inspect/changes/tracker.ts";
import type { Evaluation } from "../../inspect/evaluate/index.ts";
import { namespaceFor, type Scope } from "../../inspect/scope.ts";
import { type ExitPolicy, EXIT, type ExitCode } from "../../model/conclusion.ts";
import { originName, type Source } from "../../model/source.ts";
import type { ReportFormat } from "../../output/formats/index.ts";
import { fullReport, type ReportOptions } from "../../queries/report.ts";
import { mainKindOf } from "../../resources/resource.ts";
import type { LiveSource } from "../../sources/live/index.ts";
import type { WatchedSource } from "../../sources/live/watch/source.ts";
import { Problem, THE_ROLE } from "../../util/problem.ts";
import type { ListenAddress } from "../args/values.ts";
import type { SourceOptions } from "../flags/source.ts";
import type { IO } from "../io.ts";
import { notify } from "../messages.ts";
import type { ProgressLine } from "../progress.ts";
import { withOneCluster } from "../source.ts";
import { Display } from "./display.ts";
import { keepEvaluating } from "./loop.ts";
import { serveMetrics } from "./metrics-server.ts";

export interface Watch {
  readonly connection: SourceOptions;
  /** Works out what to report on in this source, and calls `use` with that. */
  readonly withOptions: (source: Source, use: (options: ReportOptions) => Promise<void>) => Promise<void>;
  readonly format: ReportFormat;
  readonly policy: ExitPolicy;
  readonly metricsAddress?: ListenAddress;
}

/** Prints the report and then each change to it, until the user or the system ends the run. */
export async function runWatch(watch: Watch, io: IO): Promise<ExitCode> {
  const { connection, withOptions, format, policy, metricsAddress } = watch;
  io.tuneFor?.("watched");
  const signal = io.stopSignal();
  const stopped = once(signal, "abort");

  async function watchCluster(live: LiveSource, progress: ProgressLine, chosen: ReportOptions): Promise<void> {
    const options = { ...chosen, measuresRanges: metricsAddress !== undefined };
    const source = await live.watched((gap) => display.cutOff(gap));
    const display: Display = new Display(format, source, io);
    const server = metricsAddress && (await serveMetrics(metricsAddress, () => display.measured));

    // This is a function of its own, so that the first snapshot does not stay in memory.
    async function begin(): Promise<FindingTracker> {
      const first = await fullReport(source, options);
      signal.throwIfAborted();
      progress.end();
      requireWatch(source, first, options.scope);
      await display.begin(first.report, policy);
      notify(io, `Watching for changes${server ? `, with metrics at ${server.url}` : ""}. Ctrl-C stops.`);
      const outage = source.outage();
      if (outage) display.cutOff(outage);
      return new FindingTracker(first);
    }

    try {
      await Promise.race([
        stopped,
        begin().then((tracker) => keepEvaluating({ source, options, display, signal }, tracker)),
      ]);
    } finally {
      source.stop();
      server?.close();
    }
  }

  const watching = withOneCluster(connection, io, (live, progress) =>
    withOptions(live, (options) => watchCluster(live, progress, options)),
  );
  // A server that does not answer must not keep the run from ending.
  await Promise.race([stopped, watching]);
  return EXIT.clean;
}

/** A role can lack the verb, and a user who may only get an object by its name cannot watch it. */
function requireWatch(source: WatchedSource, { cluster }: Evaluation, scope: Scope): void {
  const listGaps = scope.resources
    .map(mainKindOf)
    .map((each) => !each.isDerived && cluster.gap(each, namespaceFor(each, scope)));
  const gap = source.outage() ?? (listGaps.every(Boolean) && listGaps[0]);
  if (!gap || gap.code !== "forbidden") return;
  throw new Problem(`${gap.reason} (${originName(source.origin)})`, `Ask for ${THE_ROLE}, or leave out --watch.`);
}
