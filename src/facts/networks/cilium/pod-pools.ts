import { CIDRIndex } from "../../../address/cidr-index.ts";
import { type CIDR, parseCIDR } from "../../../address/cidr.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import { CiliumPodPool } from "../../../resources/cilium/pools.ts";
import { Node } from "../../../resources/core/node.ts";
import { qualifiedName } from "../../../resources/reference.ts";
import { listed, quoted } from "../../../util/words.ts";
import { blockSizeFault, FAMILIES, partInBlocks, unparsable } from "../parts.ts";
import type { NodeRanges, Pool } from "../types.ts";
import { ciliumConfigMap, ciliumSetting } from "./settings.ts";

const DEFAULT_MASK_SIZES = { IPv4: 24, IPv6: 120 };

export const APPEND_A_RANGE =
  "Append a further CIDR to cluster-pool-ipv4-cidr or cluster-pool-ipv6-cidr in cilium-config, and restart cilium-operator. Never change a CIDR that is there, or the mask size.";

const OPERATOR = "cilium-operator";

type Taken = CIDRIndex<{ cidr: CIDR }>;

function takenBy(nodes: ReadonlyMap<string, NodeRanges>): Taken {
  return new CIDRIndex([...nodes.values()].flatMap(({ cidrs }) => cidrs.map((cidr) => ({ cidr }))));
}

/** The parts and the fault of a list of CIDRs from which the operator cuts blocks. */
function cutIntoBlocks(
  written: readonly string[],
  maskSize: number,
  taken: Taken,
): Pick<Pool, "parts" | "unit" | "fault" | "isInUse"> {
  const cidrs = written.flatMap((each) => parseCIDR(each) ?? []);
  const takenIn = (range: CIDR): CIDR[] => taken.overlapping(range).map(({ cidr }) => cidr);
  const parts = cidrs.map((cidr) => partInBlocks(cidr, maskSize, takenIn(cidr)));
  const broken = written.filter((each) => !parseCIDR(each));
  return {
    parts,
    unit: `/${maskSize}`,
    isInUse: parts.some(({ used }) => used !== 0n),
    fault:
      unparsable(broken, `${OPERATOR} refuses that, so new nodes get no range.`, "a CIDR") ??
      cidrs.map((cidr) => blockSizeFault(cidr, maskSize, OPERATOR)).find(Boolean),
  };
}

export function clusterPools(nodes: ReadonlyMap<string, NodeRanges>, cluster: Snapshot): Pool[] {
  const object = ciliumConfigMap(cluster);
  if (!object || object.settings.ciliumIPAM === "kubernetes") return [];
  const [someNode] = nodes.values();
  return (someNode?.families ?? []).flatMap((family): Pool[] => {
    const prefix = `cluster-pool-${family.toLowerCase()}`;
    const written = ciliumSetting(`${prefix}-cidr`, cluster);
    if (written === undefined) return [];
    const statedSize = Number(ciliumSetting(`${prefix}-mask-size`, cluster));
    const maskSize = Number.isInteger(statedSize) ? statedSize : DEFAULT_MASK_SIZES[family];
    const lacking = [...nodes].filter(([, { cidrs }]) => !cidrs.some((cidr) => cidr.family === family));
    return [
      {
        // The chart joins the CIDRs with spaces, and the operator takes commas too.
        ...cutIntoBlocks(written.split(/[\s,]+/), maskSize, takenBy(nodes)),
        object,
        field: `data.${prefix}-cidr`,
        system: "Cilium",
        title: "Cilium's cluster pool",
        label: "Cilium cluster pool",
        use: "pods",
        certainty: "known",
        source: `${prefix}-cidr in ConfigMap ${qualifiedName(object)} is ${quoted(written)}`,
        waiting: lacking.flatMap(([name]) => cluster.get(Node, name) ?? []),
        growth: APPEND_A_RANGE,
      },
    ];
  });
}

export function multiPools(nodes: ReadonlyMap<string, NodeRanges>, cluster: Snapshot): Pool[] {
  const taken = takenBy(nodes);
  return cluster.all(CiliumPodPool).flatMap((object) =>
    FAMILIES.filter((family) => object[family].cidrs.length > 0).map((family): Pool => {
      const { cidrs, maskSize = DEFAULT_MASK_SIZES[family] } = object[family];
      return {
        ...cutIntoBlocks(cidrs, maskSize, taken),
        object,
        field: `spec.${family.toLowerCase()}.cidrs`,
        system: "Cilium",
        title: `Cilium's pool ${object.name}`,
        label: `Cilium ${object.name}`,
        use: "pods",
        certainty: "known",
        source: `CiliumPodIPPool ${object.name} has ${listed(cidrs)}`,
        // A pod is bound to one pool, and never moves on to another.
        isRestricted: true,
        growth: "Append a further CIDR to the pool. Never change a CIDR that is there, or the mask size.",
      };
    }),
  );
}
