// Where a node sends the connections to Services, whichever program has written its rules.
import { optionalGap } from "../shapes/gap.ts";
import type { Value } from "../shapes/shape.ts";
import { object } from "../shapes/structures.ts";

export const serviceRules = object({
  /** Why the node may have rules that are not here. */
  gap: optionalGap,
});
export type ServiceRules = Value<typeof serviceRules>;
