// Lists a node's packet rules. Each command runs once, and all readers see its output.
import type { Family } from "../../../address/ip.ts";
import type { Gap } from "../../../model/source.ts";
import { present } from "../../../util/collections.ts";
import type { LineSink, Ruleset, RulesetReader, UnreadRuleset } from "./lines.ts";
import type { NodeShell } from "./shell.ts";

/**
 * Plain `iptables-save` is a wrapper that rewrites the container's links when it is first used. And none of these may be
 * given `-t`, with which the legacy program creates a table that is missing.
 */
const SAVE_PROGRAMS = [
  ["iptables-nft", "IPv4", "iptables-nft-save"],
  ["iptables-nft", "IPv6", "ip6tables-nft-save"],
  ["iptables-legacy", "IPv4", "iptables-legacy-save"],
  ["iptables-legacy", "IPv6", "ip6tables-legacy-save"],
] as const;

const NFT_FAMILIES: Record<Family, string> = { IPv4: "ip", IPv6: "ip6" };
/** nft joins its arguments to one script, so only a plain name is passed on. */
const TABLE_LINE = /^table (ip|ip6|inet|netdev) ([A-Za-z_][\w.-]{0,255})$/;
const MAX_TABLES = 32;
const ODD_TABLES: Gap = {
  code: "not-applicable",
  reason: "the node has too many tables of nftables, or one with an odd name",
};

const BRIDGE_TABLE: Gap = {
  code: "not-applicable",
  reason: "the node has a table of nftables for bridges, which is not read",
};

/** `hasIPVS` is false if the node is known to lack that module. It gives the rulesets that could not be read. */
export async function readRulesets(
  shell: NodeShell,
  readers: readonly RulesetReader[],
  hasIPVS: boolean,
): Promise<UnreadRuleset[]> {
  const sinks = (sinkOf: (reader: RulesetReader) => LineSink | undefined): LineSink[] => present(readers.map(sinkOf));
  const unread: UnreadRuleset[] = [];
  const note = (ruleset: Ruleset, gap: Gap | undefined, family?: Family): void => {
    if (gap) unread.push({ ruleset, family, gap });
  };

  const shownTables = new Set<string>();
  const listedTables: string[] = [];
  const [listingGap, ...saveGaps] = await Promise.all([
    // Before it prints their names, `nft list tables` can fetch all rules, which takes five times as long as iptables does.
    shell.run(["nft", "list", "chains"], [tablesListed(listedTables)]),
    ...SAVE_PROGRAMS.map(([ruleset, family, program]) => {
      const tables = ruleset === "iptables-nft" ? [tablesShown(family, shownTables)] : [];
      return shell.run([program], [...sinks((reader) => reader.iptables(ruleset, family)), ...tables]);
    }),
  ]);
  SAVE_PROGRAMS.forEach(([ruleset, family], index) => note(ruleset, saveGaps[index], family));

  const ownTables = listedTables.filter((line) => /^table (ip|ip6|inet|netdev) /.test(line) && !shownTables.has(line));
  const isOdd = ownTables.length > MAX_TABLES || ownTables.some((line) => !TABLE_LINE.test(line));
  const hasBridgeTable = listedTables.some((line) => line.startsWith("table bridge "));
  note("nftables", listingGap ?? (isOdd ? ODD_TABLES : undefined) ?? (hasBridgeTable ? BRIDGE_TABLE : undefined));
  for (const line of ownTables.slice(0, MAX_TABLES)) {
    const [, family, table] = TABLE_LINE.exec(line) ?? [];
    if (family === undefined || table === undefined) continue;
    const ofTable = sinks((reader) => reader.nftables(family, table));
    note("nftables", await shell.run(["nft", "list", "table", family, table], ofTable));
  }

  const forIPVS = sinks((reader) => (hasIPVS ? reader.ipvs?.() : undefined));
  if (hasIPVS) note("ipvs", await shell.run(["cat", "/proc/net/ip_vs"], forIPVS));
  const cilium = shell.of("cilium");
  const forCilium = sinks((reader) => cilium && reader.cilium?.());
  if (cilium) note("cilium", await listCiliumServices(cilium, forCilium));
  return unread;
}

/** Notes each table by its first line, up to the brace. */
function tablesListed(listed: string[]): LineSink {
  return {
    line(line) {
      if (line.startsWith("table ")) listed.push(line.replace(/ \{(?: #.*)?$/, ""));
    },
  };
}

/** The program had the shorter name before Cilium 1.15. */
async function listCiliumServices(shell: NodeShell, sinks: readonly LineSink[]): Promise<Gap | undefined> {
  const words = ["service", "list", "-o", "json"];
  const gap = await shell.run(["cilium-dbg", ...words], sinks);
  return gap?.code === "not-applicable" && !(await shell.run(["cilium", ...words], sinks)) ? undefined : gap;
}

/**
 * iptables-nft keeps its rules in tables of nftables, which nft would list a second time and less clearly. This notes
 * those tables as nft names them, unless iptables says that it cannot show all of one.
 */
function tablesShown(family: Family, shown: Set<string>): LineSink {
  const whole = new Set<string>();
  const partial = new Set<string>();
  return {
    line(line) {
      if (line.startsWith("*")) whole.add(line.slice(1));
      else if (line.startsWith("# Table `")) partial.add(/`(\w+)'/.exec(line)?.[1] ?? "");
    },
    end() {
      for (const table of whole) if (!partial.has(table)) shown.add(`table ${NFT_FAMILIES[family]} ${table}`);
    },
  };
}
