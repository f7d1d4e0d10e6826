import { texts } from "../../address/ip.ts";
import { unannouncedAddress } from "../../connections/service/load-balancer.ts";
import { announcementEvents } from "../../inputs/events.ts";
import { POOLS_OF_SERVICES } from "../../inputs/networks.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { endpointSlices, savedEndpoints } from "../../inputs/services.ts";
import { Service } from "../../resources/core/service.ts";
import { sinceCreation } from "../grace.ts";
import { rule } from "../rule.ts";
import { asFinding } from "../wording/finding.ts";

export const serviceLoadBalancerUnannounced = rule({
  id: "service-load-balancer-unannounced",
  subject: Service,
  summary: "No node announces a Service's load balancer IP.",
  docs: {
    fires:
      "The Service has an IP from a pool of MetalLB, but no L2Advertisement or BGPAdvertisement takes that pool and " +
      "selects the Service, or no node can announce it. A node cannot if it has no speaker, if no such advertisement " +
      "selects it, if its network is unavailable, or if it has the label " +
      "`node.kubernetes.io/exclude-from-external-load-balancers`. Under `externalTrafficPolicy: Local`, only the " +
      "nodes with a backend count.",
    severity: "Warning.",
    quietOn:
      "Speakers with `--ignore-exclude-lb`, and a MetalLB without speakers, whose addresses another program announces.",
    fix: "Make an advertisement take the pool and the Service, or let a node announce.",
  },
  consults: [allNodes, ...POOLS_OF_SERVICES, announcementEvents, endpointSlices, savedEndpoints],
  grace: sinceCreation,
  compares: ["load balancer IPs"],
  check(service, cluster) {
    const fault = unannouncedAddress(service, cluster);
    if (!fault || "code" in fault) return fault;
    const { ips, evidence, related, rereads } = fault;
    return {
      ...asFinding(service, "cannot be reached from outside", fault),
      severity: "warning",
      field: "status.loadBalancer.ingress[].ip",
      reported: texts(ips),
      computed: [],
      evidence: [evidence],
      related,
      rereads,
      cause: fault.remedy,
    };
  },
});
