import { texts } from "../../address/ip.ts";
import { dnsService, kubeletSettings, unansweredNameServers } from "../../facts/serving/cluster-dns.ts";
import { dnsCachePods, kubeletConfig } from "../../inputs/dns.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { servicesOfAllNamespaces } from "../../inputs/services.ts";
import { excused } from "../../model/source.ts";
import { clusterIPs } from "../../replay/apiserver/service-families.ts";
import { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { listed } from "../../util/words.ts";
import { sinceCreation } from "../grace.ts";
import { rule } from "../rule.ts";
import { kubectl } from "../wording/kubectl.ts";
import { wrongNameServer } from "../wording/serving/addresses.ts";
import { asFinding } from "../wording/serving/finding.ts";

export const serviceDNSAddress = rule({
  id: "service-dns-address",
  subject: Service,
  summary: "The kubelets send pods to another address than the DNS Service's.",
  docs: {
    fires:
      "No address of `clusterDNS` in kubeadm's ConfigMap `kubelet-config` belongs to a Service, a node or a " +
      "node-local DNS cache. The finding is on the DNS Service. Before 1.24, kubeadm put the release into that " +
      "ConfigMap's name, and such a one is used only if files hold it.",
    severity: "Error.",
    computed: "The DNS Service's ClusterIPs.",
    quietOn: "Link-local addresses, as with GKE's Cloud DNS, and clusters without a DNS Service.",
    fix: "Set `clusterDNS` to the Service's IP, on the nodes and in the ConfigMap, and recreate the pods.",
  },
  consults: [servicesOfAllNamespaces, allNodes, kubeletConfig, dnsCachePods],
  compares: ["ClusterIPs"],
  grace: sinceCreation,
  judges: (service, cluster) => service === dnsService(cluster),
  check(service, cluster) {
    const settings = kubeletSettings(cluster);
    if (!settings) return excused(kubeletConfig.gap(cluster));
    const nameServers = unansweredNameServers(cluster);
    if (nameServers.length === 0) return;
    return (
      cluster.failureOf(Service) ?? {
        ...asFinding(service, "gets no queries", wrongNameServer(nameServers, service)),
        kubectl: [kubectl("edit", settings)],
        severity: "error",
        field: "clusterDNS",
        reported: texts(nameServers),
        computed: texts(clusterIPs(service)),
        evidence: [
          `ConfigMap ${qualifiedName(settings)} has clusterDNS ${listed(texts(nameServers))}`,
          "no Service, node or node-local cache has that address",
        ],
      }
    );
  },
});
