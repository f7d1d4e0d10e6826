import { cilium } from "../facts/networks/cilium/index.ts";
import { CNI_APPS } from "../facts/networks/cni-signs.ts";
import { planOf } from "../facts/networks/index.ts";
import { arePodCIDRsOutvoted, isVoteOnPodCIDRsSplit, undecidedAuthority } from "../facts/nodes/pod-cidr-authority.ts";
import { ConfigMap } from "../resources/core/config-map.ts";
import { hasPodCIDR, Node } from "../resources/core/node.ts";
import { Pod } from "../resources/core/pod.ts";
import { type Input, listInput, objectInput, type Progress } from "./input.ts";
import { POD_NETWORK_PLAN } from "./networks.ts";
import { allNodes } from "./nodes.ts";
import { ALL_PODS, MAX_SYSTEM_PODS, podSampleQueries, systemPods } from "./pods.ts";

export const cniPods = listInput({
  description: "CNI pods in kube-system",
  resource: Pod,
  after: [allNodes],
  queries(progress) {
    const { cluster, isQuestion } = progress;
    if (!mayUsePodCIDRs(progress) || cluster.coversAllNamespaces(Pod)) return [];
    if (!isQuestion) return systemPods(cluster, ["k8s-app"], CNI_APPS);
    // A question looks across all namespaces anyway, and so also finds a CNI that has one of its own.
    return [{ resource: Pod, labelSelector: `k8s-app in (${CNI_APPS.join()})`, limit: MAX_SYSTEM_PODS }];
  },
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
  queries(progress) {
    // Other questions than those about nodes are about to read some pods anyway.
    const expectsPods = progress.isQuestion && !progress.scope.resources.every((resource) => resource === Node);
    return mayUsePodCIDRs(progress) && !progress.cluster.holdsAny(Pod) && !expectsPods
      ? podSampleQueries(progress)
      : [];
  },
  followUp(progress) {
    const { cluster } = progress;
    return !cluster.coversAllNamespaces(Pod) && arePodCIDRsOutvoted(cluster) ? podSampleQueries(progress) : [];
  },
  onlyAddsEvidence: isDecided,
});

/** A question reads few pods, and those near a fault. If they disagree about the CNI, only all pods can settle that. */
const podsToSettleVote = listInput({
  description: "a sample of pods",
  resource: Pod,
  after: POD_NETWORK_PLAN,
  queries: ({ cluster, isQuestion }) =>
    isQuestion && !cluster.coversAllNamespaces(Pod) && isVoteOnPodCIDRsSplit(cluster) ? [ALL_PODS] : [],
  onlyAddsEvidence: isDecided,
});

/** What shows whether the CNI uses podCIDRs, or which plan of its own. */
export const POD_CIDR_EVIDENCE: readonly Input[] = [
  cniPods,
  ciliumConfig,
  podSample,
  ...POD_NETWORK_PLAN,
  podsToSettleVote,
];

function isDecided({ cluster }: Progress): boolean {
  return !undecidedAuthority(cluster);
}

function mayUsePodCIDRs({ cluster }: Progress): boolean {
  return cluster.supplied.podCIDRs === undefined && cluster.all(Node).some(hasPodCIDR);
}
