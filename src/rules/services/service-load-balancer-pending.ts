import { pendingLoadBalancer } from "../../connections/service/load-balancer.ts";
import { unreadPools } from "../../facts/load-balancers/refusal.ts";
import { serviceDetails } from "../../inputs/details.ts";
import { pendingServiceEvents } from "../../inputs/events.ts";
import { podsBehindPendingService, podsOfServiceLB } from "../../inputs/load-balancers.ts";
import { POOLS_OF_SERVICES } from "../../inputs/networks.ts";
import { servicesOfAllNamespaces } from "../../inputs/services.ts";
import { isReadFailure } from "../../model/source.ts";
import { Event } from "../../resources/core/event.ts";
import { Service } from "../../resources/core/service.ts";
import { sinceCreation } from "../grace.ts";
import { type Discrepancy, rule } from "../rule.ts";
import { asFinding } from "../wording/finding.ts";

const SEVERITY_BY_BASIS = { "a cause": "error", "a load balancer at work": "warning", nothing: "info" } as const;

export const serviceLoadBalancerPending = rule({
  id: "service-load-balancer-pending",
  subject: Service,
  summary: "A LoadBalancer Service has no address.",
  docs: {
    fires:
      "A Service of type LoadBalancer has neither an IP nor a host name, or Cilium has given it only some of the IPs " +
      "that it needs. The cause comes from its conditions, its events, the pools of MetalLB, Cilium, Calico or " +
      "kube-vip, or a host port that k3s's ServiceLB needs and another pod holds.",
    severity:
      "Error with a cause, and warning without one. Info if nothing in the cluster shows a load balancer at work.",
    quietOn: "Services that are being deleted.",
    fix: "Put right what the load balancer objects to, or install one.",
  },
  needs: [serviceDetails],
  consults: [
    servicesOfAllNamespaces,
    pendingServiceEvents,
    podsOfServiceLB,
    podsBehindPendingService,
    ...POOLS_OF_SERVICES,
  ],
  grace: { ...sinceCreation, minutes: 10 },
  check(service, cluster) {
    const fault = pendingLoadBalancer(service, cluster);
    if (!fault) return;
    const unread = fault.basis === "a cause" ? undefined : (unreadPools(service, cluster) ?? cluster.failureOf(Event));
    const effect = service.ingressIPs.length > 0 ? "can be reached only in part" : "cannot be reached";
    const discrepancy: Discrepancy = {
      ...asFinding(service, `${effect} from outside`, fault),
      severity: SEVERITY_BY_BASIS[fault.basis],
      field: "status.loadBalancer.ingress",
      reported: [],
      computed: [],
      evidence: [fault.evidence],
      cause: fault.because,
    };
    return [discrepancy, unread && isReadFailure(unread) ? unread : undefined];
  },
});
