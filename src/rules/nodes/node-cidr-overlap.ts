import { texts } from "../../address/ip.ts";
import { overlappingRanges } from "../../connections/nodes/node-address.ts";
import { nodePlan, unreadPodNetwork } from "../../facts/networks/index.ts";
import { POD_CIDR_EVIDENCE } from "../../inputs/cni.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { refTo } from "../../model/report.ts";
import { Node, podCIDRTexts } from "../../resources/core/node.ts";
import { rule, unreachableNodesToo } from "../rule.ts";
import { podCIDREvidence } from "../wording/evidence.ts";
import { capitalized, planEvidenceOf, recordsOf } from "../wording/pools.ts";

export const nodeCIDROverlap = rule({
  id: "node-cidr-overlap",
  subject: Node,
  summary: "Two nodes' ranges overlap.",
  docs: {
    fires:
      "A podCIDR equals, contains or lies in another node's. Each node is reported, even one that is being deleted. The same goes for the ranges, blocks and single addresses that a CNI gives the nodes by its own plan.",
    severity: "Error, but warning for podCIDRs that the CNI may not use.",
    quietOn: "Blocks of different sizes that do not overlap.",
    fix: "Let a deletion that is under way finish. Otherwise drain the newer node, delete it and join it again.",
  },
  needs: [allNodes],
  consults: POD_CIDR_EVIDENCE,
  judges: unreachableNodesToo,
  compares: ["podCIDRs"],
  check(node, cluster) {
    const fault = overlappingRanges(node, cluster);
    if (!fault) return unreadPodNetwork(cluster);
    const { because, remedy, kubectl, others, cidr, newest, plan, isInUse } = fault;
    const whose = isInUse ? "Their" : "If the CNI uses podCIDRs, their";
    const common = {
      severity: isInUse ? "error" : "warning",
      computed: [],
      message: `${plan ? because : capitalized(because)}. ${whose} pods can get the same IPs, and routes reach only one node.`,
      remedy,
      kubectl,
      related: others,
      cause: others.length > 2 ? cidr.text : newest.name,
    } as const;
    const shown = [node, ...others.slice(0, 2)];
    if (!plan) {
      const reported = texts(podCIDRTexts(node));
      return { ...common, field: "spec.podCIDRs", reported, evidence: shown.map(podCIDREvidence) };
    }
    return {
      ...common,
      field: plan.field,
      reported: [cidr.text],
      evidence: shown.flatMap((each) => {
        const ofEach = nodePlan(each, cluster);
        return ofEach ? planEvidenceOf(each, ofEach) : [];
      }),
      rereads: recordsOf(plan, ...others.map((other) => nodePlan(other, cluster))).map(refTo),
    };
  },
});
