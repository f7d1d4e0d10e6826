// The pods whose queries the policies keep from every DNS server that they could ask.
import { type IP, parsedIPs, texts } from "../../address/ip.ts";
import { oncePerSnapshot } from "../../facts/fact.ts";
import { nodeOf } from "../../facts/pods/liveness.ts";
import { enforcerOn } from "../../facts/policies/enforcer.ts";
import { addressKey, type Guard, guardOf, ruleOn, type Ruling } from "../../facts/policies/guard.ts";
import { podGroups, standIn } from "../../facts/policies/pod-sets.ts";
import { hasPoliciesNear } from "../../facts/policies/policies.ts";
import { appliedIn } from "../../facts/policies/tiers.ts";
import { selectedPods } from "../../facts/services/selection.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { clusterIPs } from "../../replay/apiserver/service-families.ts";
import { selects, targetOn } from "../../replay/controllers/endpoints.ts";
import { resolverBase } from "../../replay/dns/resolv-conf.ts";
import type { Endpoint, Port } from "../../replay/policy/model.ts";
import { isFinished, type Pod, podAddresses } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import type { SlimObject } from "../../resources/resource.ts";
import { getOrMake, groupBy, type NonEmpty, unique } from "../../util/collections.ts";
import { cacheAddresses, dnsCaches, dnsService, givenNameServers } from "../name/name-servers.ts";
import { mayMasqueradePods } from "./sights.ts";

export const DNS_PORT: Port = { number: 53, protocol: "UDP" };

type PodEnd = Endpoint & { readonly pod: Pod };

interface Backend {
  readonly end: PodEnd;
  readonly port: Port;
}

export interface ClusterDNS {
  readonly service: Service;
  readonly backends: NonEmpty<Backend>;
  /** Where a query may be answered before it comes to the Service, as by a node's cache. One that is unknown is undefined. */
  readonly otherServers: readonly (IP | undefined)[];
}

/** A pod at its address in the family of a Service's first ClusterIP. */
export function endFor(pod: Pod, service: Service, cluster: Snapshot): PodEnd {
  const family = clusterIPs(service)[0]?.family;
  const ip = parsedIPs(podAddresses(pod)).find((each) => each.family === family);
  return { pod, node: nodeOf(pod, cluster), ip, family };
}

/** Undefined if no pods are known to serve it. */
export const clusterDNS = oncePerSnapshot((cluster): ClusterDNS | undefined => {
  const service = dnsService(cluster);
  const port = service?.ports.find((each) => each.port === DNS_PORT.number && each.protocol === DNS_PORT.protocol);
  if (!service || !port) return undefined;
  const [first, ...others] = selectedPods(service, cluster).flatMap((pod): Backend[] => {
    const number = isFinished(pod) ? undefined : targetOn(pod, port);
    return number === undefined ? [] : [{ end: endFor(pod, service, cluster), port: { ...DNS_PORT, number } }];
  });
  const own = texts(clusterIPs(service));
  const given = givenNameServers(cluster).filter(({ text }) => !own.includes(text));
  return first && { service, backends: [first, ...others], otherServers: [...given, ...cacheAddresses(cluster)] };
});

export interface DNSDenial {
  readonly clients: readonly Pod[];
  /** The pod whose side denies it: one of the clients, or a DNS pod. */
  readonly pod: Pod;
  readonly guard: Guard;
  /** One for each server. None of them allows the query, but some may be unknown. */
  readonly rulings: NonEmpty<Ruling>;
}

export const dnsDenials = oncePerSnapshot((cluster): DNSDenial[] => {
  const dns = clusterDNS(cluster);
  if (!dns) return [];
  const guards = ingressGuards(dns, cluster);
  return podGroups(cluster).flatMap(({ pod, pods }) => {
    if (pod.hostNetwork || (guards.length === 0 && !hasPoliciesNear(pod.namespace, cluster))) return [];
    const clients = pods.filter((each) => asksOnlyClusterDNS(each, dns));
    return treatedAlike(clients, guards, dns, cluster).flatMap((alike) =>
      denialsOf(alike, guards.length > 0, dns, cluster),
    );
  });
});

/** It is empty if a DNS pod lets everyone in, or may see a node in place of the client. */
function ingressGuards({ backends, otherServers }: ClusterDNS, cluster: Snapshot): Guard[] {
  const guards = unique(backends.map(({ end }) => guardOf(end.pod, "ingress", cluster)));
  return guards.some(({ isOpen }) => isOpen) || otherServers.length > 0 || mayMasqueradePods(cluster) ? [] : guards;
}

/** Whether it takes the pods of all namespaces to tell whom one of these policies keeps from the DNS pods. */
export function mayTurnClientsAway(policies: readonly SlimObject[], cluster: Snapshot): boolean {
  const dns = clusterDNS(cluster);
  const guard = dns && ingressGuards(dns, cluster)[0];
  if (!dns || !guard?.policies.some((policy) => policies.includes(policy))) return false;
  const [{ end, port }] = dns.backends;
  const { outcome, reading } = ruleOn(guard, { subject: end, peer: { pod: standIn("") }, port }, cluster);
  const rules = appliedIn(reading.tiers).flatMap((applied) => applied.rules);
  return outcome !== "allowed" || rules.some(({ action }) => action !== "allow");
}

