import { lastDisturbed } from "../facts/pods/liveness.ts";
import type { Condition } from "../resources/conditions.ts";
import { Node } from "../resources/core/node.ts";
import { Pod } from "../resources/core/pod.ts";
import type { Service } from "../resources/core/service.ts";
import { isOfResource } from "../resources/resource.ts";
import { earliest, latest, type Time } from "../util/time.ts";
import type { Grace } from "./rule.ts";

export const sinceCreation: Grace = {
  description: "the object's creation",
  since: (object) => object.created,
};

export const sincePodDisturbed: Grace = {
  description:
    "the latest of the pod's creation, its scheduling, its sandbox condition's transition and its node's Ready transition",
  since: (object, cluster) => (isOfResource(object, Pod) ? lastDisturbed(object, cluster) : undefined),
};

export function sinceNodeCondition(type: string, conditionOf: (node: Node) => Condition | undefined): Grace {
  return {
    description: `the later of the node's creation and the transition of \`${type}\``,
    since: (object) => (isOfResource(object, Node) ? latest(object.created, conditionOf(object)?.since) : undefined),
  };
}

/** For a state that involves several objects. The rule then sets `since` on each finding itself. */
export function sinceGiven(description: string): Grace {
  return { description };
}

export const sinceBackendsChanged = sinceGiven(
  "the later of the Service's creation and the last change of the pods concerned",
);

/** The `since` of a finding under that grace period. The pod that has been unchanged for longest decides. */
export function sinceChangeOf(service: Service, pods: readonly Pod[]): Time | undefined {
  return latest(service.created, earliest(pods.map(({ lastChanged }) => lastChanged)));
}
