import { CIDRMap } from "../../address/cidr-map.ts";
import type { CIDR } from "../../address/cidr.ts";
import type { IP } from "../../address/ip.ts";
import { MAX_RELATED } from "../../model/report.ts";
import type { Node } from "../../resources/core/node.ts";
import { getOrMake, unique } from "../../util/collections.ts";

/** One range and the nodes that have it. */
interface Block {
  readonly cidr: CIDR;
  readonly nodes: Node[];
  /** Some of the nodes whose ranges lie inside it or around it, and how many there are. */
  readonly nested: Node[];
  nestedCount: number;
}

export interface Overlap {
  readonly cidr: CIDR;
  /** As many of the other nodes as a report shows. `count` counts them all. */
  readonly others: readonly Node[];
  readonly count: number;
}

export interface OwnedCIDR {
  readonly cidr: CIDR;
  readonly node: Node;
}

/** The nodes' ranges, so that no question about them has to compare each node with every other. */
export class RangeIndex {
  readonly #rangesOf: (node: Node) => readonly CIDR[];
  readonly #byText = new Map<string, Block>();
  readonly #byPrefix = new CIDRMap<Block>();

  constructor(nodes: readonly Node[], rangesOf: (node: Node) => readonly CIDR[]) {
    this.#rangesOf = rangesOf;
    for (const node of nodes.filter(({ isVirtual }) => !isVirtual)) {
      for (const cidr of rangesOf(node)) {
        const block = getOrMake(this.#byText, cidr.text, () => ({ cidr, nodes: [], nested: [], nestedCount: 0 }));
        if (block.nodes.at(-1) !== node) block.nodes.push(node);
        this.#byPrefix.set(cidr, block);
      }
    }
    for (const inner of this.#byText.values()) {
      for (const outer of this.#byPrefix.around(inner.cidr)) {
        recordOverlap(inner, outer);
        recordOverlap(outer, inner);
      }
    }
  }

  overlapsOf(node: Node): Overlap[] {
    return this.#rangesOf(node).flatMap((cidr) => {
      const { nodes = [], nested = [], nestedCount = 0 } = this.#byText.get(cidr.text) ?? {};
      const others = unique([...nodes.slice(0, MAX_RELATED + 1), ...nested]).filter((other) => other !== node);
      return others.length > 0 ? { cidr, others, count: nodes.length - 1 + nestedCount } : [];
    });
  }

  /** The ranges that hold this IP, each with the first node that has it. */
  containing(ip: IP): OwnedCIDR[] {
    return this.#byPrefix.containing(ip).flatMap(({ cidr, nodes: [node] }) => (node ? { cidr, node } : []));
  }
}

function recordOverlap(block: Block, other: Block): void {
  block.nested.push(...other.nodes.slice(0, MAX_RELATED + 1 - block.nested.length));
  block.nestedCount += other.nodes.length;
}
