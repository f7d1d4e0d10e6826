import { isOpenShift } from "../facts/networks/ovn/pools.ts";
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
});

export const kubeadmConfig = objectInput({
  resource: ConfigMap,
  namespace: "kube-system",
  name: "kubeadm-config",
  after: [allNodes, serviceCIDRObjects],
  when: lacksSettings,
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

/** Whether a rule still lacks the Service range, the cluster CIDR or the apiserver's release. */
function lacksSettings({ inputs, cluster }: Progress): boolean {
  const wantsAll = (evidence: readonly Input[]): boolean => evidence.every((input) => inputs.has(input));
  const { clusterCIDRs, serverVersion } = cluster.supplied;
  const lacksServiceRange = wantsAll(SERVICE_RANGE_EVIDENCE) && !serviceRanges(cluster);
  const lacksClusterCIDR = wantsAll(CLUSTER_CIDR_EVIDENCE) && !clusterCIDRs && cluster.all(Node).some(hasPodCIDR);
  return lacksServiceRange || lacksClusterCIDR || serverVersion === undefined;
}
