import type { Plan, RangeUse } from "./types.ts";

/** Where the CNI ignores podCIDRs, they mean nothing. Nor does the cluster CIDR, once the real pools are known. */
export function isIgnored({ type }: RangeUse, { podCIDRs, ranges }: Plan): boolean {
  if (podCIDRs !== "ignored") return false;
  return type === "pod" || (type === "cluster" && ranges.some((other) => other.type === "pool"));
}
