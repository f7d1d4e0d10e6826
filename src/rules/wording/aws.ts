import { hasCustomNetworking, servedPods } from "../../facts/networks/aws/index.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Node } from "../../resources/core/node.ts";
import { counted } from "../../util/words.ts";

/** Why a node under the AWS VPC CNI has no IP for a further pod, and what to do. */
export function awsShortage(node: Node, cluster: Snapshot): [why: string, remedy: string] {
  const served = servedPods(node, cluster);
  const isCustom = hasCustomNetworking(cluster);
  const limit = node.podCapacity === undefined ? "" : `, although its maxPods is ${node.podCapacity}`;
  const count = served ? ` after ${counted(served.withIP, "pod")}` : "";
  const custom = isCustom ? ". Custom networking is on, so the node's first interface serves no pods" : "";
  const why = `the AWS VPC CNI has no IP left there${count}${limit}${custom}`;
  const subnet = `check that the ${isCustom ? "subnet of its ENIConfig exists and" : "node's subnet"} has free addresses`;
  if (served?.withIP === 0) return [why, `No pod has got an IP there, so look at the log of aws-node, and ${subnet}.`];
  const fitting = served ? ` to ${served.withIP + served.onHostNetwork}` : "";
  return [
    why,
    `First ${subnet}. If it has, the node's interfaces are full: lower maxPods${fitting}, or turn on prefix delegation.`,
  ];
}
