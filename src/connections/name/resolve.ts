// What a name gives when a pod looks it up.
import { type IP, localScope, texts } from "../../address/ip.ts";
import { viewOf } from "../../facts/pods/views.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { clusterIPs } from "../../replay/apiserver/service-families.ts";
import { canonicalName, isInZone } from "../../replay/dns/names.ts";
import type { Pod } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { uniqueBy } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { asFarAsProven, blocks, type Fault, undecided, type Unknown } from "../fault.ts";
import { type Answer, failure, type Resolution } from "./answer.ts";
import { type Client, clientOf, hostsOf } from "./client.ts";
import { askClusterDNS } from "./cluster-dns.ts";
import { absentDNSService, corefileFault, dnsServiceDown, isInServiceRange, showsNoDNS } from "./dns-server.ts";
import { fullNameOf, intentOf } from "./missing-name.ts";
import { bypassedDNSService, dnsCaches, dnsService, isOfCache, mayAnswer } from "./name-servers.ts";

export type { Answer, Resolution } from "./answer.ts";

/** `host` is no IP. The way from the pod to `servers` is left to the caller. */
export function resolveName(host: string, pod: Pod, cluster: Snapshot): Resolution {
  const resolution = lookUpName(host, pod, cluster);
  const isOfCluster = resolution.source === "cluster DNS" && !cluster.supplied.lacks?.["client-details"];
  const ofServer = isOfCluster ? serverFault(resolution, clientOf(pod, cluster), cluster) : undefined;
  const fault = ofServer ?? (resolution.answer.type === "failure" ? resolution.answer.fault : undefined);
  return fault ? { ...resolution, answer: failure(asFarAsProven(fault, cluster)) } : resolution;
}

/** The same, if the DNS server is up and sound. A fault keeps its `restsOn`, so that a rule can weigh it. */
export function lookUpName(host: string, pod: Pod, cluster: Snapshot): Resolution {
  const client = clientOf(pod, cluster);
  const name = canonicalName(host);
  const direct = { servers: [], tried: [name], aliases: [], isInferred: false };
  const lack = cluster.supplied.lacks?.["client-details"];
  if (lack) {
    const because = `it is unknown how the pod looks up names: ${lack.reason}`;
    return { ...direct, source: "cluster DNS", answer: failure(undecided("addresses", because)) };
  }
  const entries = hostsOf(pod, client, cluster).filter(({ names }) => names.includes(host.toLowerCase()));
  if (entries.length > 0) {
    const ips = uniqueBy(entries, ({ ip }) => ip.text).map(({ ip }) => ip);
    return { ...direct, source: "hosts file", answer: { type: "addresses", name, ips } };
  }
  if (client.asks === "cluster") return askClusterDNS(host, client, cluster);
  const answer = askOtherServer(name, client, cluster);
  const servers = client.asks === "node" ? [] : client.conf.servers;
  return { ...direct, source: "other server", servers, answer, isInferred: answer.type === "failure" };
}

/** For a node, or a client outside the cluster. Neither asks the cluster's DNS. */
export function resolveOutside(host: string, cluster: Snapshot): Answer {
  const name = canonicalName(host);
  const intent = intentOf(name, undefined, cluster);
  const named = intent?.near.find(
    (each) => each.name === intent.name && each.namespace === (intent.namespace ?? each.namespace),
  );
  if (!intent || (intent.certainty !== "sure" && !named)) return { type: "outside", name };
  const [ip] = named ? clusterIPs(named) : [];
  return failure(
    blocks("addresses", {
      because: `${name} is a name of the cluster's DNS, which only pods ask`,
      remedy: `From a node, dial the Service's ClusterIP${ip ? ` ${ip.text}` : ""}. From outside, use a node port, a load balancer or an Ingress.`,
      isInferred: true,
    }),
  );
}

/** It is equal for pods of one namespace that resolve every name alike, except for their own hostnames. */
export function resolverKey(pod: Pod, cluster: Snapshot): string {
  const seen = viewOf(pod, cluster)?.resolver;
  return JSON.stringify([clientOf(pod, cluster), pod.dns.hostAliases, seen]);
}

const NODE_RESOLVER = {
  hostNetwork: {
    why: "a hostNetwork pod with dnsPolicy ClusterFirst asks its node's resolver",
    remedy: "Set the pod's dnsPolicy to ClusterFirstWithHostNet.",
  },
  dnsPolicy: {
    why: "a pod with dnsPolicy Default asks its node's resolver",
    remedy: "Set the pod's dnsPolicy to ClusterFirst, or with hostNetwork to ClusterFirstWithHostNet.",
  },
  kubelet: {
    why: "the kubelet gives the pod its node's resolver",
    remedy: "Set clusterDNS in the kubelet's configuration, restart the kubelet and recreate the pod.",
  },
};

const PUBLIC_RESOLVERS = ["8.8.8.8", "8.8.4.4", "1.1.1.1", "1.0.0.1", "9.9.9.9", "208.67.222.222", "114.114.114.114"];

