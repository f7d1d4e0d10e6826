// How a client comes to a proxy, when it has dialled a name or an address that only outside DNS ties to that proxy.
import { parseIP } from "../../address/ip.ts";
import { nodeOf } from "../../facts/pods/liveness.ts";
import { type Entry, runsInCloud } from "../../facts/routes/entries.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import { isInternal } from "../../replay/routes/cloud.ts";
import type { Service } from "../../resources/core/service.ts";
import { flatMap, present, unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { toAddress } from "../address.ts";
import { undecided } from "../fault.ts";
import { faultsAt, type Leg, type Port, usableBy, withStep } from "../leg.ts";
import { toServiceFromOutside } from "../outside.ts";
import { outerDoorsAt, throughDoors } from "../service/dialled-port.ts";

export function isAtEntry({ service, backends = [] }: Leg, { services, pods }: Entry): boolean {
  return (service !== undefined && services.includes(service)) || backends.some(({ pod }) => pod && pods.includes(pod));
}

/**
 * It takes the addresses in the statuses if they lead to the proxy, then its Services, and then the ports of its nodes.
 * `dialled` is the leg as it went without knowing of the proxy, and `start` a new one of the same client.
 */
export function waysIn(dialled: Leg, start: Leg, entry: Entry, port: Port, cluster: Snapshot): Leg[] {
  const { outsideName, lookups, steps } = dialled;
  const leg = {
    ...start,
    outsideName,
    lookups,
    steps: { ...start.steps, name: steps.name && { ...steps.name, values: [] } },
  };
  const byNodePort = entry.services.filter(({ nodePorts }) => nodePorts.includes(port.number));
  const ways = [
    () => flatMap(byNodePort, (service) => toServiceFromOutside(leg, service, port, cluster)),
    () => byAddresses(leg, entry.addresses, entry, port, cluster),
    () => flatMap(servicesForOutside(entry, port), (service) => toServiceFromOutside(leg, service, port, cluster)),
    () => byAddresses(leg, nodeAddresses(entry, port, cluster), entry, port, cluster),
  ];
  for (const way of ways) {
    const legs = way();
    if (legs.length > 0) return withName(legs, dialled, entry);
  }
  return withName([unseenWay(leg, dialled, entry)], dialled, entry);
}

function byAddresses(leg: Leg, addresses: readonly string[], entry: Entry, port: Port, cluster: Snapshot): Leg[] {
  const ips = usableBy(leg.client, present(addresses.map(parseIP)));
  const doors = flatMap(addresses, (name) => (parseIP(name) ? [] : outerDoorsAt(name, cluster)));
  const legs = [...flatMap(ips, (ip) => toAddress(leg, ip, port, cluster)), ...throughDoors(leg, doors, port, cluster)];
  // A status can give a ClusterIP, which is no way in from outside.
  const isWayIn = ({ client, way }: Leg): boolean => !client.isOutside || way?.entrance !== "ClusterIP";
  return legs.filter((each) => isAtEntry(each, entry) && isWayIn(each));
}

function servicesForOutside({ services }: Entry, { number }: Port): Service[] {
  const open = services.filter(
    ({ type, externalIPs }) => type === "LoadBalancer" || type === "NodePort" || externalIPs.length > 0,
  );
  return open.filter(({ ports }) => ports.some(({ port }) => port === number));
}

function nodeAddresses({ pods }: Entry, { number }: Port, cluster: Snapshot): string[] {
  const onHosts = pods.filter(({ hostNetwork, ports }) =>
    ports.declared.some((each) => (hostNetwork ? each.number : each.hostPort) === number),
  );
  return unique(onHosts.flatMap((pod) => hostIPs(nodeOf(pod, cluster)?.addresses ?? [])[0]?.text ?? []));
}

/** The client's own policies still apply to a way that leads out of the cluster. */
function unseenWay(leg: Leg, dialled: Leg, entry: Entry): Leg {
  const { addresses, ingresses } = entry;
  const isOnInternet = dialled.client.isOutside && !dialled.client.ip;
  const because = `${entry.name} is internal, so only a client in its own network gets there`;
  const faults =
    isOnInternet && runsInCloud(entry) && ingresses.some(isInternal)
      ? [{ ...undecided("addresses", because), remedy: "Give the client's IP in place of outside." }]
      : [];
  const where = addresses.length > 0 ? `, at ${listed(addresses)},` : "";
  const steps = {
    name: leg.steps.name,
    service: { values: [`the way to the proxy${where} is not among the cluster's objects`], faults, isUnseen: true },
    "egress-policy": dialled.steps["egress-policy"],
    nodes: dialled.client.isOutside || faultsAt(dialled, "nodes").length === 0 ? undefined : dialled.steps.nodes,
  };
  return { ...leg, steps, leavesCluster: true };
}

function withName(legs: readonly Leg[], { outsideName }: Leg, entry: Entry): Leg[] {
  const step =
    outsideName === undefined
      ? undefined
      : { values: [`${outsideName} is taken to lead to ${entry.name}`], isUnseen: true };
  return legs.map((leg) => (step ? withStep(leg, "name", step) : leg));
}
