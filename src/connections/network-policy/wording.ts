// What sentences call the ends of a connection, and what has decided it.
import { DEFAULT_TIER, policyName } from "../../facts/policies/translation.ts";
import type { Ending } from "../../replay/policy/decide.ts";
import type { Endpoint, Port } from "../../replay/policy/model.ts";
import type { Direction } from "../../resources/policies/policy.ts";
import type { SlimObject } from "../../resources/resource.ts";
import { unique } from "../../util/collections.ts";
import { objectNames } from "../object-names.ts";
import { portText } from "../wording.ts";

/** Such as "Deployment shop/web", "node n1" or "203.0.113.7". */
export function endName({ pod, node, ip, name, isAnyone }: Endpoint): string {
  if (pod) return (pod.owner ?? `pod/${pod.name}`).replace("/", ` ${pod.namespace}/`);
  if (node) return `node ${node.name}`;
  return name ?? ip?.text ?? (isAnyone ? "anyone" : "outside");
}

export function atPort(port: Port | undefined): string {
  return port ? ` at port ${portText(port.number, port.protocol)}` : "";
}

export function roleOfPeer(direction: Direction): string {
  return direction === "ingress" ? "the client" : "the destination";
}

/** The policies to which an ending is due. */
export function policiesBehind(ending: Ending): SlimObject[] {
  if (ending.by === "rule") return [ending.applied.policy.object];
  return ending.by === "isolation" ? unique(ending.isolating.map(({ policy }) => policy.object)) : [];
}

/** Why a connection is denied, as a clause in which "it" is the pod. */
export function denialReason(ending: Ending): string {
  if (ending.by === "rule") return `${policyName(ending.applied.policy.object)} denies that in ${ending.rule.field}`;
  const policies = policiesBehind(ending);
  if (policies.length === 0) return 'Cilium has enable-policy "always" and no rule allows that';
  const isolate = `${objectNames(policies)} ${policies.length === 1 ? "isolates" : "isolate"} it`;
  const tier = ending.by === "isolation" ? ending.tier.name : DEFAULT_TIER;
  return tier === DEFAULT_TIER
    ? `${isolate} and no rule allows that`
    : `${isolate} in the tier ${tier}, where no rule allows or passes that`;
}
