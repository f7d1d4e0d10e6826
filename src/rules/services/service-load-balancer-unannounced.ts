import { texts } from "../../address/ip.ts";
import { unannounced } from "../../facts/load-balancers/refusal.ts";
import { announcementEvents } from "../../inputs/events.ts";
import { POOLS_OF_SERVICES } from "../../inputs/networks.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { Service } from "../../resources/core/service.ts";
import { sinceCreation } from "../grace.ts";
import { type Discrepancy, rule } from "../rule.ts";
import { asFinding } from "../wording/serving/finding.ts";

export const serviceLoadBalancerUnannounced = rule({
  id: "service-load-balancer-unannounced",
  subject: Service,
  summary: "No node announces a Service's load balancer IP.",
  docs: {
    fires:
      "The Service has an IP from a pool of MetalLB, but no L2Advertisement or BGPAdvertisement takes that pool, or " +
      "every speaker runs on a node with the label `node.kubernetes.io/exclude-from-external-load-balancers`.",
    severity: "Warning. Info for files without any advertisement, unless the Service's events bear that out.",
    quietOn:
      "Speakers with `--ignore-exclude-lb`, and a MetalLB without speakers, whose addresses another program announces.",
    fix: "Add the pool to an advertisement, or let a speaker's node announce.",
  },
  consults: [allNodes, ...POOLS_OF_SERVICES, announcementEvents],
  grace: sinceCreation,
  compares: ["load balancer IPs"],
  check(service, cluster) {
    const found = unannounced(service, cluster);
    if (!found || "code" in found) return found;
    const { ips, evidence, related, rereads, doubt } = found;
    const discrepancy: Discrepancy = {
      ...asFinding(service, `${doubt ? "may not be reachable" : "cannot be reached"} from outside`, found),
      severity: doubt ? "info" : "warning",
      field: "status.loadBalancer.ingress[].ip",
      reported: texts(ips),
      computed: [],
      evidence: [evidence],
      related,
      rereads,
      cause: found.remedy,
    };
    return [discrepancy, doubt];
  },
});
