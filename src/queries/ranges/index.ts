import { enclosingCIDR } from "../../address/span.ts";
import { oncePerSnapshot } from "../../facts/fact.ts";
import { isAuthoritative, podCIDRAuthority } from "../../facts/nodes/pod-cidr-authority.ts";
import { closedServiceRanges } from "../../facts/ranges/service-ranges.ts";
import { hintedClusterCIDRGap, rangeGaps } from "../../facts/ranges/unknown.ts";
import { REDACTED } from "../../facts/redaction.ts";
import type { Evaluation } from "../../inspect/evaluate/index.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { distinctGaps, type Gap, isCluster, type Source, type Supplied } from "../../model/source.ts";
import { allocatableCount } from "../../replay/apiserver/service-allocation.ts";
import { Node } from "../../resources/core/node.ts";
import { Pod, podAddresses } from "../../resources/core/pod.ts";
import { ServiceCIDR } from "../../resources/core/service-cidr.ts";
import { Service, serviceAddresses } from "../../resources/core/service.ts";
import { INSPECTED_RESOURCES } from "../../resources/index.ts";
import { isRedacted } from "../../resources/redacted.ts";
import { counted } from "../../util/words.ts";
import type { Answer } from "../answers.ts";
import { type PlacedRange, planGaps, rangeNotes } from "../known-ranges.ts";
import { type Survey, survey } from "../survey.ts";
import { conversionOf } from "./dual-stack.ts";
import { familyCounts } from "./families.ts";
import { takenIn } from "./free.ts";
import { measuredRanges } from "./measured.ts";
import type { FreeRequest, Plan } from "./types.ts";

/** Lists every range with how full it is, and counts how many objects have each family. */
export async function addressPlan(source: Source, supplied: Supplied, free?: FreeRequest): Promise<Plan> {
  const surveyed = await survey(source, { supplied });
  return { source: source.origin, asOf: source.now(), ...describeRanges(surveyed, isCluster(source), free) };
}

/** The same for a cluster that rules have read. */
export function planOfEvaluation({ report, cluster }: Evaluation): Plan {
  const unread = distinctGaps(INSPECTED_RESOURCES.flatMap((resource) => cluster.gap(resource) ?? []));
  return { source: report.origin, asOf: report.asOf, ...describeRanges({ cluster, unread }, isCluster(report)) };
}

function describeRanges(
  { cluster, unread }: Survey,
  isFromCluster: boolean,
  free?: FreeRequest,
): Omit<Plan, keyof Answer> {
  const placed = measuredRanges(cluster);
  const podCIDRs = podCIDRUse(cluster);
  const families = familyCounts(cluster);
  return {
    ranges: placed.map(({ range }) => range),
    podCIDRs,
    families,
    dualStack: conversionOf(cluster, { podCIDRs, families }),
    taken: free ? takenIn(free, placed, cluster) : [],
    unknown: whyMoreMayBeTaken({ cluster, unread }),
    unread,
    notes: [...rangeNotes(cluster), ...caveats(placed, cluster, isFromCluster)],
  };
}

function whyMoreMayBeTaken({ cluster, unread }: Survey): Gap[] {
  const ofPlans = planGaps(cluster).map((reason): Gap => ({ code: "unknown-fact", reason }));
  const gaps = [
    ...unread,
    ...rangeGaps(cluster),
    ...hintedClusterCIDRGap(cluster),
    ...ofPlans,
    ...(hasRedactedAddresses(cluster) ? [REDACTED] : []),
  ];
  return distinctGaps(gaps);
}

function podCIDRUse(cluster: Snapshot): Plan["podCIDRs"] {
  const authorities = cluster
    .all(Node)
    .filter(({ isVirtual }) => !isVirtual)
    .map((node) => podCIDRAuthority(node, cluster));
  if (authorities.some(isAuthoritative)) return "used";
  return authorities.length > 0 && authorities.every((each) => "code" in each && each.code === "not-applicable")
    ? "ignored"
    : "unknown";
}

/** The most addresses that the bitmap allocator, which came before ServiceCIDRs, uses of one range. */
const BITMAP_ADDRESSES = 65_535n;

function caveats(placed: readonly PlacedRange[], cluster: Snapshot, isFromCluster: boolean): string[] {
  const usesBitmap = cluster.gap(ServiceCIDR)?.code === "not-applicable";
  const isCapped = ({ span, range }: PlacedRange): boolean =>
    range.type === "service" && span.family === "IPv6" && allocatableCount(enclosingCIDR(span)) > BITMAP_ADDRESSES;
  const namespaces = new Set(cluster.all(Pod).map(({ namespace }) => namespace)).size;
  return [
    usesBitmap &&
      placed.some(isCapped) &&
      "this apiserver uses only the first 65,535 addresses of an IPv6 Service range",
    ...closedServiceRanges(cluster).map(({ cidr, because }) => `${cidr.text} adds no room, because ${because}`),
    hasRedactedAddresses(cluster) && "the input has redacted addresses, which are not counted",
    !isFromCluster &&
      namespaces > 0 &&
      !cluster.coversAllNamespaces(Pod) &&
      `the input has pods of ${counted(namespaces, "namespace")}; any others are not counted`,
  ].filter((note) => typeof note === "string");
}

const hasRedactedAddresses = oncePerSnapshot((cluster): boolean => {
  const addresses = [
    ...cluster.all(Node).flatMap((node) => node.addresses),
    ...cluster.all(Pod).flatMap(podAddresses),
    ...cluster.all(Service).flatMap(serviceAddresses),
  ];
  return addresses.some(({ text }) => isRedacted(text));
});
