import { isWithin } from "../address/span.ts";
import { nodeRef } from "../advice/kubectl.ts";
import { cniFaults, isEstablished, proxyFaults } from "../connections/nodes/agents.ts";
import { foreignBackends } from "../connections/port/declared-ports.ts";
import { listeningSurvey } from "../connections/port/listening.ts";
import { failingServices } from "../connections/route/failing.ts";
import { emptySecondFamily } from "../connections/service/left-out.ts";
import { spansOf } from "../facts/networks/parts.ts";
import type { Pool } from "../facts/networks/types.ts";
import { hasRoutableHostIP } from "../facts/nodes/node-ip.ts";
import { podProgress } from "../facts/pods/events.ts";
import { nodeOf } from "../facts/pods/liveness.ts";
import { clashesOf } from "../facts/pods/pod-clashes.ts";
import { familyOf, networkPools } from "../facts/pools/index.ts";
import { isRoute } from "../facts/routes/objects.ts";
import { compareEndpoints } from "../facts/services/endpoint-drift.ts";
import { readyReplicas } from "../facts/services/replicas.ts";
import { selectedPods } from "../facts/services/selection.ts";
import type { ObjectRef } from "../model/report.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { parentService } from "../replay/apiserver/service-allocation.ts";
import { servesPort } from "../replay/controllers/endpoints.ts";
import { ranOutOfIPs } from "../replay/kubelet/sandbox-stages.ts";
import { IPAddress } from "../resources/core/ip-address.ts";
import { hasPodCIDR, Node, podCIDRsOf } from "../resources/core/node.ts";
import { isFinished, Pod } from "../resources/core/pod.ts";
import { Service } from "../resources/core/service.ts";
import { KubeletAnswer } from "../resources/kubelet/answer.ts";
import { isOfResource, type SlimObject } from "../resources/resource.ts";
import type { RuleID } from "./index.ts";
import { nodeCNIAddress } from "./nodes/node-cni-address.ts";
import { oldestOfKind } from "./policies/policy-not-enforced.ts";

/** So that one fault gives one finding, a finding of a rule in `causes` hides one of a rule in `hides`. */
export interface Causation {
  readonly causes: readonly RuleID[];
  readonly hides: readonly RuleID[];
  /** Which objects the hidden findings are on, in words for the page of the causing rule. */
  readonly on: string;
  /** The objects whose findings would explain the one on `object`. It is hidden only if they all have one. */
  readonly blames: (object: SlimObject, cluster: Snapshot) => readonly ObjectRef[];
}

type Blame = Pick<Causation, "on" | "blames">;

const itself: Blame = { on: "the same object", blames: (object) => [object] };

function nodeItself(on: string, applies: (node: Node, cluster: Snapshot) => boolean): Blame {
  return { on, blames: (object, cluster) => (isOfResource(object, Node) && applies(object, cluster) ? [object] : []) };
}

function nodePods(on: string, applies: (pod: Pod, cluster: Snapshot) => boolean = () => true): Blame {
  return {
    on,
    blames: (object, cluster) => (isOfResource(object, Pod) && applies(object, cluster) ? [nodeRef(object)] : []),
  };
}

function podsBehind(side: "stale" | "missing"): Blame {
  return {
    on: "a Service whose finding concerns only such pods",
    blames(object, cluster) {
      if (!isOfResource(object, Service)) return [];
      const { stale, missing } = compareEndpoints(object, cluster);
      if (side === "missing") return missing?.pods ?? [];
      const pods = stale.map(({ pod }) => pod);
      return pods.every((pod) => pod !== undefined) ? pods : [];
    },
  };
}

/** An agent that is only restarting, or that files may just lack, explains nothing. */
function isCNIDown(node: Node, cluster: Snapshot): boolean {
  return cniFaults(node, cluster).some((fault) => isEstablished(fault, cluster));
}

const FLANNEL = ["flannel", "canal"];

/** Whether all that is down on the node is a pod of one of these agents. */
function isOnlyDown(names: readonly string[], node: Node, cluster: Snapshot): boolean {
  const faults = [...proxyFaults(node, cluster), ...cniFaults(node, cluster)];
  return faults.every(({ agent: { name, pod } }) => names.includes(name) && pod !== undefined);
}

function poolsRefusing(node: Node, cluster: Snapshot): ObjectRef[] {
  const refuses = (pool: Pool): boolean =>
    podCIDRsOf(node).some(
      (cidr) => cidr.family === familyOf(pool) && !spansOf(pool).some((span) => isWithin(cidr, span)),
    );
  return networkPools(cluster)
    .filter((pool) => pool.mustHoldPodCIDRs !== undefined && refuses(pool))
    .map(({ object }) => object);
}

