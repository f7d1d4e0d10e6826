// How one pod looks up names: its files, and whom they tell it to ask.
import { type IP, texts } from "../../address/ip.ts";
import { oncePerObject, oncePerSnapshot } from "../../facts/fact.ts";
import { kubeletDomain, kubeletNameServers } from "../../facts/nodes/kubelet.ts";
import { nodeOf } from "../../facts/pods/liveness.ts";
import { viewOf } from "../../facts/pods/views.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { clusterIPs } from "../../replay/apiserver/service-families.ts";
import { canonicalName } from "../../replay/dns/names.ts";
import { hostsFileOf, resolvConfOf, type ResolverBase, resolverBase } from "../../replay/dns/resolv-conf.ts";
import type { ResolverKind } from "../../replay/dns/search.ts";
import type { Node } from "../../resources/core/node.ts";
import { hasUsualDNS } from "../../resources/core/pod-dns.ts";
import type { Pod } from "../../resources/core/pod.ts";
import type { HostsEntry, ResolvConf, ResolverView } from "../../resources/pod-view.ts";
import { getOrMake } from "../../util/collections.ts";
import { hasOwnDNS } from "./dns-server.ts";
import { clusterDomain, statedDomain } from "./dns-settings.ts";
import { dnsService, givenNameServers, isOfCache } from "./name-servers.ts";

export interface Client {
  readonly namespace: string;
  readonly conf: ResolvConf;
  /** Whose server it asks first: the cluster's, its node's, or one that its `dnsConfig` names. */
  readonly asks: "cluster" | "node" | "other";
  /** Why it uses its node's resolver, if it does. */
  readonly nodeReason: "hostNetwork" | "dnsPolicy" | "kubelet";
  readonly domain: string;
  /** The search domains that its own spec adds. */
  readonly ownSearches: readonly string[];
  /** The resolvers that its programs may use. */
  readonly kinds: readonly ResolverKind[];
  readonly hasDNSOnNode: boolean;
  /** Something in the pod that can know names which DNS does not, as a noun. */
  readonly otherSource?: string;
  /** Set if its servers or its domain are assumed. */
  readonly isInferred: boolean;
}

function resolverOf(pod: Pod, cluster: Snapshot): ResolverView | undefined {
  const view = viewOf(pod, cluster)?.resolver;
  return view && "code" in view ? undefined : view;
}

export function hostsOf(pod: Pod, { domain }: Client, cluster: Snapshot): readonly HostsEntry[] {
  return resolverOf(pod, cluster)?.hosts ?? hostsFileOf(pod, domain);
}

/** What a node adds to how its pods look up names. Nodes that are alike in that get the very same value. */
interface NodeSettings {
  readonly told?: readonly IP[];
  readonly domain?: string;
  readonly isWindows?: boolean;
  readonly hasDNS?: boolean;
}

const NO_NODE: NodeSettings = {};
const distinctSettings = oncePerSnapshot(() => new Map<string, NodeSettings>());

const settingsOf = oncePerObject((node: Node, cluster): NodeSettings => {
  const answer = kubeletNameServers(node, cluster);
  const settings = {
    told: Array.isArray(answer) ? answer : undefined,
    domain: kubeletDomain(node, cluster),
    isWindows: node.isWindows,
    hasDNS: hasOwnDNS(node),
  };
  return getOrMake(distinctSettings(cluster), JSON.stringify(settings), () => settings);
});

const clientsWith = oncePerObject<NodeSettings, Map<string, Client>>(() => new Map());

