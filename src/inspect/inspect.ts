import { whyNotLive } from "../facts/pods/liveness.ts";
import type { InspectedKind, Subject } from "../model/objects.ts";
import { compareFindings, type Finding, type KnownFinding, type PassedOver, type Report } from "../model/report.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { isLive, type Source, type Supplied } from "../model/source.ts";
import type { Input } from "../rules/inputs.ts";
import { inputsOf, type Rule } from "../rules/rule.ts";
import { groupBy, unique } from "../util/collections.ts";
import type { Time } from "../util/time.ts";
import { agreements } from "./agreement.ts";
import { acceptKnown } from "./baseline.ts";
import { lasting, needsConfirming, readAgain } from "./confirm.ts";
import { gather } from "./gather.ts";
import { hideConsequences } from "./hide-consequences.ts";
import { judge, type Judgement, type JudgeOptions } from "./judge.ts";
import { withViews } from "./look-inside.ts";
import { requireSubjects, type Scope, subjectGap, subjectsOf } from "./scope.ts";

export interface InspectOptions extends Pick<JudgeOptions, "graceMs" | "kubectlFlags"> {
  readonly scope: Scope;
  readonly rules: readonly Rule[];
  /** Besides what the rules declare. */
  readonly alsoReads?: readonly Input[];
  /** Whether commands may be run in containers. */
  readonly exec?: boolean;
  readonly supplied: Supplied;
  readonly asOf?: Time;
  readonly baseline?: readonly KnownFinding[];
}

/** A report, and what it was made from. */
export interface Inspection extends Report {
  readonly cluster: Snapshot;
  readonly isTimeInferred: boolean;
  /** By rule, before any finding hides another. */
  readonly judgements: ReadonlyMap<string, Judgement>;
}

/** Reads what the rules need, runs them, and says what they found and what they could not check. */
export async function inspect(source: Source, options: InspectOptions): Promise<Inspection> {
  const { scope, rules } = options;
  const gathered = await gather(
    source,
    scope,
    new Set([...inputsOf(rules), ...(options.alsoReads ?? [])]),
    options.supplied,
  );
  requireSubjects(scope, gathered, source.origin);

  const seen = options.exec ? await withViews(source, scope, rules, gathered) : gathered;
  const asOf = options.asOf ?? source.now();
  const isTimeInferred = options.asOf === undefined && source.infersTime;
  const judgeOptions = { ...options, asOf, asOfIsInferred: isTimeInferred, mayBeRedacted: !isLive(source) };
  const { cluster, subjects, judgements, findings, notes } = await confirmed(source, seen, (snapshot) =>
    look(snapshot, scope, rules, judgeOptions),
  );

  const allSubjects = [...subjects.values()].flat();
  const count = (kind: InspectedKind): number => allSubjects.filter((object) => object.kind === kind).length;
  const blindSpots = isLive(source)
    ? rules.flatMap((rule) => (count(rule.kind) > 0 && rule.blindSpot?.(cluster)) || [])
    : [];
  const omissions = (source.omissions ?? []).map(({ reason }) => `The input is incomplete: ${reason}.`);
  return {
    cluster,
    isTimeInferred,
    judgements: new Map(rules.flatMap(({ id }, index) => (judgements[index] ? [[id, judgements[index]]] : []))),
    origin: source.origin,
    scope,
    asOf,
    inspected: Object.fromEntries([...subjects.keys()].map((kind) => [kind, count(kind)])),
    rules: rules.map(({ id }) => id),
    findings: acceptKnown(hideConsequences(findings, cluster), options.baseline ?? []).sort(compareFindings),
    skipped: judgements.flatMap((judgement) => judgement.skipped),
    passedOver: passedOver(allSubjects, cluster),
    notes: unique([...omissions, ...blindSpots, ...notes]),
    agreements: () => agreements(allSubjects, judgements, cluster),
  };
}

/** One run of the rules over one snapshot. */
interface Look {
  readonly cluster: Snapshot;
  /** Only of the kinds that could be read. */
  readonly subjects: ReadonlyMap<InspectedKind, Subject[]>;
  readonly judgements: readonly Judgement[];
  readonly findings: readonly Finding[];
  readonly notes: readonly string[];
}

function look(cluster: Snapshot, scope: Scope, rules: readonly Rule[], options: JudgeOptions): Look {
  const gaps = new Map(scope.kinds.map((kind) => [kind, subjectGap(kind, scope, cluster)]));
  const readKinds = scope.kinds.filter((kind) => !gaps.get(kind));
  const subjects = new Map(readKinds.map((kind) => [kind, subjectsOf(kind, scope, cluster)]));
  const judgements = rules.map((rule): Judgement => {
    const gap = gaps.get(rule.kind);
    if (gap) return { findings: [], skipped: [{ rule: rule.id, ...gap }], unchecked: [] };
    return judge(rule, subjects.get(rule.kind) ?? [], cluster, options);
  });
  return { cluster, subjects, judgements, findings: judgements.flatMap(({ findings }) => findings), notes: [] };
}

async function confirmed(source: Source, cluster: Snapshot, lookAt: (cluster: Snapshot) => Look): Promise<Look> {
  const first = lookAt(cluster);
  const doubtful = isLive(source) ? first.findings.filter(needsConfirming) : [];
  if (doubtful.length === 0) return first;
  const listings = await readAgain(source, doubtful, cluster);
  const second = lookAt(cluster.with(listings.filter(({ gap }) => !gap)));
  // What was forbidden the first time played no part in any finding.
  const failure = listings.find(({ gap }) => gap?.code === "failed")?.gap;
  return {
    ...second,
    findings: second.findings.filter(lasting(first.findings)),
    notes: failure ? [`Some findings could not be confirmed by a second read: ${failure.reason}.`] : [],
  };
}

function passedOver(subjects: readonly Subject[], cluster: Snapshot): PassedOver[] {
  const reasons = subjects.flatMap((object) => {
    const reason = whyNotLive(object, cluster);
    return reason === undefined ? [] : { kind: object.kind, reason };
  });
  return groupBy(reasons, ({ kind, reason }) => `${kind} ${reason}`).map((group) => ({
    ...group[0],
    count: group.length,
  }));
}
