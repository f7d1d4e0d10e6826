import { parseCIDR } from "../../../address/cidr.ts";
import { parseIP } from "../../../address/ip.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import type { Gap } from "../../../model/source.ts";
import { defaultBridgeOf } from "../../../replay/cni/host-local.ts";
import { ConfigMap } from "../../../resources/core/config-map.ts";
import { FLANNEL_CONFIG_NAMES, FLANNEL_KEY, flannelSettingsIn } from "../../../resources/core/network-settings.ts";
import { hasPodCIDR, Node, podCIDRsOf } from "../../../resources/core/node.ts";
import { Pod } from "../../../resources/core/pod.ts";
import { FLANNEL_PEER_ANNOTATIONS } from "../../../resources/flannel/annotations.ts";
import { qualifiedName } from "../../../resources/reference.ts";
import { quoted } from "../../../util/words.ts";
import { cniSigns } from "../cni-signs.ts";
import { partInBlocks, unparsable } from "../parts.ts";
import { agentPods, malformedAnnotation, presenceOf, showsWhatRuns, type Traces } from "../presence.ts";
import { addressedPods } from "../trust.ts";
import type { NetworkAdapter, NetworkPlan, PeerAddress, Pool, PoolFault } from "../types.ts";

const TRACES: Traces = {
  agents: ["flannel", "canal"],
  upReason: "FlannelIsUp",
  domain: "flannel.alpha.coreos.com",
  isBuiltInto: ({ k3s }) => k3s !== undefined,
};

/** A few of its pods are enough to show that it runs. */
const MAX_PODS = 10;

export const flannel: NetworkAdapter = {
  reads: [
    {
      topic: "pod network",
      resource: ConfigMap,
      name: "kube-flannel-cfg",
      namespaces: (cluster) => (mayHaveConfigMap(cluster) ? ["kube-flannel", "kube-system"] : []),
    },
    {
      topic: "pod network",
      resource: ConfigMap,
      name: "canal-config",
      isInKubeSystem: true,
      namespaces: (cluster) =>
        mayHaveConfigMap(cluster) &&
        cluster.all(Node).some((node) => node.annotationDomains.includes("projectcalico.org"))
          ? ["kube-system"]
          : [],
    },
    {
      topic: "pod network",
      resource: Pod,
      labelSelector: "app=flannel",
      limit: MAX_PODS,
      // Without a podCIDR, flanneld may stop before it has left any trace on a node.
      namespaces: (cluster) =>
        hasNoPodCIDR(cluster) && addressedPods(cluster).length === 0 && !showsOtherCNI(cluster)
          ? ["kube-flannel", "kube-system"].filter((namespace) => cluster.gap(Pod, namespace))
          : [],
    },
  ],
  plan(cluster) {
    const presence = presenceOf(TRACES, cluster);
    // On a new cluster, its ConfigMap can be the only sign of a Flannel that has never started.
    const isNew =
      presence === "no sign" &&
      configMapInUse(cluster) &&
      addressedPods(cluster).length === 0 &&
      !showsOtherCNI(cluster);
    if (presence !== "runs" && !isNew) return undefined;
    return {
      system: "Flannel",
      ...configuredPools(presence === "runs", cluster),
      lacksPodCIDRs: signOfStandstill(cluster),
      peerAddresses,
    };
  },
};

function hasNoPodCIDR(cluster: Snapshot): boolean {
  return cluster.holdsAny(Node) && !cluster.all(Node).some(hasPodCIDR);
}

function showsOtherCNI(cluster: Snapshot): boolean {
  return cniSigns({ nodes: cluster.all(Node), pods: [] }).ignoredBy !== undefined;
}

/** k3s has Flannel built in, and gives it its own cluster CIDR. */
function mayHaveConfigMap(cluster: Snapshot): boolean {
  return presenceOf(TRACES, cluster) === "runs" && !cluster.all(Node).some(({ k3s }) => k3s);
}

/** A flanneld that keeps its subnets in etcd needs no podCIDR, and its pods then have IPs. */
function signOfStandstill(cluster: Snapshot): string | undefined {
  const pods = TRACES.agents.flatMap((agent) => agentPods(agent, cluster));
  const failing = pods.find(({ isReady }) => !isReady);
  if (failing) return `Flannel's pod ${qualifiedName(failing)} is not ready`;
  const hasServedPods = addressedPods(cluster).some(({ ips }) => !ips.some(defaultBridgeOf));
  return hasServedPods ? undefined : "Flannel runs here, and no pod that was read has an IP from it";
}

