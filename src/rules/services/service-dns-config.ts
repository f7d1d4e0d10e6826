import { corefileFault } from "../../connections/name/dns-server.ts";
import { coreDNSConfig, corefilePlace } from "../../connections/name/dns-settings.ts";
import { dnsService } from "../../connections/name/name-servers.ts";
import { PODS_OF_SERVICES } from "../../inputs/backends.ts";
import { COREFILES, kubeletConfig } from "../../inputs/dns.ts";
import { kubeletAnswers } from "../../inputs/kubelets.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { endpointSlices, savedEndpoints, servicesOfAllNamespaces } from "../../inputs/services.ts";
import { ConfigMap } from "../../resources/core/config-map.ts";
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
      "cluster's domain to the `kubernetes` plugin. The finding is on the DNS Service.",
    severity: "Error. A warning while ready pods may still run an earlier Corefile.",
    quietOn:
      "Other DNS servers, and a Corefile with an import or a plugin that is [not replayed](names.md#the-corefile).",
    fix: "Correct the Corefile. Without the `reload` plugin, restart the DNS pods too.",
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
  ],
  grace: sinceCreation,
  judges: (service, cluster) => service === dnsService(cluster),
  check(_service, cluster) {
    if (!coreDNSConfig(cluster)) return cluster.gapOfObject(ConfigMap, corefilePlace(cluster));
    const fault = corefileFault(cluster);
    if (!fault) return undefined;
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
