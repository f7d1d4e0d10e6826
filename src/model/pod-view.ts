import type { IP } from "../address/ip.ts";
import type { AddressVariable } from "../resources/core/pod-containers.ts";
import type { Gap } from "./source.ts";

export interface VariableValue extends AddressVariable {
  readonly container: string;
  readonly ips: readonly IP[];
}

/** What a pod's containers see of its addresses. */
export interface PodView {
  readonly variables: readonly VariableValue[];
  /** Why some container's variables are missing from those. */
  readonly variablesGap?: Gap;
  /** What the managed /etc/hosts maps the pod's name to. Absent where the pod has no such file. */
  readonly hosts?: { readonly ips: readonly IP[] } | Gap;
}

export type ViewPart = "variables" | "hosts";
