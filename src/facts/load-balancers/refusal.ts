import { type Address, holdsIP, parsedIPs, texts } from "../../address/ip.ts";
import { anyContains } from "../../address/span.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Gap, isReadFailure } from "../../model/source.ts";
import { wishesOf } from "../../resources/core/service-load-balancer.ts";
import { Service } from "../../resources/core/service.ts";
import { objectKey, qualifiedName } from "../../resources/reference.ts";
import { groupBy, unique } from "../../util/collections.ts";
import { listed, MAX_LISTED, quoted } from "../../util/words.ts";
import { oncePerObject } from "../fact.ts";
import { networkPlans } from "../networks/index.ts";
import { spansOf } from "../networks/parts.ts";
import type { NetworkPlan, Pool } from "../networks/types.ts";
import { isFull } from "../pools/fullness.ts";
import { familyOf } from "../pools/index.ts";
import { missingFamilies, missingIPs } from "./pending.ts";
import type { Unannounced } from "./types.ts";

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

/** The load balancers that would serve the Service. A cloud's finalizer shows that the others leave it alone. */
export function balancersOf(service: Service, cluster: Snapshot): NetworkPlan[] {
  const isClaimed = service.loadBalancer?.isClaimed;
  return networkPlans(cluster).filter(
    ({ balancer }) => balancer?.serves(service) && (!isClaimed || balancer.isCloudProvider),
  );
}

/** Set if the pools of one of those were forbidden, or could not be read. */
export function unreadPools(service: Service, cluster: Snapshot): Gap | undefined {
  return balancersOf(service, cluster).find(({ gap }) => gap && isReadFailure(gap))?.gap;
}

/** Undefined unless each load balancer that would serve it has a reason not to. */
export const poolRefusal = oncePerObject((service: Service, cluster): PoolRefusal | undefined => {
  const refusals = balancersOf(service, cluster).map((plan) =>
    plan.gap ? undefined : refusalBy(plan, service, cluster),
  );
  return refusals.every(Boolean) ? refusals[0] : undefined;
});

function named(pools: readonly Pool[]): string {
  const names = pools
    .slice(0, MAX_LISTED)
    .map((pool) => `${pool.title} (${listed(texts(spansOf(pool))) || "no range"})`);
  return listed(names, pools.length);
}

const balancerPools = oncePerObject((plan: NetworkPlan) => {
  const pools = plan.pools.filter(({ use }) => use === "load balancers");
  return { pools, ofAnyFault: refusalByFault(pools) };
});

function refusalBy(plan: NetworkPlan, service: Service, cluster: Snapshot): PoolRefusal | undefined {
  const { system, balancer } = plan;
  const { pools, ofAnyFault } = balancerPools(plan, cluster);
  const objection = wishesOf(service, system).flaw ?? balancer?.objection?.(service);
  if (objection) return { because: objection, remedy: "Correct what the Service asks for.", pools: [] };
  if (balancer?.needsNoPool?.(service)) return undefined;
  if (pools.length === 0) return { because: `${system} has no pool`, remedy: `Give ${system} a pool.`, pools };

  if (ofAnyFault && balancer?.failsAsWhole) return ofAnyFault;
  const admitting = (balancer?.poolsFor?.(service) ?? pools).filter((pool) => pool.admits?.(service) ?? true);
  const ofFault = refusalByFault(admitting);
  const fitting = admitting.filter((pool) => hasWantedFamily(pool, service));
  const open = fitting.filter(({ closed, fault }) => !closed && (!fault || fault.isMinor));
  const refusal =
    open.length === 0 ? noPoolFor(service, system, pools, fitting) : refusalByOpenPools(plan, open, service, cluster);
  // A broken pool matters only if no other has an address for the Service.
  return refusal && (ofFault ?? refusal);
}

function refusalByFault(pools: readonly Pool[]): PoolRefusal | undefined {
  const pool = pools.find(({ fault }) => fault && !fault.isMinor);
  return pool?.fault && { because: `${pool.title} ${pool.fault.what}`, remedy: pool.fault.remedy, pools: [pool] };
}

function hasWantedFamily(pool: Pool, { ipFamilies }: Service): boolean {
  const family = familyOf(pool);
  return family === undefined || ipFamilies.length === 0 || ipFamilies.includes(family);
}

