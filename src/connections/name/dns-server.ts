// Whether the cluster's DNS server runs, and whether its configuration lets it answer.
import { contains } from "../../address/cidr.ts";
import { type IP, localScope, parseIP, texts } from "../../address/ip.ts";
import { kubectl } from "../../advice/kubectl.ts";
import { oncePerSnapshot } from "../../facts/fact.ts";
import { serviceRanges } from "../../facts/ranges/service-ranges.ts";
import { isOnDeadNode } from "../../facts/services/backends.ts";
import { allEndpoints, mayLackSlices, offersGap } from "../../facts/services/offers.ts";
import { readyReplicas } from "../../facts/services/replicas.ts";
import { selectedPods, selectedPodsGap } from "../../facts/services/selection.ts";
import { matchingWorkloads, selectsNoPod } from "../../facts/services/workloads.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { clusterIPs } from "../../replay/apiserver/service-families.ts";
import { canonicalName } from "../../replay/dns/names.ts";
import type { Directory } from "../../replay/dns/records.ts";
import type { Reply } from "../../replay/dns/reply.ts";
import { pluginsNamed, type Servers, usualServers } from "../../replay/dns/server-blocks.ts";
import { askServer, blockFor, forwardTargets } from "../../replay/dns/server.ts";
import { LoggedLoop } from "../../resources/core/dns-loop.ts";
import { EndpointSlice } from "../../resources/core/endpoint-slice.ts";
import { Node } from "../../resources/core/node.ts";
import type { StoppedContainer } from "../../resources/core/pod-status.ts";
import { isFinished, type Pod } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { getOrMake } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { blocks, type Fault, type FaultWording } from "../fault.ts";
import { noneReady } from "../service/readiness.ts";
import { unmatchedSelector } from "../service/selector.ts";
import { directoryOf } from "./directory.ts";
import { clusterDomain, coreDNSConfig, type CoreDNSConfig, servedDomains } from "./dns-settings.ts";
import { dnsCaches, dnsService, givenNameServers, mayAnswer } from "./name-servers.ts";

/** EKS Auto Mode runs CoreDNS on each machine, at the address that the DNS Service would have. */
export function hasOwnDNS(node: Node | undefined): boolean {
  return node?.labels["eks.amazonaws.com/compute-type"] === "auto";
}

/** Whether the provider answers the pods' queries without any pod. */
export const runsOutsidePods = oncePerSnapshot((cluster): boolean => {
  const nodes = cluster.all(Node);
  if (nodes.length > 0 && nodes.every(hasOwnDNS)) return true;
  const given = givenNameServers(cluster);
  if (given.length > 0) return given.every((ip) => localScope(ip) === "link-local") && dnsCaches(cluster).length === 0;
  // With Cloud DNS, GKE has its users scale kube-dns to zero, and only the kubelets show which of the two is in use.
  const service = dnsService(cluster);
  const isOnGKE = nodes.some(({ labels }) => labels["cloud.google.com/gke-nodepool"] !== undefined);
  return isOnGKE && (!service || selectsNoPod(service, cluster));
});

export interface DNSFault extends Fault {
  readonly pods: readonly Pod[];
  readonly evidence: readonly string[];
}

/** The commonest reason for CoreDNS to exit lies in a file of the node, which the API does not show. */
const REAL_SERVERS = "a file that lists real name servers, such as /run/systemd/resolve/resolv.conf";
const IF_LOOP = `If it names a loop, set the kubelet's resolvConf to ${REAL_SERVERS}.`;
const MEND_NODE_FILE = `Set the kubelet's resolvConf to ${REAL_SERVERS}, or name such a server after forward in the Corefile.`;
const MEND_FORWARD = "After forward in the Corefile, name a server that does not send those queries back.";

