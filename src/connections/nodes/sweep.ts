// What is wrong inside a node for any pod, rather than for one connection. sweep-firewall.ts has the filter chains.
import { CIDRMap } from "../../address/cidr-map.ts";
import { type Family, fromNumber, type IP, parsedIPs } from "../../address/ip.ts";
import { oncePerObject, oncePerSnapshot } from "../../facts/fact.ts";
import { proxyOn } from "../../facts/nodes/agents.ts";
import {
  addressIn,
  carriagesFrom,
  doorsOf,
  type Machine,
  ownDataPath,
  type PodRange,
  podRanges,
} from "../../facts/nodes/transport.ts";
import { podsOnNode } from "../../facts/pods/on-node.ts";
import { serviceRanges } from "../../facts/ranges/service-ranges.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import { Node } from "../../resources/core/node.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { present, unique, uniqueBy } from "../../util/collections.ts";
import { bridgeBypass, forwardingOff, oversizedPods, type SettingFault, strictReversePath } from "./kernel-settings.ts";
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

  const sourceOf = ({ family }: IP): IP | undefined =>
    doorsOf(machine, cluster).find(({ ip }) => ip.family === family)?.ip;
  const outcomes = [...ofOthers.map(({ owner, ip }) => ({ ...toPods(owner, ip), source: sourceOf(ip) })), ...ofOwn].map(
    (to) => routeFault(machine, to, cluster),
  );
  // Only the node's own programs need a route for a Service, and most nodes have none of a second family.
  const forServices = ofServices
    .map((to) => routeFault(machine, to, cluster))
    .filter((each) => each && "kind" in each && each.kind !== "missing");
  return surveyOf([...outcomes, ...forServices]);
});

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
