// Picks the chains that can drop a packet from a node's rulesets.
import type { Family } from "../../../../address/ip.ts";
import { type Gap, isReadFailure } from "../../../../model/source.ts";
import { present } from "../../../../util/collections.ts";
import { IGNORED, type LineSink, NFT_FAMILIES, type RulesetReader, type UnreadRuleset } from "../lines.ts";
import { foreignLinesOnly, isClusterTable } from "./cluster-chains.ts";
import { IPTablesParser } from "./iptables.ts";
import { NFTablesParser } from "./nftables.ts";
import { type ParsedTable, Unreadable } from "./parsed.ts";

interface Parser extends Required<LineSink> {
  /** The tables that it has seen to their end. */
  readonly tables: readonly ParsedTable[];
}

/** The output of one command. It counts as cut off until it has ended well. */
class Output implements LineSink {
  readonly parser: Parser;
  readonly family: Family | undefined;
  readonly #program: string;
  #flaw: string | undefined = "is cut off";
  #isUnreadable = false;

  constructor(parser: Parser, program: string, family: Family | undefined) {
    this.parser = parser;
    this.family = family;
    this.#program = program;
  }

  get gap(): Gap | undefined {
    if (this.#flaw === undefined) return undefined;
    return { code: "failed", reason: `the output of ${this.#program} ${this.#flaw}` };
  }

  line(text: string): void {
    if (this.#isUnreadable) return;
    try {
      this.parser.line(text);
    } catch (error) {
      this.#giveUp(error);
    }
  }

  end(): void {
    if (this.#isUnreadable) return;
    try {
      this.parser.end();
      this.#flaw = undefined;
    } catch (error) {
      this.#giveUp(error);
    }
  }

  #giveUp(error: unknown): void {
    if (!(error instanceof Unreadable)) throw error;
    this.#isUnreadable = true;
    this.#flaw = error.message;
  }
}

export function filterReader(): RulesetReader {
  const outputs: { readonly ruleset: string; readonly output: Output }[] = [];
  const added = (ruleset: string, output: Output): Output => {
    outputs.push({ ruleset, output });
    return output;
  };
  return {
    iptables(ruleset, family) {
      const program = `${family === "IPv6" ? ruleset.replace("ip", "ip6") : ruleset}-save`;
      return added(ruleset, new Output(new IPTablesParser(ruleset, family), program, family));
    },
    nftables(nftFamily, table) {
      if (isClusterTable(table) && table !== "kube-proxy") return IGNORED;
      const family = NFT_FAMILIES[nftFamily];
      const output = added("nftables", new Output(new NFTablesParser(nftFamily, table), "nft", family));
      return table === "kube-proxy" ? foreignLinesOnly(output) : output;
    },
    result(unread) {
      const ofFilters = unread.filter(({ ruleset }) => ruleset !== "ipvs" && ruleset !== "cilium");
      // Why a command has failed says more than that its output is missing.
      const flaws = outputs
        .filter(({ ruleset, output }) => !ofFilters.some((each) => covers(each, ruleset, output.family)))
        .map(({ output: { family, gap } }) => gap && { family, gap });
      // A failure comes before a missing program, as only that makes the run incomplete.
      const gaps = [...ofFilters, ...present(flaws)].toSorted(
        (a, b) => Number(isReadFailure(b.gap)) - Number(isReadFailure(a.gap)),
      );
      const firstOf = (family: Family | undefined): (typeof gaps)[number] | undefined =>
        gaps.find((each) => each.family === family);
      return {
        tables: outputs.flatMap(({ output }) => output.parser.tables),
        gap: firstOf(undefined)?.gap,
        familyGaps: present([firstOf("IPv4"), firstOf("IPv6")]).map(({ family, gap }) => ({ family, gap })),
      };
    },
  };
}

function covers(unread: UnreadRuleset, ruleset: string, family: Family | undefined): boolean {
  return unread.ruleset === ruleset && (unread.family === undefined || unread.family === family);
}
