import { texts } from "../address/ip.ts";
import { networkPlans } from "../facts/networks/index.ts";
import { spansOf } from "../facts/networks/parts.ts";
import type { Pool } from "../facts/networks/types.ts";
import { poolsDefinedBy } from "../facts/pools/index.ts";
import { podsOfNamespace } from "../inputs/pods.ts";
import { POOL_EVIDENCE } from "../inputs/pools.ts";
import { servicesOfAllNamespaces } from "../inputs/services.ts";
import { SEVERITIES } from "../model/report.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Gap } from "../model/source.ts";
import { AnyPool } from "../resources/pool.ts";
import { type Declaration, type Discrepancy, type Rule, rule, type Verdict } from "./rule.ts";

interface PoolRuleDefinition extends Omit<Declaration, "needs"> {
  /** Set if it needs to know which addresses have been handed out, and not only the ranges. */
  readonly needsAllocations?: true;
  readonly check: (pool: Pool, cluster: Snapshot) => PoolVerdict;
}

export type PoolVerdict = PoolDiscrepancy | Gap | undefined;

/** `field` and `reported` are the pool's own unless they are given. */
export type PoolDiscrepancy = Omit<Discrepancy, "field" | "reported" | "computed"> &
  Partial<Pick<Discrepancy, "reported">>;

/** Declares a rule on pools. An object can define several, and gets the finding of the one that is worst off. */
export function poolRule({
  check,
  needsAllocations,
  consults = [],
  alsoUnchecked,
  ...declaration
}: PoolRuleDefinition): Rule {
  return rule({
    ...declaration,
    subject: AnyPool,
    consults: [...POOL_EVIDENCE, podsOfNamespace, servicesOfAllNamespaces, ...consults],
    alsoUnchecked: (cluster) => [
      ...networkPlans(cluster).flatMap(({ gap, allocationsGap }) => gap ?? (needsAllocations && allocationsGap) ?? []),
      ...(alsoUnchecked?.(cluster) ?? []),
    ],
    check(object, cluster) {
      const verdicts = poolsDefinedBy(object, cluster).map((pool): Verdict => {
        const verdict = check(pool, cluster);
        if (!verdict || "code" in verdict) return verdict;
        return { field: pool.field, reported: texts(spansOf(pool)), computed: [], ...verdict };
      });
      const discrepancies = verdicts.filter((verdict) => verdict !== undefined && "severity" in verdict);
      const [worst] = discrepancies.sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
      return worst ?? verdicts.find(Boolean);
    },
  });
}
