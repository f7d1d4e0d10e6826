import type { Advice } from "../advice/remedies.ts";
import type { Redactable } from "../facts/redaction.ts";
import type { Input } from "../inputs/input.ts";
import { podViews } from "../inputs/pod-views.ts";

import type { ObjectRef, Severity } from "../model/report.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Absence, Gap, Place, ViewPart } from "../model/source.ts";
import type { Node } from "../resources/core/node.ts";
import type { Resource, SlimObject } from "../resources/resource.ts";
import type { Time } from "../util/time.ts";
import { traitsOf } from "./subjects.ts";

export interface Discrepancy extends Advice {
  readonly severity: Severity;
  readonly field: string;
  readonly reported: readonly string[];
  readonly computed: readonly string[];
  readonly message: string;
  readonly evidence: readonly string[];
  readonly related?: readonly ObjectRef[];
  /** What it conflicts with that is no object, such as a reserved network. A baseline accepts it only with these. */
  readonly conflictsWith?: readonly string[];
  /** What this shares with other objects' findings, such as a node's name. They are then explained together. */
  readonly cause?: string;
  /** The remedy for that joint explanation, if `remedy` suits only this object. */
  readonly sharedRemedy?: string;
  /** When the state began, for a rule whose grace period leaves that to each finding. */
  readonly since?: Time;
  /** What has to be read again to confirm the finding, besides the object and those related to it. */
  readonly rereads?: readonly Place[];
  /** The addresses in question. A second read confirms the finding only if it concerns one of them again. */
  readonly disputed?: readonly string[];
  /** Set if it follows only from an object not being there. Where the input may just lack that, it is no more than an info. */
  readonly restsOn?: Absence;
}

/**
 * A discrepancy, the reason why the object could not be checked, or nothing if it agrees. A rule that has found something
 * but could not check the rest gives both.
 */
export type CheckResult = Discrepancy | Gap | undefined | readonly [Discrepancy, Gap | undefined];

export interface Declaration<ID extends string = string> {
  readonly id: ID;
  readonly summary: string;
  /** The rest of the rule's page, in Markdown. */
  readonly docs: {
    readonly fires: string;
    readonly severity: string;
    readonly computed?: string;
    readonly quietOn?: string;
    readonly fix: string;
  };
  /** Without these the rule is not checked. */
  readonly needs?: readonly Input[];
  /** These are read too, but the rule itself decides what it means if they are missing. */
  readonly consults?: readonly Input[];
  /** Where one of these is redacted, the object is not checked. */
  readonly compares?: readonly Redactable[];
  /** What `--exec` reads for it. */
  readonly looksInside?: ViewPart;
  /** Set if it has nothing to check without `--exec`. */
  readonly needsExec?: true;
  /** Set if it has nothing to check unless kubelets were asked. */
  readonly needsKubelet?: true;
  readonly grace?: Grace;
  /** What the rule could not see in this run, apart from any one object. A sentence goes into the report's notes. */
  readonly unseen?: (run: RuleRun) => readonly (Gap | string | undefined)[];
}

export interface RuleRun {
  readonly cluster: Snapshot;
  /** Whether the objects come from an apiserver, so that a wider run could read more. */
  readonly isLive: boolean;
  /** The objects of a kind that are in scope. */
  readonly subjects: <T extends SlimObject>(resource: Resource<T>) => readonly T[];
}

/** For a state that is normal for a while. */
export interface Grace {
  readonly description: string;
  /** Replaces the period that is usual for the rule's subject. */
  readonly minutes?: number;
  readonly since?: (object: SlimObject, cluster: Snapshot) => Time | undefined;
}

/** How a rule judges the objects of one kind. */
export interface Check<T extends SlimObject = SlimObject> {
  readonly subject: Resource<T>;
  /** Which of them it judges, if not the usual ones. */
  judges?(object: T, cluster: Snapshot): boolean;
  /** `isNamed` is set if the user has asked about this object by its name. `inScope` are all that the rule judges. */
  check(object: T, cluster: Snapshot, isNamed: boolean, inScope: readonly T[]): CheckResult;
}

/** Without `judges`, a rule judges the objects that are usual for its subject (see subjects.ts). */
interface CheckDefinition<T extends SlimObject> {
  readonly subject: Resource<T>;
  readonly judges?: (object: NoInfer<T>, cluster: Snapshot) => boolean;
  readonly check: (
    object: NoInfer<T>,
    cluster: Snapshot,
    isNamed: boolean,
    inScope: readonly NoInfer<T>[],
  ) => CheckResult;
}

export interface Rule<ID extends string = string> extends Declaration<ID> {
  /** The kind that it reports on, which decides the command that runs it. */
  readonly subject: Resource;
  readonly checks: readonly Check[];
}

export function checkOf<T extends SlimObject>(definition: CheckDefinition<T>): Check<T> {
  const { subject, judges, check } = definition;
  return { subject, judges, check };
}

/** `alsoChecks` is for a fault that can show on a second kind too, such as a Service's IPAddress. */
export function rule<T extends SlimObject, const ID extends string>(
  definition: Declaration<ID> & CheckDefinition<T> & { readonly alsoChecks?: readonly Check[] },
): Rule<ID> {
  return { ...definition, checks: [checkOf(definition), ...(definition.alsoChecks ?? [])] };
}

/** For `judges`, where a rule is about syntax alone, which is as wrong on a finished pod as on a live one. */
export const everyObject = (): boolean => true;

/** For `judges`, where a rule is about a node's spec, which still holds while the node is unreachable. */
export const unreachableNodesToo = (node: Node): boolean => !node.isVirtual;

export function graceMinutesOf({ grace, subject }: Rule): number {
  return grace?.minutes ?? traitsOf(subject).graceMinutes;
}

export function inputsOf(rules: readonly Rule[]): Set<Input> {
  return new Set(
    rules.flatMap(({ needs = [], consults = [], looksInside }) => [
      ...needs,
      ...consults,
      ...(looksInside ? [podViews] : []),
    ]),
  );
}

export function unknownFact(reason: string): Gap {
  return { code: "unknown-fact", reason };
}
