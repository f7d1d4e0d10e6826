import type { Scope } from "../inspect/scope.ts";
import { concludeReport, type Conclusion, type ExitCode } from "../model/conclusion.ts";
import type { Report } from "../model/report.ts";
import type { Source } from "../model/source.ts";
import { REPORT_FORMATS, type ReportFormat } from "../output/formats/index.ts";
import { commandLines } from "../output/terminal/shell.ts";
import { fullReport, type FullReport, type ReportOptions } from "../queries/report.ts";
import { resourceOf } from "../resources/index.ts";
import type { Resource } from "../resources/resource.ts";
import type { Rule } from "../rules/rule.ts";
import { readBaseline } from "../sources/files/baseline.ts";
import { quoted } from "../util/words.ts";
import { PROGRAM } from "./args/command.ts";
import { completeFiles, type FlagValues, listFlag } from "./args/flag.ts";
import { anyText } from "./args/values.ts";
import { chooseBaseline } from "./baseline.ts";
import { kubectlFlags } from "./connection.ts";
import { chooseContexts } from "./contexts/choose.ts";
import { conclude } from "./contexts/conclude.ts";
import { readContexts } from "./contexts/read.ts";
import { finish } from "./exit-code.ts";
import { manySourceFlags } from "./flags/contexts.ts";
import { allowPartial, asOf, failOn, grace, reportOutput } from "./flags/result.ts";
import { suppliedFacts, suppliedFlags } from "./flags/supplied.ts";
import { checkWatchFlags, watchFlags } from "./flags/watch.ts";
import type { IO } from "./io.ts";
import { notify } from "./messages.ts";
import { splitTypeAndName } from "./names.ts";
import { type Question, withOfferedCommand } from "./offer-command.ts";
import { withSource } from "./source.ts";

export const reportFlags = {
  output: reportOutput,
  grace,
  "as-of": asOf,
  ...suppliedFlags,
  "fail-on": failOn,
  // This is a list so that an empty value, as from an unset variable, is refused. The last file is used.
  baseline: listFlag({
    heading: "result",
    placeholder: "FILE",
    describe: "Accept the findings of this earlier JSON or YAML report",
    type: anyText,
    complete: completeFiles,
  }),
  "allow-partial": allowPartial,
  ...watchFlags,
  ...manySourceFlags,
};

/** The objects to report on, which can depend on the source's default namespace and on the names that it has. */
export interface Subjects {
  readonly scope: Scope;
  /** Set if the user has named them. */
  readonly question?: Question;
}

/** Which rules to run, and on which objects. */
interface Selection {
  readonly rules: readonly Rule[];
  /** The ids of those that --rule names. */
  readonly namedRules: readonly string[];
  readonly exec: boolean;
  readonly kubelet: boolean;
  readonly subjectsIn: (source: Source) => Promise<Subjects>;
}

/** Runs the rules, prints the report, and gives the exit code that it calls for. */
export async function runReport(
  { rules, namedRules, exec, kubelet, subjectsIn }: Selection,
  flags: FlagValues<typeof reportFlags>,
  io: IO,
): Promise<ExitCode> {
  checkWatchFlags(flags, {
    "-f": flags.filename.length > 0,
    "--contexts": flags.contexts.length > 0,
    "--all-contexts": flags["all-contexts"],
    "--exec": exec,
    "--kubelet": kubelet,
    "--as-of": flags["as-of"] !== undefined,
  });
  const format: ReportFormat = REPORT_FORMATS[flags.output];
  const policy = { failOn: flags["fail-on"], allowPartial: flags["allow-partial"] };
  const baselinePath = flags.baseline.at(-1);
  const contexts = chooseContexts(flags, io);
  const baselines = baselinePath === undefined ? undefined : readBaseline(baselinePath);

  function optionsFor(source: Source, scope: Scope, context: string | undefined): ReportOptions {
    const { baseline, notes } = chooseBaseline(baselines, source.origin, contexts !== undefined);
    return {
      rules,
      namedRules,
      exec,
      kubelet,
      scope,
      listsAgreements: format.showsAgreements,
      measuresRanges: format.showsRanges,
      drawsPlan: format.showsPlan,
      graceMs: flags.grace,
      asOf: flags["as-of"],
      kubectlFlags: kubectlFlags({ ...flags, context }),
      supplied: suppliedFacts(flags),
      baseline,
      notes,
    };
  }

  async function withOptions<T>(
    source: Source,
    use: (options: ReportOptions) => Promise<T>,
    context: string | undefined = flags.context,
  ): Promise<T> {
    const { scope, question } = await subjectsIn(source);
    try {
      return await use(optionsFor(source, scope, context));
    } catch (error) {
      throw question ? await withOfferedCommand(error, question, source, { ...flags, context }) : error;
    }
  }

  if (flags.watch) {
    const { runWatch } = await import("./watch/index.ts");
    return runWatch({ connection: flags, withOptions, format, policy, metricsAddress: flags["metrics-address"] }, io);
  }

  const reportOn = async (source: Source, context?: string): Promise<FullReport> =>
    (await withOptions(source, (options) => fullReport(source, options), context)).report;

  if (contexts) {
    const reports = await readContexts(contexts, flags, io, reportOn);
    io.stdout.write(await format.renderList(reports, { terminal: io.stdout, policy }));
    const conclusionOf = (report: Report): Conclusion => concludeReport(report, policy.failOn);
    return conclude(
      reports,
      { conclusionOf, allowPartial: policy.allowPartial, isForPeople: format.isForPeople === true },
      io,
    );
  }

  const report = await withSource(flags, io, (source) => reportOn(source));
  const text = await format.render(report, { terminal: io.stdout, policy });
  io.stdout.write(format.isForPeople ? text + pointerToExplain(report, io) : text);
  const notice = emptyNotice(report);
  if (notice) notify(io, notice);
  const ending = { ...flags, exec, kubelet, hasToldWhy: format.isForPeople };
  return finish(concludeReport(report, policy.failOn), ending, io);
}

/** Whoever names a Service is probably chasing failed requests, whose cause may lie in its pods or nodes. */
function pointerToExplain({ inspected, scope, verdicts = [] }: Report, { stdout }: IO): string {
  const [first] = scope.names;
  if (inspected.Service === undefined || first === undefined) return "";
  const { type: written, name } = splitTypeAndName(first);
  const found = verdicts.find(({ object }) => object.name === name)?.object;
  const namespace = scope.namespace ?? written ?? found?.namespace;
  const words = [...PROGRAM.split(" "), "explain", `service/${name}`, ...(namespace ? ["-n", namespace] : ["-A"])];
  return `For each of its pods and their faults, with the same connection flags or -f:\n${commandLines(words, stdout, "  ").join("\n")}\n`;
}

/** Says so if the scope holds nothing. Nodes and cluster-wide policies would hide a mistyped namespace, so they do not count for one. */
function emptyNotice({ inspected, scope: { namespace, selector } }: Report): string | undefined {
  const resources = Object.keys(inspected).map((key) => resourceOf({ kind: key }));
  const counts = ({ isNamespaced, isDerived }: Resource): boolean =>
    isNamespaced && (!isDerived || resources.length === 1);
  const inScope = namespace === undefined ? resources : resources.filter(counts);
  if (inScope.length === 0 || inScope.some(({ key }) => inspected[key] !== 0)) return undefined;
  const kinds = inScope.map(({ plural }) => plural);
  const matching = selector === undefined ? "" : ` that match ${quoted(selector)}`;
  return `No ${kinds.join(" or ")}${matching} found${namespace === undefined ? "" : ` in namespace ${quoted(namespace)}`}.`;
}
