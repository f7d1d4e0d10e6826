// The chains of kube-proxy and of the engines of network policies are not the node's firewall. Other hops judge what they
// drop. Here it only matters how they leave a packet that they allow, as that decides which rules it meets next.
import { type LineSink } from "../lines.ts";
import { ALL_BITS, notUnderstood, parseBits, type ParsedChain, type ParsedRule } from "./parsed.ts";

/** An accept in a table of its own spares a packet nothing, so these need no stand-in. */
const CLUSTER_TABLE =
  /^(kube-proxy|calico|kube-router-filter-ipv[46]|kube-network-policies|kindnet-(network-policies|dnscache|nat64))$/;

export function isClusterTable(name: string): boolean {
  return CLUSTER_TABLE.test(name);
}

/** The cluster's own programs translate addresses here: for Services, host ports and the way out. */
const CLUSTER_NAT_CHAIN = /^(KUBE-|CNI-|cali-|CILIUM_|OVN-|OPENSHIFT-|ANTREA-|ISTIO_)/;
const CLUSTER_NAT_TABLE = /^(kube[-_]|cni[-_]|kindnet-|ovn-|antrea|istio-)/;

/** For the table `nat` of iptables. */
export function isClusterNATChain(name: string): boolean {
  return CLUSTER_NAT_CHAIN.test(name);
}

/** For the chains of NAT in a table of nftables. */
export function isClusterNATTable(name: string): boolean {
  return CLUSTER_NAT_TABLE.test(name);
}

/** A jump to such a chain is left out, but for the one after which no rule sees a Service's packet. */
export function pastClusterNAT(rule: ParsedRule): ParsedRule {
  const { text, matches, target } = rule;
  if (target === undefined || !isClusterNATChain(target)) return rule;
  return { text, matches, action: target === "KUBE-SERVICES" ? "services" : "continue" };
}

/**
 * Passes on only what some other program has put into the base chains of kube-proxy's own table. Its own rules there jump
 * to the Services' chains, or look up their sets.
 */
export function foreignLinesOnly(sink: Required<LineSink>): Required<LineSink> {
  let block: "filter" | "other" | undefined;
  return {
    line(written) {
      const line = written.trim();
      if (!block && line.endsWith("{") && !line.startsWith("table "))
        block = line.startsWith("chain filter-") ? "filter" : "other";
      if (block !== "other" && !/\b(jump|goto) |@/.test(line)) sink.line(line);
      if (line === "}") block = undefined;
    },
    end: () => sink.end(),
  };
}

/** These few lead to an engine's other chains, and say which packets it looks at. They are kept, but for their drops. */
const ENTRY_CHAIN =
  /^(cali-(PREROUTING|INPUT|FORWARD|OUTPUT|POSTROUTING|wl-to-host)|KUBE-ROUTER-(INPUT|FORWARD|OUTPUT))$/;
const INNER_CHAIN =
  /^(cali-|WEAVE-NPC|AZURE-NPM|ANTREA-POL-|KUBE-(ROUTER-|POD-FW-|NWPLCY-|IPVS-|NODE-PORT$|SOURCE-RANGES-|(SVC|SVL|SEP|EXT|FW|XLB)-))/;
/** kube-proxy turns away the clients of single Services here, and gives each such rule a comment. */
const SERVICE_CHAIN = /^KUBE-(SERVICES|EXTERNAL-SERVICES|PROXY-FIREWALL)$/;

/** Whether the chain's rules need not be read. There can be hundreds of thousands of them. */
export function isInnerChain(name: string): boolean {
  return INNER_CHAIN.test(name) && !ENTRY_CHAIN.test(name);
}

export function isServiceChain(name: string): boolean {
  return SERVICE_CHAIN.test(name);
}

/** Whether kube-proxy has written this line of iptables-save about a Service. */
export function isServiceRule(chain: string, line: string): boolean {
  return (
    isServiceChain(chain) &&
    ((line.includes("--comment") && line.includes(" --dport ")) || line.includes("--match-set KUBE-"))
  );
}

