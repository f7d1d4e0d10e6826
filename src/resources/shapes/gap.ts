import { optional } from "./modifiers.ts";
import { choice, requiredText } from "./scalars.ts";
import { isRecord, isUnset, type Shape, type Value } from "./shape.ts";
import { object } from "./structures.ts";

/** Why a part of what the plugin has asked a machine is missing. */
export const gapFields = object({
  code: choice(["forbidden", "failed", "not-applicable"], "a code"),
  reason: requiredText,
});

export const optionalGap = optional(gapFields);

/** A part that was read, the reason why it could not be, or nothing if it was not asked for. */
export function orGap<T>(shape: Shape<T>): Shape<T | Value<typeof gapFields> | undefined> {
  const shapeOf = (raw: unknown): Shape<T | Value<typeof gapFields>> =>
    isRecord(raw) && "code" in raw ? gapFields : shape;
  return {
    read: (raw) => (isUnset(raw) ? undefined : shapeOf(raw).read(raw)),
    // An empty list says that there is nothing, which must not be saved as if nobody had looked.
    save: (raw) => (Array.isArray(raw) && raw.length === 0 ? raw : shapeOf(raw).save(raw)),
  };
}