function noPoolFor(service: Service, system: string, all: readonly Pool[], fitting: readonly Pool[]): PoolRefusal {
  const closed = fitting.find((pool) => pool.closed);
  if (closed?.closed) {
    return {
      because: `${closed.title} hands out nothing, as ${closed.closed}`,
      remedy: "Put that pool to use, or add another that this Service qualifies for.",
      pools: [closed],
    };
  }
  const wanted = wishesOf(service, system).pools;
  const asked = wanted.length === 0 ? "" : `it asks for the pool ${listed(wanted.map(quoted))}, and `;
  return {
    because: `${asked}it does not qualify for ${named(all)}`,
    remedy: "Check which Services and IP families each pool is for, and whether it assigns addresses unasked.",
    pools: all,
  };
}

function refusalByOpenPools(
  { system, balancer }: NetworkPlan,
  open: readonly Pool[],
  service: Service,
  cluster: Snapshot,
): PoolRefusal | undefined {
  const wishes = wishesOf(service, system);
  if (wishes.ips.length > 0) {
    const refusals = missingIPs(service, system).map((wanted) => refusalOfIP(wanted, service, system, open, cluster));
    const holding = open.filter((pool) => parsedIPs(wishes.ips).some((ip) => anyContains(spansOf(pool), ip)));
    const isSplit = balancer?.takesOnePool && byObject(holding).length > 1;
    return refusals.find(Boolean) ?? (isSplit ? splitBetweenPools(system, holding) : undefined);
  }
  const mayShareIP = wishes.mayShareIP === true || balancer?.letsShare?.(service) === true;
  const hasRoom = (pool: Pool): boolean => mayShareIP || !isFull(pool);
  const families = missingFamilies(service);
  if (families.length === 0) return open.some(hasRoom) ? undefined : allFull(open, service);

  for (const family of families) {
    const ofFamily = open.filter((pool) => familyOf(pool) === family);
    if (ofFamily.length === 0) return noPoolOfFamily(family, system, open);
    if (!ofFamily.some(hasRoom)) return allFull(ofFamily, service);
  }
  const hasBoth = (pools: readonly Pool[]): boolean => unique(pools.map(familyOf)).length >= families.length;
  if (!balancer?.takesOnePool || byObject(open.filter(hasRoom)).some(hasBoth)) return undefined;
  const fullHalves = byObject(open).filter(hasBoth).flat().filter(isFull);
  return fullHalves.length > 0 ? allFull(fullHalves, service) : splitBetweenPools(system, open);
}

function byObject(pools: readonly Pool[]): Pool[][] {
  return groupBy(pools, ({ object }) => objectKey(object));
}

/** More room is of help only in a pool that is sure to admit the Service. */
function allFull(pools: readonly Pool[], service: Service): PoolRefusal | undefined {
  const fullPools = pools.filter((pool) => pool.admits?.(service) !== "maybe");
  const [first] = fullPools;
  if (!first) return undefined;
  const because = `${named(fullPools)} ${fullPools.length === 1 ? "is" : "are"} full`;
  return { because, remedy: first.growth, pools: fullPools, fullPools };
}

function noPoolOfFamily(family: string, system: string, pools: readonly Pool[]): PoolRefusal {
  return {
    because: `it requires both IP families, and ${system} has no ${family} pool for it`,
    remedy: `Add an ${family} range to a pool that it qualifies for, or set its ipFamilyPolicy to PreferDualStack.`,
    pools,
  };
}

function splitBetweenPools(system: string, pools: readonly Pool[]): PoolRefusal {
  return {
    because: `${system} takes both families from one pool, and they are split between ${named(pools)}`,
    remedy: "Put an IPv4 and an IPv6 range into one pool. A range may be in only one pool.",
    pools,
  };
}

function refusalOfIP(
  { ip, text }: Address,
  service: Service,
  system: string,
  pools: readonly Pool[],
  cluster: Snapshot,
): PoolRefusal | undefined {
  if (!ip || !pools.some((pool) => anyContains(spansOf(pool), ip))) {
    return {
      because: `it asks for ${ip ? text : quoted(text)}, which is not in ${named(pools)}`,
      remedy: "Ask for an address of a pool, or add this one to a pool.",
      pools,
    };
  }
  const holder = cluster.all(Service).find((other) => other.loadBalancer && holdsIP(other.ingressIPs, ip));
  if (!holder || [service, holder].every((each) => wishesOf(each, system).mayShareIP)) return undefined;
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
