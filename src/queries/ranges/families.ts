import { parsedIPs } from "../../address/ip.ts";
import { oncePerSnapshot } from "../../facts/fact.ts";
import { isLivePod } from "../../facts/pods/liveness.ts";
import { isHidden } from "../../facts/redaction.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isExternalName } from "../../replay/apiserver/service-families.ts";
import { sliceFamilies } from "../../replay/controllers/endpoints.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import { Node, podCIDRsOf } from "../../resources/core/node.ts";
import { Pod, podAddresses } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import type { FamilyCounts, Plan } from "./types.ts";

/** Counts the objects of each kind by their IP families. A kind that was not read is left out. */
export function familyCounts(cluster: Snapshot): Plan["families"] {
  const nodes = countedNodes(cluster);
  const pods = countedPods(cluster);
  const services = countedServices(cluster);
  return {
    ...(!cluster.gap(Node) && {
      nodes: tally(nodes.map((node) => familiesOf(hostIPs(node.addresses)))),
      podCIDRs: tally(nodes.map((node) => familiesOf(podCIDRsOf(node)))),
    }),
    ...(!cluster.gap(Pod) && { pods: tally(pods.map((pod) => familiesOf(parsedIPs(podAddresses(pod))))) }),
    ...(!cluster.gap(Service) && { services: tally(services.map(sliceFamilies)) }),
  };
}

export function countedNodes(cluster: Snapshot): Node[] {
  return cluster
    .all(Node)
    .filter((node) => !node.isVirtual && !isHidden(["node addresses", "podCIDRs"], node, cluster));
}

export const countedPods = oncePerSnapshot((cluster): readonly Pod[] =>
  cluster.all(Pod).filter((pod) => isLivePod(pod, cluster) && !isHidden(["pod IPs"], pod, cluster)),
);

export function countedServices(cluster: Snapshot): Service[] {
  return cluster.all(Service).filter((service) => !isExternalName(service));
}

export function familiesOf(addresses: readonly { readonly family: string }[]): string[] {
  return addresses.map(({ family }) => family);
}

export function tally(familiesOfEach: readonly (readonly string[])[]): FamilyCounts {
  const counts = { IPv4: 0, IPv6: 0, both: 0, none: 0 };
  for (const families of familiesOfEach) counts[categoryOf(families)]++;
  return counts;
}

function categoryOf(families: readonly string[]): keyof FamilyCounts {
  const hasIPv6 = families.includes("IPv6");
  if (families.includes("IPv4")) return hasIPv6 ? "both" : "IPv4";
  return hasIPv6 ? "IPv6" : "none";
}
