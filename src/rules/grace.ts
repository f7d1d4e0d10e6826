import { lastDisturbed } from "../facts/pods/liveness.ts";
import type { Condition, InspectedKind, Node } from "../model/objects.ts";
import { latest } from "../util/time.ts";
import type { Grace } from "./rule.ts";

export const DEFAULT_GRACE_MINUTES: Readonly<Record<InspectedKind, number>> = { Pod: 2, Node: 5, Service: 2 };

export const sinceCreation: Grace = {
  description: "the object's creation",
  since: (object) => object.created,
};

export const sincePodDisturbed: Grace = {
  description:
    "the latest of the pod's creation, its scheduling, its sandbox condition's transition and its node's Ready transition",
  since: (object, cluster) => (object.kind === "Pod" ? lastDisturbed(object, cluster) : undefined),
};

export function sinceNodeCondition(type: string, conditionOf: (node: Node) => Condition | undefined): Grace {
  return {
    description: `the later of the node's creation and the transition of \`${type}\``,
    since: (object) => (object.kind === "Node" ? latest(object.created, conditionOf(object)?.since) : undefined),
  };
}

/** For a state that involves several objects, so that each finding says when it began. */
export function sinceGiven(description: string): Grace {
  return { description };
}
