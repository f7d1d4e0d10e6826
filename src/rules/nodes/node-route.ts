import type { RouteFault } from "../../connections/nodes/routes.ts";
import { surveyRoutes } from "../../connections/nodes/sweep.ts";
import { type Machine, podRanges } from "../../facts/nodes/transport.ts";
import { POD_CIDR_EVIDENCE } from "../../inputs/cni.ts";
import { CLUSTER_CIDR_EVIDENCE, SERVICE_RANGE_EVIDENCE } from "../../inputs/ranges.ts";
import { refTo } from "../../model/report.ts";
import { Node } from "../../resources/core/node.ts";
import { groupBy, unique } from "../../util/collections.ts";
import { latest } from "../../util/time.ts";
import { listed, quoted } from "../../util/words.ts";
import { sinceGiven } from "../grace.ts";
import { nodeStateRule, onNode, withGap } from "../node-state-rule.ts";
import { type Discrepancy, unknownFact } from "../rule.ts";

export const nodeRoute = nodeStateRule({
  id: "node-route",
  summary: "A node's route to pods or Services leads nowhere, or astray.",
  docs: {
    fires:
      "With `--exec`: the best route to another node's pods, or to one of its own, is a blackhole, is absent where the " +
      "CNI installs one, or leads to the wrong node. Or a foreign route, such as a VPN's, covers a pod or Service range.",
    severity:
      "Error. Warning if another table may decide, if such a route is right in some networks, or if it covers only Services.",
    computed: "The node that has the range.",
    quietOn:
      "A node that leaves the pods of others to its router, nodes that are joined by a VPN, and a blackhole for a node's own range.",
    fix: "Delete or narrow the route, or restart the CNI's pod so that it writes its own again.",
  },
  consults: [...POD_CIDR_EVIDENCE, ...CLUSTER_CIDR_EVIDENCE, ...SERVICE_RANGE_EVIDENCE],
  grace: sinceGiven("the later of the two nodes' turning Ready, for a route that is absent"),
  check(machine, cluster) {
    const { faults, gap } = surveyRoutes(machine, cluster);
    const hasNoRanges = podRanges(cluster).length === 0 && cluster.all(Node).length > 1;
    const unknown = hasNoRanges
      ? unknownFact("the nodes have no pod ranges of their own, or those are unknown")
      : undefined;
    return withGap(discrepancy(machine, faults), gap ?? unknown);
  },
});

function discrepancy(machine: Machine, faults: readonly RouteFault[]): Discrepancy | undefined {
  const { node } = machine;
  // A new node has no routes for a moment, and that must not excuse an older fault.
  const sinceOf = ({ kind, owner }: RouteFault): number | undefined =>
    kind === "missing" && owner
      ? latest(node.created, node.ready?.since, owner.created, owner.ready?.since)
      : undefined;
  const worstFirst = faults.toSorted(
    (a, b) => Number(b.effect === "blocks") - Number(a.effect === "blocks") || (sinceOf(a) ?? 0) - (sinceOf(b) ?? 0),
  );
  // One wide route can take the packets for every other node.
  const [same, ...others] = groupBy(worstFirst, ({ reported }) => reported);
  if (!same) return undefined;
  const [first] = same;
  const also = same.length > 1 ? [`the node's own also covers ${listed(same.slice(1).map(({ what }) => what))}`] : [];
  const evidence = [
    `the computed route is ${first.computed}`,
    ...(first.policyRule ? [`the policy rule ${quoted(first.policyRule)} chooses that table`] : []),
    ...also,
  ];
  const shared = onNode(
    machine,
    first,
    others.map(([fault]) => fault),
    evidence,
  );
  return {
    ...shared,
    severity: first.effect === "blocks" ? "error" : "warning",
    field: "routes",
    reported: unique(worstFirst.map(({ reported }) => reported)),
    computed: first.owner ? [`to ${first.owner.name}`] : [],
    since: sinceOf(first),
    disputed: faults.flatMap(({ disputed = [] }) => disputed),
    // A pod's route goes before its status says that it is shutting down.
    rereads: [...(shared.rereads ?? []), ...faults.flatMap(({ pod }) => (pod ? refTo(pod) : []))],
  };
}