/** Undefined if the DNS Service has a ready backend, or if the input does not show its backends. */
export const dnsServiceDown = oncePerSnapshot((cluster): DNSFault | undefined => {
  const service = dnsService(cluster);
  if (!service || service.clusterMesh || runsOutsidePods(cluster)) return undefined;
  if (allEndpoints(service, cluster).some(({ isReady, isDraining }) => isReady || isDraining)) return undefined;
  const showsPods = service.selector !== undefined && !selectedPodsGap(service, cluster);
  const hasReadyPod = showsPods && readyReplicas(service, cluster).length > 0;
  const showsEndpoints = !offersGap(service, cluster);
  const mayLackEndpoints = mayLackSlices(service, clusterIPs(service)[0]?.family ?? "", cluster);
  if (hasReadyPod ? !showsEndpoints || mayLackEndpoints : !showsEndpoints && !showsPods) return undefined;

  const unready = showsPods && !hasReadyPod ? noneReady(service, cluster) : undefined;
  const { because, remedy, kubectl, restsOn } = unready ?? withoutUnreadyPods(service, showsPods, cluster);
  return blocks("addresses", {
    because: `the DNS Service ${qualifiedName(service)} has no ready backend, as ${because}`,
    remedy: kubectl?.[0]?.[0] === "logs" && !because.includes("OOMKilled") ? `${remedy} ${IF_LOOP}` : remedy,
    kubectl,
    restsOn,
    rule: "service-dns-down",
    pods: unready?.pods ?? (showsPods ? selectedPods(service, cluster) : []),
    evidence: unready?.evidence ?? [`it is at ${listed(texts(clusterIPs(service)))}`],
  });
});

function withoutUnreadyPods(service: Service, showsPods: boolean, cluster: Snapshot): FaultWording {
  if (!showsPods || !selectsNoPod(service, cluster)) {
    const mayLack = mayLackSlices(service, clusterIPs(service)[0]?.family ?? "", cluster);
    return {
      because: "its EndpointSlices list none",
      remedy: "See whether its pods are ready, and whether kube-controller-manager runs.",
      kubectl: [kubectl("describe", service)],
      restsOn: mayLack
        ? { absenceOf: EndpointSlice, what: `an EndpointSlice of ${qualifiedName(service)}` }
        : undefined,
    };
  }
  const unmatched = unmatchedSelector(service, cluster);
  const [workload] = matchingWorkloads(service, cluster);
  if (!workload) return { ...unmatched, remedy: "Install the DNS add-on again, or correct the Service's selector." };
  const name = `${workload.kind}/${workload.name}`;
  if (workload.isScaledToZero) {
    return {
      because: `${name} is scaled to zero`,
      remedy: "Scale it up.",
      kubectl: [kubectl("scale", workload, "--replicas=2")],
    };
  }
  return {
    because: `${name} has no pod`,
    remedy: "See in the workload's conditions and events why it creates none.",
    kubectl: [kubectl("describe", workload)],
    restsOn: unmatched.restsOn,
  };
}

/** Whether only a Service could answer at an address. Undefined if the Service ranges are unknown. */
export function isInServiceRange(ip: IP, cluster: Snapshot): boolean | undefined {
  return serviceRanges(cluster)?.ranges.some((range) => contains(range, ip));
}

/** For a cluster without a DNS Service whose kubelets send pods to these addresses. */
export function absentDNSService(ips: readonly IP[], cluster: Snapshot): Fault | undefined {
  if (ips.length === 0 || dnsService(cluster) || cluster.gap(Service, "kube-system")) return undefined;
  if (!cluster.coversAllNamespaces(Service) && !cluster.mayLackSome(Service)) return undefined;
  // An address outside the Service ranges can be that of a server which runs elsewhere.
  const mayWork = (ip: IP): boolean => mayAnswer(ip, cluster) || isInServiceRange(ip, cluster) === false;
  if (ips.some(mayWork) || runsOutsidePods(cluster)) return undefined;
  const asked = listed(texts(ips));
  return blocks("addresses", {
    because: `the kubelets tell pods to ask ${asked} for names, but no Service has that address`,
    remedy: `Install a DNS add-on such as CoreDNS, with a Service at ${asked}.`,
    rule: "service-dns-down",
    restsOn: { absenceOf: Service, what: `a Service at ${asked}, which pods are told to ask for names` },
  });
}

/** Whether the cluster is known to have no Service that could be its DNS server, and no other sign of one. */
export const showsNoDNS = oncePerSnapshot((cluster): boolean => {
  if (
    !cluster.provesAbsence(Service) ||
    cluster.all(Service).some(({ ports }) => ports.some(({ port }) => port === 53))
  ) {
    return false;
  }
  return givenNameServers(cluster).length === 0 && dnsCaches(cluster).length === 0 && !runsOutsidePods(cluster);
});

