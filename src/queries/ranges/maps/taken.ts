import { AddressIndex } from "../../../address/address-index.ts";
import { type Address, parsedIPs, toNumber } from "../../../address/ip.ts";
import type { Span } from "../../../address/span.ts";
import { oncePerObject, oncePerSnapshot } from "../../../facts/fact.ts";
import type { Holder, Pool } from "../../../facts/networks/types.ts";
import { leaksOf } from "../../../facts/pools/leaks.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import { isFinished, Pod, podAddresses } from "../../../resources/core/pod.ts";
import { Service, serviceAddresses } from "../../../resources/core/service.ts";
import { qualifiedName } from "../../../resources/reference.ts";
import type { MeasuredRange } from "../measured.ts";

/** An address that is in use. */
export interface Taken {
  readonly family: Span["family"];
  readonly value: bigint;
  readonly holder: string;
  readonly isLeaked?: boolean;
}

/** The addresses that are in use in a range, in order. Undefined if nothing shows them. */
export function takenAddresses({ span, range, pool }: MeasuredRange, cluster: Snapshot): Taken[] | undefined {
  if (range.used === undefined) return undefined;
  if (pool?.allocations) return new AddressIndex(allocationsOf(pool, cluster)).within(span);
  const all = HOLDERS[range.type]?.(cluster);
  return all && indexOf(all, cluster).within(span);
}

const indexOf = oncePerObject((taken: readonly Taken[]) => new AddressIndex(taken));

function allocationsOf(pool: Pool, cluster: Snapshot): Taken[] {
  const leaked = new Set(leaksOf(pool, cluster).addresses.map(({ allocation }) => allocation));
  return (pool.allocations ?? []).map((allocation) => ({
    family: allocation.family,
    value: allocation.value,
    holder: holderName(allocation.holder),
    isLeaked: leaked.has(allocation),
  }));
}

function holderName(holder: Holder): string {
  return holder.type === "other" ? holder.description : `${holder.type} ${qualifiedName(holder)}`;
}

function heldBy(holder: string, addresses: readonly Address[]): Taken[] {
  return parsedIPs(addresses).map((ip) => ({ family: ip.family, value: toNumber(ip), holder }));
}

const podIPs = oncePerSnapshot((cluster) =>
  cluster
    .all(Pod)
    .flatMap((pod) =>
      pod.hostNetwork || isFinished(pod) ? [] : heldBy(`pod ${qualifiedName(pod)}`, podAddresses(pod)),
    ),
);

const clusterIPs = oncePerSnapshot((cluster) =>
  cluster.all(Service).flatMap((service) => heldBy(`service ${qualifiedName(service)}`, serviceAddresses(service))),
);

const loadBalancerIPs = oncePerSnapshot((cluster) =>
  cluster
    .all(Service)
    .flatMap((service) =>
      service.loadBalancer ? heldBy(`service ${qualifiedName(service)}`, service.ingressIPs) : [],
    ),
);

/** What uses each type of range, where no IPAM keeps a record. */
const HOLDERS: Partial<Record<MeasuredRange["range"]["type"], (cluster: Snapshot) => Taken[]>> = {
  cluster: podIPs,
  pool: podIPs,
  service: clusterIPs,
  "load-balancer": loadBalancerIPs,
};
