import type { PortSpec, ServiceSpec } from "../../../resources/core/service-spec.ts";
import { isExternalName } from "../service-families.ts";
import { type Server, validatesFirst } from "./server.ts";
import { allocatesNodePorts, hasNodePortType, isExternallyReached, isSame, needsHealthCheck } from "./spec.ts";

// What the apiserver takes over from the stored Service, and what it drops, before it judges an update.

export function withDefaults(spec: ServiceSpec, server: Server): ServiceSpec {
  const typed = { ...spec, type: spec.type ?? "ClusterIP" };
  const hasLoadBalancerFields = server.release.minor >= 22;
  return {
    ...typed,
    ports: spec.ports?.map((port) => ({
      ...port,
      protocol: port.protocol ?? "TCP",
      targetPort: port.targetPort || port.port,
    })),
    externalTrafficPolicy: spec.externalTrafficPolicy ?? (isExternallyReached(typed, server) ? "Cluster" : undefined),
    allocateLoadBalancerNodePorts: hasLoadBalancerFields
      ? (spec.allocateLoadBalancerNodePorts ?? (spec.type === "LoadBalancer" || undefined))
      : undefined,
    loadBalancerClass: hasLoadBalancerFields ? spec.loadBalancerClass : undefined,
  };
}

/** For each minor release that got `withAllocatedValues` as a backport, the first patch release that has it. */
const FIRST_CARRYING_PATCH = new Map([
  [20, 11],
  [21, 5],
]);

/** An update that leaves an allocated value empty gets the old one. */
export function withAllocatedValues(
  spec: ServiceSpec,
  old: ServiceSpec,
  { release: { minor, patch } }: Server,
): ServiceSpec {
  if (minor < 20 || patch < (FIRST_CARRYING_PATCH.get(minor) ?? 0)) return spec;
  const claimed = new Set(spec.ports?.map(({ nodePort }) => nodePort));
  const inherit = (port: PortSpec): PortSpec => {
    const earlier = old.ports?.find(({ name }) => name === port.name)?.nodePort;
    return port.nodePort !== undefined || (claimed.has(earlier) && earlier !== undefined)
      ? port
      : { ...port, nodePort: earlier };
  };
  return {
    ...spec,
    ...(!isExternalName(old) &&
      !isExternalName(spec) && {
        clusterIP: spec.clusterIP ?? old.clusterIP,
        clusterIPs: spec.clusterIPs ?? old.clusterIPs,
      }),
    ...(allocatesNodePorts(old) && allocatesNodePorts(spec) && { ports: spec.ports?.map(inherit) }),
    ...(needsHealthCheck(old) &&
      needsHealthCheck(spec) && { healthCheckNodePort: spec.healthCheckNodePort ?? old.healthCheckNodePort }),
  };
}

/** A client may know only `clusterIP`, so the list follows it unless the list was changed too. */
export function withClusterIPsSynced(spec: ServiceSpec, old: ServiceSpec | undefined): ServiceSpec {
  const { clusterIP, clusterIPs } = spec;
  const ofSingular = clusterIP === undefined ? undefined : [clusterIP];
  if (!old) return { ...spec, clusterIPs: clusterIPs ?? ofSingular };
  if (clusterIP === old.clusterIP) return { ...spec, clusterIPs: clusterIPs ?? old.clusterIPs };
  return isSame(clusterIPs, old.clusterIPs) ? { ...spec, clusterIPs: ofSingular } : spec;
}

/** When the type changes, drops each field that the new type has no use for, unless the update also changes that field. */
export function withoutTypeFields(spec: ServiceSpec, old: ServiceSpec, server: Server): ServiceSpec {
  const wiped = (applies: boolean, ...fields: (keyof ServiceSpec)[]): object =>
    applies && fields.every((field) => isSame(spec[field], old[field]))
      ? Object.fromEntries(fields.map((field) => [field, undefined]))
      : {};
  const loses = (has: (each: ServiceSpec) => boolean): boolean => has(old) && !has(spec);
  const losesIPs = loses((each) => !isExternalName(each));
  const losesBalancer = loses(({ type }) => type === "LoadBalancer");
  const oldNodePorts = new Set(old.ports?.map(({ nodePort }) => nodePort));
  const hasNoNewNodePort = (spec.ports ?? []).every(
    ({ nodePort }) => nodePort === undefined || oldNodePorts.has(nodePort),
  );
  return {
    ...spec,
    ...wiped(losesIPs, "clusterIP", "clusterIPs"),
    ...wiped(losesIPs, "ipFamilies"),
    ...wiped(losesIPs, "ipFamilyPolicy"),
    ...(loses(hasNodePortType) &&
      hasNoNewNodePort && { ports: spec.ports?.map((port) => ({ ...port, nodePort: undefined })) }),
    ...wiped(
      loses((each) => isExternallyReached(each, server)),
      "externalTrafficPolicy",
    ),
    // Older releases drop it even where the update changes it.
    ...(validatesFirst(server) && loses(hasNodePortType) && { externalTrafficPolicy: undefined }),
    ...wiped(loses(needsHealthCheck), "healthCheckNodePort"),
    ...wiped(losesBalancer, "allocateLoadBalancerNodePorts"),
    ...wiped(losesBalancer, "loadBalancerClass"),
  };
}

/** Asking for SingleStack is enough to give up the second family. From 1.23 a list that was changed is left alone. */
export function trimmedToSingleStack(spec: ServiceSpec, old: ServiceSpec | undefined, server: Server): ServiceSpec {
  if (!old || spec.ipFamilyPolicy !== "SingleStack") return spec;
  const wasDualStack = old.ipFamilyPolicy?.endsWith("DualStack");
  const trimmed = (field: "clusterIPs" | "ipFamilies"): readonly string[] | undefined => {
    const shouldTrim = validatesFirst(server) ? wasDualStack : isSame(spec[field], old[field]);
    return shouldTrim ? spec[field]?.slice(0, 1) : spec[field];
  };
  return { ...spec, clusterIPs: trimmed("clusterIPs"), ipFamilies: trimmed("ipFamilies") };
}
