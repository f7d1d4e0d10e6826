import { type IP, parsedIPs, texts } from "../../address/ip.ts";
import { anyContains } from "../../address/span.ts";
import { recreatePod } from "../../advice/remedies.ts";
import { asEvidence } from "../../facts/fact.ts";
import { type NodePlan, nodePlan } from "../../facts/networks/index.ts";
import { poolRanges } from "../../facts/networks/parts.ts";
import { whyNoRanges } from "../../facts/nodes/planned-ranges.ts";
import { isAuthoritative, podCIDRAuthority } from "../../facts/nodes/pod-cidr-authority.ts";
import { lastDisturbed, nodeGap, nodeOf } from "../../facts/pods/liveness.ts";
import { POD_CIDR_EVIDENCE } from "../../inputs/cni.ts";
import { POD_RECORDS } from "../../inputs/networks.ts";
import { allNodes } from "../../inputs/nodes.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { defaultBridgeOf, outsidePodCIDRs } from "../../replay/cni/host-local.ts";
import { type Node, podCIDRsOf } from "../../resources/core/node.ts";
import { Pod, podAddresses } from "../../resources/core/pod.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { listed } from "../../util/words.ts";
import { sinceGiven } from "../grace.ts";
import { type CheckResult, rule } from "../rule.ts";
import { podCIDREvidence } from "../wording/evidence.ts";
import { planEvidenceOf, poolName, recordsOf } from "../wording/pools.ts";

export const podIPOutsideCIDR = rule({
  id: "pod-ip-outside-cidr",
  subject: Pod,
  summary: "A pod's IP lies outside its node's range.",
  docs: {
    fires:
      "The CNI uses podCIDRs, and a live pod-network pod has an IP outside its node's podCIDR of that family. " +
      "Typically the runtime's default bridge gave it, or the node registered again and got a new range. Where the CNI has a plan of its own, the node's ranges in that plan count instead. Under Calico a pod may borrow from another node's block, so it is held only to the pools.",
    severity:
      "Error. Warning under Calico, OVN and Azure CNI, and for a pod that Cilium has no endpoint for. Info in a disabled pool of Calico.",
    quietOn:
      "An IP of a family for which the node has no podCIDR, and KubeVirt machines, which migrate with their IP, unless it is the default bridge's. Pods with Calico's `ipAddrsNoIpam`.",
    fix: "Correct the node's CNI configuration, then recreate the pod.",
  },
  needs: [allNodes],
  consults: [...POD_CIDR_EVIDENCE, ...POD_RECORDS],
  grace: sinceGiven("the pod's last start, where the CNI has a plan of its own"),
  compares: ["pod IPs", "podCIDRs"],
  check(pod, cluster) {
    const node = nodeOf(pod, cluster);
    if (!node) return nodeGap(pod, cluster);
    const plan = nodePlan(node, cluster);
    if (plan) return outsidePlan(pod, node, plan, cluster);
    const authority = podCIDRAuthority(node, cluster);
    if (!isAuthoritative(authority)) return whyNoRanges(authority, cluster);
    if (pod.hostNetwork) return;
    // A KubeVirt machine can keep its IP when it moves to another node, so only a default bridge's IP counts for it.
    const outside = outsidePodCIDRs(parsedIPs(podAddresses(pod)), podCIDRsOf(node)).filter(
      (ip) => pod.virtualMachine === undefined || defaultBridgeOf(ip),
    );
    if (outside.length === 0) return;

    const runtime = outside.map(defaultBridgeOf).find(Boolean);
    const origin = runtime ? ` That is the range of the default bridge of ${runtime}.` : "";
    const repair = runtime
      ? `On ${node.name}, remove the runtime's sample file from /etc/cni/net.d if it is still there.`
      : `On ${node.name}, check that the CNI's file in /etc/cni/net.d and its bridge use ${listed(texts(podCIDRsOf(node)))}.`;
    return {
      severity: "error",
      field: "status.podIPs",
      reported: texts(podAddresses(pod)),
      computed: [],
      message: `${qualifiedName(pod)} has ${listed(texts(outside))}, outside the podCIDR of node ${node.name}, so other nodes have no route to it.${origin}`,
      ...recreatePod(`${repair} Then`, pod),
      sharedRemedy: `${repair} Then recreate these pods.`,
      evidence: [podCIDREvidence(node), asEvidence(authority)],
      related: [node],
      cause: `${node.name} ${origin}`,
    };
  },
});

function outsidePlan(pod: Pod, node: Node, plan: NodePlan, cluster: Snapshot): CheckResult {
  const { network } = plan;
  const severity = network.severityOfStray(pod);
  if (pod.hostNetwork || pod.virtualMachine !== undefined || !severity) return undefined;
  const ips = parsedIPs(podAddresses(pod));
  const mayBorrow = network.layout === "borrowing";
  const pools = poolRanges(network, cluster);
  const isAllowed = (ip: IP): boolean =>
    mayBorrow ? pools.all.firstWith([ip]) !== undefined : anyContains(plan.cidrs, ip);
  // A fixed range that is missing is the node's fault, and a rule of its own.
  const isComparable = (ip: IP): boolean => mayBorrow || plan.cidrs.some(({ family }) => family === ip.family);
  const outside = ips.filter((ip) => !isAllowed(ip) && isComparable(ip));
  const closedPool = pools.closed.firstWith(ips)?.pool;
  if (outside.length === 0 && !closedPool) return undefined;
  const common = {
    field: "status.podIPs",
    reported: texts(podAddresses(pod)),
    computed: [],
    since: lastDisturbed(pod, cluster),
  };
  if (closedPool && outside.length === 0) {
    return {
      ...common,
      severity: "info",
      message: `${qualifiedName(pod)} has its IP from ${poolName(closedPool)}, which is disabled. It works until that pool is deleted.`,
      ...recreatePod("Before you delete the pool,", pod),
      sharedRemedy: "Before you delete the pool, recreate these pods.",
      evidence: [asEvidence(closedPool)],
      cause: closedPool.title,
    };
  }
  const runtime = outside.map(defaultBridgeOf).find(Boolean);
  const origin = runtime ? ` That is the range of the default bridge of ${runtime}.` : "";
  const where = mayBorrow
    ? `every pool of ${network.system}`
    : `the ranges that ${network.system} gives node ${node.name}`;
  const lead = `Check that ${network.system}'s is the first file in /etc/cni/net.d on ${node.name}. Then`;
  return {
    ...common,
    severity,
    message: `${qualifiedName(pod)} has ${listed(texts(outside))}, outside ${where}, so other nodes may have no route to it.${origin}`,
    ...recreatePod(lead, pod),
    sharedRemedy: `${lead} recreate these pods.`,
    evidence: [
      mayBorrow ? `its pools are ${listed(pools.texts) || "none"}` : planEvidenceOf(node, plan),
      asEvidence(network),
    ],
    related: [node, ...recordsOf(plan)],
    restsOn:
      network.poolKind && !runtime
        ? { absenceOf: network.poolKind, what: `a pool for ${listed(texts(outside))}, which ${qualifiedName(pod)} has` }
        : undefined,
    cause: `${node.name} ${origin}`,
  };
}
