import { list, object } from "../shapes/structures.ts";

/** What the kinds of policies and routes have in common. No rule needs them, but a connection can depend on them. */
export const POLICY_OR_ROUTE = { isOnlyEvidence: true, isSeldomNeeded: true } as const;

/** A policy's rules for one direction. Only whether there are any is read and saved. */
export const policyRules = list(object({}));

export type Direction = "egress" | "ingress";

/** The directions for which there are rules. */
export function directionsWithRules(rules: Readonly<Record<Direction, readonly unknown[]>>): Direction[] {
  return (["egress", "ingress"] as const).filter((direction) => rules[direction].length > 0);
}

/** The directions that a list such as `policyTypes` names. A word that is neither may have been meant as either. */
export function directionsNamed(types: readonly string[]): Direction[] {
  const isOnly = (type: string): boolean => types.every((each) => each === type);
  return directionsWithRules({ egress: isOnly("Ingress") ? [] : types, ingress: isOnly("Egress") ? [] : types });
}
