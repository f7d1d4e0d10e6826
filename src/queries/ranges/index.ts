import { type CIDR, contains, overlaps } from "../../address/cidr.ts";
import { type IP, parsedIPs, texts } from "../../address/ip.ts";
import { isAuthoritative, podCIDRAuthority } from "../../facts/nodes/pod-cidr-authority.ts";
import { overlapsOf } from "../../facts/nodes/pod-cidrs.ts";
import { isLivePod } from "../../facts/pods/liveness.ts";
import { isHidden } from "../../facts/redaction.ts";
import { isFinished, isRedacted, podAddresses, podCIDRsOf, serviceAddresses } from "../../model/objects.ts";
import { MAX_RELATED } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isLive, type Source, type Supplied } from "../../model/source.ts";
import { allocatableCount, isAllocatable } from "../../replay/apiserver/service-allocation.ts";
import { clusterIPs, isExternalName } from "../../replay/apiserver/service-families.ts";
import { addressesServedBy } from "../../replay/cni/host-local.ts";
import { sliceFamilies } from "../../replay/controllers/endpoints.ts";
import { blockCount } from "../../replay/controllers/node-cidrs.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import { groupBy, indexBy } from "../../util/collections.ts";
import { counted } from "../../util/words.ts";
import { knownRanges, type PlacedRange, rangeNotes, survey } from "../survey.ts";
import type { FamilyCounts, Plan, RangeUse } from "./types.ts";

interface Usage {
  readonly used?: bigint;
  readonly total: bigint;
  readonly unit: string;
}

/** Every range with how full it is, and how many objects have each family. */
export async function addressPlan(source: Source, supplied: Supplied): Promise<Plan> {
  const { cluster, unread } = await survey(source, undefined, supplied, false);
  const placed = knownRanges(cluster);
  // A count of some namespaces would make a full range look empty. Files cannot say what they lack.
  const isCounted = (kind: "Pod" | "Service"): boolean =>
    isLive(source) ? cluster.coversAllNamespaces(kind) : !cluster.gap(kind);
  const usageOf = usageCounter(placed, cluster, isCounted);
  const shared = placed.filter(({ range }) => range.type !== "pod");
  const ranges = placed
    .map((each) => ({ ...each, usage: usageOf(each) }))
    .sort((a, b) => compareFullness(b.usage, a.usage))
    .map(({ usage: { used, total, unit }, ...each }): RangeUse => ({
      ...each.range,
      used: used?.toString(),
      total: total.toString(),
      unit,
      overlaps: overlapping(each, each.range.type === "service" ? placed : shared, cluster),
    }));
  return {
    source: source.origin,
    asOf: source.now(),
    ranges,
    podCIDRs: podCIDRUse(cluster),
    families: familyCounts(cluster),
    unread,
    notes: [...rangeNotes(cluster), ...caveats(source, placed, cluster)],
  };
}

function usageCounter(
  placed: readonly PlacedRange[],
  cluster: Snapshot,
  isCounted: (kind: "Pod" | "Service") => boolean,
): (each: PlacedRange) => Usage {
  const holding = cluster.all("Pod").filter((pod) => !pod.hostNetwork && !isFinished(pod));
  const podsByNode = indexBy(holding, (pod) => [pod.nodeName ?? ""]);
  const distinct = (ips: readonly IP[]): bigint => BigInt(new Set(texts(ips)).size);
  const podIPsIn = (cidr: CIDR, pods: typeof holding): bigint | undefined =>
    isCounted("Pod")
      ? distinct(pods.flatMap((pod) => parsedIPs(podAddresses(pod))).filter((ip) => contains(cidr, ip)))
      : undefined;
  const ofType = (type: string): CIDR[] => placed.filter(({ range }) => range.type === type).map(({ cidr }) => cidr);

  return ({ cidr, range }) => {
    if (range.type === "service") {
      const held = cluster.all("Service").flatMap((service) => (isExternalName(service) ? [] : clusterIPs(service)));
      return {
        used: isCounted("Service") ? distinct(held.filter((ip) => isAllocatable(cidr, ip))) : undefined,
        total: allocatableCount(cidr),
        unit: "IPs",
      };
    }
    if (range.type === "pod")
      return {
        used: podIPsIn(cidr, podsByNode.get(range.node ?? "") ?? []),
        total: addressesServedBy(cidr),
        unit: "IPs",
      };
    const blocks = ofType("pod").filter((block) => overlaps(block, cidr));
    const [commonest] = groupBy(blocks, ({ length }) => String(length)).sort((a, b) => b.length - a.length);
    if (!commonest) return { used: podIPsIn(cidr, holding), total: cidr.last - cidr.first + 1n, unit: "IPs" };
    const length = Math.max(commonest[0].length, cidr.length);
    // The allocator gives no node a block that touches a Service range.
    const reserved = blockCount(cidr, length, ofType("service"));
    return {
      used: blockCount(cidr, length, [...blocks, ...ofType("service")]) - reserved,
      total: blockCount(cidr, length, [cidr]) - reserved,
      unit: `/${length}`,
    };
  };
}

