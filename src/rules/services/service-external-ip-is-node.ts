import { parsedIPs, texts } from "../../address/ip.ts";
import { kubectl } from "../../advice/kubectl.ts";
import { asEvidence } from "../../facts/fact.ts";
import { nodesListing } from "../../facts/ip-holders.ts";
import { proxyMode } from "../../facts/services/proxy-mode.ts";
import { PROXY_MODE_FOR_EXTERNAL_IPS } from "../../inputs/kube-proxy.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { Node } from "../../resources/core/node.ts";
import { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { rule, unknownFact } from "../rule.ts";
import { addressEvidence } from "../wording/evidence.ts";

export const serviceExternalIPIsNode = rule({
  id: "service-external-ip-is-node",
  subject: Service,
  summary: "A Service's external IP is a node's, under IPVS.",
  docs: {
    fires:
      "An entry of `spec.externalIPs` is a node's address, and kube-proxy's mode is `ipvs`. The mode comes from its " +
      "ConfigMap if its pod has `--config`, and otherwise from `--proxy-mode`. IPVS binds the IP on every node, " +
      "which cuts that node off; so unreachable nodes count here.",
    severity: "Error.",
    quietOn: "Other proxy modes, Services that are left to another proxy than kube-proxy, and load balancer IPs.",
    fix: "Remove the IP from `externalIPs`, and use a NodePort or an address that no node has.",
  },
  consults: [allNodes, ...PROXY_MODE_FOR_EXTERNAL_IPS],
  compares: ["external IPs"],
  check(service, cluster) {
    const ips = parsedIPs(service.externalIPs);
    if (ips.length === 0 || service.hasOtherProxy) return;
    const hits = ips.flatMap((ip) =>
      nodesListing(ip, cluster)
        .slice(0, 1)
        .map((node) => ({ ip, node })),
    );
    const [hit] = hits;
    const proxy = proxyMode(cluster);
    if (proxy && proxy.mode !== "ipvs") return;
    if (!hit) return cluster.gap(Node);
    if (!proxy) return unknownFact("kube-proxy's mode is not visible");
    return {
      severity: "error",
      field: "spec.externalIPs",
      reported: texts(service.externalIPs),
      computed: [],
      message: `${qualifiedName(service)} has the external IP ${hit.ip.text} of node ${hit.node.name}. In IPVS mode every node takes that IP as its own, so the others can no longer reach ${hit.node.name}.`,
      remedy: `Remove every node's IP from spec.externalIPs of ${qualifiedName(service)}. Use a NodePort, or an address that no node has.`,
      kubectl: [kubectl("edit", service)],
      evidence: [addressEvidence(hit.node), asEvidence(proxy)],
      related: hits.map(({ node }) => node),
    };
  },
});
