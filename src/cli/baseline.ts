import type { Baseline, BaselineFile } from "../model/baseline.ts";
import type { Origin } from "../model/source.ts";
import { Problem } from "../util/problem.ts";

interface ChosenBaseline {
  readonly baseline?: Baseline;
  /** For the report. */
  readonly notes: readonly string[];
}

/**
 * The report of a baseline's file that applies to one source. Where the file or the run has several contexts, that is the
 * report of the same context, so that a fault which is accepted on one cluster is not accepted on the others.
 */
export function chooseBaseline(file: BaselineFile | undefined, origin: Origin, isOneOfMany: boolean): ChosenBaseline {
  if (!file) return { notes: [] };
  if (!file.isList && !isOneOfMany) return { baseline: file.reports[0], notes: [] };
  const name = "files" in origin ? origin.savedFrom : origin.context;
  if (name === undefined) {
    throw new Problem(
      `cannot use baseline ${file.path}: it holds the reports of contexts, and the input names none`,
      "Make one by saving this command's output with -o json.",
    );
  }
  const baseline = file.reports.find(({ context }) => context === name);
  return {
    baseline,
    notes: baseline ? [] : ["The baseline has no report of this context, so it accepts nothing here."],
  };
}
