import { parseCIDR } from "../../../address/cidr.ts";
import { parsedIPs, texts } from "../../../address/ip.ts";
import { anyContains } from "../../../address/span.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import { CALICO_POOLS, type CalicoPool } from "../../../resources/calico/pools.ts";
import { wishesOf } from "../../../resources/core/service-load-balancer.ts";
import type { Service } from "../../../resources/core/service.ts";
import { listed, quoted } from "../../../util/words.ts";
import { oncePerSnapshot } from "../../fact.ts";
import type { Balancer } from "../../load-balancers/types.ts";
import { cidrsAmong } from "../parts.ts";
import { calicoObjects } from "./objects.ts";
import { selectsService } from "./selectors.ts";

// Calico's controller writes no events, so only its pools and a Service's annotations show why the Service is pending.

const balancerPools = oncePerSnapshot((cluster): CalicoPool[] =>
  calicoObjects(CALICO_POOLS, cluster).filter(({ uses }) => uses.includes("LoadBalancer")),
);

export function calicoBalancer(cluster: Snapshot): Balancer | undefined {
  const pools = balancerPools(cluster);
  if (pools.length === 0) return undefined;
  return {
    serves: ({ loadBalancer }) => (loadBalancer?.className ?? "calico") === "calico",
    // A pool that serves pods too is counted as theirs, so nothing shows whether it has room for a Service.
    needsNoPool: () => pools.some(({ uses }) => uses.includes("Workload")),
    objection: (service) => objectionTo(service, pools),
  };
}

function objectionTo(service: Service, pools: readonly CalicoPool[]): string | undefined {
  const wishes = wishesOf(service, "Calico");
  const unknown = wishes.pools.find((wanted) => !poolCalled(wanted, pools));
  if (unknown !== undefined)
    return `it asks for the pool ${quoted(unknown)}, and Calico has no such pool for LoadBalancer`;
  const cidrs = cidrsAmong(pools.map(({ cidr }) => cidr));
  const outside = parsedIPs(wishes.ips).find((ip) => !anyContains(cidrs, ip));
  if (outside && cidrs.length === pools.length) {
    return `it asks for ${outside.text}, which is outside Calico's pools for LoadBalancer (${listed(texts(cidrs))})`;
  }
  if (wishes.ips.length > 0 || wishes.pools.length > 0 || !pools.every(({ isManual }) => isManual)) return undefined;
  return "each of Calico's pools for LoadBalancer has the assignmentMode Manual, and it asks for none with an annotation such as projectcalico.org/ipv4pools";
}

/** A Service names a pool by its name or by its CIDR. */
function poolCalled(wanted: string, pools: readonly CalicoPool[]): CalicoPool | undefined {
  const cidr = parseCIDR(wanted);
  return pools.find((pool) => (cidr ? parseCIDR(pool.cidr)?.text === cidr.text : pool.name === wanted));
}

/** What a Service asks for overrides a pool's assignment mode and its selectors. */
export function admits(pool: CalicoPool, service: Service, cluster: Snapshot): boolean | "maybe" {
  const wishes = wishesOf(service, "Calico");
  if (wishes.ips.length > 0) return true;
  const familyOf = ({ cidr }: CalicoPool): string | undefined => parseCIDR(cidr)?.family;
  const named = wishes.pools.flatMap((wanted) => poolCalled(wanted, balancerPools(cluster)) ?? []);
  if (named.some((each) => familyOf(each) === familyOf(pool))) return named.includes(pool);
  if (pool.isManual) return false;
  return selectsService(pool, service, cluster);
}
