// A node on which kube-proxy or Flannel is not even meant to run. Many clusters run neither as a pod, so this takes a
// sign that the cluster does. Only DaemonSets and ConfigMaps count as one, as a live run reads few other nodes' pods.
import { kubectl } from "../../advice/kubectl.ts";
import { flannel } from "../../facts/networks/flannel/index.ts";
import { planOf } from "../../facts/networks/index.ts";
import { agentSets, type AgentState, cniOn, KUBE_PROXY, proxyOn } from "../../facts/nodes/agents.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { shouldRunOn } from "../../replay/controllers/daemon-set.ts";
import { DaemonSet } from "../../resources/apps/workloads.ts";
import { ConfigMap } from "../../resources/core/config-map.ts";
import type { Node } from "../../resources/core/node.ts";
import { Pod } from "../../resources/core/pod.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { listed } from "../../util/words.ts";
import type { Fault, FaultWording } from "../fault.ts";
import { NEED_KUBE_PROXY } from "./agents.ts";

/** Whether the node's CNI leaves Services to kube-proxy, and no pod of that is meant for the node. */
export function lacksProxyPod(node: Node, cluster: Snapshot): boolean {
  if (!isAbsent(proxyOn(node, cluster), node)) return false;
  const { names, gap } = cniOn(node, cluster);
  if (gap || names.length === 0 || !names.every((name) => NEED_KUBE_PROXY.includes(name))) return false;
  return !runsUnderOtherLabels(/kube-(proxy|router)/, node, cluster);
}

/** It may still run outside a pod, so this only threatens. */
export function absentProxy(node: Node, cluster: Snapshot): Fault | undefined {
  if (!lacksProxyPod(node, cluster)) return undefined;
  const wording = leftOut(KUBE_PROXY, node, cluster) ?? removedProxy(node, cluster);
  return wording && { ...wording, link: "addresses", effect: "threatens" };
}

export function absentFlannel(node: Node, cluster: Snapshot): Fault | undefined {
  if (!isAbsent(cniOn(node, cluster), node) || !planOf(flannel, cluster)) return undefined;
  const wording = leftOut("flannel", node, cluster);
  if (!wording || runsUnderOtherLabels(/flannel/, node, cluster)) return undefined;
  return { ...wording, link: "backends", effect: "threatens" };
}

/** k3s has both built in, and Windows runs them as services of the machine. */
function isAbsent({ names, gap }: AgentState, { k3s, isWindows, isVirtual }: Node): boolean {
  return names.length === 0 && !gap && !k3s && !isWindows && !isVirtual;
}

function runsUnderOtherLabels(pattern: RegExp, node: Node, cluster: Snapshot): boolean {
  return cluster.all(DaemonSet).some(({ name, placement }) => pattern.test(name) && shouldRunOn(placement, node));
}

function leftOut(agent: string, node: Node, cluster: Snapshot): FaultWording | undefined {
  const set = agentSets(cluster).find(({ name, daemonSet }) => name === agent && daemonSet.counts.desired > 0);
  if (!set) return undefined;
  const { daemonSet } = set;
  return {
    because: `${agent} has no pod on node ${node.name}, as DaemonSet ${qualifiedName(daemonSet)} leaves that node out`,
    remedy: `Make the DaemonSet's nodeSelector, affinity and tolerations cover ${node.name}.`,
    kubectl: [kubectl("describe", daemonSet)],
    restsOn: { absenceOf: DaemonSet, what: `a DaemonSet that runs ${agent} on node ${node.name}` },
  };
}

function removedProxy(node: Node, cluster: Snapshot): FaultWording | undefined {
  const isProven = cluster.provesAbsence(DaemonSet) && !cluster.mayLackSome(Pod);
  if (!isProven || !cluster.get(ConfigMap, KUBE_PROXY, "kube-system")) return undefined;
  const cni = listed(cniOn(node, cluster).names);
  return {
    because: `kube-proxy has a ConfigMap but no pod on node ${node.name}, and ${cni} leaves Services to it`,
    remedy: 'Install kube-proxy again. With kubeadm, that is "kubeadm init phase addon kube-proxy".',
    kubectl: [["get", "daemonsets", "-n", "kube-system"]],
  };
}
