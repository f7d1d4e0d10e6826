import { texts } from "../../address/ip.ts";
import { kubectl } from "../../advice/kubectl.ts";
import type { NodePlan } from "../../facts/networks/index.ts";
import { spansOf } from "../../facts/networks/parts.ts";
import type { Pool } from "../../facts/networks/types.ts";
import type { ObjectRef } from "../../model/report.ts";
import type { Gap } from "../../model/source.ts";
import { Node } from "../../resources/core/node.ts";
import { BareRange } from "../../resources/pool.ts";
import { listed } from "../../util/words.ts";

/** Such as "Calico's pool default (10.244.0.0/16)". */
export function poolName(pool: Pool): string {
  return pool.parts.length > 0 ? `${pool.title} (${listed(texts(spansOf(pool)))})` : pool.title;
}

/** For the start of a sentence. Names that start with a small letter, such as kube-vip, keep it. */
export function capitalized(name: string): string {
  return name.replace(/^the /, "The ");
}

/** The command that shows a pool's object, if it has one. */
export function showPool({ object }: Pool): string[][] {
  return object.kind === BareRange.kind ? [] : [kubectl("get", object, "-o", "yaml")];
}

/** What the plan gives a node, as evidence. */
export function planEvidenceOf(node: Node, { network, cidrs }: NodePlan): string {
  return `${network.system} gives node ${node.name} ${cidrs.length > 0 ? listed(texts(cidrs)) : "no range"}`;
}

/** The object to read again for a node's ranges. Where that is the node itself, the finding has it anyway. */
export function recordsOf(...plans: readonly (NodePlan | undefined)[]): ObjectRef[] {
  return plans.flatMap((plan) => (plan && plan.record.kind !== Node.kind ? plan.record : []));
}

export function noFixedRange({ network }: NodePlan): Gap {
  return { code: "not-applicable", reason: `${network.system} assigns pod IPs without regard to podCIDRs` };
}

/** Turns a remedy, which starts with a verb, into the one to try second. */
export function otherwise(remedy: string): string {
  return `Otherwise ${remedy.charAt(0).toLowerCase()}${remedy.slice(1)}`;
}
