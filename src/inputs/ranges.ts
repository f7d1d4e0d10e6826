import { isOpenShift } from "../facts/networks/ovn/pools.ts";
import { clusterCIDRs } from "../facts/ranges/cluster-cidrs.ts";
import { serviceRanges } from "../facts/ranges/service-ranges.ts";
import { ConfigMap } from "../resources/core/config-map.ts";
import { hasPodCIDR, Node } from "../resources/core/node.ts";
import { Pod } from "../resources/core/pod.ts";
import { ServiceCIDR } from "../resources/core/service-cidr.ts";
import { StatedRanges } from "../resources/core/stated-range.ts";
import { Network } from "../resources/openshift/network.ts";
import { type Input, listInput, objectInput, onlyWhen, type Progress } from "./input.ts";
import { allNodes } from "./nodes.ts";
import { systemPods } from "./pods.ts";

export const serviceCIDRObjects = listInput({
  description: "ServiceCIDRs",
  resource: ServiceCIDR,
  queries: ({ cluster }) => (cluster.supplied.serviceCIDRs ? [] : [{ resource: ServiceCIDR }]),
});

export const controlPlanePods = listInput({
  description: "control plane pods in kube-system",
  resource: Pod,
  after: [allNodes, serviceCIDRObjects],
  queries: (progress) =>
    lacksSettings(progress)
      ? systemPods(progress.cluster, ["component", "k8s-app"], ["kube-apiserver", "kube-controller-manager"])
      : [],
  onlyAddsEvidence: hasSettings,
});

export const kubeadmConfig = objectInput({
  resource: ConfigMap,
  namespace: "kube-system",
  name: "kubeadm-config",
  after: [allNodes, serviceCIDRObjects],
  when: lacksSettings,
  onlyAddsEvidence: hasSettings,
});

export const openShiftNetwork = objectInput({
  description: "OpenShift's Network",
  resource: Network,
  name: "cluster",
  after: [allNodes],
  when: ({ cluster }) => cluster.all(Node).some(isOpenShift),
});

/** k3s and RKE2 write their flags on their nodes. */
const nodesOfServers = onlyWhen(allNodes, [serviceCIDRObjects], ({ cluster }) => !serviceRanges(cluster));

const rangesInReport = listInput({
  description: "the flags in MicroK8s's report",
  resource: StatedRanges,
  queries: () => [],
  permission: undefined,
});

export const SERVICE_RANGE_EVIDENCE: readonly Input[] = [
  serviceCIDRObjects,
  controlPlanePods,
  kubeadmConfig,
  openShiftNetwork,
  nodesOfServers,
  rangesInReport,
];
export const CLUSTER_CIDR_EVIDENCE: readonly Input[] = [controlPlanePods, kubeadmConfig, openShiftNetwork];

function wantsAll(evidence: readonly Input[], { inputs }: Progress): boolean {
  return evidence.every((input) => inputs.has(input));
}

function wantsClusterCIDR(progress: Progress): boolean {
  return wantsAll(CLUSTER_CIDR_EVIDENCE, progress) && progress.cluster.all(Node).some(hasPodCIDR);
}

function lacksServiceRange(progress: Progress): boolean {
  return wantsAll(SERVICE_RANGE_EVIDENCE, progress) && !serviceRanges(progress.cluster);
}

/** Whether a rule still lacks the Service range, the cluster CIDR or the apiserver's release. */
function lacksSettings(progress: Progress): boolean {
  const { supplied } = progress.cluster;
  const lacksClusterCIDR = wantsClusterCIDR(progress) && !supplied.clusterCIDRs;
  return lacksServiceRange(progress) || lacksClusterCIDR || supplied.serverVersion === undefined;
}

/** Whether something has shown each range that a rule wants. */
function hasSettings(progress: Progress): boolean {
  return !lacksServiceRange(progress) && !(wantsClusterCIDR(progress) && !clusterCIDRs(progress.cluster));
}
