import { texts } from "../address/ip.ts";
import { networkPlans } from "../facts/networks/index.ts";
import { spansOf } from "../facts/networks/parts.ts";
import type { Pool } from "../facts/networks/types.ts";
import { poolsDefinedBy } from "../facts/pools/index.ts";
import { networkDetails } from "../inputs/details.ts";
import { podsAtNamedPools, podsAtPools, POOL_EVIDENCE } from "../inputs/pools.ts";
import { servicesOfAllNamespaces } from "../inputs/services.ts";
import { SEVERITIES } from "../model/report.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Gap } from "../model/source.ts";
import { AnyPool } from "../resources/pool.ts";
import { type Declaration, type Discrepancy, type Rule, rule } from "./rule.ts";

interface PoolRuleDefinition<ID extends string> extends Declaration<ID> {
  /** Set if it needs to know which addresses have been handed out, and not only the ranges. */
  readonly needsAllocations?: true;
  readonly check: (pool: Pool, cluster: Snapshot) => PoolResult;
}

export type PoolResult = PoolDiscrepancy | Gap | undefined | readonly [PoolDiscrepancy, Gap | undefined];

/** `field` and `reported` are the pool's own unless they are given. */
export type PoolDiscrepancy = Omit<Discrepancy, "field" | "reported" | "computed"> &
  Partial<Pick<Discrepancy, "reported">>;

/** Declares a rule on pools. An object can define several, and gets the finding of the one that is worst off. */
export function poolRule<const ID extends string>({
  check,
  needsAllocations,
  consults = [],
  unseen,
  ...declaration
}: PoolRuleDefinition<ID>): Rule<ID> {
  return rule({
    ...declaration,
    subject: AnyPool,
    consults: [...POOL_EVIDENCE, podsAtPools, podsAtNamedPools, servicesOfAllNamespaces, ...consults],
    unseen: (run) => [
      networkDetails.gap(run.cluster),
      ...networkPlans(run.cluster).flatMap(
        ({ gap, allocationsGap }) => gap ?? (needsAllocations && allocationsGap) ?? [],
      ),
      ...(unseen?.(run) ?? []),
    ],
    check(object, cluster) {
      const discrepancies: Discrepancy[] = [];
      let gap: Gap | undefined;
      for (const pool of poolsDefinedBy(object, cluster)) {
        for (const part of [check(pool, cluster)].flat()) {
          if (!part) continue;
          if ("code" in part) gap ??= part;
          else discrepancies.push({ field: pool.field, reported: texts(spansOf(pool)), computed: [], ...part });
        }
      }
      const [worst] = discrepancies.sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
      return worst ? [worst, gap] : gap;
    },
  });
}
