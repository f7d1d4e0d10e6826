import type { IP } from "../address/ip.ts";
import { ADDRESS_FIELDS } from "./core/pod-containers.ts";
import { briefMetadata, identity, namespaceOf } from "./metadata.ts";
import { type ObjectOf, resource } from "./resource.ts";
import { ipText } from "./shapes/addresses.ts";
import { optionalGap, orGap } from "./shapes/gap.ts";
import { optional } from "./shapes/modifiers.ts";
import { choice, requiredNumber, requiredText, text } from "./shapes/scalars.ts";
import type { Value } from "./shapes/shape.ts";
import { list, object } from "./shapes/structures.ts";

const variableValue = object({
  container: requiredText,
  name: requiredText,
  field: choice(ADDRESS_FIELDS, "a field of a pod's status"),
  ips: list(ipText),
});
export type VariableValue = Value<typeof variableValue>;

/** A socket that takes connections or datagrams. */
export type Listener = Value<typeof listener>;
const listener = object({ protocol: choice(["TCP", "UDP"], "a protocol"), ip: ipText, port: requiredNumber });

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
export type ResolvConf = Value<typeof resolvConf>;
const resolvConf = object({ servers: list(ipText), searches: list(requiredText), ndots: requiredNumber });

/** A line of /etc/hosts, with its names in lower case. */
export type HostsEntry = Value<typeof hostsEntry>;
const hostsEntry = object({ ip: ipText, names: list(requiredText) });

/** How a pod's containers look up names. */
export type ResolverView = Value<typeof resolverView>;
const resolverView = object({
  conf: resolvConf,
  hosts: list(hostsEntry),
  /** Absent if the image has neither or both, or if the pod has several containers. */
  libc: optional(choice(["glibc", "musl"], "a C library")),
});

/**
 * What `--exec` has seen in the containers of the pod with this name. This is no kind of Kubernetes, but it is read and
 * saved as one, so that a snapshot keeps it. A part that was not asked for is absent.
 */
export type PodView = ObjectOf<typeof PodView>;
export const PodView = resource({
  group: "network-inspect",
  versions: ["v1"],
  kind: "PodView",
  apiName: "podviews",
  isNamespaced: true,
  isOnlyEvidence: true,
  isSeldomNeeded: true,
  singular: "view inside a pod",
  plural: "views inside pods",
  shape: object({
    metadata: briefMetadata,
    variables: list(variableValue),
    /** Why some container's variables are missing from those. */
    variablesGap: optionalGap,
    /** What the managed /etc/hosts maps the pod's name to. Absent where the pod has no such file. */
    hosts: orGap(object({ ips: list(ipText) })),
    /** Absent for a hostNetwork pod. */
    interfaceIPs: orGap(list(object({ ip: ipText, interface: text }))),
    listeners: orGap(list(listener)),
    resolver: orGap(resolverView),
  }),
  slim: ({ metadata, ...seen }) => ({
    kind: "PodView",
    ...identity(metadata),
    namespace: namespaceOf(metadata),
    ...seen,
  }),
});
