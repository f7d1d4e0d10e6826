// The /etc/resolv.conf and /etc/hosts that the kubelet writes for a pod (pkg/kubelet/network/dns and kubelet_pods.go).
import { type IP, parsedIPs, parseIP } from "../../address/ip.ts";
import { hostnameOf, type Pod, podAddresses } from "../../resources/core/pod.ts";
import { type HostsEntry, MAX_NAME_SERVERS, MAX_NDOTS, type ResolvConf } from "../../resources/pod-view.ts";
import { unique, uniqueBy } from "../../util/collections.ts";
import { canonicalName } from "./names.ts";

const MAX_SEARCH_DOMAINS = 32;

/** Whose settings a pod starts from, before its `dnsConfig` is added. */
export type ResolverBase = "cluster" | "node" | "none";

export function resolverBase({ dns, hostNetwork }: Pod): ResolverBase {
  if (dns.dnsPolicy === "None") return "none";
  if (dns.dnsPolicy === "ClusterFirstWithHostNet") return "cluster";
  return dns.dnsPolicy === "Default" || hostNetwork ? "node" : "cluster";
}

export function clusterSearches(namespace: string, domain: string): string[] {
  return [`${namespace}.svc.${domain}`, `svc.${domain}`, domain];
}

/** It leaves out the node's own servers and search domains, which the API does not show. */
export function resolvConfOf(pod: Pod, base: ResolverBase, clusterDNS: readonly IP[], domain: string): ResolvConf {
  const { nameservers, searches, options } = pod.dns.dnsConfig;
  const isOfCluster = base === "cluster";
  const servers = [...(isOfCluster ? clusterDNS : []), ...nameservers.flatMap((text) => parseIP(text) ?? [])];
  const domains = [...(isOfCluster ? clusterSearches(pod.namespace, domain) : []), ...searches.map(canonicalName)];
  const ndots = options.findLast(({ name }) => name === "ndots")?.value ?? "";
  const usualNdots = isOfCluster ? 5 : 1;
  return {
    servers: uniqueBy(servers, ({ text }) => text).slice(0, MAX_NAME_SERVERS),
    searches: unique(domains).slice(0, MAX_SEARCH_DOMAINS),
    ndots: /^\d+$/.test(ndots) ? Math.min(Number(ndots), MAX_NDOTS) : usualNdots,
  };
}

const LOOPBACK = [
  ...entry("127.0.0.1", ["localhost"]),
  ...entry("::1", ["localhost", "ip6-localhost", "ip6-loopback"]),
];

/** A hostNetwork pod gets a copy of its node's file, of which only localhost can be assumed. */
export function hostsFileOf(pod: Pod, domain: string): HostsEntry[] {
  const { subdomain, hostAliases } = pod.dns;
  const hostname = hostnameOf(pod);
  const names = subdomain ? [hostname, `${hostname}.${subdomain}.${pod.namespace}.svc.${domain}`] : [hostname];
  const own = pod.hostNetwork ? [] : parsedIPs(podAddresses(pod)).map((ip) => ({ ip, names }));
  return [...LOOPBACK, ...own, ...hostAliases.flatMap(({ ip = "", hostnames }) => entry(ip, hostnames))];
}

function entry(address: string, names: readonly string[]): HostsEntry[] {
  const ip = parseIP(address);
  return ip ? [{ ip, names: names.map((name) => name.toLowerCase()) }] : [];
}
