// A family that the cluster has, but in which the CNI's own plan gives no node a range.
import { type Family, otherFamily } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { clusterIPs } from "../../replay/apiserver/service-families.ts";
import { isIPType, type Node } from "../../resources/core/node.ts";
import { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { oncePerSnapshot } from "../fact.ts";
import { nodePlan } from "./index.ts";

/** A few are enough to show the harm, and their pods have to be read. */
const MAX_SERVICES = 5;

/** The family that the plan leaves out on this node. Where other nodes have it, the node's range is missing instead. */
export function unplannedFamily(node: Node, cluster: Snapshot): Family | undefined {
  const plan = nodePlan(node, cluster);
  const [cidr] = plan?.cidrs ?? [];
  if (plan?.network.layout !== "fixed" || !cidr) return undefined;
  const other = otherFamily(cidr.family);
  return plan.families.includes(other) || plan.cidrs.some(({ family }) => family === other) ? undefined : other;
}

/** The same, if the node itself has an address of that family. */
export function unservedFamily(node: Node, cluster: Snapshot): Family | undefined {
  const lacking = unplannedFamily(node, cluster);
  return lacking && node.addresses.some((each) => isIPType(each) && each.ip?.family === lacking) ? lacking : undefined;
}

const samples = oncePerSnapshot((cluster) => {
  const selecting = cluster.all(Service).filter(({ selector }) => selector);
  selecting.sort((a, b) => (qualifiedName(a) < qualifiedName(b) ? -1 : 1));
  const sampleOf = (wanted: Family): Service[] =>
    selecting.filter((service) => clusterIPs(service).some(({ family }) => family === wanted)).slice(0, MAX_SERVICES);
  return { IPv4: sampleOf("IPv4"), IPv6: sampleOf("IPv6") };
});

/** The first few Services that have a selector, and a ClusterIP of this family. */
export function someServicesIn(family: Family, cluster: Snapshot): readonly Service[] {
  return samples(cluster)[family];
}
