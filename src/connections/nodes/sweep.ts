// What is wrong inside a node for any pod, rather than for one connection. sweep-firewall.ts has the filter chains.
import { CIDRMap } from "../../address/cidr-map.ts";
import { type Family, fromNumber, type IP, parsedIPs } from "../../address/ip.ts";
import { oncePerObject, oncePerSnapshot } from "../../facts/fact.ts";
import { proxyOn } from "../../facts/nodes/agents.ts";
import {
  addressIn,
  carriagesFrom,
  carriageTo,
  doorsOf,
  type Machine,
  ownDataPath,
  type PodRange,
  podRanges,
  underlayAddress,
} from "../../facts/nodes/transport.ts";
import { podsOnNode } from "../../facts/pods/on-node.ts";
import { serviceRanges } from "../../facts/ranges/service-ranges.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import { Node } from "../../resources/core/node.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { present, unique, uniqueBy } from "../../util/collections.ts";
import { bridgeBypass, forwardingOff, oversizedPods, type SettingFault, strictReversePath } from "./kernel-settings.ts";
import { tunnelRouteFault } from "./passage.ts";
import { type Destination, routeFault, type RouteFault } from "./routes.ts";

/** What one kind of check has found on a node, and why it may have missed more. */
export interface Survey<T> {
  readonly faults: readonly T[];
  readonly gap?: Gap;
}

export function surveyOf<T extends { readonly because: string }>(
  outcomes: readonly (T | Gap | undefined)[],
): Survey<T> {
  const found = present(outcomes);
  const faults = found.filter((each): each is T => "because" in each);
  return { faults: uniqueBy(faults, ({ because }) => because), gap: found.find((each): each is Gap => "code" in each) };
}

const rangesByAddress = oncePerSnapshot((cluster) => {
  const ranges = new CIDRMap<PodRange>();
  for (const range of podRanges(cluster)) ranges.set(range.cidr, range);
  return ranges;
});

/** The routes to the pods of other nodes, to its own, and to the Services. */
export const surveyRoutes = oncePerObject((machine: Machine, cluster): Survey<RouteFault> => {
  const { node, network } = machine;
  const toPods = (owner: Node, ip: IP): Destination => ({ ip, owner, what: `the pods of ${owner.name}`, isPod: true });
  // A route for a part of a range would not show at the address that stands for all of it.
  const parts = network.routes.flatMap(({ cidr }) =>
    rangesByAddress(cluster)
      .around(cidr)
      .map(({ owner }) => ({ owner, ip: addressIn(cidr) })),
  );
  const ofOthers = [...podRanges(cluster), ...parts].filter(({ owner }) => owner.name !== node.name);
  const running = podsOnNode(node, cluster).filter((pod) => !pod.hostNetwork && pod.isReady && !pod.isTerminating);
  const ofOwn = running.flatMap((pod) =>
    parsedIPs(pod.podIPs).map((ip): Destination => ({
      ip,
      owner: node,
      pod,
      what: `pod ${qualifiedName(pod)}`,
      isPod: true,
    })),
  );
  const families = unique(podRanges(cluster).map(({ cidr }) => cidr.family));
  const ofServices = (serviceRanges(cluster)?.ranges ?? [])
    .filter(({ family }) => families.includes(family) && proxyOn(node, cluster).names.length > 0)
    .map(({ family, first }): Destination => ({
      ip: fromNumber(family, first + 1n),
      what: "the Services",
      isPod: false,
      isService: true,
    }));

  // A policy rule can depend on the source, for which some pod stands.
  const sourceOf = ({ family }: IP): IP | undefined =>
    [...doorsOf(machine, cluster), ...podRanges(cluster)].find(({ ip }) => ip.family === family)?.ip;
  const sources = new Map(
    uniqueBy([...ofOthers, ...ofOwn], ({ ip }) => ip.family).map(({ ip }) => [ip.family, sourceOf(ip)]),
  );
  const destinations = [...ofOthers.map(({ owner, ip }) => toPods(owner, ip)), ...ofOwn];
  const tunnelled = carriagesFrom(machine, cluster).some(({ tunnel }) => tunnel) ? ofOthers : [];
  return surveyOf([
    ...destinations.map((to) => routeFault(machine, { ...to, source: sources.get(to.ip.family) }, cluster)),
    ...tunnelled.map(({ owner, ip }) => tunnelRouteFault(machine, owner, carriageTo(machine, owner, ip), cluster)),
    ...ofServices.map((to) =>
      ofServiceRange(node, routeFault(machine, { ...to, source: underlayAddress(node, to.ip.family) }, cluster)),
    ),
  ]);
});

/**
 * A Service's address is replaced before a pod's packet is routed. Only the node's own programs need some route for it,
 * and most nodes have none of a second family.
 */
function ofServiceRange(node: Node, fault: RouteFault | Gap | undefined): RouteFault | undefined {
  if (!fault || "code" in fault) return undefined;
  if (fault.kind === "leads nowhere")
    return { ...fault, because: `${fault.because}, so its own programs cannot dial them` };
  if (fault.kind !== "foreign" || fault.effect !== "blocks") return undefined;
  const because = `node ${node.name} has the route "${fault.reported}" over the Services' range, so a Service can hide a host there`;
  return { ...fault, effect: "threatens", because };
}

/** Where another data path may carry the pods' packets, what would stop them in the kernel proves nothing. */
export function unlessBypassed<T extends object>(
  outcome: T | undefined,
  machine: Machine,
  cluster: Snapshot,
): T | Gap | undefined {
  const agent = outcome && ownDataPath(machine, cluster);
  if (agent === undefined) return outcome;
  return {
    code: "not-applicable",
    reason: `${agent} can forward the pods' packets past the kernel's settings and chains`,
  };
}

function familiesWithPods(machine: Machine, cluster: Snapshot): Family[] {
  return unique(doorsOf(machine, cluster).map(({ ip }) => ip.family));
}

export const surveyForwarding = oncePerObject((machine: Machine, cluster): Survey<SettingFault> => {
  const usesNetfilter = proxyOn(machine.node, cluster).names.length > 0;
  const outcomes = familiesWithPods(machine, cluster).flatMap((family) => {
    const doors = doorsOf(machine, cluster).filter(({ ip }) => ip.family === family);
    const ways = carriagesFrom(machine, cluster).filter(({ ip }) => ip.family === family);
    const off = forwardingOff(machine, family, present([...ways, ...doors].map(({ link }) => link)));
    return [off, ...doors.map(({ link }) => (usesNetfilter ? bridgeBypass(machine, link, family) : undefined))];
  });
  return surveyOf([
    ...outcomes.map((each) => unlessBypassed(each, machine, cluster)),
    strictReversePath(machine, cluster),
  ]);
});

export const surveyMTU = oncePerObject((machine: Machine, cluster): Survey<SettingFault> => {
  const [largest] = doorsOf(machine, cluster).toSorted((a, b) => b.link.mtu - a.link.mtu);
  // The MTU of an interface that a wrong route leads into says nothing.
  const hasWrongRoute = (owner: Node, ip: IP): boolean =>
    "because" in (routeFault(machine, { ip, owner, what: "", isPod: true }, cluster) ?? {});
  const ways = carriagesFrom(machine, cluster).filter(({ owner, ip }) => !hasWrongRoute(owner, ip));
  return surveyOf(ways.map((way) => largest && oversizedPods(machine, largest.link, way, way.ip.family, cluster)));
});
