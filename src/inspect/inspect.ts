import type { Input } from "../inputs/input.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { isCluster, type Omission, type Source, type Supplied } from "../model/source.ts";
import { inputsOf, type Rule } from "../rules/rule.ts";
import type { Time } from "../util/time.ts";
import { requireSavedAnswers, unusedFlagNotes } from "./asked-kubelets.ts";
import { readAgain } from "./collect/confirm.ts";
import { type Claim, disputedRules } from "./collect/disputed-rules.ts";
import { type ViewOptions, withViews } from "./collect/exec-views.ts";
import { collect } from "./collect/index.ts";
import { mayBeLag, needsConfirming } from "./evaluate/confirmation.ts";
import { evaluate, type EvaluateOptions, type Evaluation } from "./evaluate/index.ts";
import { insidesOf, usableRules } from "./exec-rules.ts";
import { requireSubjects } from "./require-subjects.ts";

export interface InspectOptions
  extends
    Pick<EvaluateOptions, "graceMs" | "kubectlFlags" | "baseline" | "namedRules" | "listsAgreements">,
    ViewOptions {
  /** Inputs to read besides those that the rules declare. */
  readonly alsoReads?: readonly Input[];
  /** Whether commands may be run in containers. */
  readonly exec?: boolean;
  /** Whether kubelets may be asked. */
  readonly kubelet?: boolean;
  readonly supplied: Supplied;
  /** Replaces the source's own time. */
  readonly asOf?: Time;
}

export interface Inspection extends Evaluation {
  /** Whether the report's time is only the newest timestamp in some files. */
  readonly isTimeInferred: boolean;
  readonly omissions: readonly Omission[];
}

/** Collects what the rules need and evaluates it. On a live cluster, a second read then confirms the findings. */
export async function inspect(source: Source, given: InspectOptions): Promise<Inspection> {
  const insides = await insidesOf(source, given.exec ?? false);
  const exec = isCluster(source) && given.exec;
  const options = { ...given, exec, rules: usableRules(given.rules, insides, given.namedRules) };
  const { scope, kubelet } = options;
  if (kubelet && !isCluster(source)) await requireSavedAnswers(source);
  const collected = await collectFor(source, options);
  requireSubjects(scope, collected, source);
  const cluster = exec ? await withViews(source, options, collected) : collected;

  const evaluateOptions = evaluateOptionsOf(source, options);
  const { isTimeInferred } = evaluateOptions;
  const first = evaluate(cluster, evaluateOptions);
  const omissions = source.omissions ?? [];
  if (!isCluster(source)) return { ...first, isTimeInferred, omissions };

  const second = await confirm(source, first, evaluateOptions);
  const isThirdReadDue = claimsOf(second, evaluateOptions).some(mayBeLag);
  const confirmed = isThirdReadDue ? await confirm(source, second, evaluateOptions) : second;
  const notes = [...confirmed.report.notes, ...(kubelet ? unusedFlagNotes(cluster) : [])];
  return { ...confirmed, report: { ...confirmed.report, notes }, isTimeInferred, omissions };
}

/**
 * For a watch. It confirms findings by its next pass, and goes on if a named object is deleted. If it is given fewer
 * rules to run, it still reads for all, since what one rule has read can bear on the findings of another.
 */
export async function inspectAgain(
  source: Source,
  options: InspectOptions,
  rules: readonly Rule[] = options.rules,
): Promise<Evaluation> {
  const cluster = await collectFor(source, options);
  return evaluate(cluster, { ...evaluateOptionsOf(source, options), rules });
}

function collectFor(source: Source, options: InspectOptions): Promise<Snapshot> {
  const { scope, rules, alsoReads = [], kubelet, exec } = options;
  const supplied = { ...options.supplied, readAt: options.asOf };
  return collect(source, { scope, supplied, inputs: new Set([...inputsOf(rules), ...alsoReads]), kubelet, exec });
}

function evaluateOptionsOf(source: Source, options: InspectOptions): EvaluateOptions {
  return {
    ...options,
    origin: source.origin,
    omissions: source.omissions,
    asOf: options.asOf ?? source.now(),
    isTimeInferred: options.asOf === undefined && source.infersTime,
    isUndated: source.isUndated,
  };
}

function claimsOf({ causes, cluster }: Evaluation, { scope }: EvaluateOptions): Claim[] {
  return [...[...causes.keys()].filter(needsConfirming), ...disputedRules(cluster, scope)];
}

async function confirm(source: Source, first: Evaluation, options: EvaluateOptions): Promise<Evaluation> {
  const findings = [...first.causes.keys()];
  const doubtful = claimsOf(first, options);
  if (doubtful.length === 0) return first;
  const listings = await readAgain(source, doubtful, { cluster: first.cluster, scope: options.scope });
  // A forbidden read was forbidden the first time too, so no finding rests on it.
  const failures = listings.flatMap(({ gap }) => (gap?.code === "failed" ? gap : []));
  const unconfirmed = failures.map((gap) => ({ ...gap, reason: `findings could not be confirmed: ${gap.reason}` }));
  const disputedBefore = new Set([...findings, ...doubtful].flatMap(({ disputed = [] }) => disputed));
  const cluster = first.cluster
    .replacing([], { ...first.cluster.supplied, disputedBefore })
    .with(listings.filter(({ gap }) => !gap))
    .withUnread(unconfirmed.slice(0, 1));
  return evaluate(cluster, { ...options, firstFindings: findings });
}
