import type { ComponentChildren, VNode } from "preact";
import type { AcrossContexts, ContextResult } from "../../model/contexts.ts";
import { overlapsBetween } from "../../queries/ranges/between-clusters.ts";
import type { FullReport } from "../../queries/report.ts";
import { unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import {
  contextTable,
  failureSentences,
  REPORT_TITLES,
  reportCells,
  reportContent,
  withoutRepeatedClusters,
} from "../view/contexts.ts";
import { contextListFacts, PLUGIN_FACT, reportFacts, sourceName } from "../view/heading.ts";
import { ALL_CHECKED, caveatsOf, reportView } from "../view/report-view.ts";
import { caveats } from "../view/wording.ts";
import { Filters } from "./filters.tsx";
import { Findings } from "./findings.tsx";
import { Legend } from "./map.tsx";
import { Facts, renderPage, type Section } from "./page.tsx";
import { Sentences, StatusSymbol, Table } from "./parts.tsx";
import { AddressPlan, BetweenClusters } from "./plan.tsx";
import { overallStatus, Summary, Tiles, Verdict } from "./summary.tsx";

/** A finding takes about 1 kB, so beyond this many, most are compressed. */
const MAX_UNPACKED_FINDINGS = 1000;

const TITLES = { findings: "Network inspection", plan: "Address plan" };

/** What the command was asked for, which comes first on the page. */
export type Focus = keyof typeof TITLES;

/** The report of one cluster, with its context if the page has several. */
type Part = Partial<ContextResult<FullReport>> & { readonly value: FullReport };

export function formatHTML(report: FullReport, focus: Focus): string {
  return renderPage({
    title: TITLES[focus],
    subject: sourceName(report.origin),
    facts: [...reportFacts(report), PLUGIN_FACT],
    sections: sectionsOf([{ value: report }], <Summary report={report} />, focus),
  });
}

export function formatHTMLList(across: AcrossContexts<FullReport>, focus: Focus): string {
  const parts = withoutRepeatedClusters(across.results, reportContent);
  const failures = across.failures.map((failure) => (
    <OfContext context={failure.context}>
      <Sentences sentences={failureSentences(failure)} />
    </OfContext>
  ));
  return renderPage({
    title: TITLES[focus],
    subject: listed(across.contexts),
    facts: contextListFacts(across),
    sections: sectionsOf(parts, <Overview across={across} parts={parts} />, focus, failures),
  });
}

function sectionsOf(parts: readonly Part[], summary: VNode, focus: Focus, failures: readonly VNode[] = []): Section[] {
  const findings = { id: "findings", title: "Findings", content: <AllFindings parts={parts} /> };
  const hasPlan = parts.some(({ value }) => value.plan);
  const plan = hasPlan ? [{ id: "plan", title: "Address plan", content: <Plans parts={parts} /> }] : [];
  const notChecked = parts.map((part) => <NotChecked {...part} />);
  return [
    { id: "summary", title: "Summary", content: summary },
    ...(focus === "plan" ? [...plan, findings] : [findings, ...plan]),
    { id: "not-checked", title: "Not checked", content: [...failures, ...notChecked] },
  ];
}

function Overview({
  across,
  parts,
}: {
  readonly across: AcrossContexts<FullReport>;
  readonly parts: readonly Part[];
}): VNode {
  const [header = [], ...rows] = contextTable(across, REPORT_TITLES, reportCells);
  const withStatus = rows.map(([context, result, ...others]) => {
    const report = across.results.find((each) => each.context === context)?.value;
    const status = report ? overallStatus(report) : "partial";
    return [
      context,
      <span class={`result ${status}`}>
        <StatusSymbol status={status} />
        {result}
      </span>,
      ...others,
    ];
  });
  return (
    <>
      <Tiles reports={parts.map(({ value }) => value)} />
      <div class="card">
        <Table header={header} rows={withStatus} />
      </div>
      {parts.map(({ context, value: { verdicts = [] } }) =>
        verdicts.length === 0 ? null : (
          <OfContext context={context}>
            {verdicts.map((verdict) => (
              <Verdict verdict={verdict} />
            ))}
          </OfContext>
        ),
      )}
    </>
  );
}

function AllFindings({ parts }: { readonly parts: readonly Part[] }): VNode {
  const findings = parts.flatMap(({ value }) => value.findings);
  if (findings.length === 0) {
    return <p class="card">{parts.some(({ value }) => value.hasJudged) ? "No findings." : "Nothing was judged."}</p>;
  }
  return (
    <>
      <Filters findings={findings} contexts={parts.flatMap(({ context }) => context ?? [])} />
      {parts.map(({ context, value }) => (
        <Findings findings={value.findings} context={context} isPacked={findings.length > MAX_UNPACKED_FINDINGS} />
      ))}
    </>
  );
}

function Plans({ parts }: { readonly parts: readonly Part[] }): VNode {
  const plans = parts.flatMap(({ value: { plan, findings }, ...part }) => (plan ? { ...part, plan, findings } : []));
  const byContext = plans.map(({ context = "", sameClusterAs, plan }) => ({ context, sameClusterAs, value: plan }));
  return (
    <>
      <Legend maps={plans.flatMap(({ plan }) => plan.maps)} />
      {plans.map(({ context, plan, findings }) => (
        <OfContext context={context}>
          <AddressPlan plan={plan} findings={findings} />
        </OfContext>
      ))}
      {plans.length > 1 && <BetweenClusters overlaps={overlapsBetween(byContext)} />}
    </>
  );
}

function NotChecked({ context, value: report }: Part): VNode {
  const { unread = [], notes = [] } = report.plan ?? {};
  const ofRules = caveatsOf(reportView({ ...report, findings: [] }, "abridged"));
  const sentences = unique([...ofRules, ...caveats("Not counted", unread, notes)]);
  return (
    <OfContext context={context}>
      {context !== undefined && <Facts facts={reportFacts(report)} />}
      <div class="card">{sentences.length > 0 ? <Sentences sentences={sentences} /> : ALL_CHECKED}</div>
    </OfContext>
  );
}

function OfContext({ context, children }: { readonly context?: string; readonly children: ComponentChildren }): VNode {
  return (
    <>
      {context !== undefined && <h3 class="of-context">{context}</h3>}
      {children}
    </>
  );
}
