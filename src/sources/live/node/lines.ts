import type { Family } from "../../../address/ip.ts";
import type { Gap } from "../../../model/source.ts";

/** Takes a command's output as it arrives. A line has no line break, and may keep a whole piece of the output in memory. */
export interface LineSink {
  line(text: string): void;
  /** Called once the command has succeeded. It is not called for an output that has broken off. */
  end?(): void;
}

/** For an output of which a reader needs nothing. */
export const IGNORED: LineSink = { line: () => {} };

/** By the names that nft has for them. A table of `inet` or `netdev` is for both. */
export const NFT_FAMILIES: Partial<Record<string, Family>> = { ip: "IPv4", ip6: "IPv6" };

/** Where a node can have packet rules. */
export type Ruleset = "iptables-nft" | "iptables-legacy" | "nftables" | "ipvs" | "cilium";

/** A ruleset that could not be read whole. */
export interface UnreadRuleset {
  readonly ruleset: Ruleset;
  /** Set for iptables, which has a program for each family. */
  readonly family?: Family;
  readonly gap: Gap;
}

/** Picks what it needs from the rulesets of one node. Each method gives a sink for the output of one command. */
export interface RulesetReader {
  /** For `iptables-nft-save` and its three relatives. */
  iptables(ruleset: "iptables-nft" | "iptables-legacy", family: Family): LineSink;
  /** For `nft list table`. It is not called for a table that iptables has shown whole. */
  nftables(family: string, table: string): LineSink;
  /** For /proc/net/ip_vs. It is not called on a node without that file. */
  ipvs?(): LineSink;
  /** For `cilium-dbg service list -o json`. It is called only on a node with a running pod of Cilium. */
  cilium?(): LineSink;
  /** Its part of a NodeState, before that is decoded. */
  result(unread: readonly UnreadRuleset[]): object;
}
