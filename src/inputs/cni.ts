import { cilium } from "../facts/networks/cilium/index.ts";
import { CNI_APPS } from "../facts/networks/cni-signs.ts";
import { planOf } from "../facts/networks/index.ts";
import { undecidedAuthority } from "../facts/nodes/pod-cidr-authority.ts";
import { ConfigMap } from "../resources/core/config-map.ts";
import { hasPodCIDR, Node } from "../resources/core/node.ts";
import { Pod } from "../resources/core/pod.ts";
import { type Input, listInput, objectInput, type Progress } from "./input.ts";
import { POD_NETWORK_PLAN } from "./networks.ts";
import { allNodes } from "./nodes.ts";
import { podSampleQueries, systemPods } from "./pods.ts";

export const cniPods = listInput({
  description: "CNI pods in kube-system",
  resource: Pod,
  after: [allNodes],
  queries: (progress) => (mayUsePodCIDRs(progress) ? systemPods(progress.cluster, ["k8s-app"], CNI_APPS) : []),
  onlyAddsEvidence: isDecided,
});

export const ciliumConfig = objectInput({
  resource: ConfigMap,
  namespace: "kube-system",
  name: "cilium-config",
  mayBeInAnyNamespace: true,
  after: [allNodes],
  when: mayUsePodCIDRs,
  onlyAddsEvidence: (progress) => isDecided(progress) && !planOf(cilium, progress.cluster),
});

/** It is read at once if no pod has been read at all, and otherwise only if those that were leave the question open. */
export const podSample = listInput({
  description: "a sample of pods",
  resource: Pod,
  after: [allNodes],
  queries: (progress) =>
    mayUsePodCIDRs(progress) && progress.cluster.all(Pod).length === 0 ? podSampleQueries(progress) : [],
  followUp(progress) {
    const { cluster } = progress;
    return !cluster.coversAllNamespaces(Pod) && undecidedAuthority(cluster) ? podSampleQueries(progress) : [];
  },
  onlyAddsEvidence: isDecided,
});

/** What shows whether the CNI uses podCIDRs, or which plan of its own. */
export const POD_CIDR_EVIDENCE: readonly Input[] = [cniPods, ciliumConfig, podSample, ...POD_NETWORK_PLAN];

function isDecided({ cluster }: Progress): boolean {
  return !undecidedAuthority(cluster);
}

function mayUsePodCIDRs({ cluster }: Progress): boolean {
  return cluster.supplied.podCIDRs === undefined && cluster.all(Node).some(hasPodCIDR);
}
