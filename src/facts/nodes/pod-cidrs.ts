import type { IP } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { Node, podCIDRsOf } from "../../resources/core/node.ts";
import { unique } from "../../util/collections.ts";
import { oncePerSnapshot } from "../fact.ts";
import { isAuthoritative, podCIDRAuthority } from "./pod-cidr-authority.ts";
import { type Overlap, type OwnedCIDR, RangeIndex } from "./range-index.ts";

const allPodCIDRs = oncePerSnapshot((cluster) => new RangeIndex(cluster.all(Node), podCIDRsOf));

export function overlapsOf(node: Node, cluster: Snapshot): Overlap[] {
  return allPodCIDRs(cluster).overlapsOf(node);
}

const authoritativePodCIDRs = oncePerSnapshot((cluster) => {
  const nodes = cluster.all(Node).filter((node) => isAuthoritative(podCIDRAuthority(node, cluster)));
  return new RangeIndex(nodes, podCIDRsOf);
});

/** The podCIDRs from which a pod could be given this IP, each with the first node that has it. */
export function authoritativeCIDRsWith(ip: IP, cluster: Snapshot): OwnedCIDR[] {
  return authoritativePodCIDRs(cluster).containing(ip);
}

export function podCIDRFamilies(node: Node): number {
  return unique(podCIDRsOf(node).map(({ family }) => family)).length;
}

export const someDualStackNode = oncePerSnapshot((cluster) =>
  cluster.all(Node).find((node) => !node.isVirtual && podCIDRFamilies(node) === 2),
);
