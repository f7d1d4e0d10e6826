import { optional } from "./modifiers.ts";
import { choice, requiredText } from "./scalars.ts";
import { object } from "./structures.ts";

/** Why a part of what the plugin has asked a machine is missing. */
export const gapFields = object({
  code: choice(["forbidden", "failed", "not-applicable"], "a code"),
  reason: requiredText,
});

export const optionalGap = optional(gapFields);
