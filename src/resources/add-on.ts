import { lenient } from "./shapes/modifiers.ts";
import { looseText, requiredText, text } from "./shapes/scalars.ts";
import type { Value } from "./shapes/shape.ts";
import { list, object, stringMap } from "./shapes/structures.ts";

/** What the kinds of CNIs and load balancers have in common. Most clusters serve none of them. */
export const ADD_ON = { isAddOn: true, isOnlyEvidence: true, isSeldomNeeded: true } as const;

const condition = object({ type: text, status: looseText });

/** The conditions of a custom resource. */
export const addOnConditions = lenient(list(condition));

/** YAML reads an unquoted `True` as a boolean, which loses its capital. */
export function hasCondition(conditions: Value<typeof addOnConditions>, type: string, status: boolean): boolean {
  return conditions.some((each) => each.type === type && each.status?.toLowerCase() === String(status));
}

export const labelSelectorShape = object({
  matchLabels: stringMap,
  matchExpressions: list(object({ key: requiredText, operator: requiredText, values: list(looseText) })),
});

/** A label selector as objects write it. An empty one matches everything. */
export type SelectorObject = Value<typeof labelSelectorShape>;
