import { asEvidence } from "../../facts/fact.ts";
import type { Pool, PoolUse } from "../../facts/networks/types.ts";
import { alternativeTo, type Fullness, fullnessOf, reliefFor } from "../../facts/pools/fullness.ts";
import { isDistinct } from "../../facts/pools/index.ts";
import { leaksOf } from "../../facts/pools/leaks.ts";
import { waitingFor } from "../../facts/pools/waiting.ts";
import { eventsAtFullPools, namespacesOfWaitingPods } from "../../inputs/pools.ts";
import type { ObjectRef, Severity } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import { Service } from "../../resources/core/service.ts";
import { resourceOf } from "../../resources/index.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { grouped, listed } from "../../util/words.ts";
import { poolRule } from "../pool-rule.ts";
import { capitalized, otherwise, poolName, showPool } from "../wording/pools.ts";

export const poolExhausted = poolRule({
  id: "pool-exhausted",
  summary: "A pool is nearly or wholly used.",
  docs: {
    fires:
      "At least 90% is used of a CNI's pool, the cluster CIDR's blocks, a Service range, a secondary network's pool " +
      "or a load balancer's pool. For Calico, the blocks that nodes have claimed count too, but not empty ones, which another node can take over.",
    severity:
      "Error if a pod, node or Service waits for it. Warning if it is full. Info from 90%, and for a full pool that " +
      "belongs to a load balancer, has another pool to take over, or is one single block.",
    quietOn: "Disabled pools, and a cluster CIDR that the CNI ignores.",
    fix: "Free what has leaked, or give the pool more room. The finding says how for each kind of pool.",
  },
  consults: [eventsAtFullPools, namespacesOfWaitingPods],
  needsAllocations: true,
  check(pool, cluster) {
    if (!pool.isInUse || pool.closed || !isDistinct(pool, cluster)) return;
    const fullness = fullnessOf(pool);
    if (!fullness) return uncounted(pool, cluster);
    if (fullness.state === "has room") return;
    const waiting = waitingFor(pool, cluster);
    const relief = reliefFor(pool, cluster);
    const { addresses, unlisted } = leaksOf(pool, cluster);
    const leakCount = addresses.length;
    const leaked = leakCount > 0 ? `, and ${grouped(leakCount)} ${leakCount === 1 ? "has" : "have"} leaked` : "";
    const consequence = waiting.length > 0 ? whoWaits(waiting) : outlook(pool, fullness, relief, cluster);
    return {
      severity: waiting.length > 0 ? "error" : severityUnasked(pool, fullness, relief),
      message: `${capitalized(poolName(pool))} is ${fullness.state}: ${usage(pool, fullness)}${fullness.lacksBlocks ? "" : leaked}.${consequence}`,
      remedy: remedyFor(pool, leakCount > 0, unlisted.length > 0),
      kubectl: showPool(pool),
      evidence: [asEvidence(pool)],
      related: waiting,
    };
  },
});

function remedyFor({ growth }: Pool, hasLeaks: boolean, mayHaveLeaks: boolean): string {
  if (hasLeaks) return `Free the leaked addresses, as pool-leak says. ${otherwise(growth)}`;
  return mayHaveLeaks
    ? `Look for leaks on the cluster itself, as the input lacks some holders. ${otherwise(growth)}`
    : growth;
}

/** Only Services are ever missing from a count that matters, as the networks say so themselves for theirs. */
function uncounted({ use }: Pool, cluster: Snapshot): Gap | undefined {
  if (use !== "Services" && use !== "load balancers") return undefined;
  const gap = cluster.failureOf(Service) ?? cluster.gap(Service);
  return gap ?? { code: "not-in-input", reason: "the Services of other namespaces were not read" };
}

function severityUnasked(pool: Pool, { state, total }: Fullness, relief: Pool | undefined): Severity {
  // A cluster of one node is often given a range of just one block.
  const isOneBlock = pool.unit !== "IPs" && total === 1n;
  return state === "full" && pool.use !== "load balancers" && !relief && !isOneBlock ? "warning" : "info";
}

function usage({ unit, blocks, saidFullBy }: Pool, { used, total, lacksBlocks }: Fullness): string {
  if (saidFullBy) return saidFullBy;
  if (lacksBlocks && blocks) {
    const borrowing = blocks.areExclusive ? "may not borrow" : "has to borrow";
    const unreserved = blocks.reserved > 0n ? " that are not reserved" : "";
    return `nodes have claimed ${grouped(blocks.claimed)} of ${grouped(blocks.total)} /${blocks.length} blocks${unreserved}, and a node that gets none ${borrowing} addresses`;
  }
  return `${grouped(used)} of ${grouped(total)} ${unit === "IPs" ? "addresses" : `${unit} blocks`} are used`;
}

function whoWaits(waiting: readonly ObjectRef[]): string {
  const names = waiting.map((object) => `${resourceOf(object).singular} ${qualifiedName(object)}`);
  return ` Waiting for it: ${listed(names)}.`;
}

const NEXT_IN_LINE: Record<PoolUse, string> = {
  pods: "pod",
  "a secondary network": "pod on that network",
  Services: "Service",
  "load balancers": "LoadBalancer",
  routers: "node",
};

function outlook(pool: Pool, { state, lacksBlocks }: Fullness, relief: Pool | undefined, cluster: Snapshot): string {
  if (relief) return ` ${capitalized(poolName(relief))} takes over.`;
  if (state !== "full") return "";
  const { use, unit } = pool;
  const refusal =
    unit === "IPs" && !lacksBlocks ? `A new ${NEXT_IN_LINE[use]} gets no address` : "A new node gets no range";
  // Another pool may be for the pod that comes next. A secondary network has only its own.
  const other = use === "pods" ? alternativeTo(pool, cluster) : undefined;
  return other ? ` ${refusal}, unless it may use ${poolName(other)}.` : ` ${refusal}.`;
}
