import { type CIDR, cidrAround, overlaps } from "../../../address/cidr.ts";
import { parseSpan, type Span, without, withoutEnds } from "../../../address/span.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import { isReadFailure } from "../../../model/source.ts";
import { ConfigMap } from "../../../resources/core/config-map.ts";
import { wishesOf } from "../../../resources/core/service-load-balancer.ts";
import { Service } from "../../../resources/core/service.ts";
import { isRedacted } from "../../../resources/redacted.ts";
import { qualifiedName } from "../../../resources/reference.ts";
import type { Labels } from "../../../resources/shapes/structures.ts";
import { indexBy } from "../../../util/collections.ts";
import { listed, quoted } from "../../../util/words.ts";
import { ciliumSays, isPending } from "../../load-balancers/pending.ts";
import { hasLoadBalancerIP, partInServices } from "../../load-balancers/pools.ts";
import type { Balancer } from "../../load-balancers/types.ts";
import { byFamily, unparsable } from "../parts.ts";
import { agentPods, agentSetting, showsWhatRuns } from "../presence.ts";
import type { NetworkAdapter, Pool, PoolFault } from "../types.ts";

const CONFIG_NAME = "kubevip";
const DHCP = ["0.0.0.0/32", "::/128"];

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
    if (!showsItself(cluster)) return undefined;
    const object = cluster.get(ConfigMap, CONFIG_NAME, "kube-system");
    const data = object?.networkData ?? {};
    const unread = cluster.gapOfObject(ConfigMap, { namespace: "kube-system", name: CONFIG_NAME });
    const gap = unread && isReadFailure(unread) ? unread : undefined;
    // Many clusters run it only for the control plane's address, beside another load balancer.
    const servesServices =
      object !== undefined || hasServed(cluster) || agentSetting("kube-vip", "svc_enable", cluster) === "true";
    const keys = Object.keys(data).filter((key) => /^(cidr|range)-/.test(key) && !DHCP.includes(data[key] ?? ""));
    const pools = object ? keys.flatMap((key) => poolsOf(object, key, cluster)) : [];
    // Without skip-end-ips-in-cidr, a full pool can seem to have two addresses left.
    const allocationsGap = pools.length > 0 ? cluster.supplied.lacks?.["network-settings"] : undefined;
    return {
      system: "kube-vip",
      pools,
      gap,
      allocationsGap,
      balancer: servesServices ? balancer(data, pools) : undefined,
    };
  },
};

/** The annotation stays on a Service that another load balancer has taken over. */
function hasServed(cluster: Snapshot): boolean {
  return cluster.all(Service).some((service) => service.loadBalancer?.isOfKubeVIP && !ciliumSays(service, true));
}

function showsItself(cluster: Snapshot): boolean {
  return agentPods("kube-vip", cluster).length > 0 || (hasServed(cluster) && !showsWhatRuns(cluster));
}

function balancer(data: Labels, pools: readonly Pool[]): Balancer {
  const usesDHCP = ({ namespace }: Service): boolean => DHCP.includes(data[keyFor(namespace, data) ?? ""] ?? "");
  const poolsByField = indexBy(pools, ({ field }) => [field]);
  return {
    poolsFor: ({ namespace }) => poolsByField.get(`data.${keyFor(namespace, data) ?? ""}`) ?? [],
    serves: ({ loadBalancer }) => [undefined, "kube-vip.io/kube-vip-class"].includes(loadBalancer?.className),
    needsNoPool: (service) => pools.length === 0 || wishesOf(service, "kube-vip").ips.length > 0 || usesDHCP(service),
    letsShare: ({ namespace }) => isOn(data[`allow-share-${namespace}`] ?? data["allow-share-global"]),
    isCloudProvider: pools.length > 0,
  };
}

function isOn(value: string = ""): boolean {
  return /^(1|t|true)$/i.test(value);
}

/** A namespace falls back on the global key, and even that comes before any key for ranges. */
function keyFor(namespace: string, data: Labels): string | undefined {
  return [`cidr-${namespace}`, "cidr-global", `range-${namespace}`, "range-global"].find(
    (key) => data[key] !== undefined,
  );
}

