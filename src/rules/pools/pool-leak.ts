import { addressOf } from "../../facts/networks/holders.ts";
import { isFull } from "../../facts/pools/fullness.ts";
import { describeLeak, leaksOf, MIN_LEAK_MINUTES } from "../../facts/pools/leaks.ts";
import { unique } from "../../util/collections.ts";
import { counted, grouped, listed } from "../../util/words.ts";
import { type PoolDiscrepancy, poolRule } from "../pool-rule.ts";
import { poolName } from "../wording/pools.ts";

export const poolLeak = poolRule({
  id: "pool-leak",
  summary: "A pool holds addresses for pods or nodes that are gone.",
  docs: {
    fires:
      "Calico or Whereabouts holds an address for a pod that is gone, has finished or runs with another address; or " +
      "Calico holds a tunnel address or a block for a node that is gone. There is one finding for each pool.",
    severity: "Info. Warning if the pool is full.",
    quietOn:
      `Entries and pods that are less than ${MIN_LEAK_MINUTES} minutes old, pods that are starting or terminating, ` +
      "KubeVirt machines, Windows reservations, addresses that are cooling down, and entries without a name.",
    fix: "Let the IPAM's own collector free them, or release just those addresses. Never edit or delete its records.",
  },
  needsAllocations: true,
  check(pool, cluster) {
    if (!pool.isInUse || !pool.allocations) return;
    const { addresses, blockOwners, gap } = leaksOf(pool, cluster);
    if (addresses.length === 0 && blockOwners.length === 0) return gap;
    const examples = addresses
      .slice(0, MAX_EXAMPLES)
      .map((leak) => `${addressOf(leak.allocation).text} is held for ${describeLeak(leak)}`);
    const absentNodes = blockOwners.length > 0 ? [`no Node is named ${listed(unique(blockOwners))}`] : [];
    const held = [
      ...(addresses.length > 0
        ? [
            `${grouped(addresses.length)} of its ${grouped(pool.allocations.length)} used addresses for pods or nodes that no longer have them`,
          ]
        : []),
      ...(blockOwners.length > 0 ? [`${counted(blockOwners.length, "block")} for nodes that are gone`] : []),
    ];
    const fillsIt = isFull(pool) && !pool.isOnlyPart;
    const discrepancy: PoolDiscrepancy = {
      severity: fillsIt ? "warning" : "info",
      message: `${poolName(pool)} holds ${held.join(", and ")}.${fillsIt ? " With those it is full." : ""}`,
      remedy: pool.cleanUp?.(addresses) ?? pool.growth,
      evidence: [...examples, ...absentNodes],
    };
    return [discrepancy, gap];
  },
});

const MAX_EXAMPLES = 2;
