import { withoutGrace } from "../../inspect/evaluate/grace.ts";
import { hideConsequences } from "../../inspect/evaluate/hide-consequences.ts";
import { compareFindings, type Finding, keyOfFinding, saysTheSame } from "../../model/report.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { type RerunOptions, viewFrom, type ViewFromOtherSide } from "./blindness.ts";
import { poolGap } from "./doubts.ts";
import { pairFindings } from "./pairing.ts";
import type { Side } from "./side.ts";
import type { ChangedFinding, FindingChanges, UnknownFinding } from "./types.ts";

/** Compares the findings before any hides another, as a finding that a new one explains has not been resolved. */
export function diffFindings(before: Side, after: Side, options: RerunOptions): FindingChanges {
  const pairing = pairFindings(before, after);
  const differing = pairing.pairs.filter(hasChanged);
  // What went away within its grace period was never a fault.
  const onlyBefore = pairing.onlyBefore.filter(({ settling }) => !settling);
  const { onlyAfter } = pairing;
  const ofBefore = viewFrom(after, before, [...onlyBefore, ...differing.map((pair) => pair.before)], options);
  const ofAfter = viewFrom(before, after, [...onlyAfter, ...differing.map((pair) => pair.after)], options);

  // A finding has not changed if one side merely knows more about it.
  const changed = differing
    .filter((pair) => !poolGap(pair.before, before, after) && !poolGap(pair.after, after, before))
    .filter((pair) =>
      hasChanged({ before: ofBefore.seen(pair.before) ?? pair.before, after: ofAfter.seen(pair.after) ?? pair.after }),
    );
  const changedNow = new Set(changed.map((pair) => pair.after));
  const news = new Set([...changedNow, ...onlyAfter]);
  const isExplained = (finding: Finding): boolean =>
    after.causes.get(finding)?.some((cause) => news.has(cause)) ?? false;
  const unchanged = pairing.pairs.map((pair) => pair.after).filter((finding) => !changedNow.has(finding));

  const gone = sortOut(onlyBefore, before, after, ofBefore);
  const come = sortOut(onlyAfter, after, before, ofAfter);
  return {
    added: come.certain,
    resolved: gone.certain,
    changed: changed.filter((pair) => !isExplained(pair.after)).sort((a, b) => compareFindings(a.after, b.after)),
    unknown: [...come.unknown, ...gone.unknown],
    unchangedCount: shownAmong(unchanged, after).length,
  };
}

function hasChanged({ before, after }: ChangedFinding): boolean {
  if (before.settling && !after.settling) return true;
  const [was, is] = [withoutGrace(before), withoutGrace(after)];
  if (was.object.name === is.object.name) return !saysTheSame(was, is);
  // A pod's replacement has other addresses, which is no news.
  return was.severity !== is.severity || sharedCause(was) !== sharedCause(is);
}

/** A finding that shares its cause with no other has its object's name for one. */
function sharedCause({ cause, object }: Finding): string | undefined {
  return cause === qualifiedName(object) ? undefined : cause;
}

/** Splits the findings that only one side has into those that the other surely lacks, and the rest. */
function sortOut(
  findings: readonly Finding[],
  own: Side,
  other: Side,
  view: ViewFromOtherSide,
): { certain: Finding[]; unknown: UnknownFinding[] } {
  const gaps = new Map(
    findings.map((finding) => [keyOfFinding(finding), finding.unproven?.gap ?? view.gapOf(finding)]),
  );
  const certain = findings.filter((finding) => !gaps.get(keyOfFinding(finding)));
  const uncertain = findings.filter((finding) => gaps.get(keyOfFinding(finding)));
  return {
    certain: shownAmong(certain, own),
    unknown: shownAmong(uncertain, own).flatMap((finding) => {
      const gap = gaps.get(keyOfFinding(finding));
      return gap ? { finding, gap, notCheckedIn: other.name } : [];
    }),
  };
}

/** As under a baseline, a finding gives way only to a cause of its own group: an old fault must not hide a new one. */
function shownAmong(group: readonly Finding[], { causes }: Side): Finding[] {
  const members = new Set(group);
  const all = [...causes.keys()];
  const others = new Set(all.filter((finding) => !members.has(finding)));
  return hideConsequences(all, causes, others)
    .filter(({ accepted }) => !accepted)
    .sort(compareFindings);
}
