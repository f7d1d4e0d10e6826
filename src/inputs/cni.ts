import { cilium } from "../facts/networks/cilium/index.ts";
import { CNI_APPS } from "../facts/networks/cni-signs.ts";
import { planOf } from "../facts/networks/index.ts";
import { arePodCIDRsOutvoted, openPolls, type Poll, undecidedAuthority } from "../facts/nodes/pod-cidr-authority.ts";
import type { Query } from "../model/source.ts";
import { ConfigMap } from "../resources/core/config-map.ts";
import { hasPodCIDR, Node } from "../resources/core/node.ts";
import { Pod } from "../resources/core/pod.ts";
import { AnyPool } from "../resources/pool.ts";
import { spreadSample } from "../util/collections.ts";
import { type Input, listInput, objectInput, type Progress } from "./input.ts";
import { POD_NETWORK_PLAN } from "./networks.ts";
import { allNodes } from "./nodes.ts";
import { ALL_PODS, MAX_SYSTEM_PODS, podSampleQueries, podsOnNodes, systemPods } from "./pods.ts";

const POLLED_NODES = 4;
/** If at least this share of a sample agrees, the other pods are not expected to overturn it. */
const CLEAR_MAJORITY = 0.9;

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
    // Other questions than those about nodes and pools are about to read some pods anyway.
    const readsNoPods = progress.scope.resources.every((resource) => resource === Node || resource === AnyPool);
    const expectsPods = progress.isQuestion && !readsNoPods;
    const hasNone = mayUsePodCIDRs(progress) && !progress.cluster.holdsAny(Pod) && !expectsPods;
    return [...(hasNone ? podSampleQueries(progress) : []), ...podsToPoll(progress)];
  },
  followUp(progress) {
    const { cluster, isQuestion } = progress;
    const wantsMore = !isQuestion && !cluster.coversAllNamespaces(Pod) && arePodCIDRsOutvoted(cluster);
    return wantsMore ? podSampleQueries(progress) : [];
  },
  onlyAddsEvidence: isDecided,
});

/** The CNI's own objects have been read by now, and can put in doubt what its signs seemed to settle. */
const laterPodSample = listInput({
  description: "a sample of pods",
  resource: Pod,
  after: POD_NETWORK_PLAN,
  queries: podsToPoll,
  onlyAddsEvidence: isDecided,
});

const podsToSettlePoll = listInput({
  description: "all pods, if a sample leaves the CNI in doubt",
  resource: Pod,
  after: [laterPodSample],
  queries: ({ cluster, isQuestion }) => (isQuestion && !openPolls(cluster).every(isClear) ? [ALL_PODS] : []),
  onlyAddsEvidence: isDecided,
});

/** A question reads the pods near a fault, which can be unlike the rest. So it also polls nodes from all over the cluster. */
function podsToPoll({ cluster, isQuestion }: Progress): Query[] {
  if (!isQuestion) return [];
  // The nodes of one group have similar names, so equal steps through the list reach several groups.
  const polled = openPolls(cluster).flatMap(({ nodes }) => spreadSample(nodes, POLLED_NODES));
  return podsOnNodes(polled.map(({ name }) => name).filter((name) => !cluster.holdsAllPodsOn(name)));
}

function isClear({ inside, total }: Poll): boolean {
  return total > 0 && Math.max(inside, total - inside) >= total * CLEAR_MAJORITY;
}

/** What shows whether the CNI uses podCIDRs, or which plan of its own. */
export const POD_CIDR_EVIDENCE: readonly Input[] = [
  cniPods,
  ciliumConfig,
  podSample,
  ...POD_NETWORK_PLAN,
  laterPodSample,
  podsToSettlePoll,
];

function isDecided({ cluster }: Progress): boolean {
  return !undecidedAuthority(cluster);
}

function mayUsePodCIDRs({ cluster }: Progress): boolean {
  return cluster.supplied.podCIDRs === undefined && cluster.all(Node).some(hasPodCIDR);
}
