import { type Address, holdsIP, texts } from "../../address/ip.ts";
import { anyContains } from "../../address/span.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import { Service } from "../../resources/core/service.ts";
import { isRedacted } from "../../resources/redacted.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { groupBy } from "../../util/collections.ts";
import { listed, quoted } from "../../util/words.ts";
import { oncePerObject } from "../fact.ts";
import { networkPlans } from "../networks/index.ts";
import { spansOf } from "../networks/parts.ts";
import type { NetworkPlan, Pool, Unannounced } from "../networks/types.ts";
import { isFull } from "../pools/fullness.ts";
import { familyOf } from "../pools/index.ts";

/** Why a load balancer's pools have no address for a Service. */
export interface PoolRefusal {
  /** A clause, in which "it" is the Service. */
  readonly because: string;
  readonly remedy: string;
  /** The pools that were considered. */
  readonly pools: readonly Pool[];
  /** Set if it would get an address from one of these, had they any left. */
  readonly fullPools?: readonly Pool[];
}

/** Undefined unless each load balancer that would serve it has a reason not to. */
export const poolRefusal = oncePerObject((service: Service, cluster): PoolRefusal | undefined => {
  // A cloud's controller has taken it on.
  if (service.loadBalancer?.isClaimed) return undefined;
  const plans = networkPlans(cluster).filter(({ balancer }) => balancer?.serves(service));
  const refusals = plans.map((plan) => (plan.gap ? undefined : refusalBy(plan, service, cluster)));
  return refusals.every(Boolean) ? refusals[0] : undefined;
});

function named(pools: readonly Pool[]): string {
  return listed(pools.map((pool) => `${pool.title} (${listed(texts(spansOf(pool)))})`));
}

function refusalBy(plan: NetworkPlan, service: Service, cluster: Snapshot): PoolRefusal | undefined {
  const { system, balancer } = plan;
  const pools = plan.pools.filter(({ use }) => use === "load balancers");
  const { wantedIPs = [], wantedPool, mayShareIP } = service.loadBalancer ?? {};
  const objection = balancer?.objection?.(service);
  if (objection) return { because: objection, remedy: "Correct what the Service asks for.", pools: [] };
  if (balancer?.takesAnyIP && (wantedIPs.length > 0 || pools.length === 0)) return undefined;
  if (pools.length === 0) return { because: `${system} has no pool`, remedy: `Give ${system} a pool.`, pools };
  const faulty = pools.find(({ fault }) => fault);
  if (faulty?.fault)
    return { because: `${faulty.title} ${faulty.fault.what}`, remedy: faulty.fault.remedy, pools: [faulty] };

  const families = service.ipFamilies;
  const hasFamily = (pool: Pool): boolean => families.length === 0 || families.some((each) => each === familyOf(pool));
  const open = pools.filter((pool) => !pool.closed && hasFamily(pool) && (pool.admits?.(service) ?? true));
  if (open.length === 0) {
    const asked = wantedPool === undefined ? "" : `it asks for the pool ${quoted(wantedPool)}, and `;
    return {
      because: `${asked}it does not qualify for ${named(pools)}`,
      remedy: "Check which Services and IP families each pool is for, and whether it assigns addresses unasked.",
      pools,
    };
  }
  if (wantedIPs.length > 0) return wantedIPs.map((wanted) => refusalOfIP(wanted, service, open, cluster)).find(Boolean);
  // A Service with both families needs an address of each.
  const needed = service.ipFamilyPolicy === "RequireDualStack" ? groupBy(open, (pool) => familyOf(pool) ?? "") : [open];
  const fullPools = mayShareIP ? undefined : needed.find((group) => group.every(isFull));
  if (!fullPools) return undefined;
  const because = `${named(fullPools)} ${fullPools.length === 1 ? "is" : "are"} full`;
  return { because, remedy: fullPools[0]?.growth ?? "", pools: fullPools, fullPools };
}

function refusalOfIP(
  { ip, text }: Address,
  service: Service,
  pools: readonly Pool[],
  cluster: Snapshot,
): PoolRefusal | undefined {
  if (isRedacted(text)) return undefined;
  if (!ip || !pools.some((pool) => anyContains(spansOf(pool), ip))) {
    return {
      because: `it asks for ${ip ? text : quoted(text)}, which is not in ${named(pools)}`,
      remedy: "Ask for an address of a pool, or add this one to a pool.",
      pools,
    };
  }
  const holder = cluster.all(Service).find((other) => other.loadBalancer && holdsIP(other.ingressIPs, ip));
  if (!holder || (service.loadBalancer?.mayShareIP && holder.loadBalancer?.mayShareIP)) return undefined;
  return {
    because: `it asks for ${ip.text}, which Service ${qualifiedName(holder)} has`,
    remedy: "Ask for another address. To share one, both Services need the same sharing key, and different ports.",
    pools: [],
  };
}

/** Why no node announces the Service's address, if a load balancer shows that. */
export function unannounced(service: Service, cluster: Snapshot): Unannounced | Gap | undefined {
  if (!service.loadBalancer || service.ingressIPs.length === 0 || service.isTerminating) return undefined;
  return networkPlans(cluster)
    .map(({ balancer }) => balancer?.whyUnannounced?.(service))
    .find(Boolean);
}