export interface ConfigFault extends DNSFault {
  readonly type: "syntax" | "domain" | "loop";
  /** Set if pods are ready that may still run an earlier Corefile. */
  readonly mayServeOlder: boolean;
}

/** What the Corefile shows comes first, as it names the line to mend. */
export const corefileFault = oncePerSnapshot((cluster): ConfigFault | undefined => {
  const inFile = faultInCorefile(cluster);
  // A wrong domain makes no pod crash.
  return inFile && inFile.type !== "domain" ? inFile : (loggedLoopFault(cluster) ?? inFile);
});

const faultInCorefile = oncePerSnapshot((cluster): ConfigFault | undefined => {
  const service = dnsService(cluster);
  const config = coreDNSConfig(cluster);
  if (!service || !config || runsOutsidePods(cluster)) return undefined;
  const down = dnsServiceDown(cluster);
  const found = syntaxFault(config) ?? loopFault(config, service, down) ?? domainFault(config, cluster);
  if (!found) return undefined;
  const configMap = config.syntaxFault?.configMap ?? config.configMap;
  // The reload plugin takes up any Corefile that parses.
  const isTakenUp =
    found.type === "domain" && config.servers.blocks.some((block) => pluginsNamed(block, "reload").length > 0);
  return blocks("addresses", {
    ...found,
    kubectl: [kubectl("edit", configMap)],
    rule: "service-dns-config",
    mayServeOlder: !down && !isTakenUp,
    pods: down?.pods ?? [],
    evidence: [`the file is in ConfigMap ${qualifiedName(configMap)}`, ...(down?.evidence ?? [])],
  });
});

type ConfigWording = Pick<ConfigFault, "type" | "because" | "remedy">;

function syntaxFault({ syntaxFault: fault }: CoreDNSConfig): ConfigWording | undefined {
  if (!fault) return undefined;
  return {
    type: "syntax",
    because: `CoreDNS's ${fault.key} does not parse, as the brace on line ${fault.line} has no partner`,
    remedy: "Balance the braces. Each needs a space or a line break on both sides.",
  };
}

function loopFault(
  { servers }: CoreDNSConfig,
  service: Service,
  down: DNSFault | undefined,
): ConfigWording | undefined {
  const block = blockFor("", servers);
  const targets = forwardTargets("", servers);
  // On its node's network, a server can have another one beside it at a loopback address.
  const hasCrashed = down?.pods.some(({ hostNetwork, obstacle }) => !hostNetwork && obstacle?.type === "stopped");
  const own = targets.find((target) => {
    const [, bracketed, plain, port = "53"] = /^(?:dns:\/\/)?(?:\[(.*)\]|([\d.]+))(?::(\d+))?$/.exec(target) ?? [];
    const ip = parseIP(bracketed ?? plain ?? target);
    if (!ip) return false;
    if (localScope(ip) === "loopback") return hasCrashed === true && port === block?.port;
    return port === "53" && texts(clusterIPs(service)).includes(ip.text);
  });
  if (own === undefined) return undefined;
  return {
    type: "loop",
    because: `the Corefile forwards queries to ${own}, which is CoreDNS itself, so they go round in a loop`,
    remedy: "Forward to a name server outside the cluster.",
  };
}

export interface Crash {
  readonly pod: Pod;
  readonly stop: StoppedContainer;
}

/** The pods of a DNS Service that is down whose container has exited by itself, in the order of their names. */
export function dnsCrashes(cluster: Snapshot): Crash[] {
  const service = dnsService(cluster);
  if (!service?.selector || !dnsServiceDown(cluster)) return [];
  const crashes = selectedPods(service, cluster).flatMap((pod): Crash[] => {
    const stop = pod.obstacle;
    if (stop?.type !== "stopped" || pod.isTerminating || isFinished(pod) || isOnDeadNode(pod, cluster)) return [];
    const cause = stop.reason === "CrashLoopBackOff" ? (stop.lastReason ?? "Error") : stop.reason;
    return cause === "Error" ? [{ pod, stop }] : [];
  });
  return crashes.sort((a, b) => (a.pod.name < b.pod.name ? -1 : 1));
}

