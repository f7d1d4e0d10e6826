import { type CIDR, cidrAround, overlaps } from "../../address/cidr.ts";
import { freeBlocks } from "../../address/free-blocks.ts";
import { bitLength, type IP, parsedIPs, texts, toNumber } from "../../address/ip.ts";
import type { Span } from "../../address/span.ts";
import { ownAddresses } from "../../facts/networks/index.ts";
import { controlPlaneVIPs } from "../../facts/networks/kube-vip/control-plane.ts";
import { secondaryIPsOf } from "../../facts/networks/multus/attachments.ts";
import { spansOf } from "../../facts/networks/parts.ts";
import { networkPools } from "../../facts/pools/index.ts";
import { type Conclusion, partialIf } from "../../model/conclusion.ts";
import type { AcrossContexts } from "../../model/contexts.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { withNextStep } from "../../model/source.ts";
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

/** A block is free only if every range is known. */
export function concludeFree({ unknown }: Plan): Conclusion {
  return partialIf(unknown);
}

/** The first blocks that are free in one cluster. While a range is unknown, they are given only with `allowPartial`. */
export function freeIn(plan: Plan, request: FreeRequest, allowPartial: boolean): FreeBlocks {
  const unknown = plan.unknown.map((gap) => ({ reason: withNextStep(gap) }));
  return firstFree(request, [plan], unknown, allowPartial);
}

/** The same for the blocks that are free in all of the clusters. */
export function freeAcross(
  { results, failures }: AcrossContexts<Plan>,
  request: FreeRequest,
  allowPartial: boolean,
): FreeBlocks {
  const plans = results.map(({ value }) => value);
  const unknown = [
    ...failures.map(({ context }) => ({ context, reason: "it was not inspected, so all its ranges are unknown" })),
    // The next step is left out, because a flag such as --service-cidr would replace the ranges of the other clusters too.
    ...results.flatMap(({ context, value }) => value.unknown.map(({ reason }) => ({ context, reason }))),
  ];
  return firstFree(request, plans, unknown, allowPartial && plans.length > 0);
}

function firstFree(
  request: FreeRequest,
  plans: readonly Plan[],
  unknown: FreeBlocks["unknown"],
  allowPartial: boolean,
): FreeBlocks {
  const taken = plans.flatMap((plan) => plan.taken);
  const blocks = texts(freeBlocks(request.within, request.length, taken, BLOCKS_TO_OFFER));
  const isWithheld = blocks.length > 0 && unknown.length > 0 && !allowPartial;
  return { ...request, blocks: isWithheld ? [] : blocks, isWithheld, unknown };
}
