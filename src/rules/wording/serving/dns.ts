import { texts } from "../../../address/ip.ts";
import type { NameServerGroup, WrongNameServers } from "../../../facts/serving/cluster-dns.ts";
import { clusterIPs } from "../../../replay/apiserver/service-families.ts";
import type { Node } from "../../../resources/core/node.ts";
import { Service } from "../../../resources/core/service.ts";
import { qualifiedName } from "../../../resources/reference.ts";
import { unique } from "../../../util/collections.ts";
import { listed } from "../../../util/words.ts";
import type { Diagnosis } from "./diagnosis.ts";

export function wrongNameServer({ ips, groups }: WrongNameServers, service: Service): Diagnosis {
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
