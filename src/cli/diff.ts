import { inspect, type Inspection, type InspectOptions } from "../inspect/inspect.ts";
import type { ExitCode } from "../model/conclusion.ts";
import type { Source } from "../model/source.ts";
import { formatDiff } from "../output/answers/diff.ts";
import { diffDocument } from "../output/documents/diff.ts";
import { concludeDiff, diffOf } from "../queries/diff/index.ts";
import type { Diff } from "../queries/diff/types.ts";
import { decode } from "../resources/decoder.ts";
import { RULE_SUBJECTS } from "../rules/index.ts";
import { openFiles } from "../sources/files/index.ts";
import { Problem } from "../util/problem.ts";
import { PROGRAM } from "./args/command.ts";
import type { FlagValues } from "./args/flag.ts";
import type { diffFlags } from "./commands/diff.ts";
import { kubectlFlags } from "./connection.ts";
import { finish } from "./exit-code.ts";
import { chooseRules, findRule } from "./flags/rules.ts";
import { chooseScope } from "./flags/scope.ts";
import { suppliedFacts } from "./flags/supplied.ts";
import type { IO } from "./io.ts";
import { notify } from "./messages.ts";
import { printAnswer } from "./print.ts";
import { withOneCluster } from "./source.ts";

type DiffOptions = FlagValues<typeof diffFlags>;

/** Compares the two sides, prints the result, and gives the exit code that it calls for. */
export async function runDiff(operands: readonly string[], flags: DiffOptions, io: IO): Promise<ExitCode> {
  const diff = await compare(operands, flags, io);
  if (flags.output === "markdown") {
    io.stdout.write((await import("../output/markdown/diff.ts")).diffMarkdown(diff));
  } else {
    printAnswer(io, flags.output, {
      document: () => diffDocument(diff),
      text: () => formatDiff(diff, flags.output === "wide", io.stdout),
    });
  }
  for (const warning of diff.warnings) notify(io, `warning: ${warning}.`);
  return finish(concludeDiff(diff, flags["fail-on"]), flags, io);
}

async function compare([beforePath, afterPath]: readonly string[], flags: DiffOptions, io: IO): Promise<Diff> {
  if (!beforePath || afterPath === "") {
    throw new Problem(
      "diff needs the path of a snapshot or dump",
      `Save one with: ${PROGRAM} snapshot -A > before.json`,
    );
  }
  if (beforePath === "-" && afterPath === "-") {
    throw new Problem("only one side can be standard input", "Give the path of a file for the other.");
  }
  const rules = chooseRules("diff", RULE_SUBJECTS, flags, true);
  const before = await naming("BEFORE", openFiles([beforePath], io.stdin, decode, flags.complete));
  const after =
    afterPath === undefined
      ? undefined
      : await naming("AFTER", openFiles([afterPath], io.stdin, decode, flags.complete));

  // The live cluster is read as the snapshot was. Two snapshots of different namespaces are compared in all of them.
  const savedNamespace = !after || after.namespace === before.namespace ? before.namespace : undefined;
  const options: InspectOptions = {
    rules,
    namedRules: flags.rule
      .flat()
      .map(({ id }) => id)
      .filter((id) => findRule(id).needsExec),
    scope: chooseScope(RULE_SUBJECTS, [], flags)(savedNamespace),
    graceMs: flags.grace,
    supplied: suppliedFacts(flags),
    kubectlFlags: kubectlFlags(flags),
  };
  const inspectLater = (source: Source): Promise<Inspection> =>
    inspect(source, { ...options, exec: flags.exec, kubelet: flags.kubelet, asOf: flags["as-of"] });
  const earlier = await naming("BEFORE", inspect(before, options));
  const later = await (after ? naming("AFTER", inspectLater(after)) : withOneCluster(flags, io, inspectLater));
  return diffOf(earlier, later, options);
}

/** An error about "the input" has to say which of the two is meant. */
async function naming<T>(operand: string, reading: Promise<T>): Promise<T> {
  try {
    return await reading;
  } catch (error) {
    throw error instanceof Problem ? new Problem(`${operand}: ${error.message}`, error.nextStep) : error;
  }
}
