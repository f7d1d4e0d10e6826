import type { IP } from "../address/ip.ts";
import type { AddressVariable } from "../resources/core/pod-containers.ts";
import type { Pod } from "../resources/core/pod.ts";
import type { Gap } from "./source.ts";

export interface VariableValue extends AddressVariable {
  readonly container: string;
  readonly ips: readonly IP[];
}

/** A socket that takes connections or datagrams. */
export interface Listener {
  readonly protocol: "TCP" | "UDP";
  readonly ip: IP;
  readonly port: number;
}

/** An address on one of a pod's interfaces. */
export interface InterfaceIP {
  readonly ip: IP;
  /** Absent if the kernel's tables do not show which one has it. */
  readonly interface?: string;
}

/** What a pod's containers see of its addresses. */
export interface PodView {
  readonly variables: readonly VariableValue[];
  /** Why some container's variables are missing from those. */
  readonly variablesGap?: Gap;
  /** What the managed /etc/hosts maps the pod's name to. Absent where the pod has no such file. */
  readonly hosts?: { readonly ips: readonly IP[] } | Gap;
  /** Absent if they were not asked for, and for a hostNetwork pod. */
  readonly interfaceIPs?: readonly InterfaceIP[] | Gap;
  /** Absent if they were not asked for. */
  readonly listeners?: readonly Listener[] | Gap;
}

export type ViewPart = "variables" | "hosts" | "interfaces" | "listeners";

/** What to read inside one pod. */
export interface Look {
  readonly pod: Pod;
  readonly parts: ReadonlySet<ViewPart>;
  /** The byte order of its node, in which the kernel prints the addresses of sockets. */
  readonly isBigEndian: boolean;
}
