import type { UnknownState } from "../../inspect/changes/tracker.ts";
import { doubtsOf, type ExitPolicy } from "../../model/conclusion.ts";
import type { FindingEvent } from "../../model/finding-event.ts";
import { type Finding, keyOfFinding, type Report } from "../../model/report.ts";
import type { Gap, Source } from "../../model/source.ts";
import type { ReportFormat } from "../../output/formats/index.ts";
import { contextOf, type Measured } from "../../output/formats/prometheus.ts";
import { reportView } from "../../output/view/report-view.ts";
import { gapSentences } from "../../output/view/summary.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { groupBy } from "../../util/collections.ts";
import { THE_ROLE } from "../../util/problem.ts";
import { formatTime, type Time } from "../../util/time.ts";
import { counted, listed } from "../../util/words.ts";
import type { IO } from "../io.ts";
import { notify } from "../messages.ts";

const REMIND_AFTER_MS = 60_000;

/** What a watch tells: findings on stdout, and on stderr whenever it knows less than its silence would suggest. */
export class Display {
  readonly #format: ReportFormat;
  readonly #cluster: Pick<Source, "origin" | "now">;
  readonly #io: IO;
  #report?: Report;
  #unknownKeys = new Set<string>();
  #outage?: { readonly since: Time; readonly saidAt: Time };

  constructor(format: ReportFormat, cluster: Pick<Source, "origin" | "now">, io: IO) {
    this.#format = format;
    this.#cluster = cluster;
    this.#io = io;
  }

  /** The same for the metrics. */
  get measured(): Measured {
    return { context: contextOf(this.#cluster.origin), report: this.#report, isCutOff: this.#outage !== undefined };
  }

  async begin(first: Report, policy: ExitPolicy): Promise<void> {
    const report = withoutSettling(first);
    const { stdout } = this.#io;
    // Later passes give no verdict, so this one must not reach the metrics.
    this.#report = { ...report, verdicts: undefined };
    if (this.#format.isForPeople) {
      stdout.write(await this.#format.render(report, { terminal: stdout, policy }));
      return;
    }
    // Scripts get these findings as events too, which have no place for what was not checked.
    this.#print(report.findings.map((finding) => ({ type: "ADDED", time: report.asOf, finding })));
    const { summary, notChecked, notes } = reportView(report, "brief");
    for (const sentence of [summary, ...notChecked, ...notes]) notify(this.#io, sentence);
  }

  /** The report holds the findings that the events so far add up to. */
  update(report: Report, events: readonly FindingEvent[], unknown: readonly UnknownState[]): void {
    const before = this.#report;
    this.#report = report;
    this.updateFindings(report.findings, events);
    // Other gaps come and go with the objects, and would be noise.
    const told = new Set(before && doubtsOf(before).map(({ reason }) => reason));
    const doubts = doubtsOf(report).filter(({ reason }) => !told.has(reason));
    const reasons = new Set(doubts.map(({ reason }) => reason));
    const skipped = report.skipped.filter(({ reason }) => reasons.has(reason));
    for (const sentence of gapSentences({ ...report, skipped, unread: doubts }, false)) this.#say(sentence);
    this.#sayUnknown(unknown);
  }

  /** The rest of the report stays as the last pass over all rules left it. */
  updateFindings(findings: readonly Finding[], events: readonly FindingEvent[]): void {
    if (this.#outage) this.#say("Watching again.");
    this.#outage = undefined;
    this.#report &&= { ...this.#report, findings };
    this.#print(events);
  }

  cutOff({ code, reason }: Gap): void {
    const now = this.#cluster.now();
    const earlier = this.#outage;
    if (!this.#report || (earlier && now - earlier.saidAt < REMIND_AFTER_MS)) return;
    this.#outage = { since: earlier?.since ?? now, saidAt: now };
    const state = earlier ? `still cut off, since ${formatTime(earlier.since)}` : "cut off from the cluster";
    const advice = code === "forbidden" ? ` If this lasts, ask for ${THE_ROLE}.` : "";
    this.#say(`warning: ${state}: ${reason}. The findings may be out of date. Trying again.${advice}`);
  }

  #sayUnknown(unknown: readonly UnknownState[]): void {
    const news = unknown.filter(({ finding }) => !this.#unknownKeys.has(keyOfFinding(finding)));
    this.#unknownKeys = new Set(unknown.map(({ finding }) => keyOfFinding(finding)));
    for (const group of groupBy(news, ({ gap }) => gap.reason)) {
      const names = listed(group.map(({ finding }) => `${finding.rule} on ${qualifiedName(finding.object)}`));
      this.#say(`Now unknown, and still counted: ${names} (${group[0].gap.reason}).`);
    }
  }

  #print(events: readonly FindingEvent[]): void {
    const { stdout } = this.#io;
    const text = this.#format.renderEvents?.(events, this.#cluster.origin, stdout);
    if (text) stdout.write(text);
  }

  #say(message: string): void {
    notify(this.#io, `${formatTime(this.#cluster.now())}  ${message}`);
  }
}

function withoutSettling(report: Report): Report {
  const findings = report.findings.filter(({ settling }) => !settling);
  const count = report.findings.length - findings.length;
  if (count === 0) return report;
  const note = `${counted(count, "new state")} may still settle. What outlasts its grace period will be shown.`;
  return { ...report, findings, notes: [...report.notes, note] };
}
