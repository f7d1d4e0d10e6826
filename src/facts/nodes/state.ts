// What `--exec` has read on the nodes, and through which containers it can read them.
import type { Snapshot } from "../../model/snapshot.ts";
import { type Gap, isReadFailure, type NodeVisit, type Query } from "../../model/source.ts";
import { isReadyMachine, type Node } from "../../resources/core/node.ts";
import { Pod } from "../../resources/core/pod.ts";
import type { PacketFilter } from "../../resources/node-state/filter.ts";
import type { NodeNetwork } from "../../resources/node-state/network.ts";
import type { ServiceRules } from "../../resources/node-state/service-rules.ts";
import { NodeState } from "../../resources/node-state/state.ts";
import { agentPodsOn, KUBE_PROXY } from "./agents.ts";

const NO_EXEC: Gap = { code: "unknown-fact", reason: "only the node itself shows that; pass --exec" };
const NOT_READ: Gap = { code: "not-applicable", reason: "--exec did not read the node" };
const NOT_READY: Gap = { code: "not-applicable", reason: "--exec reads only machines that are Ready" };
const ON_WINDOWS: Gap = { code: "not-applicable", reason: "--exec has no commands for Windows nodes" };
const NO_AGENT: Gap = {
  code: "not-applicable",
  reason: "no pod of kube-proxy or of the CNI runs on the node, so there is none to read it through",
};

/** Whether this run has read any node, or the snapshot that it reads was taken with `--exec`. */
export function wereNodesRead(cluster: Snapshot): boolean {
  return cluster.holdsAny(NodeState);
}

function stateOf(node: Node, cluster: Snapshot): NodeState | Gap {
  const state = cluster.get(NodeState, node.name);
  if (!state) return wereNodesRead(cluster) ? NOT_READ : NO_EXEC;
  return state.gap ?? state;
}

export function networkOf(node: Node, cluster: Snapshot): NodeNetwork | Gap {
  const state = stateOf(node, cluster);
  return "code" in state ? state : (state.network ?? state.networkGap ?? NOT_READ);
}

export function filterOf(node: Node, cluster: Snapshot): PacketFilter | Gap {
  const state = stateOf(node, cluster);
  return "code" in state ? state : state.filter;
}

export function serviceRulesOf(node: Node, cluster: Snapshot): ServiceRules | Gap {
  const state = stateOf(node, cluster);
  return "code" in state ? state : state.services;
}

export function isBigEndian(node: Node | undefined): boolean {
  return node?.labels["kubernetes.io/arch"] === "s390x";
}

/** The pods of the nodes' agents have to be in the snapshot. */
export function readingOfNodes(nodes: readonly Node[], cluster: Snapshot): Query {
  const inOrder = nodes.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  return { resource: NodeState, visits: inOrder.map((node) => visitOf(node, cluster)) };
}

/** kube-proxy comes first, as its image has the very programs that wrote the Services' rules. */
function visitOf(node: Node, cluster: Snapshot): NodeVisit {
  const pods = agentPodsOn(node, cluster).toSorted(
    (a, b) => Number(b.name === KUBE_PROXY) - Number(a.name === KUBE_PROXY),
  );
  const entries = pods.flatMap(({ name: agent, pod: { namespace, name, containers } }) =>
    containers
      .filter(({ isRunning }) => isRunning)
      .map((container) => ({ agent, namespace, pod: name, container: container.name })),
  );
  const gap = whyUnreadable(node) ?? (entries.length > 0 ? undefined : whyNoEntry(node, cluster));
  return { name: node.name, entries, gap, isBigEndian: isBigEndian(node) };
}

function whyUnreadable(node: Node): Gap | undefined {
  if (!isReadyMachine(node)) return NOT_READY;
  return node.isWindows ? ON_WINDOWS : undefined;
}

function whyNoEntry(node: Node, cluster: Snapshot): Gap {
  const failure = cluster.holdsAllPodsOn(node.name) ? undefined : cluster.failureOf(Pod);
  return failure && isReadFailure(failure) ? failure : NO_AGENT;
}
