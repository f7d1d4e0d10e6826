import type { Finding } from "../../model/report.ts";
import type { Source } from "../../model/source.ts";
import { graceMinutesOf, type Rule } from "../../rules/rule.ts";
import type { Time } from "../../util/time.ts";

export interface GraceOptions extends Pick<Source, "isUndated"> {
  /** The moment that the objects describe. */
  readonly asOf: Time;
  /** Whether `asOf` is only the newest timestamp in some files. */
  readonly isTimeInferred: boolean;
  /** Replaces the default grace periods. */
  readonly graceMs?: number;
}

/** Lowers a finding to an info while the state that began at `since` may still pass by itself. */
export function withGrace(finding: Finding, rule: Rule, since: Time | undefined, options: GraceOptions): Finding {
  if (since === undefined) return finding;
  // A fault is often the last thing that happened. Measured against its own timestamps, it would be young for ever.
  if (options.isTimeInferred && options.isUndated?.(finding, since)) return { ...finding, isUndated: true };
  const periodMs = options.graceMs ?? graceMinutesOf(rule) * 60_000;
  // Clocks differ, so a timestamp can lie ahead. Its age then counts as zero, so that --grace=0 still reports it.
  const ageMs = Math.max(0, options.asOf - since);
  if (ageMs >= periodMs) return finding;
  const hint = options.isTimeInferred ? " Age is measured from the newest timestamp in the input; see --as-of." : "";
  const note = `It may still settle: ${formatDuration(ageMs)} of a ${formatDuration(periodMs)} grace period have passed.${hint}`;
  const { severity, message } = finding;
  return {
    ...finding,
    severity: "info",
    settling: true,
    message: `${message} ${note}`,
    afterGrace: { severity, message, endsAt: since + periodMs },
  };
}

export function withoutGrace(finding: Finding): Finding {
  const { severity, message } = finding.afterGrace ?? finding;
  return { ...finding, severity, message, settling: false, afterGrace: undefined };
}

function formatDuration(ms: number): string {
  const total = Math.floor(ms / 1000);
  const parts = { h: Math.floor(total / 3600), m: Math.floor(total / 60) % 60, s: total % 60 };
  const text = Object.entries(parts).map(([unit, count]) => (count > 0 ? `${count}${unit}` : ""));
  return text.join("") || "0s";
}
