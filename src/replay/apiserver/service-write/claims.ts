import { parseIP, texts } from "../../../address/ip.ts";
import { NEW_NODE_PORT, newIP, type PortSpec, type ServiceSpec } from "../../../resources/core/service-spec.ts";
import { listed } from "../../../util/words.ts";
import { isAllocatable } from "../service-allocation.ts";
import { isExternalName } from "../service-families.ts";
import { Refusal, refuseIf } from "./refusal.ts";
import type { Server } from "./server.ts";
import { allocatesNodePorts, familyOf, hasNodePortType, isHeadless, needsHealthCheck } from "./spec.ts";

export function heldIPs(spec: ServiceSpec | undefined): string[] {
  const ips = !spec || isExternalName(spec) || isHeadless(spec) ? [] : (spec.clusterIPs ?? []);
  return ips.map((ip) => parseIP(ip)?.text ?? ip);
}

export function heldNodePorts(spec: ServiceSpec | undefined): number[] {
  const ports =
    spec && hasNodePortType(spec)
      ? [...(spec.ports ?? []).map(({ nodePort }) => nodePort), spec.healthCheckNodePort]
      : [];
  return ports.filter((port) => port !== undefined);
}

function requireFree(what: string, value: string, { holderOf }: Server): void {
  const holder = holderOf(value);
  if (holder !== undefined)
    throw new Refusal(`${what} ${value} is taken by ${holder}`, "Choose another, or leave it out to get a free one.");
}

/** Requires an open range that has this ClusterIP or, for one that is yet to be allocated, any of its family. */
function requireRange(text: string, { ranges, closedRanges = [] }: Server): void {
  if (!ranges) return;
  const ip = parseIP(text);
  const ofFamily = ranges.filter(({ family }) => family === familyOf(text));
  const fitting = ofFamily.filter((range) => !ip || isAllocatable(range, ip));
  if (ip && fitting.length === 0)
    throw new Refusal(
      `ClusterIP ${ip.text} is not a usable address of ${listed(texts(ofFamily))}`,
      "Choose one inside, or leave it out to get a free one.",
    );
  const closures = fitting.map((range) => closedRanges.find(({ cidr }) => cidr.text === range.text));
  const [closed] = closures;
  if (!closed || closures.includes(undefined)) return;
  throw new Refusal(
    `${closed.cidr.text} gives out no ${ip ? `ClusterIP such as ${ip.text}` : "more ClusterIPs"}, because ${closed.because}`,
    ip ? "Choose one of another range, or leave it out to get a free one." : "Add a ServiceCIDR of that family first.",
  );
}

function requireRoom(family: string, { ranges = [], isFull }: Server): void {
  if (!isFull(family)) return;
  throw new Refusal(
    `every ClusterIP of ${listed(texts(ranges.filter((range) => range.family === family)))} is taken`,
    "Delete a Service that is not needed, or add a ServiceCIDR of that family.",
  );
}

/** Gives a Service an IP in each family for which it has none yet, and checks those that it asks for. */
export function withClusterIPs(spec: ServiceSpec, old: ServiceSpec | undefined, server: Server): ServiceSpec {
  const isFresh = !old || isExternalName(old);
  if (isExternalName(spec) || isHeadless(spec) || (!isFresh && isHeadless(old))) return spec;
  const clusterIPs = (spec.ipFamilies ?? []).map((family, index) => spec.clusterIPs?.[index] ?? newIP(family));
  for (const text of clusterIPs.slice(heldIPs(old).length)) {
    const ip = parseIP(text);
    requireRange(text, server);
    if (ip) requireFree("ClusterIP", ip.text, server);
    else requireRoom(familyOf(text) ?? "", server);
  }
  return { ...spec, clusterIP: clusterIPs[0], clusterIPs };
}

export function withNodePorts(given: ServiceSpec, old: ServiceSpec | undefined, server: Server): ServiceSpec {
  const spec = !old && hasNodePortType(given) ? withSharedNodePorts(given) : given;
  for (const port of heldNodePorts(spec))
    if (!heldNodePorts(old).includes(port)) requireFree("node port", String(port), server);
  const needsNewCheck = needsHealthCheck(spec) && !(old && needsHealthCheck(old));
  checkHealthCheckPort(spec, old, needsNewCheck);
  return {
    ...spec,
    ...(allocatesNodePorts(spec) && {
      ports: spec.ports?.map((port) => ({ ...port, nodePort: port.nodePort ?? NEW_NODE_PORT })),
    }),
    ...(needsNewCheck && { healthCheckNodePort: spec.healthCheckNodePort ?? NEW_NODE_PORT }),
  };
}

/**
 * In a new Service, entries with one port number share the first node port that any of them names. No other entries may
 * share one, although an update would allow that for different protocols.
 */
function withSharedNodePorts(spec: ServiceSpec): ServiceSpec {
  const { ports = [] } = spec;
  const sharedBy = (number: number): number | undefined =>
    ports.find(({ port, nodePort }) => port === number && nodePort !== undefined)?.nodePort;
  for (const { port, nodePort } of ports) {
    const rival = ports.find((other) => nodePort !== undefined && other.nodePort === nodePort && other.port !== port);
    refuseIf(rival, `ports ${port} and ${rival?.port ?? ""} have one node port`, "Give each its own.");
  }
  const filled = (entry: PortSpec): PortSpec => ({ ...entry, nodePort: entry.nodePort ?? sharedBy(entry.port) });
  return allocatesNodePorts(spec) ? { ...spec, ports: spec.ports?.map(filled) } : spec;
}

/** The health check takes its port from the same pool, and nothing is released until the write is over. */
function checkHealthCheckPort(spec: ServiceSpec, old: ServiceSpec | undefined, isNewCheck: boolean): void {
  const usesNodePort = (each: ServiceSpec | undefined, number: number | undefined): boolean =>
    number !== undefined && number !== NEW_NODE_PORT && (each?.ports ?? []).some(({ nodePort }) => nodePort === number);
  const wanted = isNewCheck ? spec.healthCheckNodePort : undefined;
  refuseIf(
    usesNodePort(spec, wanted) || usesNodePort(old, wanted),
    `healthCheckNodePort ${wanted ?? ""} is also the node port of one of its ports`,
    "Choose another, or leave it out to get a free one.",
  );
  refuseIf(
    hasNodePortType(spec) && usesNodePort(spec, old?.healthCheckNodePort),
    `node port ${old?.healthCheckNodePort ?? ""} is taken by the Service's own health check`,
    "Choose another, or leave it out to get a free one.",
  );
}
