import { parsedIPs } from "../../address/ip.ts";
import { nodePlan, podNetwork } from "../../facts/networks/index.ts";
import { spansOf } from "../../facts/networks/parts.ts";
import { networkPools } from "../../facts/pools/index.ts";
import { likelyClusterCIDRs } from "../../facts/ranges/hints.ts";
import { serviceRanges } from "../../facts/ranges/service-ranges.ts";
import { isAPIServerService } from "../../facts/services/offers.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { sliceFamilies } from "../../replay/controllers/endpoints.ts";
import { Node } from "../../resources/core/node.ts";
import { Pod, podAddresses } from "../../resources/core/pod.ts";
import { Service, serviceAddresses } from "../../resources/core/service.ts";
import { countedNodes, countedPods, countedServices, familiesOf, tally } from "./families.ts";
import type { Conversion, ConversionStep, FamilyCounts, Plan } from "./types.ts";

type Progress = Omit<ConversionStep, "id">;

const UNKNOWN: Progress = { state: "unknown" };

/** How far a conversion to dual stack has come, with its steps in the order in which they are to be taken. */
export function conversionOf(cluster: Snapshot, plan: Pick<Plan, "families" | "podCIDRs">): Conversion {
  const nodeRanges = nodeRangeProgress(cluster, plan);
  const pods = cluster.gap(Pod) ? UNKNOWN : progressOf(podCounts(cluster));
  const steps: ConversionStep[] = [
    { id: "service-range", ...serviceRangeProgress(cluster) },
    { id: "cluster-cidr", ...podRangeProgress(cluster, plan, plan.podCIDRs === "ignored" ? pods : nodeRanges) },
    { id: "node-addresses", ...progressOf(plan.families.nodes) },
    { id: "node-ranges", ...nodeRanges },
    { id: "pods", ...pods },
    { id: "services", ...serviceProgress(cluster) },
  ];
  // The nodes of many single-stack clusters have both families, and any cluster lets a headless Service name both.
  const isSign = ({ id, state, converted = 0 }: ConversionStep): boolean =>
    id !== "node-addresses" && id !== "services" && (state === "done" || converted > 0);
  return { hasBegun: steps.some(isSign), steps, next: steps.find(({ state }) => state === "to-do")?.id };
}

function hasBoth(addresses: readonly { readonly family: string }[]): boolean {
  return new Set(familiesOf(addresses)).size === 2;
}

/** Objects without any address have nothing to convert. If none was counted at all, they may have been redacted. */
function progressOf(counts: FamilyCounts | undefined): Progress {
  if (!counts) return UNKNOWN;
  const total = counts.IPv4 + counts.IPv6 + counts.both;
  if (total === 0) return counts.none > 0 ? { state: "not-needed" } : UNKNOWN;
  return { state: counts.both === total ? "done" : "to-do", converted: counts.both, total };
}

/** Where the ranges are hidden, ClusterIPs of both families prove that there are two. */
function serviceRangeProgress(cluster: Snapshot): Progress {
  const ranges = serviceRanges(cluster)?.ranges;
  const clusterIPs = parsedIPs(cluster.all(Service).flatMap(serviceAddresses));
  if (hasBoth(ranges ?? []) || hasBoth(clusterIPs)) return { state: "done" };
  return ranges ? { state: "to-do" } : UNKNOWN;
}

/** The cluster CIDR or, where the CNI ignores podCIDRs, its pools. If those are hidden, what was cut from them can prove them. */
function podRangeProgress(cluster: Snapshot, { podCIDRs }: Pick<Plan, "podCIDRs">, proof: Progress): Progress {
  const pools = networkPools(cluster).filter(({ use, closed }) => use === "pods" && !closed);
  const ranges =
    podCIDRs === "ignored" && pools.length > 0 ? pools.flatMap(spansOf) : (likelyClusterCIDRs(cluster)?.ranges ?? []);
  if (ranges.length > 0) return { state: hasBoth(ranges) ? "done" : "to-do" };
  return (proof.converted ?? 0) > 0 ? { state: "done" } : UNKNOWN;
}

function nodeRangeProgress(cluster: Snapshot, { families, podCIDRs }: Pick<Plan, "families" | "podCIDRs">): Progress {
  if (podCIDRs !== "ignored" || cluster.gap(Node) || countedNodes(cluster).length === 0)
    return progressOf(families.podCIDRs);
  // Under the other layouts, a node takes a range when its first pod needs one.
  if (podNetwork(cluster)?.layout !== "fixed") return { state: "not-needed" };
  return progressOf(tally(countedNodes(cluster).map((node) => familiesOf(nodePlan(node, cluster)?.cidrs ?? []))));
}

/** A hostNetwork pod has its node's addresses, and so belongs to an earlier step. */
function podCounts(cluster: Snapshot): FamilyCounts {
  const pods = countedPods(cluster).filter(({ hostNetwork }) => !hostNetwork);
  return tally(pods.map((pod) => familiesOf(parsedIPs(podAddresses(pod)))));
}

/** The apiserver keeps its own Service at one family. */
function serviceProgress(cluster: Snapshot): Progress {
  if (cluster.gap(Service)) return UNKNOWN;
  const services = countedServices(cluster).filter((service) => !isAPIServerService(service));
  return services.length > 0 ? progressOf(tally(services.map(sliceFamilies))) : { state: "not-needed" };
}