/** That rule also has infos, on addresses that may well be right. Those must not hide an error. */
function hasWrongCNIAddress(node: Node, cluster: Snapshot): boolean {
  const results = nodeCNIAddress.checks.flatMap((each) => each.check(node, cluster, false, []));
  return results.some((result) => result && "severity" in result && result.severity !== "info");
}

const BAD_POD_IPS: readonly RuleID[] = ["pod-ip-primary", "pod-ip-invalid"];

export const CAUSATIONS: readonly Causation[] = [
  { causes: ["node-ip-invalid", "node-ip-unmatched"], hides: ["node-uninitialized"], ...itself },
  { causes: ["node-uninitialized", "node-address-invalid"], hides: ["node-address-missing"], ...itself },
  { causes: ["node-address-invalid"], hides: ["node-address-duplicate"], ...itself },
  {
    causes: ["node-address-missing", "node-address-invalid"],
    hides: ["node-kubelet-unreachable"],
    ...nodeItself("a node without a routable host IP", (node) => !hasRoutableHostIP(node)),
  },
  {
    causes: ["node-address-duplicate", "node-address-is-vip"],
    hides: ["node-kubelet-unreachable"],
    ...nodeItself(
      "a node at whose address another kubelet answers",
      (node, cluster) => cluster.get(KubeletAnswer, node.name)?.flags?.otherNode !== undefined,
    ),
  },
  {
    causes: ["node-address-missing", "node-address-invalid"],
    hides: ["pod-host-ip", "pod-host-network-ip"],
    ...nodePods("the node's pods"),
  },
  {
    causes: ["node-address-missing"],
    hides: ["pod-ip-missing"],
    ...nodePods("the node's hostNetwork pods", (pod) => pod.hostNetwork),
  },
  {
    causes: ["node-address-in-cidr"],
    hides: ["pod-ip-duplicate"],
    on: "a pod that clashes only with that node",
    blames(object, cluster) {
      const clashes = isOfResource(object, Pod) ? clashesOf(object, cluster) : [];
      return clashes.every(({ podCount, ownAddress }) => podCount === 0 && !ownAddress)
        ? clashes.flatMap(({ nodes }) => nodes)
        : [];
    },
  },
  { causes: ["node-address-is-vip"], hides: ["node-cni-address"], ...itself },
  { causes: ["node-address-is-vip"], hides: ["pod-host-network-ip", "pod-host-ip"], ...nodePods("the node's pods") },
  {
    causes: ["node-cidr-invalid"],
    hides: ["node-cidr-overlap", "node-cidr-outside-cluster", "node-cidr-capacity"],
    ...itself,
  },
  { causes: ["node-cidr-missing"], hides: ["node-network-unavailable", "node-network-not-ready"], ...itself },
  {
    causes: ["node-cidr-missing", "node-network-not-ready"],
    hides: ["pod-sandbox-stuck"],
    ...nodePods("the node's pod-network pods", (pod) => !pod.hostNetwork),
  },
  {
    causes: ["node-cidr-missing"],
    hides: ["node-agent-down"],
    ...nodeItself(
      "a node without a podCIDR on which only Flannel is down",
      (node, cluster) => !hasPodCIDR(node) && isOnlyDown(FLANNEL, node, cluster),
    ),
  },
  {
    causes: ["pool-outside-cluster"],
    hides: ["node-agent-down"],
    on: "a node on which only Flannel is down, as it refuses the node's podCIDR",
    blames: (object, cluster) =>
      isOfResource(object, Node) && isOnlyDown(FLANNEL, object, cluster) ? poolsRefusing(object, cluster) : [],
  },
  {
    causes: ["node-cni-address"],
    hides: ["node-agent-down"],
    ...nodeItself(
      "a node on which only Calico is down, as it cannot reach its peers from that address",
      (node, cluster) => isOnlyDown(["calico-node"], node, cluster) && hasWrongCNIAddress(node, cluster),
    ),
  },
  {
    causes: ["node-agent-down"],
    hides: ["node-network-unavailable"],
    ...nodeItself(
      "a node whose Calico has set that condition as it went down",
      (node, cluster) => node.networkUnavailable?.reason === "CalicoIsDown" && isCNIDown(node, cluster),
    ),
  },
  {
    causes: ["node-agent-down"],
    hides: ["pod-sandbox-stuck"],
    ...nodePods("the pod-network pods of a node whose CNI is down", (pod, cluster) => {
      const node = pod.hostNetwork ? undefined : nodeOf(pod, cluster);
      return node !== undefined && isCNIDown(node, cluster) && !ranOutOfIPs(podProgress(pod, cluster));
    }),
  },
  {
    causes: ["node-down"],
    hides: ["service-no-ready-backend"],
    on: "a Service whose pods are all on such nodes",
    blames: (object, cluster) =>
      isOfResource(object, Service)
        ? selectedPods(object, cluster)
            .filter((pod) => !isFinished(pod))
            .map(nodeRef)
        : [],
  },
  {
    causes: ["node-cidr-capacity"],
    hides: ["pod-sandbox-stuck"],
    ...nodePods("the node's pods that found no free IP", (pod, cluster) => ranOutOfIPs(podProgress(pod, cluster))),
  },
  {
    causes: ["node-cidr-overlap"],
    hides: ["pod-ip-duplicate"],
    ...nodePods("the node's pods that clash only with pods on the overlapping nodes", (pod, cluster) =>
      clashesOf(pod, cluster).every(({ isAcrossOverlap }) => isAcrossOverlap),
    ),
  },
  { causes: BAD_POD_IPS, hides: ["pod-ip-order", "pod-ip-family-missing"], ...itself },
  { causes: BAD_POD_IPS, hides: ["service-endpoint-stale"], ...podsBehind("stale") },
  { causes: BAD_POD_IPS, hides: ["service-endpoint-missing"], ...podsBehind("missing") },
  { causes: ["pod-ip-outside-cidr"], hides: ["pod-ip-duplicate", "pod-ip-family-missing"], ...itself },
  {
    causes: ["pod-ip-family-missing"],
    hides: ["service-backend-omitted"],
    on: "a Service that requires both families, and lacks only the second because all its pods do",
    blames(object, cluster) {
      if (!isOfResource(object, Service) || !emptySecondFamily(object, cluster)) return [];
      const ready = readyReplicas(object, cluster);
      const hasAllPorts = ready.every(({ sample }) => object.ports.every((port) => servesPort(sample, port, false)));
      return hasAllPorts ? ready.flatMap(({ lists }) => lists.flat()) : [];
    },
  },
  { causes: ["pod-ip-missing"], hides: ["pod-sandbox-condition"], ...itself },
  { causes: ["pod-host-network-ip"], hides: ["pod-host-ip"], ...itself },
  { causes: ["pod-bandwidth"], hides: ["pod-sandbox-stuck"], ...itself },
  {
    causes: ["service-cluster-ip-invalid"],
    hides: ["service-ip-families", "service-cluster-ip-range", "service-ip-allocation"],
    on: "the Service and IPAddresses that name it",
    blames(object) {
      const parent = isOfResource(object, IPAddress) ? parentService(object) : undefined;
      return [parent ? { kind: "Service", ...parent } : object];
    },
  },
  { causes: ["service-cluster-ip-range", "service-cluster-ip-duplicate"], hides: ["service-ip-allocation"], ...itself },
  { causes: ["service-dns-down"], hides: ["service-no-ready-backend", "service-selector-unmatched"], ...itself },
  { causes: ["service-dns-config"], hides: ["service-dns-down", "service-no-ready-backend"], ...itself },
  { causes: ["service-ip-families"], hides: ["service-endpoint-stale", "service-endpoint-missing"], ...itself },
  {
    causes: ["service-backend-foreign"],
    hides: ["service-target-port"],
    on: "a Service where only those pods do not listen",
    blames(object, cluster) {
      if (!isOfResource(object, Service)) return [];
      const foreign = new Set(foreignBackends(object, cluster).flatMap(({ pods }) => pods));
      const { closed } = listeningSurvey(object, cluster);
      return closed.length > 0 && closed.every(({ pod }) => foreign.has(pod)) ? [object] : [];
    },
  },
  {
    causes: ["service-no-ready-backend", "service-selector-unmatched", "service-backend-omitted"],
    hides: ["route-no-ready-backend"],
    on: "the routes that lead to it",
    blames: (object, cluster) =>
      isRoute(object) ? failingServices(object, cluster).map(({ service }) => service) : [],
  },
  { causes: ["policy-invalid"], hides: ["policy-selects-nothing"], ...itself },
  {
    causes: ["policy-not-enforced"],
    hides: ["policy-selects-nothing"],
    on: "the policies of that kind",
    blames: oldestOfKind,
  },
];
