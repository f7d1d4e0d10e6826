import { texts } from "../../address/ip.ts";
import { kubectl } from "../../advice/kubectl.ts";
import { controllerManager, rejoinNode } from "../../advice/remedies.ts";
import { nodePlan, unreadPodNetwork } from "../../facts/networks/index.ts";
import { plannedRanges } from "../../facts/nodes/planned-ranges.ts";
import { isAuthoritative, podCIDRAuthority } from "../../facts/nodes/pod-cidr-authority.ts";
import { overlapsOf } from "../../facts/nodes/pod-cidrs.ts";
import { POD_CIDR_EVIDENCE } from "../../inputs/cni.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { refTo } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { Node, podCIDRTexts } from "../../resources/core/node.ts";
import { isOlder } from "../../resources/reference.ts";
import { unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { type Discrepancy, rule, unreachableNodesToo } from "../rule.ts";
import { podCIDREvidence } from "../wording/evidence.ts";
import { otherwise, planEvidenceOf, recordsOf } from "../wording/pools.ts";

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
    const inPlan = overlapInPlan(node, cluster);
    if (inPlan) return inPlan;
    const overlaps = overlapsOf(node, cluster);
    const [first] = overlaps;
    if (!first) return unreadPodNetwork(cluster);
    const others = unique(overlaps.flatMap((overlap) => overlap.others));
    const newestFirst = [node, ...others].sort(
      (a, b) => (b.created ?? 0) - (a.created ?? 0) || (a.name < b.name ? 1 : -1),
    );
    const [newest = node] = newestFirst;
    const names = listed(
      first.others.map(({ name }) => name),
      first.count,
    );
    const leaving = newestFirst.find(({ isTerminating }) => isTerminating);
    const recount = `restart ${controllerManager(node)} so that it recounts the blocks in use`;
    const isInUse = isAuthoritative(podCIDRAuthority(node, cluster));
    return {
      severity: isInUse ? "error" : "warning",
      field: "spec.podCIDRs",
      reported: texts(podCIDRTexts(node)),
      computed: [],
      message: `The podCIDR ${first.cidr.text} of node ${node.name} overlaps that of ${names}. ${isInUse ? "Their" : "If the CNI uses podCIDRs, their"} pods can get the same IPs, and routes reach only one node.`,
      remedy: leaving
        ? `Node ${leaving.name} is being deleted. Make sure that its pods have stopped, and see which finalizer holds it up. Once it has gone, ${recount}.`
        : `If one of them no longer exists, delete its Node. Otherwise ${recount}, then ${rejoinNode(newest)}.`,
      kubectl: leaving && [kubectl("get", leaving, "-o", "yaml")],
      evidence: [node, ...others.slice(0, 2)].map(podCIDREvidence),
      related: others,
      cause: others.length > 2 ? first.cidr.text : newest.name,
    };
  },
});

function overlapInPlan(node: Node, cluster: Snapshot): Discrepancy | undefined {
  const plan = nodePlan(node, cluster);
  const [overlap] = plan ? plannedRanges(cluster).overlapsOf(node) : [];
  if (!plan || !overlap) return undefined;
  const { cidr, others, count } = overlap;
  const { network } = plan;
  const newest = others.reduce((latest, other) => (isOlder(latest, other) ? other : latest), node);
  const shown = [node, ...others.slice(0, 2)].flatMap((each) => {
    const ofEach = nodePlan(each, cluster);
    return ofEach ? planEvidenceOf(each, ofEach) : [];
  });
  return {
    severity: "error",
    field: plan.field,
    reported: [cidr.text],
    computed: [],
    message: `${network.system} has given node ${node.name} the range ${cidr.text}, which overlaps one of ${listed(
      others.map(({ name }) => name),
      count,
    )}. Their pods can get the same IPs, and routes reach only one node.`,
    remedy: `If one of them no longer exists, delete its Node. ${otherwise(network.remedies.overlap(newest.name))}`,
    evidence: shown,
    related: others,
    rereads: recordsOf(plan, ...others.map((other) => nodePlan(other, cluster))).map(refTo),
    cause: others.length > 2 ? cidr.text : newest.name,
  };
}
