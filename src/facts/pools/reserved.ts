import { CIDRIndex } from "../../address/cidr-index.ts";
import { cidrOf, contains } from "../../address/cidr.ts";
import { type IP, parsedIPs, toNumber } from "../../address/ip.ts";
import { anyOverlap, enclosingCIDR, sizeOf, type Span } from "../../address/span.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { ReservedNetwork } from "../../model/source.ts";
import { Node } from "../../resources/core/node.ts";
import { Pod, podAddresses } from "../../resources/core/pod.ts";
import { Service, serviceAddresses } from "../../resources/core/service.ts";
import { BareRange } from "../../resources/pool.ts";
import type { Evidenced } from "../fact.ts";
import { spansOf } from "../networks/parts.ts";
import type { Pool } from "../networks/types.ts";
import { rangesInUse } from "../nodes/planned-ranges.ts";
import { isLivePod } from "../pods/liveness.ts";
import { likelyClusterCIDRs } from "../ranges/hints.ts";

/** The networks of --reserved that any of these spans overlaps. */
export function reservedNetworksIn(spans: readonly Span[], cluster: Snapshot): ReservedNetwork[] {
  return (cluster.supplied.reserved ?? []).filter(({ cidr }) => anyOverlap(spans, [cidr]));
}

/**
 * What overlaps a reserved network, but is part of no pool that does. That is a cluster CIDR which nothing is seen to use
 * or, on a managed cluster that hides its ranges, a node's own range or just the addresses of pods and Services.
 */
export function strayRanges(pools: readonly Pool[], cluster: Snapshot): Pool[] {
  if (!cluster.supplied.reserved) return [];
  const isReserved = (pool: Pool): boolean => reservedNetworksIn(spansOf(pool), cluster).length > 0;
  const reported = pools.filter(isReserved);
  const strays: Pool[] = [];
  // Each step is narrower than the one before, and adds only what no earlier one stands for.
  for (const step of [clusterCIDRs, rangesOfNodes, hiddenRanges]) {
    const covered = [...reported, ...strays].flatMap(spansOf);
    strays.push(...step(covered, cluster).filter(isReserved));
  }
  return strays;
}

function clusterCIDRs(covered: readonly Span[], cluster: Snapshot): Pool[] {
  const found = likelyClusterCIDRs(cluster);
  if (!found) return [];
  return found.ranges
    .filter((span) => !anyOverlap([span], covered))
    .map((span) => standIn(span, "the cluster CIDR", "--cluster-cidr", found));
}

function rangesOfNodes(covered: readonly Span[], cluster: Snapshot): Pool[] {
  return cluster.all(Node).flatMap((node) =>
    (node.isVirtual ? [] : rangesInUse(node, cluster))
      .filter((span) => !anyOverlap([span], covered))
      .map((span) => {
        const evidence: Evidenced = { certainty: "known", source: `node ${node.name} has ${span.text}` };
        return standIn(span, `the range of node ${node.name}`, "spec.podCIDRs", evidence);
      }),
  );
}

/** An address in use proves a range around it. That is named after the reserved network, so that it outlasts the pods. */
function hiddenRanges(covered: readonly Span[], cluster: Snapshot): Pool[] {
  const pods = cluster.all(Pod).filter((pod) => !pod.hostNetwork && isLivePod(pod, cluster));
  // There can be a span for each node, and comparing every pod with each would be quadratic.
  const index = new CIDRIndex(covered.map((span) => ({ cidr: enclosingCIDR(span), span })));
  const isCovered = (ip: IP): boolean =>
    index.containing(ip.family, toNumber(ip)).some(({ span }) => contains(span, ip));
  const users = [
    { kind: "pod", field: "status.podIPs", ips: parsedIPs(pods.flatMap(podAddresses)) },
    { kind: "Service", field: "spec.clusterIPs", ips: parsedIPs(cluster.all(Service).flatMap(serviceAddresses)) },
  ];
  return (cluster.supplied.reserved ?? []).flatMap(({ cidr }) =>
    users.flatMap(({ kind, field, ips }) => {
      const ip = ips.find((each) => contains(cidr, each) && !isCovered(each));
      if (!ip) return [];
      const evidence: Evidenced = { certainty: "known", source: `a ${kind} has ${ip.text}` };
      const pool = standIn(cidrOf(ip), `the hidden range of a ${kind}'s IP`, field, evidence);
      return { ...pool, object: { ...pool.object, name: cidr.text } };
    }),
  );
}

/** It counts as unused, so that only the check against reserved networks looks at it. */
function standIn(span: Span, title: string, field: string, { certainty, source }: Evidenced): Pool {
  return {
    object: { ...BareRange.ref, name: span.text },
    field,
    system: "Kubernetes",
    title,
    label: title,
    use: "pods",
    certainty,
    source,
    parts: [{ span, total: sizeOf(span) }],
    unit: "IPs",
    isInUse: false,
    growth: "",
  };
}
