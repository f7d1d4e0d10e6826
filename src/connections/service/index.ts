// The hop `service`: from a Service's entrance to the endpoints that get its connections.
import { oncePerObject } from "../../facts/fact.ts";
import { nodesListing } from "../../facts/ip-holders.ts";
import { forwardingsOf } from "../../facts/services/forwarding.ts";
import { allEndpoints, isPlaceholder } from "../../facts/services/offers.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Gap, isReadFailure } from "../../model/source.ts";
import { isHeadless } from "../../replay/apiserver/service-families.ts";
import { PROXY_NAME_LABEL, type Service } from "../../resources/core/service.ts";
import type { Connection, Delivery, Entrance, HopCheck } from "../connection.ts";
import { asFarAsProven, type Fault, undecided, type Unknown, unseen } from "../fault.ts";
import { bypassedDNSService } from "../name/name-servers.ts";
import { strayAPIServerAddresses } from "./apiserver-endpoints.ts";
import { pendingLoadBalancer, unannouncedAddress } from "./load-balancer.ts";
import { whyNoBackend } from "./no-backend.ts";
import { stoppedPod } from "./readiness.ts";
import { sharedClusterIP, sharedNodePort, sharedOutsideAddress } from "./shared-addresses.ts";
import { staleAddresses } from "./stale-slices.ts";
import { targetsInUse, trafficPolicyFaults } from "./traffic-policy.ts";
import { unheldAddresses, virtualEndpoint } from "./unheld-endpoints.ts";

const LEFT_TO_OTHER_PROXY = `kube-proxy skips it for its label ${PROXY_NAME_LABEL}, and no object shows what another proxy does with it`;

/** One connection for each port, family and entrance of the Service, or why none can be followed. */
export const connectionsTo = oncePerObject((service: Service, cluster): readonly Connection[] | Unknown => {
  if (service.hasOtherProxy) return unseen("backends", LEFT_TO_OTHER_PROXY);
  const forwardings = forwardingsOf(service, cluster);
  if ("code" in forwardings) return unseen("backends", forwardings.reason);
  const whyHidden = whyEndpointsSayNothing(service, cluster);
  if (whyHidden) return unseen("backends", whyHidden);
  const entrances = entrancesOf(service);
  return forwardings.flatMap((forwarding) => entrances.map((entrance) => ({ service, entrance, forwarding })));
});

function whyEndpointsSayNothing(service: Service, cluster: Snapshot): string | undefined {
  const endpoints = allEndpoints(service, cluster);
  if (endpoints.some(isPlaceholder))
    return "its endpoint is Cilium's placeholder, and Cilium's own proxy takes its traffic";
  if (endpoints.some(({ ports }) => !ports)) return "the ports of its endpoints are malformed";
  return service.ports.length === 0 && !isHeadless(service) ? "the input shows no port of it" : undefined;
}

/** The node ports of a LoadBalancer Service are there for its load balancer, and so count as a part of that. */
function entrancesOf(service: Service): Entrance[] {
  if (isHeadless(service)) return ["headless name"];
  const { type, externalIPs, loadBalancer, nodePorts } = service;
  const entrances: Entrance[] = ["ClusterIP"];
  if (type === "NodePort") entrances.push("node port");
  if (externalIPs.length > 0) entrances.push("external IP");
  if (loadBalancer && (loadBalancer.addresses.length > 0 || nodePorts.length > 0)) entrances.push("load balancer");
  return entrances;
}

/** What keeps clients from the Service's own addresses, whatever its backends do. */
export function addressFaults(service: Service, cluster: Snapshot): (Fault | Unknown)[] {
  const faults = [
    sharedClusterIP(service, cluster),
    sharedNodePort(service, cluster),
    bypassedDNSService(service, cluster),
    pendingLoadBalancer(service, cluster),
    orUnknown(unannouncedAddress(service, cluster)),
    sharedOutsideAddress(service, cluster),
  ];
  return faults.flatMap((fault) => (fault ? asFarAsProven(fault, cluster) : []));
}

function orUnknown(result: Fault | Gap | undefined): Fault | Unknown | undefined {
  if (!result || !("code" in result)) return result;
  return isReadFailure(result) ? undecided("addresses", result.reason) : unseen("addresses", result.reason);
}

/** Passes the connection on to each backend that can get it, and says what stops it before that. */
export function throughService(
  connection: Connection,
  cluster: Snapshot,
): { faults: (Fault | Unknown)[]; deliveries: Delivery[] } {
  const { service, forwarding } = connection;
  const ofBackends = forwarding.targets.length === 0 ? [whyNoBackend(forwarding, service, cluster)] : [];
  return {
    faults: [...trafficPolicyFaults(connection, cluster), ...ofBackends],
    deliveries: targetsInUse(connection, cluster).map((target) => ({ service, forwarding, target })),
  };
}

/** The Service may send a connection to an endpoint at which nothing is there to take it. */
export const ENDPOINT_CHECKS: readonly HopCheck[] = [deadEndpoint, virtualEndpoint, stoppedPod];

/** Where two of these faults concern one address, the later one is given. */
const faultsByAddress = oncePerObject(
  (service: Service, cluster) =>
    new Map([
      ...staleAddresses(service, cluster),
      ...unheldAddresses(service, cluster),
      ...strayAPIServerAddresses(service, cluster),
    ]),
);

/** An address that is listed although no pod is there. */
function deadEndpoint({ service, target }: Delivery, cluster: Snapshot): Fault | undefined {
  const { ip } = target.address;
  // A node may still answer for a hostNetwork pod that has gone.
  if (target.pod || !ip || nodesListing(ip, cluster).length > 0) return undefined;
  return faultsByAddress(service, cluster).get(ip.text);
}