function asksOnlyClusterDNS(pod: Pod, { service }: ClusterDNS): boolean {
  if (selects(service, pod)) return false;
  const { nameservers, options } = pod.dns.dnsConfig;
  // With that option, glibc asks by TCP.
  if (isFinished(pod) || options.some(({ name }) => name === "use-vc")) return false;
  if (nameservers.length === 0) return resolverBase(pod) === "cluster";
  return resolverBase(pod) !== "node" && nameservers.every((text) => texts(clusterIPs(service)).includes(text));
}

/** Pods with equal labels can still differ in their node's engine, in their address, or in having a DNS pod on their node. */
function treatedAlike(
  pods: readonly Pod[],
  ingress: readonly Guard[],
  dns: ClusterDNS,
  cluster: Snapshot,
): NonEmpty<Pod>[] {
  const byEnforcer = new Map<object, Pod[]>();
  for (const pod of pods) getOrMake(byEnforcer, enforcerOn(nodeOf(pod, cluster), cluster), () => []).push(pod);
  return ([...byEnforcer.values()] as NonEmpty<Pod>[]).flatMap((same) => {
    const egress = guardOf(same[0], "egress", cluster);
    const guards = [...ingress, ...(egress.looksAtOwnPod ? [egress] : [])].filter(
      (each) => each.addressConditions.length > 0,
    );
    const isOnNodes = dns.backends[0].end.pod.hostNetwork;
    if (guards.length === 0 && !isOnNodes) return [same];
    return groupBy(same, (pod) => {
      const { ip } = endFor(pod, dns.service, cluster);
      const hasOwnServer = isOnNodes && dns.backends.some(({ end }) => end.pod.nodeName === pod.nodeName);
      return [hasOwnServer, ...guards.map((guard) => addressKey(guard, ip, DNS_PORT))].join();
    });
  });
}

function denialsOf(clients: NonEmpty<Pod>, hasIngressGuard: boolean, dns: ClusterDNS, cluster: Snapshot): DNSDenial[] {
  const [pod] = clients;
  const guard = guardOf(pod, "egress", cluster);
  if (guard.isOpen && !hasIngressGuard) return [];
  const client = endFor(pod, dns.service, cluster);
  const atClient = unlessAllowed(guard.isOpen ? [] : serversFor(client, dns, cluster), ({ end, port }) =>
    ruleOn(guard, { subject: client, peer: end, port }, cluster),
  );
  const atServer = unlessAllowed(hasIngressGuard ? dns.backends : [], ({ end, port }) =>
    ruleOn(guardOf(end.pod, "ingress", cluster), { subject: end, peer: client, port }, cluster),
  );
  if (!atClient && !atServer) return [];
  // A pod that may connect to nothing has no use for names.
  if (ruleOn(guard, { subject: client, peer: { isAnyone: true } }, cluster).decision.outcome === "denied") return [];
  const server = dns.backends[0].end.pod;
  return [
    ...(atClient ? [{ clients, pod, guard, rulings: atClient }] : []),
    ...(atServer ? [{ clients, pod: server, guard: guardOf(server, "ingress", cluster), rulings: atServer }] : []),
  ];
}

/** An engine may take a cache's address for the node's or for one outside. Cilium can also redirect to a cache's pod. */
function serversFor({ node }: PodEnd, dns: ClusterDNS, cluster: Snapshot): readonly { end: Endpoint; port: Port }[] {
  const { otherServers, service } = dns;
  const seesService = enforcerOn(node, cluster).isOfEKS;
  const ofService = seesService ? clusterIPs(service).map((ip) => ({ end: { ip }, port: DNS_PORT })) : [];
  const backends = [...dns.backends, ...ofService];
  if (otherServers.length === 0) return backends;
  const cache = dnsCaches(cluster).find(({ hostNetwork }) => !hostNetwork);
  const ends = [
    ...otherServers.flatMap((ip) => [{ ip }, { ip, node }]),
    ...(cache ? [endFor(cache, service, cluster)] : []),
  ];
  return [...backends, ...ends.map((end) => ({ end, port: DNS_PORT }))];
}

/** A rule that allows queries only for some names does let them through to the server. */
function unlessAllowed<T>(servers: readonly T[], rule: (server: T) => Ruling): NonEmpty<Ruling> | undefined {
  const rulings: Ruling[] = [];
  for (const server of servers) {
    const ruling = rule(server);
    const isFiltered = ruling.decision.endings.some(
      (each) => each.isAllowed && each.by === "rule" && each.rule.watchesDNS,
    );
    if (ruling.outcome === "allowed" || isFiltered) return undefined;
    rulings.push(ruling);
  }
  return rulings.length > 0 ? (rulings as NonEmpty<Ruling>) : undefined;
}
