import { type AgentFault, cniFaults, proxyFaults } from "../../connections/nodes/agents.ts";
import { isBeingRemoved } from "../../connections/nodes/node-state.ts";
import { cniOn, KUBE_PROXY, proxyOn } from "../../facts/nodes/agents.ts";
import { AGENTS_OF_SUBJECTS, LOGS_OF_SUBJECTS } from "../../inputs/agents.ts";
import type { Place } from "../../model/source.ts";
import { isReadyMachine, Node } from "../../resources/core/node.ts";
import { Pod } from "../../resources/core/pod.ts";
import { qualifiedName } from "../../resources/reference.ts";
import type { NonEmpty } from "../../util/collections.ts";
import { earliest } from "../../util/time.ts";
import { counted } from "../../util/words.ts";
import { sinceGiven } from "../grace.ts";
import { type Discrepancy, rule } from "../rule.ts";

export const nodeAgentDown = rule({
  id: "node-agent-down",
  subject: Node,
  summary: "kube-proxy or the CNI's agent is not running on a Ready node.",
  docs: {
    fires:
      "The pod of kube-proxy or of the CNI on a Ready node is not ready, or its DaemonSet covers the node and has no " +
      "pod there. The finding says why, such as OOMKilled, and with `--exec` quotes a line of its log that names a " +
      "known cause. Agents are known by the labels of their upstream manifests.",
    severity: "Error.",
    quietOn:
      "Clusters that run no such pods, such as k3s. Nodes that the DaemonSet leaves out by its selector, its affinity " +
      "or a taint. Virtual nodes, and nodes that are being removed.",
    fix: "Repair what keeps the pod from being ready, or the DaemonSet from starting one.",
  },
  consults: [...AGENTS_OF_SUBJECTS, LOGS_OF_SUBJECTS],
  grace: sinceGiven(
    "the later of the node's Ready transition and the pod's last change, or its creation if it keeps crashing",
  ),
  check(node, cluster) {
    if (!isReadyMachine(node) || isBeingRemoved(node)) return;
    const gap = proxyOn(node, cluster).gap ?? cniOn(node, cluster).gap;
    const all = [...proxyFaults(node, cluster), ...cniFaults(node, cluster)];
    // A pod that files may just lack must not weaken the finding on one that is there.
    const ofPods = all.filter(({ agent }) => agent.pod);
    const [first, ...others] = cluster.mayLackSome(Pod) && ofPods.length > 0 ? ofPods : all;
    return first ? [discrepancy([first, ...others]), gap] : gap;
  },
});

/** kube-proxy comes first, as most CNIs reach the apiserver through its rules. */
function discrepancy(faults: NonEmpty<AgentFault>): Discrepancy {
  const [{ because, remedy, kubectl, restsOn, agent, reason, logged }, ...others] = faults;
  const harm =
    agent.name === KUBE_PROXY
      ? "Its rules for Services are missing or out of date there."
      : "New pods may get no network there, and its routes go out of date.";
  const alsoDown = others.map((other) => ` ${other.agent.name} is down there too: ${other.reason}.`).join("");
  return {
    severity: "error",
    field: "agents",
    reported: faults.map((fault) => `${fault.agent.name} down`),
    computed: [],
    message: `${because}. ${harm}${alsoDown}`,
    remedy,
    kubectl,
    evidence: faults.map(evidenceOf),
    related: faults.map((fault) => fault.agent.pod ?? fault.agent.daemonSet),
    rereads: faults.flatMap(placeOfReplacement),
    since: earliest(faults.map(({ since }) => since)),
    restsOn,
    cause: `${agent.name} ${reason}${alsoDown}${logged?.cause ?? ""}`,
  };
}

function evidenceOf({ agent: { pod, daemonSet }, logged }: AgentFault): string {
  if (pod && logged) return `the log of pod ${qualifiedName(pod)} says: ${logged.line}`;
  if (pod) return `pod ${qualifiedName(pod)} is not ready`;
  const { desired, scheduled } = daemonSet.counts;
  return `DaemonSet ${qualifiedName(daemonSet)} covers the node; its status has pods on ${scheduled} of ${counted(desired, "node")}`;
}

function placeOfReplacement({ agent: { daemonSet } }: AgentFault): Place[] {
  return daemonSet ? [{ ...Pod.ref, namespace: daemonSet.namespace, labels: daemonSet.podLabels }] : [];
}
