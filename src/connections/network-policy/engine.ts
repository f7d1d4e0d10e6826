import type { Snapshot } from "../../model/snapshot.ts";
import type { Match, PartialLabels } from "../../replay/apiserver/label-selector.ts";
import type { Pod } from "../../resources/core/pod.ts";
import type { Direction } from "../../resources/policies/policy.ts";
import type { Resource, SlimObject } from "../../resources/resource.ts";

/** All that decides which policies select a pod. */
export type Subject = Pick<Pod, "namespace" | "labels" | "hostNetwork">;

/** A policy of any kind. */
export interface Policy {
  readonly object: SlimObject;
  /** A namespaced policy is asked only about the pods of its namespace. */
  readonly selects: (pod: Subject, direction: Direction) => Match;
}

/** The kinds of policy that follow one project's semantics. */
export interface Engine {
  /** The kinds that have to be read whole before it is sure that none of its policies selects a pod. */
  readonly kinds: (cluster: Snapshot) => readonly Resource[];
  readonly policies: (cluster: Snapshot) => Policy[];
}

export const NAMESPACE_NAME_LABEL = "kubernetes.io/metadata.name";

/** Namespaces are not read, so of their labels only the one that the apiserver sets is known. */
export function namespaceLabelsOf({ namespace }: Subject): PartialLabels {
  return { known: { [NAMESPACE_NAME_LABEL]: namespace }, isUnknown: () => true };
}
