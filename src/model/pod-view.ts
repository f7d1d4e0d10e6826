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

/** Resolvers ignore further servers, and take a greater ndots as this one. */
export const MAX_NAME_SERVERS = 3;
export const MAX_NDOTS = 15;

/** The parts of /etc/resolv.conf that decide an answer. The domains are in lower case, without their last dot. */
export interface ResolvConf {
  readonly servers: readonly IP[];
  readonly searches: readonly string[];
  readonly ndots: number;
}

/** A line of /etc/hosts, with its names in lower case. */
export interface HostsEntry {
  readonly ip: IP;
  readonly names: readonly string[];
}

/** How a pod's containers look up names. */
export interface ResolverView {
  readonly conf: ResolvConf;
  readonly hosts: readonly HostsEntry[];
  /** Absent if the image has neither or both, or if the pod has several containers. */
  readonly libc?: "glibc" | "musl";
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
  /** Absent if it was not asked for. */
  readonly resolver?: ResolverView | Gap;
}

export type ViewPart = "variables" | "hosts" | "interfaces" | "listeners" | "resolver";

/** What to read inside one pod. */
export interface Look {
  readonly pod: Pod;
  readonly parts: ReadonlySet<ViewPart>;
  /** The byte order of its node, in which the kernel prints the addresses of sockets. */
  readonly isBigEndian: boolean;
}
