import { holdsIP, parsedIPs } from "../../address/ip.ts";
import { sharedFrontends } from "../../facts/load-balancers/addresses.ts";
import { isPending } from "../../facts/load-balancers/pending.ts";
import { unannounced } from "../../facts/load-balancers/refusal.ts";
import { servicesHolding, servicesWithNodePort } from "../../facts/services/service-allocations.ts";
import { dnsService, wrongNameServers } from "../../facts/serving/cluster-dns.ts";
import { nodesWithoutBackend } from "../../facts/serving/local-policy.ts";
import type { PortRoute, RouteTarget } from "../../facts/serving/routes.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isReadFailure } from "../../model/source.ts";
import { clusterIPs, isHeadless } from "../../replay/apiserver/service-families.ts";
import { Node } from "../../resources/core/node.ts";
import type { Service } from "../../resources/core/service.ts";
import type { RuleID } from "../../rules/index.ts";
import { othersAmong } from "../../rules/wording/evidence.ts";
import { pendingLoadBalancer, sharedFrontend } from "../../rules/wording/serving/addresses.ts";
import { wrongNameServer } from "../../rules/wording/serving/dns.ts";
import { nodesLeftOut } from "../../rules/wording/serving/endpoints.ts";
import { blocks, type Trouble } from "./trouble.ts";

// The first two links of the path decide which clients get through, whatever the backends do.

export function addressTroubles(service: Service, cluster: Snapshot): Trouble[] {
  const troubles = sharedAllocations(service, cluster);
  const nameServers = service === dnsService(cluster) ? wrongNameServers(cluster) : undefined;
  if (nameServers) {
    troubles.push({
      ...blocks("addresses", wrongNameServer(nameServers, service), "service-dns-address"),
      isInferred: nameServers.groups.length === 0,
    });
  }
  if (isPending(service)) {
    troubles.push(blocks("addresses", pendingLoadBalancer(service, cluster), "service-load-balancer-pending"));
  }
  const silence = unannounced(service, cluster);
  if (silence && "code" in silence) {
    troubles.push({
      link: "addresses",
      effect: isReadFailure(silence) ? "undecided" : "unseen",
      because: silence.reason,
    });
  } else if (silence) {
    troubles.push(blocks("addresses", silence, "service-load-balancer-unannounced"));
  }
  const [shared, ...rest] = sharedFrontends(service, cluster);
  if (shared) {
    troubles.push(blocks("addresses", sharedFrontend([shared, ...rest], service), "service-load-balancer-duplicate"));
  }
  return troubles;
}

function sharedAllocations(service: Service, cluster: Snapshot): Trouble[] {
  const sharing = (what: string, holders: readonly Service[], rule: RuleID): Trouble[] => {
    const others = othersAmong(holders, service);
    if (!others) return [];
    const because = `it shares ${what} with ${others.names}, and traffic there reaches only one of them`;
    return [blocks("addresses", { because, remedy: "Give all but one of the Services another." }, rule)];
  };
  return [
    ...clusterIPs(service).flatMap((ip) =>
      sharing(`the ClusterIP ${ip.text}`, servicesHolding(ip, cluster), "service-cluster-ip-duplicate"),
    ),
    ...service.nodePorts.flatMap((port) =>
      sharing(`the node port ${port}`, servicesWithNodePort(port, cluster), "service-node-port-duplicate"),
    ),
  ];
}

/** No proxy stands before a headless Service, so no policy applies to it. */
export function policyTroubles(service: Service, routes: readonly PortRoute[], cluster: Snapshot): Trouble[] {
  if (isHeadless(service)) return [];
  return [...ofNodes(service, routes, cluster), ...ofBackendsWithoutNode(service, routes)];
}

/** An endpoint that names no node is local to none, so the health check fails on every node. */
function ofBackendsWithoutNode(service: Service, routes: readonly PortRoute[]): Trouble[] {
  const hasOutsideAddress = service.externalIPs.length > 0 || Boolean(service.loadBalancer?.addresses.length);
  const namesNoNode = ({ targets }: PortRoute): boolean =>
    targets.length > 0 && targets.every(({ nodeName }) => nodeName === undefined);
  if (!service.isExternallyLocal || !hasOutsideAddress || !routes.some(namesNoNode)) return [];
  const because =
    "its external traffic policy is Local, and its endpoints name no node, so no client outside the cluster gets through";
  const remedy = "Set externalTrafficPolicy to Cluster, or give each endpoint the nodeName of the node that it is on.";
  return [blocks("policies", { because, remedy })];
}

function ofNodes(service: Service, routes: readonly PortRoute[], cluster: Snapshot): Trouble[] {
  // A load balancer's health check keeps traffic from the nodes without a backend. Nothing does that for the others.
  const hasLocalNodePort = service.isExternallyLocal && service.type === "NodePort";
  const hasLocalIPs = service.isExternallyLocal && service.externalIPs.length > 0;
  if (!service.isInternallyLocal && !hasLocalNodePort && !hasLocalIPs) return [];
  const nodeGap = cluster.gap(Node);
  if (nodeGap)
    return [{ link: "policies", effect: "undecided", because: `its traffic policy is Local, and ${nodeGap.reason}` }];

  const nodes = nodesWithoutBackend(routes, cluster);
  if (nodes.length === 0) return [];
  const externalIPs = hasLocalIPs ? parsedIPs(service.externalIPs) : [];
  const withIP = nodes.filter(({ addresses }) => externalIPs.some((ip) => holdsIP(addresses, ip)));
  return [
    ...(service.isInternallyLocal ? [blocks("policies", nodesLeftOut(nodes, "clients"), "service-local-policy")] : []),
    ...(hasLocalNodePort ? [blocks("policies", nodesLeftOut(nodes, "node port"))] : []),
    ...(withIP.length > 0 ? [blocks("policies", nodesLeftOut(withIP, "external IP"))] : []),
  ];
}

/** Under a Local policy, a target that names no node is local to none, and so gets no connection. */
export function isReachable({ nodeName }: RouteTarget, service: Service, cluster: Snapshot): boolean {
  const isOpenToOutside =
    service.nodePorts.length > 0 || service.externalIPs.length > 0 || service.ingressIPs.length > 0;
  if (!service.isInternallyLocal || isHeadless(service) || (isOpenToOutside && !service.isExternallyLocal)) return true;
  return nodeName !== undefined && (cluster.get(Node, nodeName) !== undefined || !cluster.provesAbsence(Node));
}
