import { addressOf } from "../../facts/networks/holders.ts";
import type { Holder, Pool } from "../../facts/networks/types.ts";
import { isFull } from "../../facts/pools/fullness.ts";
import { describeLeak, leaksOf, MIN_LEAK_MINUTES } from "../../facts/pools/leaks.ts";
import type { Severity } from "../../model/report.ts";
import type { Gap } from "../../model/source.ts";
import { Node } from "../../resources/core/node.ts";
import { Pod } from "../../resources/core/pod.ts";
import { qualifiedName } from "../../resources/reference.ts";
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
    const { addresses, blockOwners, unlisted, gap } = leaksOf(pool, cluster);
    const severity = isFull(pool) && !pool.isOnlyPart ? "warning" : "info";
    if (addresses.length === 0 && blockOwners.length === 0) {
      return unlisted.length > 0 ? [possibleLeak(pool, unlisted, severity), gap] : gap;
    }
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
    const discrepancy: PoolDiscrepancy = {
      severity,
      message: `${poolName(pool)} holds ${held.join(", and ")}.${severity === "warning" ? " With those it is full." : ""}`,
      remedy: pool.cleanUp?.(addresses) ?? pool.growth,
      evidence: [...examples, ...absentNodes],
    };
    return [discrepancy, gap ?? (unlisted.length > 0 ? MAY_BE_MORE : undefined)];
  },
});

const MAX_EXAMPLES = 2;

const MAY_BE_MORE: Gap = {
  code: "not-in-input",
  reason: "the input may lack some pods or nodes, so more addresses may have leaked",
  nextStep: "If it holds all of them, pass --complete",
};

/** The engine words this itself, as the list in question may lack some. */
function possibleLeak(pool: Pool, unlisted: readonly Holder[], severity: Severity): PoolDiscrepancy {
  const pods = unlisted.filter((holder) => holder.type === "pod");
  const [absenceOf, holders] =
    pods.length > 0 ? [Pod, pods] : [Node, unlisted.filter((holder) => holder.type === "node")];
  const names = unique(holders.map(qualifiedName));
  const what = `${names.length > 1 ? absenceOf.plural : absenceOf.singular} ${listed(names)}, for which ${poolName(pool)} holds addresses`;
  return { severity, message: "", remedy: "", evidence: [], restsOn: { absenceOf, what } };
}
