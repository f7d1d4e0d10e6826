import { type Address, holdsIP, parsedIPs } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Event } from "../../resources/core/event.ts";
import { isFinished, Pod } from "../../resources/core/pod.ts";
import { type ServiceCondition, wishesOf } from "../../resources/core/service-load-balancer.ts";
import { Service } from "../../resources/core/service.ts";
import { isRedacted } from "../../resources/redacted.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { oncePerSnapshot } from "../fact.ts";
import { serviceEvents } from "../pods/events.ts";
import { serviceLBPods } from "./service-lb.ts";

/** Whether it is a LoadBalancer that has no address, or that Cilium has given only some of those it needs. */
export function isPending(service: Service): boolean {
  if (!service.loadBalancer || service.isTerminating) return false;
  if (service.loadBalancer.addresses.length === 0) return true;
  // The condition stays behind when another load balancer takes over, so it counts only if an address is missing.
  return ciliumSays(service, false) && missingFamilies(service).length + missingIPs(service, "Cilium").length > 0;
}

/** The families that a Service with RequireDualStack has no load balancer IP of. */
export function missingFamilies({ ipFamilyPolicy, ipFamilies, ingressIPs }: Service): string[] {
  const ips = parsedIPs(ingressIPs);
  if (ipFamilyPolicy !== "RequireDualStack" || ips.length < ingressIPs.length) return [];
  return ipFamilies.filter((family) => !ips.some((ip) => ip.family === family));
}

/** The IPs that it has asked this load balancer for, and does not have. */
export function missingIPs(service: Service, system: string): Address[] {
  const { ips } = wishesOf(service, system);
  return ips.filter(({ ip, text }) => (ip ? !holdsIP(service.ingressIPs, ip) : !isRedacted(text)));
}

const CILIUM_CONDITIONS = ["cilium.io/IPAMRequestSatisfied", "io.cilium/lb-ipam-request-satisfied"];

/** Whether Cilium has written on the Service that it has, or has not, given it all its addresses. */
export function ciliumSays({ loadBalancer }: Service, isSatisfied: boolean): boolean {
  const conditions = loadBalancer?.conditions ?? [];
  return conditions.some(({ type, isTrue }) => isTrue === isSatisfied && CILIUM_CONDITIONS.includes(type));
}

/** Most conditions say that something is done, and a few that it has gone wrong. */
export function failedCondition({ loadBalancer }: Service): ServiceCondition | undefined {
  return loadBalancer?.conditions.find(({ type, isTrue }) => isTrue === /Error|Fail|Degraded|Conflict/.test(type));
}

/** Policy engines, deployment tools and others write events about Services too, so a load balancer's are picked out. */
const REPORTERS = /^service(-controller)?$|load-?balancer|cloud-(provider|controller)|metallb|kube-vip|purelb|openelb/i;
const REASONS = /LoadBalancer|^(AllocationFailed|IPAllocated|AdditionalAssignFailed|Failed(Build|Deploy)Model)$/;

function isOfLoadBalancer({ reporter = "", reason }: Event): boolean {
  // MetalLB warns of an old annotation, but still honours it.
  if (/deprecat/i.test(reason)) return false;
  return REASONS.test(reason) || REPORTERS.test(reporter);
}

/** The newest warning of a load balancer about the Service or, if there is none, its newest event. */
export function tellingEvent(service: Service, cluster: Snapshot): Event | undefined {
  const events = serviceEvents(service, cluster).filter(isOfLoadBalancer);
  return events.findLast(({ isWarning }) => isWarning) ?? events.at(-1);
}

const LOAD_BALANCER_NAMES = /metallb|kube-vip|purelb|openelb|loxilb|load-?balancer-controller/;

const signInCluster = oncePerSnapshot((cluster): string | undefined => {
  const services = cluster.all(Service);
  const served = services.find(({ loadBalancer }) => loadBalancer && loadBalancer.addresses.length > 0);
  if (served) return `Service ${qualifiedName(served)} did get an address`;
  const pods = cluster.all(Pod).filter((pod) => !isFinished(pod));
  const part = [...services, ...pods].find(({ name, namespace }) => LOAD_BALANCER_NAMES.test(`${namespace}/${name}`));
  return part && `${part.kind} ${qualifiedName(part)} belongs to a load balancer`;
});

/** What shows that the cluster has a load balancer at all, as a clause. */
export function signOfLoadBalancer(service: Service, cluster: Snapshot): string | undefined {
  const event = tellingEvent(service, cluster);
  if (event) return `it has the event ${event.reason}`;
  if (serviceLBPods(service, cluster).length > 0) return "k3s's ServiceLB has made pods for it";
  if (service.loadBalancer?.isClaimed) return "a load balancer has put its finalizer on it";
  return signInCluster(cluster);
}
