import { type IP, localScope, parsedIPs, parseIP, texts } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { clusterIPs } from "../../replay/apiserver/service-families.ts";
import { ConfigMap } from "../../resources/core/config-map.ts";
import { DNS_CACHES } from "../../resources/core/pod-component.ts";
import { Service } from "../../resources/core/service.ts";
import { podsOfComponent } from "../control-plane.ts";
import { oncePerSnapshot } from "../fact.ts";
import { nodesListing } from "../ip-holders.ts";

/** The Service that pods are meant to ask for names. A node-local cache adds a second one with the same label. */
export const dnsService = oncePerSnapshot((cluster): Service | undefined => {
  const candidates = cluster
    .all(Service)
    .filter(({ namespace, ports }) => namespace === "kube-system" && ports.some(({ port }) => port === 53))
    .filter((service) => clusterIPs(service).length > 0);
  const named = (wanted: string): Service | undefined => candidates.find(({ name }) => name === wanted);
  return named("kube-dns") ?? named("coredns") ?? candidates.find(({ labels }) => labels["k8s-app"] === "kube-dns");
});

/** kubeadm's settings for all kubelets. Upgrades before 1.24 left one copy for each release, and the newest counts. */
export function kubeletSettings(cluster: Snapshot): ConfigMap | undefined {
  const releaseOf = ({ name }: ConfigMap): number => Number(name.split(".")[1] ?? Number.MAX_SAFE_INTEGER);
  const copies = cluster.all(ConfigMap).filter(({ settings }) => settings.clusterDNS !== undefined);
  return copies.sort((a, b) => releaseOf(b) - releaseOf(a))[0];
}

/** The name servers that pods are given, if nothing in the cluster answers at any of them. */
export function unansweredNameServers(cluster: Snapshot): IP[] {
  const ips = kubeletSettings(cluster)?.settings.clusterDNS?.flatMap((text) => parseIP(text) ?? []) ?? [];
  return ips.some((ip) => mayAnswer(ip, cluster)) ? [] : ips;
}

function mayAnswer(ip: IP, cluster: Snapshot): boolean {
  // Node-local caches and clouds' own resolvers use link-local addresses, and dnsmasq on a node uses the node's.
  if (localScope(ip) === "link-local" || nodesListing(ip, cluster).length > 0) return true;
  const isHeldBy = (service: Service): boolean =>
    texts([...clusterIPs(service), ...parsedIPs([...service.externalIPs, ...service.ingressIPs])]).includes(ip.text);
  return cluster.all(Service).some(isHeldBy) || isOfCache(ip, cluster);
}

function isOfCache(ip: IP, cluster: Snapshot): boolean {
  const caches = DNS_CACHES.flatMap((name) => podsOfComponent(name, cluster));
  return caches.some(({ component }) => {
    const own = (component?.flags.localip ?? "").split(",").map(parseIP);
    // The addresses can come from a variable, and those are never read.
    return own.some((each) => each === undefined || each.text === ip.text);
  });
}
