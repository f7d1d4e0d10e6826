import { type ExitPolicy, failsRun, readFailures, type Report } from "../model/report.ts";
import { type Gap, isReadFailure } from "../model/source.ts";

export const EXIT = { clean: 0, findings: 1, failure: 2, partial: 3 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

export const EXIT_CODES_HELP =
  "Exit codes: 0 nothing found, 1 findings, 2 could not inspect, 3 nothing found but some rules could not run.";

export function exitCodeFor(report: Report, { failOn, allowPartial }: ExitPolicy): ExitCode {
  if (report.findings.some((finding) => failsRun(finding, failOn))) return EXIT.findings;
  return !allowPartial && readFailures(report).length > 0 ? EXIT.partial : EXIT.clean;
}

/** An answer has no findings, so its code says only whether a read was forbidden or failed. */
export function exitCodeForAnswer({ unread }: { readonly unread: readonly Gap[] }): ExitCode {
  return unread.some(isReadFailure) ? EXIT.partial : EXIT.clean;
}
