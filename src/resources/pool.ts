import { derived } from "./derived.ts";

/** What the `pool-*` rules report on: any object that defines a range of addresses, whatever its own kind. */
export const AnyPool = derived({ kind: "Pool", singular: "pool", plural: "pools" });

/** Stands in for the object of a range that only a flag or a default defines. It is named by its CIDR. */
export const BareRange = derived({ kind: "Range", singular: "range", plural: "ranges" });
