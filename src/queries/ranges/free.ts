import { type CIDR, cidrAround, overlaps } from "../../address/cidr.ts";
import { freeBlocks } from "../../address/free-blocks.ts";
import { bitLength, type IP, parsedIPs, texts, toNumber } from "../../address/ip.ts";
import type { Span } from "../../address/span.ts";
import { ownAddresses } from "../../facts/networks/index.ts";
import { controlPlaneVIPs } from "../../facts/networks/kube-vip/control-plane.ts";
import { secondaryIPsOf } from "../../facts/networks/multus/attachments.ts";
import { spansOf } from "../../facts/networks/parts.ts";
import { networkPools } from "../../facts/pools/index.ts";
import type { AcrossContexts } from "../../model/contexts.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { Node } from "../../resources/core/node.ts";
import { Pod, podAddresses } from "../../resources/core/pod.ts";
import { Service, serviceAddresses } from "../../resources/core/service.ts";
import { groupBy } from "../../util/collections.ts";
import { type PlacedRange, reservedRanges } from "../known-ranges.ts";
import type { FreeBlocks, FreeRequest, Plan } from "./types.ts";

const BLOCKS_TO_OFFER = 5;

/** All that a new range has to keep clear of, as far as it lies in the range that is searched. */
export function takenIn({ within, length }: FreeRequest, known: readonly PlacedRange[], cluster: Snapshot): Span[] {
  const ranges = [...known, ...reservedRanges(cluster)].map(({ span }) => span);
  // A pool that serves no pod yet is not among the known ranges, but may be about to.
  const pools = networkPools(cluster).flatMap(spansOf);
  // An address rules out the whole block around it, so only those blocks have to be kept.
  const hostBits = BigInt(bitLength(within.family) - length);
  const values = addressesInUse(cluster).flatMap((ip) => (ip.family === within.family ? toNumber(ip) : []));
  const blocks = groupBy(values, (value) => (value >> hostBits).toString(16)).map(([value]): CIDR =>
    cidrAround(within.family, value, length),
  );
  return [...ranges, ...pools, ...blocks].filter((span) => overlaps(span, within));
}

/** The addresses of pods and Services count too, because the ranges that they come from may be unknown. */
function addressesInUse(cluster: Snapshot): IP[] {
  return [
    ...parsedIPs(cluster.all(Node).flatMap(({ addresses }) => addresses)),
    ...parsedIPs(cluster.all(Pod).flatMap(podAddresses)),
    ...parsedIPs(
      cluster.all(Service).flatMap((each) => [...serviceAddresses(each), ...each.externalIPs, ...each.ingressIPs]),
    ),
    ...cluster.all(Pod).flatMap((pod) => secondaryIPsOf(pod, cluster).map(({ ip }) => ip)),
    ...[...ownAddresses(cluster), ...controlPlaneVIPs(cluster)].map(({ ip }) => ip),
  ];
}

/** The first blocks that are free in one cluster. */
export function freeIn(plan: Plan, request: FreeRequest): FreeBlocks {
  return { ...request, blocks: firstFree(request, [plan]), unknown: plan.unknown.map((reason) => ({ reason })) };
}

/** The first blocks that are free in all of the clusters. Without any, nothing is known to be free. */
export function freeAcross({ results, failures }: AcrossContexts<Plan>, request: FreeRequest): FreeBlocks {
  const plans = results.map(({ value }) => value);
  const unknown = [
    ...failures.map(({ context }) => ({ context, reason: "it was not inspected, so all its ranges are unknown" })),
    ...results.flatMap(({ context, value }) =>
      value.unknown.map((reason) => ({ context, reason: withoutAdvice(reason) })),
    ),
  ];
  return { ...request, blocks: plans.length > 0 ? firstFree(request, plans) : [], unknown };
}

/** A flag such as --service-cidr would replace the known ranges of the other clusters too. */
function withoutAdvice(reason: string): string {
  return reason.replace(/; pass --[\w-]+$/, "");
}

function firstFree({ within, length }: FreeRequest, plans: readonly Plan[]): string[] {
  const taken = plans.flatMap((plan) => plan.taken);
  return texts(freeBlocks(within, length, taken, BLOCKS_TO_OFFER));
}
