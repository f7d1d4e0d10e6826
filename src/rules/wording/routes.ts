// What the findings of the rules on routes share.
import { whyUnserved } from "../../connections/route/unserved.ts";
import type { Fault, FaultRule } from "../../connections/fault.ts";
import { conditionsText } from "../../connections/route/wording.ts";
import { isGatewayRoute } from "../../facts/routes/attachment.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { qualifiedName } from "../../resources/reference.ts";
import type { Route } from "../../resources/routes/route.ts";
import { capitalized } from "../../util/words.ts";
import type { Discrepancy } from "../rule.ts";

export function asRouteFinding({
  because,
  remedy,
  kubectl,
  restsOn,
}: Fault): Pick<Discrepancy, "message" | "remedy" | "kubectl" | "restsOn"> {
  return { message: `${capitalized(because)}.`, remedy, kubectl, restsOn };
}

/** The fault that keeps every proxy from serving the route, if it is for this rule to report. */
export function unservedFault(rule: FaultRule, route: Route, cluster: Snapshot): Fault | undefined {
  const fault = whyUnserved(route, cluster);
  return fault?.effect === "blocks" && fault.rule === rule ? fault : undefined;
}

/** What the controllers have written for each parent. */
export function statusEvidence(route: Route): string[] {
  const statuses = isGatewayRoute(route) ? route.statuses.filter(({ conditions }) => conditions.length > 0) : [];
  if (statuses.length === 0 && isGatewayRoute(route))
    return ["no controller has written a status, so this is replayed"];
  return statuses.map(
    ({ parent, conditions }) => `status for ${parent.kind} ${qualifiedName(parent)}: ${conditionsText(conditions)}`,
  );
}

/** Says how many of a route's backends a fault concerns. */
export function shareEvidence(count: number, total: number): string {
  if (total === 1) return "that is its only backend";
  return `that goes for ${count === total ? "all" : count} of its ${total} backends`;
}
