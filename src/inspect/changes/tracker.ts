import type { FindingEvent } from "../../model/finding-event.ts";
import { compareFindings, type Finding, keyOfFinding, knownFindingKey, saysTheSame } from "../../model/report.ts";
import type { Gap } from "../../model/source.ts";
import { indexBy } from "../../util/collections.ts";
import { earliest, type Time } from "../../util/time.ts";
import { foundTwice } from "../evaluate/confirmation.ts";
import type { Evaluation } from "../evaluate/index.ts";
import { blindnessOf, type FailedReads, failedReadsOf, oldStatusGap } from "./unchecked.ts";

interface Shown {
  readonly finding: Finding;
  /** What could not be read when it was last found. */
  readonly unread: FailedReads;
}

/** A finding that stays, because no kubelet tells any more whether it still holds. */
export interface UnknownState {
  readonly finding: Finding;
  readonly gap: Gap;
}

const byKey = (findings: readonly Finding[]): Map<string, Finding> =>
  new Map(findings.map((each) => [keyOfFinding(each), each]));

/**
 * Turns one evaluation after another into events. Watches of different kinds are never quite in step, so a change counts
 * only when two evaluations in a row show it.
 */
export class FindingTracker {
  readonly #shown = new Map<string, Shown>();
  /** The changes that only the latest evaluation has shown. */
  #unconfirmed = new Map<string, FindingEvent>();
  /** All that the latest evaluation found, also what is hidden or settling. */
  #found: readonly Finding[] = [];
  #unknown: UnknownState[] = [];

  /** The findings of the first evaluation count at once. */
  constructor({ report, cluster }: Evaluation) {
    const unread = failedReadsOf(cluster);
    for (const finding of report.findings)
      if (!finding.settling) this.#shown.set(keyOfFinding(finding), { finding, unread });
  }

  /** What the events so far add up to. */
  get findings(): Finding[] {
    return [...this.#shown.values()].map(({ finding }) => finding).sort(compareFindings);
  }

  get unknown(): readonly UnknownState[] {
    return this.#unknown;
  }

  get hasUnconfirmed(): boolean {
    return this.#unconfirmed.size > 0;
  }

  /** An evaluation of these rules alone is enough to confirm a change. */
  get rulesWithFindings(): Set<string> {
    return new Set([...this.#found, ...this.findings].map(({ rule }) => rule));
  }

  update(evaluation: Evaluation): FindingEvent[] {
    this.#found = allFindings(evaluation);
    const unread = failedReadsOf(evaluation.cluster);
    const earlier = this.#unconfirmed;
    this.#unconfirmed = new Map();
    const events: FindingEvent[] = [];
    for (const change of this.#changesIn(evaluation, unread)) {
      const key = keyOfFinding(change.finding);
      const before = earlier.get(key);
      if (!before || !confirms(change, before)) {
        this.#unconfirmed.set(key, change);
        continue;
      }
      events.push({ ...change, time: before.time });
      if (change.type === "RESOLVED") this.#shown.delete(key);
      else this.#shown.set(key, { finding: change.finding, unread });
    }
    return [...events, ...this.#dropExplained(evaluation, events[0]?.time)];
  }

  #changesIn(evaluation: Evaluation, unread: FailedReads): FindingEvent[] {
    const { findings, asOf: time } = evaluation.report;
    const isBlindTo = blindnessOf(evaluation, unread);
    const changes: FindingEvent[] = [];
    for (const finding of findings.filter(({ settling }) => !settling)) {
      const shown = this.#shown.get(keyOfFinding(finding));
      if (!shown) changes.push({ type: "ADDED", time, finding });
      else if (saysTheSame(finding, shown.finding)) this.#shown.set(keyOfFinding(finding), { finding, unread });
      else if (!isBlindTo(shown.finding, shown.unread)) changes.push({ type: "MODIFIED", time, finding });
    }
    // A finding that is hidden by another, or whose grace period has begun anew, has not cleared.
    const stillThere = byKey(this.#found);
    const { cluster } = evaluation;
    this.#unknown = [];
    for (const [key, { finding, unread: unreadThen }] of this.#shown) {
      if (stillThere.has(key) || isBlindTo(finding, unreadThen)) continue;
      const object = cluster.find(finding.object);
      const gap = object && oldStatusGap(finding.rule, object, cluster);
      if (gap) this.#unknown.push({ finding, gap });
      else changes.push({ type: "RESOLVED", time, finding });
    }
    return changes;
  }

  /** As in a report, a finding gives way to the one that explains it, but not before that one has been shown. */
  #dropExplained(evaluation: Evaluation, time: Time = evaluation.report.asOf): FindingEvent[] {
    const { findings } = evaluation.report;
    const visible = byKey(findings);
    const causes = indexBy(
      findings.filter((finding) => this.#shown.has(keyOfFinding(finding))),
      ({ explains = [] }) => explains.map(knownFindingKey),
    );
    return this.#found.flatMap((finding): FindingEvent[] => {
      const key = keyOfFinding(finding);
      const shown = this.#shown.get(key);
      const [explainedBy] = causes.get(knownFindingKey(finding)) ?? [];
      if (!shown || visible.has(key) || !explainedBy) return [];
      this.#shown.delete(key);
      return [{ type: "RESOLVED", time, finding: shown.finding, explainedBy }];
    });
  }
}

/** When the next grace period ends. Infinity if nothing is settling. */
export function nextGraceEnd(evaluation: Evaluation): Time {
  return earliest(allFindings(evaluation).flatMap(({ afterGrace }) => afterGrace?.endsAt ?? []));
}

function allFindings({ judgements }: Evaluation): Finding[] {
  return [...judgements.values()].flatMap(({ findings }) => findings);
}

function confirms(change: FindingEvent, before: FindingEvent): boolean {
  if (change.type !== before.type) return false;
  return change.type !== "ADDED" || foundTwice([change.finding], [before.finding]).length > 0;
}
