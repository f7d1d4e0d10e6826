import type { CIDRIndex } from "../../address/cidr-index.ts";
import { type CIDR, overlaps } from "../../address/cidr.ts";
import { fromNumber, type IP } from "../../address/ip.ts";
import { addressOf, describeHolder } from "../../facts/networks/holders.ts";
import { networkPlans, ownAddresses } from "../../facts/networks/index.ts";
import { controlPlaneVIPs } from "../../facts/networks/kube-vip/control-plane.ts";
import { secondaryIPsOf } from "../../facts/networks/multus/attachments.ts";
import type { Holder } from "../../facts/networks/types.ts";
import { networkPools } from "../../facts/pools/index.ts";
import { describeLeak, leaksOf } from "../../facts/pools/leaks.ts";
import type { ObjectRef } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { Node } from "../../resources/core/node.ts";
import type { Pod } from "../../resources/core/pod.ts";
import { qualifiedName } from "../../resources/reference.ts";
import type { Mention } from "./mentions.ts";
import type { Hit } from "./sightings.ts";
import type { Wanted } from "./types.ts";

// The addresses that only a CNI or a load balancer knows of.

function mention(object: ObjectRef, ip: IP, role: string, detail?: string): Mention {
  return { object, addresses: [{ text: ip.text, ip }], role, detail };
}

/** Tunnels, routers, the control plane's virtual IP, and the pods' further interfaces. */
export function networkMentions(pods: readonly Pod[], cluster: Snapshot): Mention[] {
  return [
    ...ownAddresses(cluster).map(({ ip, node, role, system }) =>
      mention({ ...Node.ref, name: node }, ip, role, `of ${system}`),
    ),
    ...controlPlaneVIPs(cluster).map(({ ip, pod }) => mention(pod, ip, "virtual IP", "of the control plane")),
    ...pods.flatMap((pod) =>
      secondaryIPsOf(pod, cluster).map((each) =>
        mention(pod, each.ip, "secondary IP", [each.interface, `on ${each.network}`].filter(Boolean).join(" ")),
      ),
    ),
  ];
}

/** The entries of IPAMs for the wanted addresses that say more than `holders` do: those that have leaked, or whose holder is not among them. */
export function ledgerMentions(
  wanted: CIDRIndex<Wanted>,
  holders: readonly Hit[],
  namespace: string | undefined,
  cluster: Snapshot,
): Mention[] {
  const shown = new Set(holders.map(({ ip, mention: { object } }) => `${ip.text} ${qualifiedName(object)}`));
  const isInScope = (holder: Holder): boolean =>
    namespace === undefined || holder.type !== "pod" || holder.namespace === namespace;
  const heldAddresses = new Set(holders.map(({ ip }) => ip.text));
  return networkPools(cluster).flatMap((pool) => {
    const inRange = (pool.allocations ?? []).filter(
      ({ family, value, holder }) => isInScope(holder) && wanted.containing(family, value).length > 0,
    );
    if (inRange.length === 0) return [];
    const leaks = new Map(leaksOf(pool, cluster).addresses.map((leak) => [leak.allocation, leak]));
    return inRange.flatMap((allocation) => {
      const { record, holder, since } = allocation;
      const ip = addressOf(allocation);
      const leak = leaks.get(allocation);
      if (leak) return { ...mention(record, ip, "leaked", `for ${describeLeak(leak)}`), since };
      const isShown =
        holder.type === "other" ? heldAddresses.has(ip.text) : shown.has(`${ip.text} ${qualifiedName(holder)}`);
      return isShown ? [] : { ...mention(record, ip, "allocation", `for ${describeHolder(holder)}`), since };
    });
  });
}

/** A reservation can cover very many addresses, so only the first of them in the range stands for it. */
export function reservationMentions(wanted: CIDR, cluster: Snapshot): Mention[] {
  return networkPlans(cluster).flatMap(({ system, reservations = [] }) =>
    reservations
      .filter(({ span }) => overlaps(span, wanted))
      .map(({ span, object }) => {
        const first = fromNumber(wanted.family, span.first > wanted.first ? span.first : wanted.first);
        return mention(object, first, "reserved", `${system} hands out none of ${span.text}`);
      }),
  );
}
