import { parseSpan, sizeOf } from "../../../address/span.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import { isReadFailure } from "../../../model/source.ts";
import { ConfigMap } from "../../../resources/core/config-map.ts";
import { Service } from "../../../resources/core/service.ts";
import { qualifiedName } from "../../../resources/reference.ts";
import type { Labels } from "../../../resources/shapes/structures.ts";
import { quoted } from "../../../util/words.ts";
import { isPending } from "../../load-balancers/pending.ts";
import { byFamily, hasLoadBalancerIP, partInServices, unparsable } from "../parts.ts";
import { agentPods, agentSetting } from "../presence.ts";
import type { NetworkAdapter, Pool } from "../types.ts";

const CONFIG_NAME = "kubevip";

export const kubeVIP: NetworkAdapter = {
  reads: [
    {
      topic: "load balancers",
      resource: ConfigMap,
      name: CONFIG_NAME,
      isInKubeSystem: true,
      namespaces: (cluster) => (showsItself(cluster) || cluster.all(Service).some(isPending) ? ["kube-system"] : []),
    },
  ],
  plan(cluster) {
    const object = cluster.get(ConfigMap, CONFIG_NAME, "kube-system");
    if (!showsItself(cluster)) return undefined;
    // Many clusters run it only for the control plane's address, beside another load balancer.
    const servesServices =
      object !== undefined || hasServed(cluster) || agentSetting("kube-vip", "svc_enable", cluster) === "true";
    const entries = Object.entries(object?.networkData ?? {});
    const unread = cluster.gapOfObject(ConfigMap, { namespace: "kube-system", name: CONFIG_NAME });
    return {
      system: "kube-vip",
      pools: object ? entries.flatMap(([key, written = ""]) => poolsOf(object, key, written, cluster)) : [],
      gap: unread && isReadFailure(unread) ? unread : undefined,
      balancer: !servesServices
        ? undefined
        : {
            serves: ({ loadBalancer }) => [undefined, "kube-vip.io/kube-vip-class"].includes(loadBalancer?.className),
            takesAnyIP: true,
          },
    };
  },
};

function hasServed(cluster: Snapshot): boolean {
  return cluster.all(Service).some(({ loadBalancer }) => loadBalancer?.isOfKubeVIP);
}

function showsItself(cluster: Snapshot): boolean {
  return agentPods("kube-vip", cluster).length > 0 || hasServed(cluster);
}

/** A namespace without a key of its own falls back on the global one. */
function keyFor(namespace: string, data: Labels): string | undefined {
  return [`cidr-${namespace}`, "cidr-global", `range-${namespace}`, "range-global"].find(
    (key) => data[key] !== undefined,
  );
}

function poolsOf(object: ConfigMap, key: string, written: string, cluster: Snapshot): Pool[] {
  // This range stands for DHCP.
  const ranges = written
    .split(",")
    .map((each) => each.trim())
    .filter((each) => each !== "" && each !== "0.0.0.0/32");
  if (ranges.length === 0) return [];
  const broken = ranges.filter((range) => !parseSpan(range));
  const scope = key.replace(/^\w+-/, "");
  return byFamily(ranges.flatMap((range) => parseSpan(range) ?? [])).map((spans) => ({
    object,
    field: `data.${key}`,
    system: "kube-vip",
    title: `kube-vip's ${key}`,
    label: `kube-vip ${key}`,
    use: "load balancers",
    certainty: "known",
    source: `${key} in ConfigMap ${qualifiedName(object)} is ${quoted(written)}`,
    parts: spans.map((span) => partInServices(span, sizeOf(span), cluster)),
    unit: "IPs",
    isInUse: hasLoadBalancerIP(spans, cluster),
    isRestricted: true,
    admits: ({ namespace }) => scope === namespace || keyFor(namespace, object.networkData ?? {}) === key,
    fault: unparsable(broken, "kube-vip hands out nothing from it.", "a CIDR or FIRST-LAST"),
    mayOverlapSiblings: true,
    growth: `Append a range to ${key}, after a comma.`,
  }));
}
