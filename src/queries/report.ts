import { requireSameCluster } from "../inspect/evaluate/baseline.ts";
import type { Evaluation } from "../inspect/evaluate/index.ts";
import { inspect, inspectAgain, type InspectOptions } from "../inspect/inspect.ts";
import { subjectsOf } from "../inspect/scope.ts";
import { marksOf } from "../model/baseline.ts";
import { compareObjects, type Report } from "../model/report.ts";
import type { Source } from "../model/source.ts";
import { Service } from "../resources/core/service.ts";
import { AnyPool } from "../resources/pool.ts";
import { rangeGauges } from "./ranges/gauges.ts";
import { planOfEvaluation } from "./ranges/index.ts";
import type { DrawnPlan } from "./ranges/maps/types.ts";
import { VERDICT_INPUTS, verdictOn } from "./verdict.ts";

export interface ReportOptions extends InspectOptions {
  /** Whether the report also says how full the ranges are. */
  readonly measuresRanges?: boolean;
  /** Whether the report also has the address plan, with its maps. */
  readonly drawsPlan?: boolean;
  /** What the caller has to add to the report's notes. */
  readonly notes: readonly string[];
}

export interface FullReport extends Report {
  /** Present only if it was asked for, and the rules on pools ran. */
  readonly plan?: DrawnPlan;
}

/** Runs the rules, and adds a verdict on each Service that the scope names. */
export async function fullReport(
  source: Source,
  options: ReportOptions,
): Promise<Evaluation & { readonly report: FullReport }> {
  const { scope, kubectlFlags } = options;
  const evaluation = withRanges(await inspect(source, withVerdictInputs(options)), options);
  const { cluster } = evaluation;
  const report = { ...evaluation.report, cluster: marksOf(cluster) };
  if (options.baseline) requireSameCluster(options.baseline, report);
  const named = namesServices(options) ? subjectsOf(Service, scope, cluster).sort(compareObjects) : undefined;
  const verdicts = named?.flatMap((service) => verdictOn(service, cluster, kubectlFlags) ?? []);
  const plan = options.drawsPlan && readsRanges(options) ? await drawPlan(evaluation) : undefined;
  return { ...evaluation, report: { ...report, verdicts, plan, notes: [...report.notes, ...options.notes] } };
}

/** For each later pass of a watch. It reads what `fullReport` reads, so that the findings are the same. */
export async function laterReport(source: Source, options: ReportOptions): Promise<Evaluation> {
  return withRanges(await inspectAgain(source, laterOptions(options)), options);
}

/** Reads the same again, but runs only these rules. */
export function recheck(source: Source, options: ReportOptions, ruleIDs: ReadonlySet<string>): Promise<Evaluation> {
  const rules = options.rules.filter(({ id }) => ruleIDs.has(id));
  return inspectAgain(source, laterOptions(options), rules);
}

function laterOptions(options: ReportOptions): InspectOptions {
  return { ...withVerdictInputs(options), listsAgreements: false };
}

function namesServices({ scope }: ReportOptions): boolean {
  return scope.names.length > 0 && scope.resources.includes(Service);
}

function withVerdictInputs(options: ReportOptions): InspectOptions {
  if (!namesServices(options)) return options;
  return { ...options, alsoReads: VERDICT_INPUTS, alsoLooksAt: ["listeners", "interfaces"] };
}

/** Only the rules on pools read all that shows the ranges. */
function readsRanges({ scope }: ReportOptions): boolean {
  return scope.resources.includes(AnyPool);
}

async function drawPlan(evaluation: Evaluation): Promise<DrawnPlan> {
  // This is loaded on demand, as only one format needs it.
  const { withMaps } = await import("./ranges/maps/index.ts");
  return withMaps(planOfEvaluation(evaluation), evaluation.cluster);
}

function withRanges(evaluation: Evaluation, options: ReportOptions): Evaluation {
  if (!options.measuresRanges || !readsRanges(options)) return evaluation;
  return { ...evaluation, report: { ...evaluation.report, ranges: rangeGauges(evaluation.cluster) } };
}
