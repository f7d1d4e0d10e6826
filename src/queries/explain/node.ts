import { texts } from "../../address/ip.ts";
import { kubeletFlags } from "../../facts/nodes/kubelet.ts";
import { annotatedIPs, hasCloudProvider } from "../../facts/nodes/node-ip.ts";
import { clusterCIDRs } from "../../facts/ranges/cluster-cidrs.ts";
import type { Inspection } from "../../inspect/inspect.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import { matchNodeIPs } from "../../replay/kubelet/node-ip.ts";
import { isIPType, type Node } from "../../resources/core/node.ts";
import { listed, quoted } from "../../util/words.ts";
import { insideSteps } from "./inside-node.ts";
import { flagMatchSteps, kubeletSteps } from "./kubelet.ts";
import { nodePlanSteps } from "./network.ts";
import {
  type Content,
  evidenced,
  known,
  livenessSteps,
  nodeIPStep,
  podCIDRStep,
  rulesAccept,
  step,
  typed,
  unknown,
} from "./steps.ts";
import type { Step } from "./types.ts";

export function nodeSteps(node: Node, inspection: Inspection): Step[] {
  const { cluster } = inspection;
  const noProvider = kubeletFlags(node, cluster)
    ? "it has no --cloud-provider"
    : "there is no sign of a cloud provider";
  const writer = hasCloudProvider(node, cluster)
    ? "the cloud controller writes"
    : `the kubelet writes, as ${noProvider}`;
  const ranges = clusterCIDRs(cluster);
  const conditions = Object.entries({ Ready: node.ready, NetworkUnavailable: node.networkUnavailable }).flatMap(
    ([type, found]) => (found ? `${type}=${found.status}${found.reason ? ` (${found.reason})` : ""}` : []),
  );
  return [
    ...livenessSteps(node, cluster),
    nodeIPStep(node, cluster),
    step("addresses", "Addresses", known(typed(node.addresses), `from status.addresses, which ${writer}`)),
    step("annotation", "Annotation's match", annotationMatch(node, inspection)),
    ...flagMatchSteps(node, inspection),
    step("host-ips", "Host IPs", known(texts(hostIPs(node.addresses)), primaryReason(node))),
    ...kubeletSteps(node, cluster),
    step(
      "cluster-cidr",
      "Cluster CIDR",
      ranges ? evidenced(texts(ranges.ranges), ranges) : unknown("pass --cluster-cidr to supply it"),
    ),
    podCIDRStep(node, cluster),
    ...nodePlanSteps(node, cluster),
    ...insideSteps(node, inspection),
    step("conditions", "Conditions", known(conditions, "from status.conditions")),
    step(
      "taints",
      "Taints",
      known(
        node.taints.map(({ key, effect }) => `${key}:${effect}`),
        "from spec.taints",
      ),
    ),
  ];
}

function primaryReason({ addresses }: Node): string {
  const [primary] = hostIPs(addresses);
  if (!primary) return "the node has no usable IP";
  const isInternal = addresses.some(({ type, ip }) => type === "InternalIP" && ip?.text === primary.text);
  return `${primary.text} is primary as its first ${isInternal ? "InternalIP" : "ExternalIP, for lack of an InternalIP"}; the first IP of the other family, if any, follows`;
}

function annotationMatch(node: Node, inspection: Inspection): Content {
  if (node.providedNodeIP === undefined)
    return known([], "the node has no provided-node-ip annotation, so no cloud controller filters its addresses");
  const judged = {
    reported: typed(node.addresses.filter(isIPType)),
    agrees: rulesAccept(["node-ip-invalid", "node-ip-unmatched", "node-ip-not-primary"], node, inspection),
  };
  const annotated = annotatedIPs(node);
  if (!annotated)
    return {
      ...known([], `the cloud controller cannot read the annotation ${quoted(node.providedNodeIP)}`),
      ...judged,
    };
  const match = matchNodeIPs(annotated, node.addresses);
  if ("unmatched" in match)
    return { ...known([], `the node does not list the annotated ${listed(texts(match.unmatched))}`), ...judged };
  const filter =
    "the cloud controller puts the annotated IPs first and drops others of their type; its own list is not visible, so this replays that on the reported one";
  const caveat = node.isUninitialized
    ? ". The node is uninitialized, so the kubelet wrote this list and a match proves nothing"
    : "";
  return {
    certainty: "inferred",
    values: typed(match.addresses.filter(isIPType)),
    because: filter + caveat,
    ...judged,
  };
}
