import { otherFamily, parsedIPs, texts } from "../../address/ip.ts";
import { recreatePod } from "../../advice/remedies.ts";
import { asEvidence } from "../../facts/fact.ts";
import { cniRecordOf, type NodePlan, nodePlan } from "../../facts/networks/index.ts";
import { whyNoRanges } from "../../facts/nodes/planned-ranges.ts";
import { isAuthoritative, podCIDRAuthority } from "../../facts/nodes/pod-cidr-authority.ts";
import { podCIDRFamilies } from "../../facts/nodes/pod-cidrs.ts";
import { nodeGap, nodeOf } from "../../facts/pods/liveness.ts";
import { POD_CIDR_EVIDENCE } from "../../inputs/cni.ts";
import { POD_RECORDS } from "../../inputs/networks.ts";
import { allNodes } from "../../inputs/nodes.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { Pod, podAddresses } from "../../resources/core/pod.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { rule } from "../rule.ts";
import { podCIDREvidence } from "../wording/evidence.ts";
import { planEvidenceOf } from "../wording/pools.ts";

export const podIPFamilyMissing = rule({
  id: "pod-ip-family-missing",
  subject: Pod,
  summary: "A pod on a dual-stack node has only one IP.",
  docs: {
    fires:
      "The CNI uses podCIDRs, the node has one of each family, and a live pod-network pod has one IP. A pod keeps " +
      "the IPs that it started with, so this is what a dual-stack conversion leaves behind. Where the CNI has a plan of its own, the node has a range of each family in that plan or, under Calico, another of its pods has both.",
    severity: "Warning.",
    quietOn:
      "Pods that choose their addresses with Calico's annotations, and an IP that only the status lacks, which is `pod-cni-record`.",
    fix: "Make sure that the CNI is configured for both families, then recreate the pod.",
  },
  needs: [allNodes],
  consults: [...POD_CIDR_EVIDENCE, ...POD_RECORDS],
  compares: ["pod IPs", "podCIDRs"],
  check(pod, cluster) {
    const node = nodeOf(pod, cluster);
    if (!node) return nodeGap(pod, cluster);
    const plan = nodePlan(node, cluster);
    const authority = plan?.network ?? podCIDRAuthority(node, cluster);
    if (!isAuthoritative(authority)) return whyNoRanges(authority, cluster);
    const [only, ...others] = parsedIPs(podAddresses(pod));
    if (pod.hostNetwork || !only || others.length > 0) return;
    if (plan ? !shouldHaveBoth(pod, plan, cluster) : podCIDRFamilies(node) < 2) return;
    const lacking = otherFamily(only.family);
    const check = `Check that the CNI on ${node.name} is configured for ${lacking}. Then`;
    return {
      severity: "warning",
      field: "status.podIPs",
      reported: texts(podAddresses(pod)),
      computed: [],
      message: `${qualifiedName(pod)} has no ${lacking} address although node ${node.name} has a ${plan ? "range" : "podCIDR"} for it, so ${lacking} Services leave the pod out.`,
      ...recreatePod(check, pod),
      sharedRemedy: `${check} recreate these pods.`,
      evidence: [plan ? planEvidenceOf(node, plan) : podCIDREvidence(node), asEvidence(authority)],
      related: [node],
      cause: `${node.name} ${lacking}`,
    };
  },
});

function shouldHaveBoth(pod: Pod, { families, cidrs }: NodePlan, cluster: Snapshot): boolean {
  const served = families.filter((family) => cidrs.some((cidr) => cidr.family === family));
  if (served.length < 2 || pod.networks?.choosesAddresses || pod.networks?.bypassesIPAM) return false;
  const record = cniRecordOf(pod, cluster);
  return !record || "code" in record || record.ips.length < 2;
}
