// A verdict on a Service rests on the nodes' rules too, even in a run that reports on no node.
import { disagreementsOn, disputeOf, isDifference, nodesWithState, placesOf } from "../../facts/services/node-rules.ts";
import { type Finding, refTo } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { Node } from "../../resources/core/node.ts";
import { Service } from "../../resources/core/service.ts";
import { type Scope, subjectsOf } from "../scope.ts";

/** What a further read has to confirm. */
export type Claim = Pick<Finding, "object" | "dependsOn" | "disputed">;

/** A run on nodes has findings for these differences, and needs no more. */
export function disputedRules(cluster: Snapshot, scope: Scope): Claim[] {
  const isOnServices = scope.resources.includes(Service) && !scope.resources.includes(Node);
  const nodes = isOnServices || scope.service ? nodesWithState(cluster) : [];
  const services = nodes.length > 0 ? subjectsOf(Service, scope, cluster) : [];
  return nodes.flatMap((node) => {
    const differences = disagreementsOn(node, services, cluster).filter(isDifference);
    if (differences.length === 0) return [];
    return { object: refTo(node), dependsOn: placesOf(node, differences), disputed: differences.map(disputeOf) };
  });
}
