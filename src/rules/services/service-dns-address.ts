import { texts } from "../../address/ip.ts";
import { kubectl } from "../../advice/kubectl.ts";
import type { Fault } from "../../connections/fault.ts";
import {
  bypassedDNSService,
  dnsService,
  kubeletSettings,
  nameServerEvidence,
  toldNameServers,
  unansweredInSettings,
  type WrongNameServers,
  wrongNameServers,
} from "../../connections/name/name-servers.ts";
import { wereKubeletsAsked } from "../../facts/nodes/kubelet.ts";
import { dnsCachePods, kubeletConfig } from "../../inputs/dns.ts";
import { kubeletAnswers } from "../../inputs/kubelets.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { servicesOfAllNamespaces } from "../../inputs/services.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { clusterIPs } from "../../replay/apiserver/service-families.ts";
import { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { sinceCreation } from "../grace.ts";
import { type Discrepancy, rule } from "../rule.ts";
import { asFinding } from "../wording/finding.ts";

const NOTHING_ANSWERS = "no Service, node or node-local cache has that address";
const MAX_SHOWN_GROUPS = 3;

export const serviceDNSAddress = rule({
  id: "service-dns-address",
  subject: Service,
  summary: "The kubelets send pods to another address than the DNS Service's.",
  docs: {
    fires:
      "No address of `clusterDNS` in kubeadm's ConfigMap `kubelet-config` belongs to a Service, a node or a " +
      "node-local DNS cache. The finding is on the DNS Service. Before 1.24, kubeadm put the release into that " +
      "ConfigMap's name, and such a one is used only if files hold it. With `--kubelet`, each " +
      "kubelet's own `clusterDNS` counts instead, and so does a kubelet that has none.",
    severity: "Error.",
    computed: "The DNS Service's ClusterIPs.",
    quietOn: "Link-local addresses, as with GKE's Cloud DNS, and clusters without a DNS Service.",
    fix: "Set `clusterDNS` to the Service's IP, on the nodes and in the ConfigMap, and recreate the pods.",
  },
  consults: [servicesOfAllNamespaces, allNodes, kubeletConfig, kubeletAnswers, dnsCachePods],
  compares: ["ClusterIPs"],
  grace: sinceCreation,
  judges: (service, cluster) => service === dnsService(cluster),
  unseen({ subjects, cluster }) {
    const isOnlyInSettings =
      subjects(Service).some((service) => service === dnsService(cluster)) && !wrongNameServers(cluster);
    const ips = isOnlyInSettings ? unansweredInSettings(cluster) : [];
    if (ips.length === 0) return [];
    return [
      `No kubelet that answered uses the clusterDNS ${listed(texts(ips))} of kubeadm's ConfigMap, where nothing answers. Upgrades and new nodes will.`,
    ];
  },
  check(service, cluster) {
    const { groups, gap: ofKubelets } = toldNameServers(cluster);
    const gap = ofKubelets ?? (wereKubeletsAsked(cluster) ? allNodes.gap(cluster) : undefined);
    const wrong = bypassedDNSService(service, cluster);
    if (!wrong) {
      const hasSource = groups.length > 0 || kubeletSettings(cluster) !== undefined;
      return gap ?? (hasSource ? undefined : kubeletConfig.gap(cluster));
    }
    const discrepancy: Discrepancy = {
      ...(wrong.groups.length > 0 ? byKubelets(service, wrong, cluster) : bySettings(service, wrong, cluster)),
      severity: "error",
      field: "clusterDNS",
      reported: unique(texts(wrong.ips)),
      computed: texts(clusterIPs(service)),
    };
    return cluster.failureOf(Service) ?? [discrepancy, gap];
  },
});

type Wording = Pick<Discrepancy, "message" | "remedy" | "kubectl" | "evidence" | "related" | "restsOn">;

function bySettings(service: Service, wrong: Fault & WrongNameServers, cluster: Snapshot): Wording {
  const settings = kubeletSettings(cluster);
  return {
    ...asFinding(service, "gets no queries", wrong),
    kubectl: settings && [kubectl("edit", settings)],
    evidence: [...settingsEvidence(cluster), NOTHING_ANSWERS],
  };
}

function byKubelets(service: Service, wrong: Fault & WrongNameServers, cluster: Snapshot): Wording {
  const right = toldNameServers(cluster).groups.filter((group) => !wrong.groups.includes(group));
  const effect = right.length > 0 ? "gets no queries from some nodes" : "gets no queries";
  return {
    ...asFinding(service, effect, wrong),
    evidence: [
      ...wrong.groups.slice(0, MAX_SHOWN_GROUPS).map(nameServerEvidence),
      ...(wrong.ips.length > 0 ? [NOTHING_ANSWERS] : []),
      ...right.slice(0, MAX_SHOWN_GROUPS).map(nameServerEvidence),
      ...settingsEvidence(cluster),
    ],
    related: wrong.groups.flatMap(({ nodes }) => nodes),
  };
}

function settingsEvidence(cluster: Snapshot): string[] {
  const settings = kubeletSettings(cluster);
  const ips = unansweredInSettings(cluster);
  return settings && ips.length > 0
    ? [`ConfigMap ${qualifiedName(settings)} has clusterDNS ${listed(texts(ips))}`]
    : [];
}
