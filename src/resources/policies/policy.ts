import { type Shape, tryParse } from "../shapes/shape.ts";
import { list, object } from "../shapes/structures.ts";

/** What the kinds of policies and routes have in common. No rule needs them, but a connection can depend on them. */
export const POLICY_OR_ROUTE = { isOnlyEvidence: true, isSeldomNeeded: true } as const;

/** A policy's rules for one direction. Only whether there are any is read and saved. */
export const policyRules = list(object({}));

/**
 * Reads a malformed part as undefined, and saves it as one that is malformed too. The object then stays in its list, where
 * leaving it out would make a connection seem open.
 */
export function unlessMalformed<T>(shape: Shape<T>): Shape<T | undefined> {
  return {
    ...shape,
    read: (raw) => tryParse(shape, raw),
    save: (raw) => (tryParse(shape, raw) === undefined ? "malformed" : shape.save(raw)),
  };
}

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