function configuredPools(hasRun: boolean, cluster: Snapshot): Pick<NetworkPlan, "pools" | "gap"> {
  const hasPods = TRACES.agents.some((agent) => agentPods(agent, cluster).length > 0);
  // A ConfigMap that no pod of Flannel reads is a leftover.
  if (hasRun && !hasPods && (showsWhatRuns(cluster) || !mayHaveConfigMap(cluster))) return { pools: [] };
  const object = configMapInUse(cluster);
  if (!object) {
    const lookups = cluster.coverageOf(ConfigMap).lookups?.filter(({ name }) => FLANNEL_CONFIG_NAMES.includes(name));
    return { pools: [], gap: lookups?.find(({ gap }) => gap)?.gap };
  }
  const settings = flannelSettingsIn(object.networkData?.[FLANNEL_KEY] ?? "");
  const networks = [
    ...(settings?.EnableIPv4 === false ? [] : [["Network", settings?.Network] as const]),
    ...(settings?.EnableIPv6 ? [["IPv6Network", settings.IPv6Network] as const] : []),
  ];
  const unsaved = cluster.supplied.lacks?.["network-settings"];
  if (unsaved && settings && networks.some(([, written]) => written === undefined)) return { pools: [], gap: unsaved };
  const pools = networks.map(([key, written = ""]) => networkPool(object, key, written, cluster));
  return { pools: settings ? pools : pools.map((pool) => ({ ...pool, fault: NOT_JSON })) };
}

/** Flannel has moved from kube-system to a namespace of its own, and an upgrade can leave the old ConfigMap there. */
export function configMapInUse(cluster: Snapshot): ConfigMap | undefined {
  const candidates = cluster.all(ConfigMap).filter(({ networkData }) => networkData?.[FLANNEL_KEY] !== undefined);
  const namespace = TRACES.agents.flatMap((agent) => agentPods(agent, cluster))[0]?.namespace ?? "kube-flannel";
  return candidates.find((each) => each.namespace === namespace) ?? candidates[0];
}

const REFUSAL = "flanneld does not start with that.";

const NOT_JSON: PoolFault = {
  what: `is in a ${FLANNEL_KEY} that is not valid JSON of that form`,
  values: [],
  effect: REFUSAL,
  remedy: `Correct ${FLANNEL_KEY}, and restart Flannel's pods.`,
};

function networkPool(object: ConfigMap, key: string, written: string, cluster: Snapshot): Pool {
  const cidr = parseCIDR(written);
  const podCIDRs = cluster.all(Node).flatMap(podCIDRsOf);
  const length = podCIDRs.find(({ family }) => family === cidr?.family)?.length ?? cidr?.length ?? 0;
  return {
    object,
    field: `data[${FLANNEL_KEY}].${key}`,
    system: "Flannel",
    title: `Flannel's ${key}`,
    label: `Flannel ${key}`,
    use: "pods",
    certainty: "known",
    source: `${key} in ConfigMap ${qualifiedName(object)} is ${quoted(written)}`,
    parts: cidr ? [partInBlocks(cidr, length, podCIDRs)] : [],
    unit: `/${length}`,
    isInUse: true,
    fault: cidr ? undefined : unparsable([written], REFUSAL, "a CIDR"),
    mustHoldPodCIDRs: `Set ${key} in ${FLANNEL_KEY} to the cluster CIDR, and restart Flannel's pods.`,
    growth: "Widen it together with the cluster CIDR.",
  };
}

function peerAddresses({ cniAnnotations }: Node): PeerAddress[] | Gap {
  const peers: PeerAddress[] = [];
  for (const { address, overwrite, choice } of FLANNEL_PEER_ANNOTATIONS) {
    const annotation = cniAnnotations[overwrite] ? overwrite : address;
    const written = cniAnnotations[annotation];
    if (written === undefined) continue;
    const ip = parseIP(written);
    if (!ip) return malformedAnnotation(annotation, written);
    peers.push({
      ip,
      annotation,
      setBy: [overwrite, choice].find((key) => cniAnnotations[key]),
      isOverwritten: annotation === overwrite,
      remedy:
        "Name the right interface with flanneld's --iface, or with --flannel-iface on k3s, and restart Flannel there.",
    });
  }
  return peers;
}
