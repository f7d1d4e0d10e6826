import { corefileFault } from "../../connections/name/dns-server.ts";
import { coreDNSConfig, corefilePlace, statedDomain } from "../../connections/name/dns-settings.ts";
import { dnsService } from "../../connections/name/name-servers.ts";
import { PODS_OF_SERVICES } from "../../inputs/backends.ts";
import { COREFILES, dnsLogs, KUBELET_CONFIG, kubeletConfig } from "../../inputs/dns.ts";
import { kubeletAnswers } from "../../inputs/kubelets.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { endpointSlices, savedEndpoints, servicesOfAllNamespaces } from "../../inputs/services.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Gap, isReadFailure } from "../../model/source.ts";
import { ConfigMap } from "../../resources/core/config-map.ts";
import { CUSTOM_DNS_CONFIG } from "../../resources/core/corefile.ts";
import { Service } from "../../resources/core/service.ts";
import { sinceCreation } from "../grace.ts";
import { rule } from "../rule.ts";

const FIELDS = { syntax: "Corefile", domain: "Corefile: kubernetes", loop: "Corefile: forward" };

export const serviceDNSConfig = rule({
  id: "service-dns-config",
  subject: Service,
  summary: "CoreDNS's configuration keeps it from answering for the cluster's names.",
  docs: {
    fires:
      "The Corefile has a brace without a partner, or forwards to CoreDNS itself, or would not pass the names of the " +
      "cluster's domain to the `kubernetes` plugin. It also fires if no DNS pod is ready, and the log or the " +
      "termination message of a crashed one names a loop. The finding is on the DNS Service.",
    severity: "Error. A warning while ready pods may still run an earlier Corefile.",
    quietOn:
      "Other DNS servers, and a Corefile with an import or a plugin that is [not replayed](names.md#the-corefile).",
    fix: "Correct the Corefile. Without the `reload` plugin, restart the DNS pods too. For a loop through the node's `/etc/resolv.conf`, set the kubelet's `resolvConf` to a file that lists real name servers.",
  },
  consults: [
    servicesOfAllNamespaces,
    ...COREFILES,
    kubeletConfig,
    kubeletAnswers,
    ...PODS_OF_SERVICES,
    allNodes,
    endpointSlices,
    savedEndpoints,
    dnsLogs,
  ],
  grace: sinceCreation,
  judges: (service, cluster) => service === dnsService(cluster),
  check(_service, cluster) {
    const fault = corefileFault(cluster);
    if (!fault) return settingsGap(cluster);
    const { because, remedy, kubectl, evidence, type, mayServeOlder, pods } = fault;
    const lead = mayServeOlder
      ? "Names will stop resolving, at the latest when the DNS pods restart"
      : "Pods cannot look up the cluster's names";
    return {
      severity: mayServeOlder ? "warning" : "error",
      field: FIELDS[type],
      reported: [],
      computed: [],
      message: `${lead}: ${because}.`,
      remedy,
      kubectl,
      evidence,
      related: pods,
    };
  },
});

/** A cluster need not have the files besides the Corefile, but one that could not be read may hold the fault. */
function settingsGap(cluster: Snapshot): Gap | undefined {
  const config = coreDNSConfig(cluster);
  if (!config) return cluster.gapOfObject(ConfigMap, corefilePlace(cluster));
  const places = [
    ...(config.importsCustom ? [CUSTOM_DNS_CONFIG] : []),
    ...(statedDomain(cluster) ? [] : [KUBELET_CONFIG]),
  ];
  return places.flatMap((place) => cluster.gapOfObject(ConfigMap, place) ?? []).find(isReadFailure);
}
