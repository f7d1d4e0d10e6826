import { type Finding, findingKey, keyOfFinding } from "../../model/report.ts";
import { EndpointSlice } from "../../resources/core/endpoint-slice.ts";
import { resourceOf } from "../../resources/index.ts";
import { NodeState } from "../../resources/node-state/state.ts";

/** Lists are read at different moments, so a finding that compares objects may describe a state that never existed. */
export function needsConfirming({ severity, dependsOn }: Finding): boolean {
  return severity !== "info" && dependsOn.length > 0;
}

/**
 * Whether it compares a node's rules with EndpointSlices, which takes a third read. During a rollout, the rules can be
 * ahead of the slices of the first read, and still the same when they are behind those of the second.
 */
export function mayBeLag({ dependsOn }: Pick<Finding, "dependsOn">): boolean {
  const resources = dependsOn.map(resourceOf);
  return resources.includes(NodeState) && resources.includes(EndpointSlice);
}

/** The findings of a second read that the first read had too, about at least one of the same addresses. */
export function foundTwice(second: readonly Finding[], first: readonly Finding[]): Finding[] {
  const firstByKey = new Map(first.map((finding) => [keyOfFinding(finding), finding]));
  return second.filter(({ rule, object, disputed }) => {
    const before = firstByKey.get(findingKey(rule, object));
    if (!before) return false;
    const wereDisputed = new Set(before.disputed);
    return disputed === undefined || disputed.some((address) => wereDisputed.has(address));
  });
}
