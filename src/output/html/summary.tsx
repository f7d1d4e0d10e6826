import type { VNode } from "preact";
import { doubtsOf } from "../../model/conclusion.ts";
import { type Report, SEVERITIES } from "../../model/report.ts";
import type { ServiceVerdict, ServingState } from "../../model/verdict.ts";
import { groupBy, unique } from "../../util/collections.ts";
import { grouped, listed } from "../../util/words.ts";
import type { RowStatus } from "../view/rows.ts";
import { prefixPattern, summarySentence } from "../view/summary.ts";
import { pathView, REFERRERS_HEADING, referrersView, verdictSentence } from "../view/verdict.ts";
import { Commands, StatusSymbol, Table } from "./parts.tsx";

const TILE_LABELS = { error: "Errors", warning: "Warnings", info: "Infos" };

/** A report counts as healthy only if it has judged something, is in no doubt, and each kind of rule has run. */
export function overallStatus(report: Report): RowStatus {
  const has = (wanted: string): boolean =>
    report.findings.some(({ severity, accepted }) => severity === wanted && !accepted);
  const hasVerdict = (wanted: ServingState): boolean => report.verdicts?.some(({ state }) => state === wanted) ?? false;
  if (has("error") || hasVerdict("fails")) return "error";
  if (has("warning") || hasVerdict("partly")) return "warning";
  if (!report.hasJudged || doubtsOf(report).length > 0 || uncheckedKinds(report).length > 0) return "partial";
  return has("info") ? "info" : "ok";
}

/** Patterns such as `node-*`, if none of those rules had its input. */
function uncheckedKinds({ rules, skipped }: Report): string[] {
  const unchecked = skipped
    .filter(({ code, objects }) => code !== "not-applicable" && !objects)
    .map(({ rule }) => rule);
  return groupBy(rules, prefixPattern)
    .filter((ofKind) => ofKind.every((rule) => unchecked.includes(rule)))
    .map(([rule]) => prefixPattern(rule));
}

export function Summary({ report }: { readonly report: Report }): VNode {
  const status = overallStatus(report);
  const unchecked = uncheckedKinds(report);
  const [doubt] = doubtsOf(report);
  return (
    <>
      <p class={`banner ${status}`}>
        <StatusSymbol status={status} />
        {summarySentence(report)}
        {doubt && ` The report is partial: ${doubt.reason}.`}
        {unchecked.length > 0 && ` The ${listed(unchecked)} rules lacked an input.`}
      </p>
      <Tiles reports={[report]} />
      {report.verdicts?.map((verdict) => (
        <Verdict verdict={verdict} />
      ))}
    </>
  );
}

export function Tiles({ reports }: { readonly reports: readonly Report[] }): VNode {
  const findings = reports.flatMap((report) => report.findings).filter(({ accepted }) => !accepted);
  // A rule that does not apply to the cluster has missed nothing.
  const skips = reports.flatMap(({ skipped }) => skipped).filter(({ code }) => code !== "not-applicable");
  return (
    <div class="tiles">
      {SEVERITIES.map((severity) => (
        <Tile
          status={severity}
          label={TILE_LABELS[severity]}
          count={findings.filter((finding) => finding.severity === severity).length}
          section="findings"
        />
      ))}
      <Tile
        status="partial"
        label="Rules that lacked an input"
        count={unique(skips.map(({ rule }) => rule)).length}
        section="not-checked"
      />
    </div>
  );
}

interface TileProps {
  readonly status: RowStatus;
  readonly label: string;
  readonly count: number;
  readonly section: string;
}

function Tile({ status, label, count, section }: TileProps): VNode {
  return (
    <a class={count > 0 ? `tile ${status}` : "tile"} href={`#${section}`}>
      <b>{grouped(count)}</b>{" "}
      <span>
        <StatusSymbol status={status} />
        {label}
      </span>
    </a>
  );
}

export function Verdict({ verdict }: { readonly verdict: ServiceVerdict }): VNode {
  const rows = pathView(verdict, true).map(({ mark, title, values, problems }) => [
    mark === "BROKEN" ? <b>{mark}</b> : mark,
    title,
    <>
      {values.map((value) => (
        <div>{value}</div>
      ))}
      {problems.map(({ sentences, commands }) => (
        <>
          <p>{sentences.join(" ")}</p>
          <Commands commands={commands} />
        </>
      ))}
    </>,
  ]);
  const referrers = referrersView(verdict, true);
  return (
    <div class="card">
      <p class="lead">{verdictSentence(verdict)}</p>
      <Table header={["State", "Link", "Values"]} rows={rows} />
      {referrers.length > 0 && <p>{REFERRERS_HEADING}</p>}
      {referrers.map((line) => (
        <div>{line}</div>
      ))}
    </div>
  );
}