/** In its eBPF mode, Calico writes into the base chains, and drops whatever its programs have not marked. */
export function asPolicyIfCalicos(rule: ParsedRule, line: string): ParsedRule {
  return line.includes('--comment "cali:') ? asPolicy(rule) : rule;
}

function asPolicy(rule: ParsedRule): ParsedRule {
  return rule.action === "drop" || rule.action === "reject" ? { ...rule, action: "policy" } : rule;
}

/** What a chain holds in place of rules that were not read. An empty chain stays empty, as it allows nothing. */
export const UNREAD_RULES: readonly ParsedRule[] = [{ text: "", matches: [], action: "continue" }];

const KUBE_ROUTER_ALLOWED = 0x20000;
const CALICO_ALLOWED = 0x10000;
/** kube-router renames these chains at each sync. */
const POD_CHAIN = /KUBE-POD-FW-\w+/;
const ANY_POD_CHAIN = "KUBE-POD-FW";
/** Where kube-network-policies and kindnet wait for packets, if they use iptables. */
const POLICY_QUEUE = /-j NFQUEUE --queue-num 10[01] --queue-bypass$/;

/** The chains of one table, as they treat a packet that the network policies allow. */
export function withStandIns(chains: readonly ParsedChain[]): ParsedChain[] {
  const calicoMark = calicoMarkIn(chains);
  return chains.map((chain) => {
    const name = chain.name.replace(POD_CHAIN, ANY_POD_CHAIN);
    if (chain.rules === UNREAD_RULES) return { ...chain, name, rules: standIn(name, calicoMark) };
    return { ...chain, name, rules: chain.rules.flatMap((rule) => adapted(rule, name)) };
  });
}

function standIn(chain: string, calicoMark: number | undefined): ParsedRule[] {
  const text = `-j ${chain}`;
  const marking = (bit: number): ParsedRule => ({
    text,
    matches: [],
    changes: [{ of: "mark", keep: ALL_BITS - bit, flip: bit }],
    action: "continue",
  });
  const accepting: ParsedRule = { text, matches: [], action: "accept" };
  if (chain === "WEAVE-NPC" || chain === "AZURE-NPM") return [accepting];
  if (chain === ANY_POD_CHAIN) return [marking(KUBE_ROUTER_ALLOWED)];
  if (calicoMark === undefined) return chain === "cali-to-wl-dispatch" ? [accepting] : [];
  if (/^cali-(from|to)-wl-dispatch$/.test(chain)) return [marking(calicoMark)];
  // Only the unread rules show which of the node's interfaces Calico guards.
  if (/^cali-(from|to)-(host-endpoint|hep-forward)$/.test(chain))
    return [{ ...marking(calicoMark), matches: [notUnderstood(text)] }];
  return [];
}

/**
 * The bit with which Calico marks what it allows. That can be configured, and shows in the test before the policies of
 * the node's own interfaces. In its eBPF mode, Calico has none: FORWARD leads straight to a chain that accepts.
 */
function calicoMarkIn(chains: readonly ParsedChain[]): number | undefined {
  const jump = (from: string, to: string): ParsedRule | undefined =>
    chains.find(({ name }) => name === from)?.rules.find(({ target }) => target === to);
  if (jump("FORWARD", "cali-to-wl-dispatch")) return undefined;
  const test = jump("cali-FORWARD", "cali-from-hep-forward")?.matches[0];
  return parseBits(test?.mask) ?? CALICO_ALLOWED;
}

function adapted(rule: ParsedRule, chain: string): ParsedRule[] {
  const { text, action, target } = rule;
  if (target !== undefined && POD_CHAIN.test(target))
    return [{ ...rule, text: text.replace(POD_CHAIN, ANY_POD_CHAIN), target: ANY_POD_CHAIN }];
  if (ENTRY_CHAIN.test(chain)) return [asPolicy(rule)];
  if (action === "unknown" && POLICY_QUEUE.test(text)) return [{ ...rule, action: "accept" }];
  // Cilium marks the packets of connections that its proxy already holds, which a first packet is not.
  return chain.startsWith("CILIUM_") && text.includes("-m socket") ? [] : [rule];
}
