import { kubectl } from "../../advice/kubectl.ts";
import { asEvidence } from "../../facts/fact.ts";
import { nodeIPsInUse, signOfPool } from "../../facts/load-balancers/addresses.ts";
import { unreadPools } from "../../facts/load-balancers/refusal.ts";
import { serviceLBPods } from "../../facts/load-balancers/service-lb.ts";
import { proxyMode } from "../../facts/services/proxy-mode.ts";
import { serviceDetails } from "../../inputs/details.ts";
import { podsOfServiceLB, PROXY_MODE_FOR_LOAD_BALANCERS } from "../../inputs/load-balancers.ts";
import { POOLS_OF_SERVICES } from "../../inputs/networks.ts";
import { allNodes } from "../../inputs/nodes.ts";
import type { Severity } from "../../model/report.ts";
import { Node } from "../../resources/core/node.ts";
import { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { rule, unknownFact } from "../rule.ts";
import { addressEvidence } from "../wording/evidence.ts";

const EFFECTS: Record<Severity, string> = {
  error: "In IPVS mode every node takes that IP as its own, so the others can no longer reach it.",
  warning: "Another node may announce that IP, and then gets the traffic that is meant for this one.",
  info: "That works while there is only one node.",
};

export const serviceLoadBalancerIPIsNode = rule({
  id: "service-load-balancer-ip-is-node",
  subject: Service,
  summary: "A Service's load balancer IP is a node's address.",
  docs: {
    fires:
      "A load balancer IP is a node's address, and either a pool of MetalLB, Cilium, Calico or kube-vip handed it out or kube-proxy's " +
      "mode is `ipvs`. Unreachable nodes count, as this can be what cut them off.",
    severity: "Error under IPVS, and otherwise warning. Info on a cluster of one node.",
    quietOn: "k3s's ServiceLB, Cilium's node IPAM, and IPs whose `ipMode` is `Proxy`.",
    fix: "Take the nodes' addresses out of the load balancer's pool.",
  },
  needs: [serviceDetails],
  consults: [allNodes, ...PROXY_MODE_FOR_LOAD_BALANCERS, podsOfServiceLB, ...POOLS_OF_SERVICES],
  compares: ["load balancer IPs"],
  check(service, cluster) {
    if (!service.loadBalancer?.virtualIPs.length) return;
    const hits = nodeIPsInUse(service, cluster);
    const [hit] = hits;
    if (!hit) return cluster.gap(Node);
    const pool = signOfPool(service, cluster);
    const proxy = proxyMode(cluster);
    const isIPVS = proxy?.mode === "ipvs" && !service.hasOtherProxy;
    if (!pool) {
      // k3s has kube-proxy built in, so its mode never shows, and ServiceLB is what gives out node IPs there.
      if (serviceLBPods(service, cluster).length > 0 || (!proxy && hit.node.k3s)) return;
      const unread = isIPVS ? undefined : unreadPools(service, cluster);
      if (unread) return unread;
      if (service.hasOtherProxy) return;
      if (!proxy) return unknownFact("kube-proxy's mode is not visible");
      if (!isIPVS) return;
    }
    const hasOtherNodes = cluster.all(Node).some((node) => node !== hit.node && !node.isVirtual);
    const severityAmongNodes = isIPVS ? "error" : "warning";
    const severity = hasOtherNodes ? severityAmongNodes : "info";
    return {
      severity,
      field: "status.loadBalancer.ingress[].ip",
      reported: hits.map(({ ip }) => ip.text),
      computed: [],
      message: `${qualifiedName(service)} has the load balancer IP ${hit.ip.text} of node ${hit.node.name}. ${EFFECTS[severity]}`,
      remedy:
        "Take the nodes' addresses out of the load balancer's pool, so that the Service gets an IP that no node has.",
      kubectl: [kubectl("describe", service)],
      evidence: [addressEvidence(hit.node), ...(pool ? [pool] : []), ...(proxy ? [asEvidence(proxy)] : [])],
      related: hits.map(({ node }) => node),
    };
  },
});
