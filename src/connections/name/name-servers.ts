// Whether the kubelets send pods to a name server that exists.
import { type IP, localScope, parsedIPs, parseIP, texts } from "../../address/ip.ts";
import { podsOfComponent } from "../../facts/control-plane.ts";
import { oncePerSnapshot } from "../../facts/fact.ts";
import { nodesListing } from "../../facts/ip-holders.ts";
import { kubeletNameServers } from "../../facts/nodes/kubelet.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Gap, isReadFailure } from "../../model/source.ts";
import { clusterIPs } from "../../replay/apiserver/service-families.ts";
import { ConfigMap } from "../../resources/core/config-map.ts";
import { isReadyMachine, Node } from "../../resources/core/node.ts";
import { DNS_CACHES } from "../../resources/core/pod-component.ts";
import { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { groupBy, unique, uniqueBy } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { blocks, type Fault, type FaultWording } from "../fault.ts";

/** The Service that pods are meant to ask for names. A node-local cache adds a second one with the same label. */
export const dnsService = oncePerSnapshot((cluster): Service | undefined => {
  const candidates = cluster
    .all(Service)
    .filter(({ namespace, ports }) => namespace === "kube-system" && ports.some(({ port }) => port === 53))
    .filter((service) => clusterIPs(service).length > 0);
  const named = (wanted: string): Service | undefined => candidates.find(({ name }) => name === wanted);
  const labelled = candidates.find(({ labels }) => labels["k8s-app"] === "kube-dns");
  return named("kube-dns") ?? named("coredns") ?? labelled ?? cluster.get(Service, "dns-default", "openshift-dns");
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

/** The name servers that pods are given: by the kubelets that have told theirs, or else by kubeadm's settings. */
export const givenNameServers = oncePerSnapshot((cluster): IP[] => {
  const told = toldNameServers(cluster).groups.flatMap(({ ips }) => ips);
  const inSettings = kubeletSettings(cluster)?.settings.clusterDNS?.flatMap((text) => parseIP(text) ?? []) ?? [];
  return uniqueBy(told.length > 0 ? told : inSettings, ({ text }) => text);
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

const ipsOfServices = oncePerSnapshot((cluster) => {
  const ipsOf = (service: Service): IP[] => [
    ...clusterIPs(service),
    ...parsedIPs([...service.externalIPs, ...service.ingressIPs]),
  ];
  return new Set(texts(cluster.all(Service).flatMap(ipsOf)));
});

export function mayAnswer(ip: IP, cluster: Snapshot): boolean {
  if (ipsOfServices(cluster).has(ip.text)) return true;
  // Node-local caches and clouds' own resolvers use link-local addresses, and dnsmasq on a node uses the node's.
  return localScope(ip) === "link-local" || nodesListing(ip, cluster).length > 0 || isOfCache(ip, cluster);
}

export const dnsCaches = oncePerSnapshot((cluster) => DNS_CACHES.flatMap((name) => podsOfComponent(name, cluster)));

/** The addresses at which the caches listen. One is undefined if it comes from a variable, as those are never read. */
export function cacheAddresses(cluster: Snapshot): (IP | undefined)[] {
  const written = dnsCaches(cluster).flatMap(({ component }) => (component?.flags.localip ?? "").split(","));
  return unique(written).map(parseIP);
}

export function isOfCache(ip: IP, cluster: Snapshot): boolean {
  return cacheAddresses(cluster).some((each) => each === undefined || each.text === ip.text);
}

/** The fault of the DNS Service, if pods are told to ask elsewhere. */
export function bypassedDNSService(service: Service, cluster: Snapshot): (Fault & WrongNameServers) | undefined {
  const wrong = service === dnsService(cluster) ? wrongNameServers(cluster) : undefined;
  if (!wrong) return undefined;
  const isInferred = wrong.groups.length === 0;
  return blocks("addresses", { ...wrong, ...bypassWording(wrong, service), rule: "service-dns-address", isInferred });
}

function bypassWording({ ips, groups }: WrongNameServers, service: Service): FaultWording {
  const own = texts(clusterIPs(service));
  const [wanted = ""] = own;
  const asked = listed(unique(texts(ips)));
  const what = `a Service at ${asked}, which pods are told to ask for names in place of ${qualifiedName(service)} at ${wanted}`;
  const restsOn = { absenceOf: Service, what };
  if (groups.length === 0) {
    return {
      because: `the kubelets tell pods to ask ${asked} for names, but its IP is ${listed(own)}`,
      remedy:
        `Check clusterDNS with --kubelet, or in a node's /var/lib/kubelet/config.yaml. If it is wrong there too, set it to ${wanted} ` +
        "on each node, restart the kubelets and recreate the pods. Correct the ConfigMap in any case, as upgrades and new nodes use it.",
      restsOn,
    };
  }
  const nodes = groups.flatMap((group) => group.nodes);
  const lacksSome = groups.some((group) => group.ips.length === 0);
  const resolvers = [asked, lacksSome && "their node's own resolver"].filter(Boolean).join(" or ");
  return {
    because: `pods on ${nodeNames(nodes)} are told to ask ${resolvers} for names, but its IP is ${listed(own)}`,
    remedy:
      `On ${nodeNames(nodes)}, set clusterDNS in the kubelet's configuration, or its --cluster-dns flag, to ${wanted}. ` +
      "Then restart the kubelet and recreate the pods there, which keep their old /etc/resolv.conf.",
    restsOn: lacksSome ? undefined : restsOn,
  };
}

export function nameServerEvidence({ ips, nodes }: NameServerGroup): string {
  const setting = ips.length > 0 ? `clusterDNS ${listed(texts(ips))}` : "no clusterDNS";
  return `the kubelet's /configz has ${setting} on ${nodeNames(nodes)}`;
}

function nodeNames(nodes: readonly Node[]): string {
  return `${nodes.length === 1 ? "node" : "nodes"} ${listed(nodes.map(({ name }) => name))}`;
}
