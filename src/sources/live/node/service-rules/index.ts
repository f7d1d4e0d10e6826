// Picks the Services' rules from all the rulesets of a node.
import type { Family } from "../../../../address/ip.ts";
import type { Gap } from "../../../../model/source.ts";
import {
  IGNORED,
  type LineSink,
  NFT_FAMILIES,
  type Ruleset,
  type RulesetReader,
  type UnreadRuleset,
} from "../lines.ts";
import { CiliumParser } from "./cilium.ts";
import { IPTablesParser } from "./iptables.ts";
import { IPVSParser } from "./ipvs.ts";
import { NFTablesParser } from "./nftables.ts";
import type { Parser, ReadTable } from "./table.ts";

interface Reading {
  readonly ruleset: Ruleset;
  readonly family?: Family;
  readonly parser: Parser;
  hasEnded: boolean;
}

const UNREAD_IPVS: Gap = {
  code: "not-applicable",
  reason: "kube-proxy uses IPVS, and no container there can read /proc/net/ip_vs",
};

export function serviceRulesReader(): Required<RulesetReader> {
  const readings: Reading[] = [];
  function read(ruleset: Ruleset, parser: Parser, family?: Family): LineSink {
    const reading = { ruleset, family, parser, hasEnded: false };
    readings.push(reading);
    return {
      line: (text) => parser.line(text),
      end() {
        parser.end?.();
        reading.hasEnded = true;
      },
    };
  }
  return {
    iptables: (ruleset, family) => read(ruleset, new IPTablesParser(family), family),
    nftables(familyName, table) {
      const family = table === "kube-proxy" ? NFT_FAMILIES[familyName] : undefined;
      return family ? read("nftables", new NFTablesParser(family), family) : IGNORED;
    },
    ipvs: () => read("ipvs", new IPVSParser()),
    cilium: () => read("cilium", new CiliumParser()),
    result: (unread) => resultOf(readings, unread),
  };
}

function resultOf(readings: readonly Reading[], notRun: readonly UnreadRuleset[]): object {
  const tables: (ReadTable & { ruleset: Ruleset })[] = [];
  const unread = [...notRun];
  const note = (ruleset: Ruleset, gap: Gap, family?: Family): void => {
    const isNoted = unread.some((each) => each.ruleset === ruleset && (each.family ?? family) === family);
    if (!isNoted) unread.push({ ruleset, family, gap });
  };
  for (const { ruleset, family, parser, hasEnded } of readings) {
    const read = hasEnded ? parser.tables() : `the output for ${ruleset} is cut off`;
    if (typeof read === "string") note(ruleset, { code: "unknown-fact", reason: read }, family);
    else tables.push(...read.map((table) => ({ ruleset, ...table })));
  }
  const isInIPVSMode = readings.some(({ parser }) => parser instanceof IPTablesParser && parser.isForIPVS);
  if (isInIPVSMode && !readings.some(({ ruleset }) => ruleset === "ipvs")) note("ipvs", UNREAD_IPVS);
  // A piece of a line keeps a far larger piece of the output in memory, and a copy does not.
  return JSON.parse(JSON.stringify({ tables, unread })) as object;
}
