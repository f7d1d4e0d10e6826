import { CIDRMap } from "../../address/cidr-map.ts";
import type { CIDR } from "../../address/cidr.ts";
import type { IP } from "../../address/ip.ts";
import { MAX_RELATED } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { Node, podCIDRsOf } from "../../resources/core/node.ts";
import { unique } from "../../util/collections.ts";
import { oncePerSnapshot } from "../fact.ts";
import { isAuthoritative, podCIDRAuthority } from "./pod-cidr-authority.ts";

/** One podCIDR and the nodes that have it. */
interface Block {
  readonly cidr: CIDR;
  readonly nodes: Node[];
  /** Some of the nodes whose podCIDRs lie inside it or around it, and how many there are. */
  readonly nested: Node[];
  nestedCount: number;
}

function blocksOf(nodes: readonly Node[]): { byText: Map<string, Block>; byPrefix: CIDRMap<Block> } {
  const byText = new Map<string, Block>();
  const byPrefix = new CIDRMap<Block>();
  for (const node of nodes.filter(({ isVirtual }) => !isVirtual)) {
    for (const cidr of podCIDRsOf(node)) {
      const block = byText.get(cidr.text) ?? { cidr, nodes: [], nested: [], nestedCount: 0 };
      if (block.nodes.at(-1) !== node) block.nodes.push(node);
      byText.set(cidr.text, block);
      byPrefix.set(cidr, block);
    }
  }
  return { byText, byPrefix };
}

const allBlocks = oncePerSnapshot((cluster) => {
  const { byText, byPrefix } = blocksOf(cluster.all(Node));
  const recordOverlap = (block: Block, other: Block): void => {
    block.nested.push(...other.nodes.slice(0, MAX_RELATED + 1 - block.nested.length));
    block.nestedCount += other.nodes.length;
  };
  for (const inner of byText.values()) {
    for (const outer of byPrefix.around(inner.cidr)) {
      recordOverlap(inner, outer);
      recordOverlap(outer, inner);
    }
  }
  return byText;
});

export interface Overlap {
  readonly cidr: CIDR;
  /** As many of the other nodes as a report shows. `count` counts them all. */
  readonly others: readonly Node[];
  readonly count: number;
}

export function overlapsOf(node: Node, cluster: Snapshot): Overlap[] {
  return podCIDRsOf(node).flatMap((cidr) => {
    const { nodes = [], nested = [], nestedCount = 0 } = allBlocks(cluster).get(cidr.text) ?? {};
    const others = unique([...nodes.slice(0, MAX_RELATED + 1), ...nested]).filter((other) => other !== node);
    return others.length > 0 ? { cidr, others, count: nodes.length - 1 + nestedCount } : [];
  });
}

const authoritativeBlocks = oncePerSnapshot(
  (cluster) => blocksOf(cluster.all(Node).filter((node) => isAuthoritative(podCIDRAuthority(node, cluster)))).byPrefix,
);

export interface OwnedCIDR {
  readonly cidr: CIDR;
  readonly node: Node;
}

/** The podCIDRs from which a pod could be given this IP, each with the first node that has it. */
export function authoritativeCIDRsWith(ip: IP, cluster: Snapshot): OwnedCIDR[] {
  return authoritativeBlocks(cluster)
    .containing(ip)
    .flatMap(({ cidr, nodes: [node] }) => (node ? { cidr, node } : []));
}

export function podCIDRFamilies(node: Node): number {
  return unique(podCIDRsOf(node).map(({ family }) => family)).length;
}

export const someDualStackNode = oncePerSnapshot((cluster) =>
  cluster.all(Node).find((node) => !node.isVirtual && podCIDRFamilies(node) === 2),
);
