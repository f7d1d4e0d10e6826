import { inspect } from "../inspect/inspect.ts";
import { unique } from "../util/collections.ts";
import { KINDS } from "../model/kinds.ts";
import type { InspectedKind } from "../model/objects.ts";
import { THE_ROLE } from "../util/problem.ts";
import type { ExitPolicy, Report } from "../model/report.ts";
import { isReadFailure } from "../model/source.ts";
import { counted, quoted } from "../util/words.ts";
import { reportDocument } from "../output/documents/report.ts";
import { commandLines } from "../output/terminal/shell.ts";
import { formatTable, formatWide } from "../output/formats/table.ts";
import { readBaseline } from "../sources/files/baseline.ts";
import { PROGRAM } from "./commands.ts";
import { kubectlFlags } from "./connection.ts";
import { EXIT, type ExitCode, exitCodeFor } from "./exit-code.ts";
import { FAIL_LEVELS, REPORT_FORMATS } from "./flags.ts";
import type { IO } from "./io.ts";
import { notify } from "./messages.ts";
import type { Invocation } from "./parse.ts";
import { type OutputFormat, render } from "./print.ts";
import { chooseRules, wantsExec } from "./rule-choice.ts";
import { parseScope } from "./scope.ts";
import { withSource } from "./source.ts";
import { suppliedFacts } from "./supplied.ts";
import { anyText, durationMs, flagValue, flagValues, moment, oneOf, onOff } from "./values.ts";

export async function inspectCommand(invocation: Invocation, io: IO): Promise<ExitCode> {
  // Every flag is checked before anything is read.
  const format = flagValue(invocation, "output", oneOf(REPORT_FORMATS)) ?? "table";
  const exec = wantsExec(invocation);
  const rules = chooseRules(invocation, invocation.command.kinds ?? [], exec);
  const scopeIn = parseScope(invocation, unique(rules.map(({ kind }) => kind)));
  const baseline = flagValues(invocation, "baseline", anyText).at(-1);
  const options = {
    rules,
    exec,
    graceMs: flagValue(invocation, "grace", durationMs),
    asOf: flagValue(invocation, "as-of", moment),
    kubectlFlags: kubectlFlags(invocation),
    supplied: suppliedFacts(invocation),
    baseline: baseline === undefined ? undefined : readBaseline(baseline),
  };
  const policy = {
    failOn: flagValue(invocation, "fail-on", oneOf(FAIL_LEVELS)) ?? "warning",
    allowPartial: flagValue(invocation, "allow-partial", onOff) ?? false,
  };

  const report = await withSource(invocation, io, (source) =>
    inspect(source, { ...options, scope: scopeIn(source.namespace) }),
  );

  io.stdout.write(await formatReport(report, format, policy, io));
  if (Object.values(report.inspected).every((count) => count === 0)) notify(io, emptyNotice(report));
  const code = exitCodeFor(report, policy);
  if (code === EXIT.partial) notify(io, partialNotice(report, exec));
  return code;
}

async function formatReport(
  report: Report,
  format: OutputFormat | "junit",
  policy: ExitPolicy,
  io: IO,
): Promise<string> {
  if (format === "junit") return (await import("../output/formats/junit.ts")).formatJUnit(report, policy);
  const formatText = format === "wide" ? formatWide : formatTable;
  return render(
    format,
    () => reportDocument(report),
    () => formatText(report, io.stdout) + pointerToExplain(report, io),
  );
}

/** Whoever names a Service is probably chasing failed requests, whose cause may lie in its pods or nodes. */
function pointerToExplain({ inspected, scope: { names, namespace } }: Report, { stdout }: IO): string {
  if (inspected.Service === undefined || names[0] === undefined) return "";
  const words = [...PROGRAM.split(" "), "explain", `service/${names[0]}`, ...(namespace ? ["-n", namespace] : [])];
  return `For its backends and their faults, with the same connection flags or -f:\n${commandLines(words, stdout, "  ").join("\n")}\n`;
}

function emptyNotice({ inspected, scope: { namespace, selector } }: Report): string {
  const kinds = Object.keys(inspected).map((kind) => KINDS[kind as InspectedKind].plural);
  const matching = selector === undefined ? "" : ` that match ${quoted(selector)}`;
  return `No ${kinds.join(" or ")}${matching} found${namespace === undefined ? "" : ` in namespace ${quoted(namespace)}`}.`;
}

function partialNotice({ skipped }: Report, exec: boolean): string {
  const failures = skipped.filter(isReadFailure);
  const rules = counted(unique(failures.map(({ rule }) => rule)).length, "rule");
  const nextStep = failures.some(({ code }) => code === "forbidden")
    ? `Ask for ${exec ? "pods/exec and " : ""}${THE_ROLE}`
    : "Try again";
  return `warning: a forbidden or failed read kept ${rules} from running. ${nextStep}, or pass --allow-partial.`;
}