/** Pods that look up every name alike, but for their own, get the very same value unless `--exec` has seen them. */
export function clientOf(pod: Pod, cluster: Snapshot): Client {
  const node = nodeOf(pod, cluster);
  const settings = node ? settingsOf(node, cluster) : NO_NODE;
  const view = resolverOf(pod, cluster);
  if (view) return clientWith(pod, settings, view, cluster);
  const { namespace, hostNetwork, wantsWindows, dns } = pod;
  const otherSource = otherSourceOf(pod, view);
  const isPlain = hasUsualDNS(pod) && !hostNetwork && !wantsWindows && otherSource === undefined;
  const key = isPlain ? namespace : JSON.stringify([namespace, dns, hostNetwork, wantsWindows, otherSource]);
  return getOrMake(clientsWith(settings, cluster), key, () => clientWith(pod, settings, view, cluster));
}

function clientWith(pod: Pod, node: NodeSettings, view: ResolverView | undefined, cluster: Snapshot): Client {
  const { told } = node;
  const wanted = resolverBase(pod);
  // A kubelet without clusterDNS falls back on the node's resolver.
  const base = wanted === "cluster" && told?.length === 0 ? "node" : wanted;

  const service = dnsService(cluster);
  const ofService = service ? clusterIPs(service) : [];
  const given = told ?? givenNameServers(cluster);
  const prefix = `${pod.namespace}.svc.`;
  const seenDomain =
    wanted === "cluster"
      ? view?.conf.searches.find((each) => each.startsWith(prefix))?.slice(prefix.length)
      : undefined;
  const stated = seenDomain ?? node.domain ?? statedDomain(cluster);
  const domain = canonicalName(stated ?? clusterDomain(cluster));
  const conf = view?.conf ?? resolvConfOf(pod, base, given.length > 0 ? given : ofService.slice(0, 1), domain);

  const isOfCluster = (ip: IP): boolean => texts([...given, ...ofService]).includes(ip.text) || isOfCache(ip, cluster);
  const isWindows = pod.wantsWindows || node.isWindows === true;
  const kinds: ResolverKind[] = isWindows ? ["glibc", "Windows"] : ["glibc", "musl", "Go"];
  return {
    namespace: pod.namespace,
    conf,
    asks: view ? seenServer(conf, base, seenDomain, isOfCluster) : expectedServer(conf, base, isOfCluster),
    nodeReason: nodeReasonOf(pod, wanted),
    domain,
    ownSearches: pod.dns.dnsConfig.searches.map(canonicalName),
    kinds: view?.libc ? [view.libc] : kinds,
    hasDNSOnNode: node.hasDNS === true,
    otherSource: otherSourceOf(pod, view),
    isInferred: !view && base === "cluster" && (given.length === 0 || stated === undefined),
  };
}

type IsOfCluster = (ip: IP) => boolean;

function expectedServer({ servers }: ResolvConf, base: ResolverBase, isOfCluster: IsOfCluster): Client["asks"] {
  if (base === "cluster") return "cluster";
  // The node's own servers come before those of dnsConfig, but it may have none.
  if (base === "node") return servers.length > 0 ? "other" : "node";
  return servers[0] && isOfCluster(servers[0]) ? "cluster" : "other";
}

/** The kubelet writes the cluster's search domains only together with its clusterDNS. */
function seenServer(
  { servers: [first] }: ResolvConf,
  base: ResolverBase,
  seenDomain: string | undefined,
  isOfCluster: IsOfCluster,
): Client["asks"] {
  if (seenDomain !== undefined || (first && isOfCluster(first))) return "cluster";
  return base === "none" ? "other" : "node";
}

function nodeReasonOf({ dns }: Pod, wanted: ResolverBase): Client["nodeReason"] {
  if (wanted === "cluster") return "kubelet";
  return dns.dnsPolicy === "Default" ? "dnsPolicy" : "hostNetwork";
}

function otherSourceOf({ containers, isInAmbientMesh }: Pod, view: ResolverView | undefined): string | undefined {
  if (isInAmbientMesh || containers.some(({ name }) => name === "istio-proxy")) return "Istio's DNS proxy";
  return !view && containers.some(({ mountsHosts }) => mountsHosts) ? "the /etc/hosts that the pod mounts" : undefined;
}
