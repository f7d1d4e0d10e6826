import { texts } from "../../address/ip.ts";
import { sharedOutsideAddress } from "../../connections/service/shared-addresses.ts";
import { servicesOfAllNamespaces } from "../../inputs/services.ts";
import { Service } from "../../resources/core/service.ts";
import { earliest, latest } from "../../util/time.ts";
import { sinceGiven } from "../grace.ts";
import { rule } from "../rule.ts";
import { asFinding } from "../wording/finding.ts";
import { otherServicesUnseen } from "../wording/unseen.ts";

export const serviceLoadBalancerDuplicate = rule({
  id: "service-load-balancer-duplicate",
  subject: Service,
  summary: "Two Services have one outside IP and port.",
  docs: {
    fires:
      "Another Service, in any namespace, has the same external or load balancer IP with the same port and " +
      "protocol. Each of them is reported.",
    severity: "Error.",
    quietOn:
      "An IP that is shared on different ports, loopback and unspecified addresses, and Services that are being deleted.",
    fix: "Give all but one of the Services another IP or port.",
  },
  consults: [servicesOfAllNamespaces],
  unseen: otherServicesUnseen(({ loadBalancer }) => Boolean(loadBalancer?.addresses.length)),
  compares: ["external IPs", "load balancer IPs"],
  grace: sinceGiven("the creation of the later Service"),
  check(service, cluster) {
    const fault = sharedOutsideAddress(service, cluster);
    if (!fault) return;
    const { shared, others } = fault;
    const [first] = shared;
    const isExternal = service.externalIPs.some(({ ip }) => ip?.text === first.ip.text);
    return {
      ...asFinding(service, "may not get its outside traffic", fault),
      severity: "error",
      field: isExternal ? "spec.externalIPs" : "status.loadBalancer.ingress[].ip",
      reported: texts(shared),
      computed: [],
      evidence: [`${first.holders.length} Services have ${first.text}`],
      related: others,
      cause: texts(shared).join(),
      disputed: texts(shared),
      since: latest(service.created, earliest(others.map(({ created }) => created))),
    };
  },
});
