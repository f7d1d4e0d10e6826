import { nodesLeftOut, readyNodes } from "../../connections/service/traffic-policy.ts";
import { forwardingsOf } from "../../facts/services/forwarding.ts";
import { PODS_OF_SERVICES } from "../../inputs/backends.ts";
import { endpointDetails, serviceDetails } from "../../inputs/details.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { endpointSlices, savedEndpoints } from "../../inputs/services.ts";
import { isHeadless } from "../../replay/apiserver/service-families.ts";
import { Node } from "../../resources/core/node.ts";
import { Service } from "../../resources/core/service.ts";
import { rule } from "../rule.ts";
import { asFinding } from "../wording/finding.ts";

export const serviceLocalPolicy = rule({
  id: "service-local-policy",
  subject: Service,
  summary: "A Service keeps traffic local, but some nodes have no backend.",
  docs: {
    fires:
      "`internalTrafficPolicy` is `Local`, and a Ready node has no backend of its own. kube-proxy drops the " +
      "connections of clients on that node.",
    severity: "Info. It is often intended, as for an agent that runs only where its clients do.",
    quietOn:
      "Headless Services, those that are left to another proxy than kube-proxy, and Services without any backend, which other rules report.",
    fix: "Run a backend on every node, or set the policy to `Cluster`.",
  },
  needs: [serviceDetails, endpointDetails],
  consults: [allNodes, endpointSlices, savedEndpoints, ...PODS_OF_SERVICES],
  check(service, cluster) {
    if (!service.isInternallyLocal || isHeadless(service) || service.hasOtherProxy) return;
    const forwardings = cluster.gap(Node) ?? forwardingsOf(service, cluster);
    if ("code" in forwardings) return forwardings;
    const fault = nodesLeftOut(service, "ClusterIP", cluster);
    if (!fault) return;
    const { nodes } = fault;
    return {
      ...asFinding(service, "does not serve every node", fault),
      severity: "info",
      field: "spec.internalTrafficPolicy",
      reported: ["Local"],
      computed: [],
      evidence: [`there is no backend on ${nodes.length} of ${readyNodes(cluster).length} Ready nodes`],
      related: nodes,
    };
  },
});
