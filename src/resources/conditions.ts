import type { Time } from "../util/time.ts";
import { converted } from "./shapes/modifiers.ts";
import { looseText, text, time } from "./shapes/scalars.ts";

export interface Condition {
  readonly status: string;
  readonly since?: Time;
  readonly reason?: string;
  readonly message?: string;
}

/** YAML reads an unquoted `True` as a boolean, which loses its capital. */
const conditionStatus = converted(looseText, (status = "Unknown") => {
  if (status === "true") return "True";
  return status === "false" ? "False" : status;
});

/** The fields that the conditions of pods and of nodes share. */
export const conditionFields = {
  type: [1, text],
  status: [2, conditionStatus],
  lastTransitionTime: [4, time],
} as const;

interface RawCondition {
  readonly type: string | undefined;
  readonly status: string;
  readonly lastTransitionTime: Time | undefined;
  readonly reason?: string;
  readonly message?: string;
}

export function findCondition(conditions: readonly RawCondition[], type: string): Condition | undefined {
  const found = conditions.find((each) => each.type === type);
  if (!found) return undefined;
  return { status: found.status, since: found.lastTransitionTime, reason: found.reason, message: found.message };
}