function askOtherServer(name: string, client: Client, cluster: Snapshot): Answer {
  const intent = intentOf(name, client.namespace, cluster);
  if (!intent) return { type: "outside", name };
  if (client.asks === "other") {
    const { servers } = client.conf;
    const arePublic = servers.length > 0 && servers.every((ip) => PUBLIC_RESOLVERS.includes(ip.text));
    if (arePublic && intent.certainty === "sure" && client.otherSource === undefined) {
      const because = `${name} does not resolve, as the pod asks ${listed(texts(servers))}, and no public server knows the cluster's names`;
      return failure(blocks("addresses", { because, remedy: NODE_RESOLVER.dnsPolicy.remedy, isInferred: true }));
    }
    const because = `the pod asks ${listed(texts(client.conf.servers)) || "no known server"} for names, and the cluster does not show whether ${name} is known there`;
    return failure({ ...undecided("addresses", because), remedy: NODE_RESOLVER.dnsPolicy.remedy });
  }
  const { why, remedy } = NODE_RESOLVER[client.nodeReason];
  const namesake = intent.certainty === "likely" ? intent.near.find((each) => each.name === intent.name) : undefined;
  // A single label may well be a machine's name, whereas no resolver outside knows a namespace.
  const endsInNamespace = intent.certainty === "likely" && name.includes(".");
  if ((intent.certainty !== "sure" && !namesake && !endsInNamespace) || client.otherSource !== undefined) {
    return failure(undecided("addresses", `${why}, and it is unseen whether that knows ${name}`));
  }
  const isElsewhere = namesake && namesake.namespace !== intent.namespace;
  return failure(
    blocks("addresses", {
      because: `${name} does not resolve, as ${why}, which does not know the cluster's names`,
      remedy: isElsewhere ? `${remedy} Then dial ${fullNameOf(namesake, cluster)}.` : remedy,
      isInferred: true,
    }),
  );
}

/** What keeps the cluster's DNS from giving this client the answer that it otherwise would. */
function serverFault(
  { answer, aliases, tried }: Resolution,
  client: Client,
  cluster: Snapshot,
): Fault | Unknown | undefined {
  if (client.hasDNSOnNode) return undefined;
  const { servers } = client.conf;
  const needsCluster = answer.type !== "outside" || aliases.length > 0;
  const service = dnsService(cluster);
  const own = service ? texts(clusterIPs(service)) : [];
  const isUnheld = (ip: IP): boolean => !mayAnswer(ip, cluster);
  const mayBeElsewhere = (ip: IP): boolean => isUnheld(ip) && isInServiceRange(ip, cluster) === false;

  if (servers.length > 0 && servers.every(isUnheld) && !cluster.gap(Service, "kube-system")) {
    const fault = service ? misdirected(servers, service, cluster) : absentDNSService(servers, cluster);
    if (fault && (needsCluster || !servers.some(mayBeElsewhere))) return fault;
    const because = `the pod asks ${listed(texts(servers))} for names, and the cluster does not show what answers there`;
    return fault || needsCluster ? undecided("addresses", because) : undefined;
  }
  if (!service) {
    const isInDoubt = answer.type !== "failure" && servers.length === 0 && showsNoDNS(cluster);
    return isInDoubt
      ? undecided("addresses", "the cluster has no DNS Service, and does not show whom its pods ask for names")
      : undefined;
  }

  const isCache = (ip: IP): boolean =>
    isOfCache(ip, cluster) || (localScope(ip) === "link-local" && dnsCaches(cluster).length > 0);
  const dependsOnService = (ip: IP): boolean => own.includes(ip.text) || isCache(ip);
  const [first] = servers;
  if (first && !dependsOnService(first)) return undefined;
  // A node-local cache sends other names straight to the node's resolver, and a client falls back on a further server.
  if (!needsCluster && servers.some((ip) => isCache(ip) || !own.includes(ip.text))) return undefined;

  const down = dnsServiceDown(cluster);
  const config = corefileFault(cluster);
  if (down) return config && config.type !== "domain" ? config : down;
  if (config?.type === "domain" && needsCluster && tried.some((name) => isInZone(name, client.domain))) {
    return config.mayServeOlder
      ? undecided("addresses", `${config.because}, but its pods may still run an earlier one`)
      : config;
  }
  if (config?.type === "loop" && answer.type === "outside") return undecided("addresses", config.because);
  return undefined;
}

/** The pod asks addresses that nothing has, although there is a DNS Service. */
function misdirected(servers: readonly IP[], service: Service, cluster: Snapshot): Fault {
  const ofKubelets = bypassedDNSService(service, cluster);
  const asked = listed(texts(servers));
  const isSame = ofKubelets?.ips.some(({ text }) => text === servers[0]?.text);
  return blocks("addresses", {
    because: `the pod asks ${asked} for names, but the DNS Service ${qualifiedName(service)} is at ${listed(texts(clusterIPs(service)))}`,
    remedy: (isSame && ofKubelets?.remedy) || "Check clusterDNS in the kubelet's configuration, and recreate the pod.",
    rule: isSame ? "service-dns-address" : undefined,
    isInferred: isSame && ofKubelets?.isInferred,
    restsOn: { absenceOf: Service, what: `a Service at ${asked}, which the pod asks for names` },
  });
}