function compareFullness(a: Usage, b: Usage): number {
  const [own, other] = [(a.used ?? 0n) * (b.total || 1n), (b.used ?? 0n) * (a.total || 1n)];
  return own === other ? 0 : own > other ? 1 : -1;
}

/** A podCIDR is meant to lie in the cluster CIDR, so that is no overlap. */
function overlapping(
  { cidr, range }: PlacedRange,
  candidates: readonly PlacedRange[],
  cluster: Snapshot,
): RangeUse["overlaps"] {
  const others = candidates
    .filter(
      (other) =>
        other.range !== range &&
        overlaps(other.cidr, cidr) &&
        !(range.type === "pod" && other.range.type === "cluster"),
    )
    .map(({ range: { cidr, type, node } }) => ({ cidr, type, node }));
  const node = cluster.get("Node", range.node ?? "");
  const rivals = (node ? overlapsOf(node, cluster) : []).flatMap((overlap) =>
    overlap.cidr.text === cidr.text ? overlap.others : [],
  );
  const ofRivals = rivals.flatMap((rival) =>
    podCIDRsOf(rival).flatMap((block) =>
      overlaps(block, cidr) ? { cidr: block.text, type: "pod" as const, node: rival.name } : [],
    ),
  );
  return [...others, ...ofRivals].slice(0, MAX_RELATED);
}

function podCIDRUse(cluster: Snapshot): Plan["podCIDRs"] {
  const authorities = cluster
    .all("Node")
    .filter(({ isVirtual }) => !isVirtual)
    .map((node) => podCIDRAuthority(node, cluster));
  if (authorities.some(isAuthoritative)) return "used";
  return authorities.length > 0 && authorities.every((each) => "code" in each && each.code === "not-applicable")
    ? "ignored"
    : "unknown";
}

function familyCounts(cluster: Snapshot): Plan["families"] {
  const tally = (objects: readonly (readonly string[])[]): FamilyCounts => {
    const counts = { IPv4: 0, IPv6: 0, both: 0, none: 0 };
    for (const families of objects) {
      const [v4, v6] = [families.includes("IPv4"), families.includes("IPv6")];
      counts[v4 && v6 ? "both" : v4 ? "IPv4" : v6 ? "IPv6" : "none"]++;
    }
    return counts;
  };
  const familiesOf = (addresses: readonly { readonly family: string }[]): string[] =>
    addresses.map(({ family }) => family);
  const nodes = cluster
    .all("Node")
    .filter((node) => !node.isVirtual && !isHidden(["node addresses", "podCIDRs"], node, cluster));
  const pods = cluster.all("Pod").filter((pod) => isLivePod(pod, cluster) && !isHidden(["pod IPs"], pod, cluster));
  const services = cluster.all("Service").filter((service) => !isExternalName(service));
  return {
    ...(!cluster.gap("Node") && {
      nodes: tally(nodes.map((node) => familiesOf(hostIPs(node.addresses)))),
      podCIDRs: tally(nodes.map((node) => familiesOf(podCIDRsOf(node)))),
    }),
    ...(!cluster.gap("Pod") && { pods: tally(pods.map((pod) => familiesOf(parsedIPs(podAddresses(pod))))) }),
    ...(!cluster.gap("Service") && { services: tally(services.map(sliceFamilies)) }),
  };
}

const BITMAP_ADDRESSES = 65_535n;

function caveats(source: Source, placed: readonly PlacedRange[], cluster: Snapshot): string[] {
  const usesBitmap = cluster.gap("ServiceCIDR")?.code === "not-applicable";
  const isCapped = ({ cidr, range }: PlacedRange): boolean =>
    range.type === "service" && cidr.family === "IPv6" && allocatableCount(cidr) > BITMAP_ADDRESSES;
  const addresses = [
    ...cluster.all("Node").flatMap((node) => node.addresses),
    ...cluster.all("Pod").flatMap(podAddresses),
    ...cluster.all("Service").flatMap(serviceAddresses),
  ];
  const namespaces = new Set(cluster.all("Pod").map(({ namespace }) => namespace)).size;
  return [
    usesBitmap &&
      placed.some(isCapped) &&
      "this apiserver uses only the first 65,535 addresses of an IPv6 Service range",
    addresses.some(({ text }) => isRedacted(text)) && "the input has redacted addresses, which are not counted",
    !isLive(source) &&
      namespaces > 0 &&
      !cluster.coversAllNamespaces("Pod") &&
      `the input has pods of ${counted(namespaces, "namespace")}; any others are not counted`,
  ].filter((note) => typeof note === "string");
}
