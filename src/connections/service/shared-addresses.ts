// Two Services that have one ClusterIP, node port or outside address. Traffic there reaches only one of them.
import { texts } from "../../address/ip.ts";
import { kubectl } from "../../advice/kubectl.ts";
import { type SharedFrontend, sharedFrontends } from "../../facts/load-balancers/addresses.ts";
import { servicesHolding, servicesWithNodePort } from "../../facts/services/service-allocations.ts";
import { othersAmong } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { clusterIPs } from "../../replay/apiserver/service-families.ts";
import { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { type NonEmpty, unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { blocks, type Fault, type OwnMessage } from "../fault.ts";

/** One address or port that other Services have too. */
export interface SharedAddress {
  readonly text: string;
  /** All the Services that have it. */
  readonly holders: readonly Service[];
}

export interface SharingFault<T = SharedAddress> extends Fault {
  readonly shared: NonEmpty<T>;
  /** The other holders, up to as many for each address as a report lists. */
  readonly others: readonly Service[];
}

interface Sharing<T> extends Pick<SharingFault<T>, "shared" | "others"> {
  /** For each address, a phrase such as "10.96.0.5 with shop/cart". */
  readonly phrases: readonly string[];
}

function sharingAmong<T extends SharedAddress>(addresses: readonly T[], service: Service): Sharing<T> | undefined {
  const clashes = addresses.flatMap((address) => {
    const others = othersAmong(address.holders, service);
    return others ? { address, ...others } : [];
  });
  const [first, ...rest] = clashes.map(({ address }) => address);
  if (!first) return undefined;
  return {
    shared: [first, ...rest],
    others: unique(clashes.flatMap(({ some }) => some)),
    phrases: clashes.map(({ address, names }) => `${address.text} with ${names}`),
  };
}

export function sharedClusterIP(service: Service, cluster: Snapshot): (SharingFault & OwnMessage) | undefined {
  const addresses = clusterIPs(service).map((ip) => ({ text: ip.text, holders: servicesHolding(ip, cluster) }));
  const sharing = sharingAmong(addresses, service);
  if (!sharing) return undefined;
  const { shared, others, phrases } = sharing;
  const apiService = cluster.get(Service, "kubernetes", "default");
  const involvesAPI = apiService && shared.some(({ holders }) => holders.includes(apiService));
  const kept = involvesAPI
    ? "default/kubernetes"
    : `one of them, such as ${qualifiedName(shared[0].holders[0] ?? service)}`;
  return blocks("addresses", {
    rule: "service-cluster-ip-duplicate",
    because: `it shares the ClusterIP ${listed(phrases)}, and traffic there reaches only one of them`,
    message: `${qualifiedName(service)} shares ${phrases.join(", and ")}. Traffic to a port that they have in common reaches only one of them.`,
    remedy: `Keep ${kept}. Recreate each other holder of ${listed(texts(shared))} without clusterIP and clusterIPs, which gives it a new IP.`,
    shared,
    others,
  });
}

export function sharedNodePort(service: Service, cluster: Snapshot): (SharingFault & OwnMessage) | undefined {
  const ports = service.nodePorts.map((port) => ({ text: String(port), holders: servicesWithNodePort(port, cluster) }));
  const sharing = sharingAmong(ports, service);
  if (!sharing) return undefined;
  const { shared, others, phrases } = sharing;
  return blocks("addresses", {
    rule: "service-node-port-duplicate",
    because: `it shares the node port ${listed(phrases)}, and traffic there reaches only one of them`,
    message: `${qualifiedName(service)} shares node port ${listed(phrases)}. Traffic to that port can reach the wrong Service.`,
    remedy: `Keep the port on the Service whose clients depend on it. On each other holder of ${listed(texts(shared))}, change that nodePort to a free one. Only a healthCheckNodePort cannot be changed in place.`,
    kubectl: [kubectl("get", service, "-o", "yaml")],
    shared,
    others,
  });
}

/** An external or load balancer IP, with a port and a protocol. */
export function sharedOutsideAddress(service: Service, cluster: Snapshot): SharingFault<SharedFrontend> | undefined {
  const sharing = sharingAmong(sharedFrontends(service, cluster), service);
  if (!sharing) return undefined;
  const { shared, others, phrases } = sharing;
  return blocks("addresses", {
    rule: "service-load-balancer-duplicate",
    because: `it shares ${listed(phrases)}, and traffic there reaches only one of them`,
    remedy: "Give all but one of the Services another IP or port. Services may share an IP only on different ports.",
    kubectl: [kubectl("describe", service)],
    shared,
    others,
  });
}
