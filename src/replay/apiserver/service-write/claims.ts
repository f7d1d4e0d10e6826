import { parseIP, texts } from "../../../address/ip.ts";
import { NEW_NODE_PORT, newIP, type ServiceSpec } from "../../../resources/core/service-spec.ts";
import { listed } from "../../../util/words.ts";
import { isAllocatable } from "../service-allocation.ts";
import { isExternalName } from "../service-families.ts";
import { Refusal } from "./refusal.ts";
import type { Server } from "./server.ts";
import { allocatesNodePorts, hasNodePortType, isHeadless, needsHealthCheck } from "./spec.ts";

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

/** Gives a Service an IP in each family for which it has none yet, and checks those that it asks for. */
export function withClusterIPs(spec: ServiceSpec, old: ServiceSpec | undefined, server: Server): ServiceSpec {
  const isFresh = !old || isExternalName(old);
  if (isExternalName(spec) || isHeadless(spec) || (!isFresh && isHeadless(old))) return spec;
  const clusterIPs = (spec.ipFamilies ?? []).map((family, index) => spec.clusterIPs?.[index] ?? newIP(family));
  for (const ip of clusterIPs.slice(heldIPs(old).length).flatMap((text) => parseIP(text) ?? [])) {
    const ranges = server.ranges?.filter(({ family }) => family === ip.family);
    if (ranges?.every((range) => !isAllocatable(range, ip)))
      throw new Refusal(
        `ClusterIP ${ip.text} is not a usable address of ${listed(texts(ranges))}`,
        "Choose one inside, or leave it out to get a free one.",
      );
    requireFree("ClusterIP", ip.text, server);
  }
  return { ...spec, clusterIP: clusterIPs[0], clusterIPs };
}

export function withNodePorts(spec: ServiceSpec, old: ServiceSpec | undefined, server: Server): ServiceSpec {
  for (const port of heldNodePorts(spec))
    if (!heldNodePorts(old).includes(port)) requireFree("node port", String(port), server);
  const needsNewCheck = needsHealthCheck(spec) && !(old && needsHealthCheck(old));
  return {
    ...spec,
    ...(allocatesNodePorts(spec) && {
      ports: spec.ports?.map((port) => ({ ...port, nodePort: port.nodePort ?? NEW_NODE_PORT })),
    }),
    ...(needsNewCheck && { healthCheckNodePort: spec.healthCheckNodePort ?? NEW_NODE_PORT }),
  };
}
