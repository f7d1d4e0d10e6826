import { parsedIPs, texts } from "../../address/ip.ts";
import { recreatePod } from "../../advice/remedies.ts";
import { unroutedIPs, type UnroutedIPs } from "../../connections/nodes/unrouted.ts";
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
import type { Node } from "../../resources/core/node.ts";
import { Pod, podAddresses } from "../../resources/core/pod.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { listed } from "../../util/words.ts";
import { sinceGiven } from "../grace.ts";
import { type CheckResult, type Discrepancy, rule } from "../rule.ts";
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
    const fault = unroutedIPs(pod, cluster);
    if (!fault) return;
    return {
      ...asDiscrepancy(pod, node, fault),
      severity: "error",
      evidence: [podCIDREvidence(node), asEvidence(authority)],
      related: [node],
    };
  },
});

function asDiscrepancy(pod: Pod, node: Node, fault: UnroutedIPs): Omit<Discrepancy, "severity" | "evidence"> {
  const { message, remedy, kubectl, sharedRemedy, restsOn, origin } = fault;
  return { ...fieldOf(pod), message, remedy, kubectl, sharedRemedy, restsOn, cause: `${node.name} ${origin}` };
}

function fieldOf(pod: Pod): Pick<Discrepancy, "field" | "reported" | "computed"> {
  return { field: "status.podIPs", reported: texts(podAddresses(pod)), computed: [] };
}

function outsidePlan(pod: Pod, node: Node, plan: NodePlan, cluster: Snapshot): CheckResult {
  const { network } = plan;
  const severity = network.severityOfStray(pod);
  if (pod.hostNetwork || pod.virtualMachine !== undefined || !severity) return undefined;
  const pools = poolRanges(network, cluster);
  const fault = unroutedIPs(pod, cluster);
  if (fault) {
    const mayBorrow = network.layout === "borrowing";
    return {
      ...asDiscrepancy(pod, node, fault),
      severity,
      since: lastDisturbed(pod, cluster),
      evidence: [
        mayBorrow ? `its pools are ${listed(pools.texts) || "none"}` : planEvidenceOf(node, plan),
        asEvidence(network),
      ],
      related: [node, ...recordsOf(plan)],
    };
  }
  const closedPool = pools.closed.firstWith(parsedIPs(podAddresses(pod)))?.pool;
  if (!closedPool) return undefined;
  return {
    ...fieldOf(pod),
    severity: "info",
    since: lastDisturbed(pod, cluster),
    message: `${qualifiedName(pod)} has its IP from ${poolName(closedPool)}, which is disabled. It works until that pool is deleted.`,
    ...recreatePod("Before you delete the pool,", pod),
    sharedRemedy: "Before you delete the pool, recreate these pods.",
    evidence: [asEvidence(closedPool)],
    cause: closedPool.title,
  };
}
