import { type IP, localScope, parsedIPs, parseIP, texts } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Gap, isReadFailure } from "../../model/source.ts";
import { clusterIPs } from "../../replay/apiserver/service-families.ts";
import { ConfigMap } from "../../resources/core/config-map.ts";
import { isReadyMachine, Node } from "../../resources/core/node.ts";
import { DNS_CACHES } from "../../resources/core/pod-component.ts";
import { Service } from "../../resources/core/service.ts";
import { groupBy } from "../../util/collections.ts";
import { podsOfComponent } from "../control-plane.ts";
import { oncePerSnapshot } from "../fact.ts";
import { nodesListing } from "../ip-holders.ts";
import { kubeletNameServers } from "../nodes/kubelet.ts";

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

/** The name servers in kubeadm's settings, if nothing in the cluster answers at any of them. */
export function unansweredInSettings(cluster: Snapshot): IP[] {
  const ips = kubeletSettings(cluster)?.settings.clusterDNS?.flatMap((text) => parseIP(text) ?? []) ?? [];
  return ips.some((ip) => mayAnswer(ip, cluster)) ? [] : ips;
}

/** The nodes whose kubelets have told the same `clusterDNS`. */
export interface NameServerGroup {
  readonly ips: readonly IP[];
  readonly nodes: readonly Node[];
}

interface ToldNameServers {
  readonly groups: readonly NameServerGroup[];
  /** Why a kubelet that was asked has not told. A read that failed comes before any other reason. */
  readonly gap?: Gap;
}

export const toldNameServers = oncePerSnapshot((cluster): ToldNameServers => {
  const told: { node: Node; ips: IP[] }[] = [];
  const gaps: Gap[] = [];
  for (const node of cluster.all(Node).filter(isReadyMachine)) {
    const answer = kubeletNameServers(node, cluster);
    if (Array.isArray(answer)) told.push({ node, ips: answer });
    else if (answer) gaps.push(answer);
  }
  const groups = groupBy(told, ({ ips }) => texts(ips).join()).map((same) => ({
    ips: same[0].ips,
    nodes: same.map(({ node }) => node),
  }));
  return { groups, gap: gaps.find(isReadFailure) ?? gaps[0] };
});

/** Name servers that pods are given, although nothing in the cluster answers at any of them. */
export interface WrongNameServers {
  readonly ips: readonly IP[];
  /** The kubelets that said so themselves. It is empty if only kubeadm's settings show it. */
  readonly groups: readonly NameServerGroup[];
}

/** What the kubelets say themselves comes first. One without any `clusterDNS` gives its pods the node's own resolver. */
export function wrongNameServers(cluster: Snapshot): WrongNameServers | undefined {
  const told = toldNameServers(cluster).groups;
  if (told.length === 0) {
    const ips = unansweredInSettings(cluster);
    return ips.length > 0 ? { ips, groups: [] } : undefined;
  }
  const groups = told.filter(({ ips }) => !ips.some((ip) => mayAnswer(ip, cluster)));
  return groups.length > 0 ? { ips: groups.flatMap(({ ips }) => ips), groups } : undefined;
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
