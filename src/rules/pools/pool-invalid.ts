import { asEvidence } from "../../facts/fact.ts";
import { networkDetails } from "../../inputs/details.ts";
import { poolRule } from "../pool-rule.ts";
import { capitalized, showPool } from "../wording/pools.ts";

export const poolInvalid = poolRule({
  id: "pool-invalid",
  summary: "A pool does not parse, or its controller would refuse it.",
  docs: {
    fires:
      "A range of a pool does not parse; its blocks do not fit into it; an IPv6 cluster CIDR or Cilium pool is more " +
      "than 16 bits wider than the nodes' blocks; two of MetalLB's ranges, or two of one pool of Cilium, overlap; a " +
      "key of kube-vip has a space, or mixes CIDRs with FIRST-LAST; a selector of Calico's or a namespace selector of " +
      "MetalLB's is malformed; or Whereabouts has an entry outside its range.",
    severity: "Error. Warning for Whereabouts' entry and Calico's selector, as the pool still works.",
    quietOn: "Pools that a removed CNI has left behind, and MetalLB pools outside MetalLB's own namespace.",
    fix: "Correct the range, the block size or the selector, as the finding says.",
  },
  needs: [networkDetails],
  check(pool) {
    const { fault } = pool;
    if (!fault) return;
    return {
      severity: fault.isMinor ? "warning" : "error",
      reported: fault.values,
      message: `${capitalized(pool.title)} ${fault.what}. ${fault.effect}`,
      remedy: fault.remedy,
      kubectl: showPool(pool),
      evidence: [asEvidence(pool)],
    };
  },
});