function poolsOf(object: ConfigMap, key: string, cluster: Snapshot): Pool[] {
  const data = object.networkData ?? {};
  const written = data[key] ?? "";
  const keyInUse = keyFor(key.replace(/^\w+-/, ""), data) ?? key;
  const isIgnored = keyInUse !== key;
  // One slash anywhere makes it read every piece as a CIDR.
  const form = written.includes("/") ? "a CIDR" : "FIRST-LAST";
  const skipsEnds = form === "a CIDR" && isOn(data["skip-end-ips-in-cidr"]);
  const emptiness = written === "" ? "it is empty" : undefined;
  return byFamily(written.split(",").flatMap((range) => parseSpan(range) ?? [])).map((spans) => ({
    object,
    field: `data.${key}`,
    system: "kube-vip",
    title: `kube-vip's ${key}`,
    label: `kube-vip ${key}`,
    use: "load balancers",
    certainty: "known",
    source: `${key} in ConfigMap ${qualifiedName(object)} is ${quoted(written)}`,
    parts: usableParts(spans, skipsEnds).map(({ span, usable }) =>
      partInServices(span, cluster, { usable, skipsBuggyIPs: true }),
    ),
    unit: "IPs",
    isInUse: hasLoadBalancerIP(spans, cluster),
    closed: isIgnored ? `${keyInUse} comes before it` : emptiness,
    isRestricted: true,
    admits: ({ namespace }) => keyFor(namespace, data) === key,
    fault: isIgnored || emptiness ? undefined : faultOf(key, written, form),
    // For a namespace's key it looks only at that namespace's Services, so keys in use do clash.
    mayOverlapSiblings: isIgnored,
    growth: `Append a comma and ${form} to ${key}, without a space.${key === "cidr-global" ? ignoredKeysNote(data) : ""}`,
  }));
}

function ignoredKeysNote(data: Labels): string {
  const keys = Object.keys(data).filter((key) => key.startsWith("range-"));
  return keys.length > 0 ? ` kube-vip ignores ${listed(keys)} while cidr-global is set.` : "";
}

/** It trims no space, takes no leading zero, and gives up at the first piece that does not parse. */
function faultOf(key: string, written: string, form: "a CIDR" | "FIRST-LAST"): PoolFault | undefined {
  if (isRedacted(written)) return undefined;
  const parses = (piece: string): boolean =>
    parseSpan(piece) !== undefined && piece.includes("/") === (form === "a CIDR") && !/\s|\b0\d+\.|[./]0\d/.test(piece);
  const broken = written.split(",").filter((piece) => !parses(piece));
  const fault = unparsable(broken, "kube-vip hands out nothing from the whole key.", form);
  return (
    fault && { ...fault, remedy: `Write each range of ${key} as ${form}, with commas and no spaces between them.` }
  );
}

/** It counts an address once, however many of the ranges hold it. */
function usableParts(spans: readonly Span[], skipsEnds: boolean): { span: Span; usable: Span[] }[] {
  // It joins neighbouring CIDRs before it takes their ends off, and leaves IPv6 whole.
  const blocks = skipsEnds && spans[0]?.family === "IPv4" ? fewestCIDRs(spans) : [];
  const ends = blocks.flatMap((block) => without(block, [withoutEnds(block)]));
  return spans.map((span, place) => ({ span, usable: without(span, [...spans.slice(0, place), ...ends]) }));
}

const ALL_OF_IPV4 = cidrAround("IPv4", 0n, 0);

/** The largest CIDRs inside this block that the spans fill together. */
function fewestCIDRs(spans: readonly Span[], block: CIDR = ALL_OF_IPV4): CIDR[] {
  const inside = spans.filter((span) => overlaps(span, block));
  if (inside.length === 0) return [];
  if (without(block, inside).length === 0) return [block];
  return [block.first, block.last].flatMap((end) => fewestCIDRs(inside, cidrAround("IPv4", end, block.length + 1)));
}
