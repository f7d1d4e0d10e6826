import { texts } from "../../address/ip.ts";
import { absentDNSService, dnsServiceDown, runsOutsidePods, showsNoDNS } from "../../connections/name/dns-server.ts";
import { dnsService, givenNameServers, kubeletSettings, toldNameServers } from "../../connections/name/name-servers.ts";
import { offersGap } from "../../facts/services/offers.ts";
import { selectedPodsGap } from "../../facts/services/selection.ts";
import { PODS_OF_SERVICES } from "../../inputs/backends.ts";
import { dnsCachePods, dnsSubject, kubeletConfig } from "../../inputs/dns.ts";
import { kubeletAnswers } from "../../inputs/kubelets.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { endpointSlices, savedEndpoints, servicesOfAllNamespaces } from "../../inputs/services.ts";
import { WORKLOAD_INPUTS } from "../../inputs/workloads.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { resolverBase } from "../../replay/dns/resolv-conf.ts";
import { Pod } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { sinceBackendsChanged, sinceChangeOf } from "../grace.ts";
import { type Discrepancy, rule } from "../rule.ts";

export const serviceDNSDown = rule({
  id: "service-dns-down",
  subject: Service,
  summary: "Nothing answers the pods' queries for names.",
  docs: {
    fires:
      "The cluster's DNS Service has no ready backend. The finding says why, such as OOMKilled. It also fires if the " +
      "cluster has no DNS Service, and nothing else has the kubelets' `clusterDNS`. That finding is on the Service " +
      "`default/kubernetes`.",
    severity:
      "Error. An info if there is no DNS Service and the kubelets' `clusterDNS` is unknown, which only a run over all " +
      "namespaces reports.",
    quietOn:
      "A node-local cache at the kubelets' address, a `clusterDNS` outside the Service ranges, and providers that run " +
      "DNS outside pods, as EKS Auto Mode and GKE's Cloud DNS do.",
    fix: "Repair what keeps the DNS pods from being ready, or install a DNS add-on.",
  },
  consults: [
    servicesOfAllNamespaces,
    ...PODS_OF_SERVICES,
    allNodes,
    endpointSlices,
    savedEndpoints,
    ...WORKLOAD_INPUTS,
    kubeletConfig,
    kubeletAnswers,
    dnsCachePods,
  ],
  compares: ["ClusterIPs"],
  grace: sinceBackendsChanged,
  judges: (service, cluster) => service === dnsSubject(cluster),
  check(service, cluster) {
    if (service !== dnsService(cluster)) return unansweredAddress(service, cluster) ?? noSignOfDNS(cluster);
    const fault = dnsServiceDown(cluster);
    if (!fault)
      return runsOutsidePods(cluster) ? undefined : offersGap(service, cluster) && selectedPodsGap(service, cluster);
    const { because, remedy, kubectl, restsOn, evidence, pods } = fault;
    return {
      severity: "error",
      field: "endpoints[].conditions.ready",
      reported: [],
      computed: [],
      message: `Pods cannot look up names: ${because}.`,
      remedy,
      kubectl,
      restsOn,
      evidence,
      related: pods,
      since: pods.length > 0 ? sinceChangeOf(service, pods) : service.created,
    };
  },
});

function unansweredAddress(service: Service, cluster: Snapshot): Discrepancy | undefined {
  const ips = givenNameServers(cluster);
  const fault = absentDNSService(ips, cluster);
  if (!fault) return undefined;
  const settings = toldNameServers(cluster).groups.length === 0 ? kubeletSettings(cluster) : undefined;
  return {
    severity: "error",
    field: "clusterDNS",
    reported: texts(ips),
    computed: [],
    message: `Pods cannot look up names: ${fault.because}.`,
    remedy: fault.remedy,
    restsOn: fault.restsOn,
    evidence: [
      `clusterDNS comes from ${settings ? `ConfigMap ${qualifiedName(settings)}` : "the kubelets' /configz"}`,
      "kube-system has no DNS Service",
    ],
    rereads: [{ ...Service.ref, namespace: "kube-system" }],
    since: service.created,
  };
}

/** A cluster can do without DNS, so this is said only of one in which pods run that would use it. */
function noSignOfDNS(cluster: Snapshot): Discrepancy | undefined {
  if (!showsNoDNS(cluster) || !cluster.coversAllNamespaces(Pod)) return undefined;
  const client = cluster.all(Pod).find((pod) => pod.hasRunningContainer && resolverBase(pod) === "cluster");
  if (!client) return undefined;
  return {
    severity: "info",
    field: "clusterDNS",
    reported: [],
    computed: [],
    message: "The cluster has no DNS Service. Unless its DNS runs elsewhere, pods cannot look up names.",
    remedy:
      "See with --kubelet whom the pods are told to ask. If nothing answers there, install a DNS add-on such as CoreDNS.",
    evidence: ["no Service has port 53", `pods such as ${qualifiedName(client)} use the cluster's DNS`],
  };
}
