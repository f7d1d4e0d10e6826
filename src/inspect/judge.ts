import { isHidden, REDACTED } from "../facts/redaction.ts";
import { qualifiedName, type Subject } from "../model/objects.ts";
import { type Finding, MAX_RELATED, refTo, type Skip } from "../model/report.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Gap } from "../model/source.ts";
import { DEFAULT_GRACE_MINUTES } from "../rules/grace.ts";
import { INPUTS } from "../rules/inputs.ts";
import type { Discrepancy, Rule } from "../rules/rule.ts";
import { groupBy } from "../util/collections.ts";
import type { Time } from "../util/time.ts";

export interface JudgeOptions {
  readonly asOf: Time;
  /** Replaces the default grace periods. */
  readonly graceMs?: number;
  /** Whether `asOf` is only the newest timestamp in some files. */
  readonly asOfIsInferred: boolean;
  readonly mayBeRedacted: boolean;
  /** The flags that make a suggested kubectl command reach the cluster that was inspected. */
  readonly kubectlFlags: readonly string[];
}

export interface Judgement {
  readonly findings: Finding[];
  readonly skipped: Skip[];
  readonly unchecked: readonly Subject[];
}

/** Runs one rule over the objects in scope. */
export function judge(rule: Rule, subjects: readonly Subject[], cluster: Snapshot, options: JudgeOptions): Judgement {
  const judged = subjects.filter((object) => rule.judges(object, cluster));
  const unread = rule.needs?.map((input) => cluster.gap(INPUTS[input].kind)).find(Boolean);
  const findings: Finding[] = [];
  const gaps: { gap: Gap; object: Subject }[] = [];
  for (const object of judged) {
    const isRedacted = options.mayBeRedacted && isHidden(rule.compares ?? [], object, cluster);
    const verdict = unread ?? (isRedacted ? REDACTED : undefined) ?? rule.check(object, cluster);
    if (!verdict) continue;
    if ("code" in verdict) gaps.push({ gap: verdict, object });
    else {
      const { since = rule.grace?.since?.(object, cluster), ...discrepancy } = verdict;
      findings.push(withGrace(toFinding(rule, object, discrepancy, options), rule, since, options));
    }
  }
  const skipped = groupBy(gaps, ({ gap, object }) => `${object.kind} ${gap.reason}`).map((group): Skip => {
    const [{ gap, object }] = group;
    return {
      rule: rule.id,
      ...gap,
      ...(group.length < judged.length && { objects: { kind: object.kind, count: group.length } }),
    };
  });
  return {
    findings,
    skipped,
    unchecked: gaps.flatMap(({ gap, object }) => (gap.code === "not-applicable" ? [] : object)),
  };
}

function toFinding(rule: Rule, object: Subject, discrepancy: Discrepancy, { kubectlFlags }: JudgeOptions): Finding {
  const { kubectl = [], related = [], rereads = [], cause = qualifiedName(object), ...details } = discrepancy;
  const owner = object.kind === "Pod" ? object.owner : undefined;
  const refs = related.slice(0, MAX_RELATED).map(refTo);
  return {
    ...details,
    rule: rule.id,
    object: { ...refTo(object), ...(owner !== undefined && { owner }) },
    commands: kubectl.map((words) => ["kubectl", ...kubectlFlags, ...words]),
    related: refs,
    turnsOn: [...refs, ...rereads],
    settling: false,
    cause,
  };
}

function withGrace(finding: Finding, rule: Rule, since: Time | undefined, options: JudgeOptions): Finding {
  if (since === undefined) return finding;
  const periodMs = options.graceMs ?? DEFAULT_GRACE_MINUTES[rule.kind] * 60_000;
  // Clocks differ, so a timestamp can lie ahead; it must not outlast a grace period of zero.
  const ageMs = Math.max(0, options.asOf - since);
  if (ageMs >= periodMs) return finding;
  const hint = options.asOfIsInferred ? " Age is measured from the newest timestamp in the input; see --as-of." : "";
  const note = `It may still settle: ${spelled(ageMs)} of a ${spelled(periodMs)} grace period have passed.${hint}`;
  return { ...finding, severity: "info", settling: true, message: `${finding.message} ${note}` };
}

function spelled(ms: number): string {
  const total = Math.floor(ms / 1000);
  const parts = { h: Math.floor(total / 3600), m: Math.floor(total / 60) % 60, s: total % 60 };
  const text = Object.entries(parts).map(([unit, count]) => (count > 0 ? `${count}${unit}` : ""));
  return text.join("") || "0s";
}
