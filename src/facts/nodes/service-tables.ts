// Which of a node's tables decide where its connections to Services go.
import type { Family } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import type { Node } from "../../resources/core/node.ts";
import type { Pod } from "../../resources/core/pod.ts";
import type { ServiceRules, ServiceTable } from "../../resources/node-state/service-rules.ts";
import { oncePerObject } from "../fact.ts";
import { agentPodsOn, KUBE_PROXY } from "./agents.ts";
import { networkOf, serviceRulesOf } from "./state.ts";

/** What a node has for the Services of one family. */
export interface ServiceTables {
  /** Cilium translates an address before kube-proxy's rules can. */
  readonly ofCilium?: ServiceTable;
  /** The one in use comes first, as far as its hooks and its size tell. There are several if another mode, or the other backend of iptables, has left some behind. */
  readonly ofProxy: readonly ServiceTable[];
  /** Why it proves nothing if kube-proxy's tables lack a Service, or differ from it. */
  readonly doubt?: Gap;
  /** Set if the node takes no part in the family, or leaves it to Cilium alone. */
  readonly needsNoProxy: boolean;
}

/** The agents that can take over kube-proxy's work, and whose own rules are not read. */
const MAY_REPLACE_PROXY = ["kube-router", "ovnkube-node", "kube-ovn-cni", "antrea-agent", "sdn"];

export const serviceTablesOn = oncePerObject((node: Node, cluster): Record<Family, ServiceTables> | Gap => {
  const rules = serviceRulesOf(node, cluster);
  if ("code" in rules) return rules;
  return rules.gap ?? { IPv4: tablesOf("IPv4", rules, node, cluster), IPv6: tablesOf("IPv6", rules, node, cluster) };
});

export function agentPodOn(node: Node, agent: string, cluster: Snapshot): Pod | undefined {
  return agentPodsOn(node, cluster).find(({ name, pod }) => name === agent && pod.hasRunningContainer)?.pod;
}

function tablesOf(family: Family, rules: ServiceRules, node: Node, cluster: Snapshot): ServiceTables {
  const hasProxyPod = agentPodOn(node, KUBE_PROXY, cluster) !== undefined;
  const all = rules.tables.filter((table) => table.family === family);
  const ofCilium = all.find(({ ruleset }) => ruleset === "cilium");
  if (ofCilium && !hasProxyPod) return { ofCilium, ofProxy: [], needsNoProxy: true };

  const ofProxy = all
    // Other programs use IPVS too, such as kube-vip and kube-router.
    .filter(({ ruleset }) => ruleset !== "cilium" && (ruleset !== "ipvs" || hasProxyPod))
    .sort((a, b) => a.cuts.length - b.cuts.length || b.frontends.length - a.frontends.length);
  const isSure = hasProxyPod && ofProxy.length > 0;
  const unread = rules.unread.filter((each) => (each.family ?? family) === family);
  // kube-proxy's image has the program for the mode that it runs in, so a program that is missing hides none of its rules.
  const hiding = unread.find(({ ruleset, gap }) => !isSure || gap.code !== "not-applicable" || ruleset === "cilium");
  const doubt = replacement(node, hasProxyPod, cluster) ?? hiding?.gap;
  if (doubt ?? ofProxy.length > 0) return { ofCilium, ofProxy, doubt, needsNoProxy: false };
  if (!hasProxyPod) return { ofProxy, doubt: NO_PROXY, needsNoProxy: false };

  // kube-proxy always serves the family of its node's first IP, and the other one only if it can.
  const families = hostIPs(node.addresses).map((ip) => ip.family);
  const hasOtherFamily = rules.tables.some(({ ruleset }) => ruleset !== "cilium");
  if (families[0] === family || !hasOtherFamily) return { ofCilium, ofProxy, needsNoProxy: false };
  const reason = `the node has no ${family} rules for Services, as is right if kube-proxy runs with one family`;
  return { ofCilium, ofProxy, doubt: { code: "not-applicable", reason }, needsNoProxy: !families.includes(family) };
}

const NO_PROXY: Gap = {
  code: "not-applicable",
  reason: "the node has neither a running pod of kube-proxy nor its rules, so another program may translate Services",
};

function replacement(node: Node, hasProxyPod: boolean, cluster: Snapshot): Gap | undefined {
  const agents = agentPodsOn(node, cluster).map(({ name }) => name);
  const network = networkOf(node, cluster);
  // Calico adds this interface in its eBPF mode, in which it also removes kube-proxy's rules.
  const hasCalicoBPF = "code" in network ? !hasProxyPod : network.links.some(({ name }) => name === "bpfin.cali");
  const other = agents.find((name) =>
    name === "calico-node" ? hasCalicoBPF : !hasProxyPod && (name === "cilium" || MAY_REPLACE_PROXY.includes(name)),
  );
  if (other === undefined) return undefined;
  return {
    code: "not-applicable",
    reason: `${other} may translate Services in place of kube-proxy, by rules that were not read`,
  };
}
