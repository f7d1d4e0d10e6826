import { whyNodeIsNotLive, whyPodIsNotLive } from "../facts/pods/liveness.ts";
import type { Redactable } from "../facts/redaction.ts";
import type { InspectedKind, IPAddress, Node, Pod, Service, Subject } from "../model/objects.ts";
import type { ViewPart } from "../model/pod-view.ts";
import type { ObjectRef, Severity } from "../model/report.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Gap, Place } from "../model/source.ts";
import { isExternalName } from "../replay/apiserver/service-families.ts";
import type { Time } from "../util/time.ts";
import type { Input } from "./inputs.ts";

export interface Advice {
  readonly remedy: string;
  /** Each command as the words that follow `kubectl`. */
  readonly kubectl?: readonly (readonly string[])[];
}

export interface Discrepancy extends Advice {
  readonly severity: Severity;
  readonly field: string;
  readonly reported: readonly string[];
  readonly computed: readonly string[];
  readonly message: string;
  readonly evidence: readonly string[];
  readonly related?: readonly ObjectRef[];
  /** What this shares with other objects' findings, such as a node's name. They are then explained together. */
  readonly cause?: string;
  /** For that joint explanation, if the remedy depends on the object. */
  readonly sharedRemedy?: string;
  /** When the state began, for a rule whose grace period leaves that to each finding. */
  readonly since?: Time;
  /** What a second look has to read again, besides the object and those related to it. */
  readonly rereads?: readonly Place[];
  /** The addresses in question, where a second look could find fault with other ones. */
  readonly disputed?: readonly string[];
}

/** A discrepancy, the reason why the object could not be checked, or nothing if it agrees. */
export type Verdict = Discrepancy | Gap | undefined;

export interface Declaration {
  readonly id: string;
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
  /** Read too, but the rule itself decides what their absence means. */
  readonly consults?: readonly Input[];
  /** Where one of these is redacted, the object is not checked. */
  readonly compares?: readonly Redactable[];
  /** What `--exec` reads for it, and whether it has nothing to go by otherwise. */
  readonly looksInside?: ViewPart;
  readonly needsExec?: true;
  readonly grace?: Grace;
  /** What the rule could not see in a live cluster because of the scope, if anything. */
  readonly blindSpot?: (cluster: Snapshot) => string | undefined;
}

/** For a state that is normal for a while. */
export interface Grace {
  readonly description: string;
  readonly since?: (object: Subject, cluster: Snapshot) => Time | undefined;
}

export interface Rule extends Declaration {
  /** The command that runs it. */
  readonly kind: InspectedKind;
  readonly judges: (object: Subject, cluster: Snapshot) => boolean;
  /** Called only for objects that it judges. */
  readonly check: (object: Subject, cluster: Snapshot) => Verdict;
}

type Definition<T> = Declaration & { readonly check: (object: T, cluster: Snapshot) => Verdict };

/** Judges live pods, or every pod if the rule is about syntax alone. */
export function podRule(definition: Definition<Pod> & { readonly everyPod?: true }): Rule {
  return {
    ...definition,
    kind: "Pod",
    judges: (object, cluster) => object.kind === "Pod" && (definition.everyPod ?? !whyPodIsNotLive(object, cluster)),
    check: (object, cluster) => definition.check(object as Pod, cluster),
  };
}

/** Judges nodes that a kubelet still reports on, or unreachable ones too if the rule is about their spec. */
export function nodeRule(definition: Definition<Node> & { readonly unreachableToo?: true }): Rule {
  return {
    ...definition,
    kind: "Node",
    judges: (object) =>
      object.kind === "Node" && !(definition.unreachableToo ? object.isVirtual : whyNodeIsNotLive(object)),
    check: (object, cluster) => definition.check(object as Node, cluster),
  };
}

interface ServiceDefinition extends Definition<Service> {
  /** Judges ExternalName Services in place of all others. */
  readonly externalName?: true;
  readonly checkIPAddress?: (record: IPAddress, cluster: Snapshot) => Verdict;
}

export function serviceRule(definition: ServiceDefinition): Rule {
  const { check, checkIPAddress, externalName = false } = definition;
  return {
    ...definition,
    kind: "Service",
    judges: (object) =>
      object.kind === "Service"
        ? isExternalName(object) === externalName
        : object.kind === "IPAddress" && checkIPAddress !== undefined,
    check: (object, cluster) =>
      object.kind === "IPAddress" ? checkIPAddress?.(object, cluster) : check(object as Service, cluster),
  };
}

export function inputsOf(rules: readonly Rule[]): Set<Input> {
  return new Set(rules.flatMap(({ needs = [], consults = [] }) => [...needs, ...consults]));
}

export function unknownFact(reason: string): Gap {
  return { code: "unknown-fact", reason };
}
