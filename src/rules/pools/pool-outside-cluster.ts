import type { CIDR } from "../../address/cidr.ts";
import { texts } from "../../address/ip.ts";
import { anyContains, isWithin, without } from "../../address/span.ts";
import { kubectl } from "../../advice/kubectl.ts";
import { podsOfComponent } from "../../facts/control-plane.ts";
import { asEvidence } from "../../facts/fact.ts";
import { spansOf } from "../../facts/networks/parts.ts";
import { addressedPods } from "../../facts/networks/trust.ts";
import type { Pool } from "../../facts/networks/types.ts";
import { distinctPools, familyOf } from "../../facts/pools/index.ts";
import { clusterCIDRs } from "../../facts/ranges/cluster-cidrs.ts";
import { proxyCIDRs } from "../../facts/ranges/kube-proxy.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Gap, isReadFailure } from "../../model/source.ts";
import { ConfigMap } from "../../resources/core/config-map.ts";
import { Node, podCIDRsOf } from "../../resources/core/node.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { listed } from "../../util/words.ts";
import { type PoolResult, poolRule } from "../pool-rule.ts";
import { capitalized, poolName, showPool } from "../wording/pools.ts";

export const poolOutsideCluster = poolRule({
  id: "pool-outside-cluster",
  summary: "Pods use a range that kube-proxy or Flannel does not take for the cluster's.",
  docs: {
    fires:
      "A live pod has an IP from a pool, outside kube-proxy's `clusterCIDR` of that family; or a node's podCIDR lies " +
      "outside Flannel's `Network`. There is one finding, on the pool or on Flannel's ConfigMap.",
    severity: "Warning. Error for Flannel.",
    quietOn:
      "A pool that no pod uses, a kube-proxy whose pods do not run or whose `detectLocalMode` is not `ClusterCIDR`, " +
      "and a ConfigMap that a removed Flannel has left behind.",
    fix: "Make kube-proxy's `clusterCIDR`, or Flannel's `Network`, cover the pods' range.",
  },
  check(pool, cluster) {
    if (pool.use !== "pods" || !pool.isInUse) return;
    const refused =
      pool.mustHoldPodCIDRs === undefined ? undefined : refusedPodCIDRs(pool, pool.mustHoldPodCIDRs, cluster);
    return refused ?? (distinctPools(cluster).includes(pool) ? outsideKubeProxy(pool, cluster) : undefined);
  },
});

function refusedPodCIDRs(pool: Pool, remedy: string, cluster: Snapshot): PoolResult {
  const outsideOf = (node: Node): CIDR[] =>
    podCIDRsOf(node).filter(
      (cidr) => cidr.family === familyOf(pool) && !spansOf(pool).some((span) => isWithin(cidr, span)),
    );
  const nodes = cluster.all(Node).filter((node) => !node.isVirtual && outsideOf(node).length > 0);
  if (nodes.length === 0) return undefined;
  const known = clusterCIDRs(cluster);
  const podCIDRs = listed(nodes.map((node) => `${listed(texts(outsideOf(node)))} of node ${node.name}`));
  return {
    severity: "error",
    message: `${poolName(pool)} does not hold the podCIDR ${podCIDRs}. ${pool.system} refuses to start on such a node, so new pods get no network there.`,
    remedy,
    kubectl: [kubectl("edit", pool.object)],
    evidence: [pool, ...(known ? [known] : [])].map(asEvidence),
    related: nodes,
  };
}

function outsideKubeProxy(pool: Pool, cluster: Snapshot): PoolResult {
  const proxy = proxyCIDRs(cluster);
  if (!proxy) return whyProxyIsUnknown(cluster);
  const ranges = proxy.ranges.filter(({ family }) => family === familyOf(pool));
  const uncovered = spansOf(pool).flatMap((span) => without(span, ranges));
  if (!proxy.decidesMasquerading || ranges.length === 0 || uncovered.length === 0) return undefined;
  const outside = addressedPods(cluster).filter(({ ips }) => ips.some((ip) => anyContains(uncovered, ip)));
  const [first] = outside;
  if (!first) return undefined;
  return {
    severity: "warning",
    message:
      `${capitalized(poolName(pool))} gives pods addresses outside kube-proxy's clusterCIDR ${listed(texts(ranges))}. ` +
      "Their traffic to Services is masqueraded, so backends and network policies see a node's address.",
    remedy:
      "Set kube-proxy's clusterCIDR to a range that covers the pool, and restart its pods. Or move the pods to a pool inside it.",
    kubectl: showPool(pool),
    evidence: [`pod ${qualifiedName(first.pod)} has ${listed(texts(first.ips))}`, asEvidence(proxy)],
  };
}

function whyProxyIsUnknown(cluster: Snapshot): Gap | undefined {
  const gap = cluster.gapOfObject(ConfigMap, { namespace: "kube-system", name: "kube-proxy" });
  const hasProxy = podsOfComponent("kube-proxy", cluster).length > 0;
  if (!hasProxy) return undefined;
  return gap && isReadFailure(gap) ? gap : undefined;
}
