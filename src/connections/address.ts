// Who takes a connection to an IP: a Service, a node, a pod, or something outside the cluster.
import type { IP } from "../address/ip.ts";
import { nodesListing, podsListing } from "../facts/ip-holders.ts";
import { isLivePod } from "../facts/pods/liveness.ts";
import { servicesHolding } from "../facts/services/service-allocations.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { AskedPort } from "../model/trace.ts";
import { isFinished, type Pod } from "../resources/core/pod.ts";
import { Service } from "../resources/core/service.ts";
import { flatMap } from "../util/collections.ts";
import { outOfCluster } from "./arrive.ts";
import { toPods } from "./direct.ts";
import { faultsAt, type Leg, portOf, stops, threatening, usableBy, withStep } from "./leg.ts";
import { isLoopback, toLoopback, toNode } from "./machine.ts";
import { atClusterIP } from "./outside.ts";
import { type Door, outerDoorsAt, portsAsked, throughDoors } from "./service/dialled-port.ts";
import { whyMachinesAreUnread, whyVacant } from "./vacant-address.ts";

export function toAddresses(leg: Leg, ips: readonly IP[], port: AskedPort, cluster: Snapshot): Leg[] {
  if (ips.every(isLoopback)) return [toLoopback(leg, ips, port, cluster)];
  return flatMap(usableBy(leg.client, ips), (ip) => toAddress(leg, ip, port, cluster));
}

/** Finds who takes an address, in the order in which a node does. */
export function toAddress(start: Leg, ip: IP, port: AskedPort, cluster: Snapshot): Leg[] {
  const leg = { ...start, address: ip };
  const holders = servicesHolding(ip, cluster).map((service): Door => ({ service, entrance: "ClusterIP" }));
  if (holders.length > 0) return throughDoors(leg, holders, port, cluster).map(atClusterIP);

  const nodes = nodesListing(ip, cluster);
  const node = nodes.find(({ ready }) => ready?.status === "True") ?? nodes[0];
  const doors = outerDoorsAt(ip.text, cluster);
  // A node whose address is also a Service's keeps all other ports.
  const isOfService = node ? doors.some((door) => portsAsked(door, port).length > 0) : doors.length > 0;
  if (isOfService) return throughDoors(leg, doors, port, cluster, node);
  if (node) return toNode(leg, node, ip, port, cluster);

  const pod = podAt(ip, cluster);
  if (pod) return toPods(leg, [pod], port, cluster, ip);
  const vacancy = whyVacant(ip, cluster);
  if (!vacancy) return outOfCluster({ ...leg, port: portOf(port) }, cluster);
  const open = withStep(leg, "service", { values: [`nothing is known to have ${ip.text}`], faults: [vacancy] });
  const mayBeOutside = !cluster.provesAbsence(Service) && !stops(vacancy) && !whyMachinesAreUnread(cluster);
  return mayBeOutside ? asIfOutside(open, port, cluster) : [open];
}

/** Only a Service that was not read could have the address. The client's policies are shown for the case that none has. */
function asIfOutside(leg: Leg, port: AskedPort, cluster: Snapshot): Leg[] {
  return outOfCluster({ ...leg, port: portOf(port) }, cluster).map((outside) => {
    const step = outside.steps["egress-policy"];
    const faults = faultsAt(outside, "egress-policy").map((fault) => (stops(fault) ? threatening(fault) : fault));
    return { ...leg, steps: { ...leg.steps, "egress-policy": step && { ...step, faults } } };
  });
}

/** The pod that has an address of the pod network. One that has finished has given its address back. */
export function podAt(ip: IP, cluster: Snapshot): Pod | undefined {
  const pods = podsListing(ip.text, cluster).filter((pod) => !pod.hostNetwork && !isFinished(pod));
  return pods.find((pod) => isLivePod(pod, cluster)) ?? pods[0];
}
