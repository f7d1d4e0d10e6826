// What is different for a client outside the cluster.
import { isPrivate, parsedIPs, parseIP, texts } from "../address/ip.ts";
import { nodesListing } from "../facts/ip-holders.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { AskedPort, HopID } from "../model/trace.ts";
import type { Service } from "../resources/core/service.ts";
import { qualifiedName } from "../resources/reference.ts";
import { blocks, undecided } from "./fault.ts";
import { isStopped, type Leg, withStep } from "./leg.ts";
import { type Door, outerDoorsAt, portsAsked, stoppedAt, throughDoors } from "./service/dialled-port.ts";
import { atService } from "./service/for-client.ts";
import { pendingLoadBalancer } from "./service/load-balancer.ts";

/** A client outside takes the way that is meant for it. */
export function toServiceFromOutside(leg: Leg, service: Service, port: AskedPort, cluster: Snapshot): Leg[] {
  const byNodePort: Door = { service, entrance: "node port" };
  const namesNodePort = port.number !== undefined && portsAsked(byNodePort, port).length > 0;
  if (namesNodePort) return throughDoors(leg, [byNodePort], port, cluster);

  const addresses = [...(service.loadBalancer?.addresses ?? []), ...texts(parsedIPs(service.externalIPs))];
  const legs = addresses.flatMap((text) => {
    const ip = parseIP(text);
    const all = outerDoorsAt(ip?.text ?? text.toLowerCase(), cluster);
    const own = all.filter((door) => door.service === service);
    // Another Service that has the same address and port may get the connection instead.
    const doors = own.some((door) => portsAsked(door, port).length > 0) ? all : own;
    const node = ip && nodesListing(ip, cluster)[0];
    return throughDoors({ ...leg, address: ip }, doors, port, cluster, node).filter((each) => each.service === service);
  });
  if (legs.length > 0) return legs;

  const pending = pendingLoadBalancer(service, cluster);
  if (pending) return [stoppedAt(leg, service, atService(service, pending, cluster))];
  if (service.nodePorts.length === 0) {
    const because = `Service ${qualifiedName(service)} has only a ClusterIP, which works only inside the cluster`;
    const remedy = "Give it the type LoadBalancer or NodePort. If an Ingress or a Gateway leads to it, trace that URL.";
    return [stoppedAt(leg, service, blocks("addresses", { because, remedy }))];
  }
  const inside: Door = { service, entrance: "ClusterIP" };
  const meant = portsAsked(inside, port);
  if (meant.length === 0) return throughDoors(leg, [inside], port, cluster);
  return meant.flatMap(({ nodePort, protocol }) =>
    throughDoors(leg, [byNodePort], { number: nodePort, protocol }, cluster),
  );
}

/** Only the nodes translate a ClusterIP, and no object shows whether a network sends it to them. */
export function atClusterIP(leg: Leg): Leg {
  return leg.client.isOutside && !isStopped(leg) ? atInnerAddress(leg, "service", "a ClusterIP") : leg;
}

/** Says where a client outside the cluster has dialled a pod's own address, or nothing that the cluster has. */
export function fromOutside(leg: Leg): Leg {
  const { client, address, backends: [backend] = [], steps } = leg;
  if (!client.isOutside || isStopped(leg)) return leg;
  if (leg.leavesCluster && !leg.service && !steps.route && !leg.onward) {
    const because = "neither end is known to the cluster";
    const remedy = "Give the IP that the name resolves to, the Service, or --via, to trace the cluster's part.";
    return withStep(leg, "nodes", { faults: [{ ...undecided("addresses", because), remedy }] });
  }
  const isOfPod = backend?.pod && !backend.pod.hostNetwork && address && leg.backends?.some(({ ip }) => ip === address);
  return isOfPod ? atInnerAddress(leg, "nodes", "a pod's own address") : leg;
}

function atInnerAddress(leg: Leg, hop: HopID, what: string): Leg {
  const { client, address } = leg;
  const lead = `${address?.text ?? ""} is ${what}`;
  const remedy = "From outside, dial a load balancer or a node port.";
  const isOnInternet = !client.ip || !isPrivate(client.ip);
  const fault =
    isOnInternet && address && isPrivate(address)
      ? blocks("addresses", { because: `${lead}, which the internet cannot reach`, remedy })
      : { ...undecided("addresses", `${lead}, which works outside only if the network routes it to a node`), remedy };
  return withStep(leg, hop, { faults: [fault] });
}
