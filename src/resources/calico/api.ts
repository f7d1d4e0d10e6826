import type { Resource, SlimObject } from "../resource.ts";

export interface CalicoAPI {
  readonly group: string;
  readonly versions: readonly string[];
}

/** Calico's own store comes first. Beside it the second group is only a view, but from 3.32 it can be the store. */
const STORE: CalicoAPI = { group: "crd.projectcalico.org", versions: ["v1"] };
const V3: CalicoAPI = { group: "projectcalico.org", versions: ["v3"] };

/** One kind, as each of the two API groups serves it. */
export type InBothGroups<T extends SlimObject> = readonly [store: Resource<T>, v3: Resource<T>];

export function inBothGroups<T extends SlimObject>(
  declare: (api: CalicoAPI, isV3: boolean) => Resource<T>,
): InBothGroups<T> {
  return [declare(STORE, false), declare(V3, true)];
}
