import { addressOf } from "../../facts/networks/holders.ts";
import type { Holder, Pool } from "../../facts/networks/types.ts";
import { isFull } from "../../facts/pools/fullness.ts";
import { describeLeak, leaksOf, MIN_LEAK_MINUTES } from "../../facts/pools/leaks.ts";
import { type Absence, mayLackSomeGap } from "../../model/source.ts";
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
    const absence = absenceOf(unlisted, pool);
    if (addresses.length === 0 && blockOwners.length === 0) {
      // The engine words a finding that rests on a list which may lack some.
      return absence ? [{ severity, message: "", remedy: "", evidence: [], restsOn: absence }, gap] : gap;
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
    return [discrepancy, gap ?? (absence && mayLackSomeGap(absence.absenceOf))];
  },
});

const MAX_EXAMPLES = 2;

/** Names the pods among the holders or, if there is none, the nodes. */
function absenceOf(unlisted: readonly Holder[], pool: Pool): Absence | undefined {
  const pods = unlisted.filter((holder) => holder.type === "pod");
  const nodes = unlisted.filter((holder) => holder.type === "node");
  const [resource, holders] = pods.length > 0 ? [Pod, pods] : [Node, nodes];
  const names = unique(holders.map(qualifiedName));
  if (names.length === 0) return undefined;
  const noun = names.length > 1 ? resource.plural : resource.singular;
  return { absenceOf: resource, what: `${noun} ${listed(names)}, for which ${poolName(pool)} holds addresses` };
}
