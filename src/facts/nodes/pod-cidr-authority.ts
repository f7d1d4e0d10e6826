import { contains } from "../../address/cidr.ts";
import { parsedIPs } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import { defaultBridgeOf, outsidePodCIDRs } from "../../replay/cni/host-local.ts";
import { ConfigMap } from "../../resources/core/config-map.ts";
import { Node, podCIDRsOf, podCIDRTexts } from "../../resources/core/node.ts";
import { Pod, podAddresses } from "../../resources/core/pod.ts";
import { counted } from "../../util/words.ts";
import { type Evidenced, oncePerSnapshot } from "../fact.ts";
import { copiesPodCIDRs } from "../networks/cilium/settings.ts";
import { cniSigns } from "../networks/cni-signs.ts";
import { networkPlans, podNetwork } from "../networks/index.ts";
import { isLivePod, nodeOf } from "../pods/liveness.ts";

/** The evidence that pods get their IPs from podCIDRs, or why rules may not assume it. */
export type Authority = Evidenced | Gap;

export function isAuthoritative(authority: Authority): authority is Evidenced {
  return "certainty" in authority;
}

/** How many of the pods that were read on some nodes have their IPs from podCIDRs. */
export interface Poll {
  readonly nodes: readonly Node[];
  readonly inside: number;
  readonly total: number;
}

interface Decision {
  readonly authority: Authority;
  /** Set if it rests on the pods alone, or goes against a sign of the CNI. Other pods could then overturn it. */
  readonly poll?: Poll;
}

const decisions = oncePerSnapshot((cluster) => ({ windows: decide(true, cluster), others: decide(false, cluster) }));

/** Windows nodes often run another CNI than the rest, so they are decided apart. */
export function podCIDRAuthority(node: Node, cluster: Snapshot): Authority {
  return decisions(cluster)[node.isWindows ? "windows" : "others"].authority;
}

/** The gap to report if it is unknown, for some node, whether the CNI uses its podCIDR. */
export const undecidedAuthority = oncePerSnapshot((cluster): Gap | undefined =>
  Object.values(decisions(cluster))
    .map(({ authority }) => authority)
    .find((each): each is Gap => !isAuthoritative(each) && each.code === "unknown-fact"),
);

/** Whether the pods that were read speak against podCIDRs. Others could speak for them. */
export function arePodCIDRsOutvoted(cluster: Snapshot): boolean {
  return Object.values(decisions(cluster)).some(({ authority, poll }) => poll && !isAuthoritative(authority));
}

/** The polls that decide about podCIDRs although the pods of some of their nodes have not been read. */
export function openPolls(cluster: Snapshot): Poll[] {
  if (cluster.coversAllNamespaces(Pod)) return [];
  const polls = Object.values(decisions(cluster)).flatMap(({ poll }) => poll ?? []);
  return polls.filter(({ nodes }) => nodes.some(({ name }) => !cluster.holdsAllPodsOn(name)));
}

function decide(isWindows: boolean, cluster: Snapshot): Decision {
  const notApplicable = (reason: string): Decision => ({ authority: { code: "not-applicable", reason } });
  const { podCIDRs: supplied } = cluster.supplied;
  if (supplied === "used")
    return { authority: { certainty: "known", source: "--pod-cidrs says that podCIDRs are used" } };
  if (supplied === "ignored") return notApplicable("--pod-cidrs says that podCIDRs are ignored");

  const nodes = new Set(cluster.all(Node).filter((node) => node.isWindows === isWindows && !node.isVirtual));
  const onWindows = isWindows ? " on Windows" : "";
  if (![...nodes].some((node) => podCIDRTexts(node).length > 0))
    return notApplicable(`no node has a podCIDR${onWindows}`);

  const ignoring = (system: string): Decision =>
    notApplicable(`${system} assigns pod IPs${onWindows} without regard to podCIDRs`);
  const ownPlan = podNetwork(cluster);
  if (ownPlan && [...nodes].some(({ name }) => ownPlan.nodes.has(name))) return ignoring(ownPlan.system);

  const pods = cluster.all(Pod).filter((pod) => {
    const node = nodeOf(pod, cluster);
    return node !== undefined && nodes.has(node);
  });
  const ciliumConfig = isWindows ? undefined : cluster.all(ConfigMap).find(({ name }) => name === "cilium-config");
  const surroundings = {
    nodes: [...nodes],
    pods,
    ciliumConfig,
    ciliumCopiesThem: !isWindows && copiesPodCIDRs(cluster),
  };
  const excusesCalico = networkPlans(cluster).some(({ mayUsePodCIDRs }) => mayUsePodCIDRs);
  const { ignoredBy, usedBecause } = cniSigns({ ...surroundings, excusesCalico });
  if (ignoredBy) return ignoring(ignoredBy);

  const votes = pods.map((pod) => vote(pod, cluster)).filter((isInside) => isInside !== undefined);
  const inside = votes.filter(Boolean).length;
  const holdsMost = inside > 0 && inside * 4 >= votes.length * 3;
  const poll = { nodes: [...nodes], inside, total: votes.length };
  // Calico's excuse holds only if the pods bear it out.
  const usuallyIgnoredBy = excusesCalico ? cniSigns(surroundings).ignoredBy : undefined;
  if (usuallyIgnoredBy && !holdsMost) return { ...ignoring(usuallyIgnoredBy), poll };
  // With a sign of a CNI that uses podCIDRs, half of the pods are enough. Without one, it takes three quarters.
  const isConvincing = usedBecause ? inside * 2 >= votes.length : holdsMost;
  if (!isConvincing) {
    const reason = `it is unclear whether the CNI uses podCIDRs${onWindows}; pass --pod-cidrs`;
    return { authority: { code: "unknown-fact", reason }, poll };
  }
  const tally = votes.length > 0 ? `they hold ${inside} of ${counted(votes.length, "pod")} counted` : undefined;
  const source = `podCIDRs are in use, as ${[usedBecause, tally].filter(Boolean).join(" and ")}`;
  const isBackedBySign = usedBecause !== undefined && usuallyIgnoredBy === undefined;
  return { authority: { certainty: "inferred", source }, poll: isBackedBySign ? undefined : poll };
}

/**
 * Whether the pod's IPs come from its node's podCIDRs. Undefined if the pod is no evidence either way: it is not live,
 * has no IP of its own, or has one from a runtime's default bridge and so not from the CNI.
 */
function vote(pod: Pod, cluster: Snapshot): boolean | undefined {
  const node = nodeOf(pod, cluster);
  if (!node || pod.hostNetwork || !isLivePod(pod, cluster)) return undefined;
  const ips = parsedIPs(podAddresses(pod));
  const cidrs = podCIDRsOf(node);
  const inside = ips.filter((ip) => cidrs.some((cidr) => contains(cidr, ip)));
  if (inside.length > 0 && (inside.length === ips.length || outsidePodCIDRs(ips, cidrs).length === 0)) return true;
  return ips.length === 0 || ips.some(defaultBridgeOf) ? undefined : false;
}