/** A loop through a file of the node, or through another server, shows only in CoreDNS's last words. */
function loggedLoopFault(cluster: Snapshot): ConfigFault | undefined {
  const looping = dnsCrashes(cluster).flatMap(({ pod, stop }) => {
    const loop = stop.loop ?? cluster.get(LoggedLoop, pod.name, pod.namespace);
    return loop ? [{ pod, stop, zone: loop.zone }] : [];
  });
  const [first] = looping;
  if (!first) return undefined;
  const { pod, stop, zone = "." } = first;
  const config = coreDNSConfig(cluster);
  const name = canonicalName(zone);
  const targets = config ? forwardTargets(name, config.servers) : [];
  // Without the Corefile, the usual one is assumed, which forwards all other names to the servers of the node.
  const usesNodeFile = targets.length > 0 ? targets.includes("/etc/resolv.conf") : name === "";
  const queries = name === "" ? "the queries that it forwards" : `the queries that it forwards for ${name}`;
  return blocks("addresses", {
    type: "loop",
    because: `CoreDNS exits because ${queries} come back to it in a loop`,
    remedy: `${usesNodeFile ? MEND_NODE_FILE : MEND_FORWARD} Then delete the DNS pods.`,
    kubectl: [config ? kubectl("edit", config.configMap) : kubectl("describe", pod)],
    rule: "service-dns-config",
    mayServeOlder: false,
    pods: looping.map((each) => each.pod),
    evidence: [
      `the ${stop.loop ? "termination message" : "log"} of pod ${pod.name} names the loop`,
      ...(targets.length > 0 ? [`the Corefile forwards to ${listed(targets)}`] : []),
      ...(dnsServiceDown(cluster)?.evidence ?? []),
    ],
  });
}

function domainFault({ servers }: CoreDNSConfig, cluster: Snapshot): ConfigWording | undefined {
  const domain = clusterDomain(cluster);
  const name = `kubernetes.default.svc.${domain}`;
  // Whether a plugin gets to look the Service up is all that matters here.
  const unseen = { code: "unknown-fact", reason: "" } as const;
  const probe: Directory = {
    service: () => unseen,
    endpoints: () => unseen,
    showsNamespace: () => true,
    hasPodAt: () => unseen,
  };
  const reply = askServer(name, servers, probe);
  if (reply.type === "unknown" || reply.type === "addresses") return undefined;
  const targets = forwardTargets(name, servers);
  const goesToService = targets.some((target) => isOfService(target, cluster));
  if (reply.type === "forwarded" && (reply.isStub || goesToService)) return undefined;

  const served = servedDomains(servers);
  const lead = `the Corefile does not answer for the cluster's domain ${domain}`;
  if (served.includes(domain) && reply.type === "none" && reply.miss.type === "Corefile") {
    // A server may well be meant to leave out the namespace of the name that was tried.
    if (reply.rcode === "NXDOMAIN") return undefined;
    const remedy = "Let those names through to the kubernetes plugin. In hosts and template, fallthrough does that.";
    return { type: "domain", because: `${lead}, as it ${reply.miss.clause}`, remedy };
  }
  return {
    type: "domain",
    because: `${lead}, ${served.length > 0 ? `but for ${listed(served)}` : "as it has no kubernetes plugin for it"}`,
    remedy: `Give the kubernetes plugin the zone ${domain}, in the server that takes those names.`,
  };
}

function isOfService(target: string, cluster: Snapshot): boolean {
  const address = target.replace(/^([\d.]+):\d+$/, "$1");
  return cluster.all(Service).some((service) => texts(clusterIPs(service)).includes(address));
}

/** A Corefile with a fault of its own says nothing about a name, so the usual one stands in for it. */
export const soundServers = oncePerSnapshot((cluster): Servers | undefined => {
  const config = coreDNSConfig(cluster);
  return config && !config.syntaxFault && !faultInCorefile(cluster) ? config.servers : undefined;
});

const repliesByDomain = oncePerSnapshot(() => new Map<string, Map<string, Reply>>());

export function replyTo(name: string, domain: string, cluster: Snapshot): Reply {
  const replies = getOrMake(repliesByDomain(cluster), domain, () => new Map<string, Reply>());
  return getOrMake(replies, name, () =>
    askServer(name, soundServers(cluster) ?? usualServers(domain), directoryOf(cluster)),
  );
}
