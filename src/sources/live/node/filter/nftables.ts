// Reads the sets and chains that `nft list table` prints. Some images of kube-proxy have an nft without JSON.
import { HOOKS, PRIORITIES } from "../../../../resources/node-state/filter.ts";
import { NFT_FAMILIES } from "../lines.ts";
import { isInnerChain, isServiceChain, UNREAD_RULES } from "./cluster-chains.ts";
import { parseNFTRule } from "./nft-rule.ts";
import { type Element, elementsOf, grouped, unquoted, wordsOf } from "./nft-tokens.ts";
import {
  asQuote,
  detached,
  is,
  malformed,
  type ParsedChain,
  type ParsedRule,
  type ParsedTable,
  Unreadable,
} from "./parsed.ts";
import { Allowance, pruned } from "./table.ts";

/** A larger set, such as a public list of attackers, is not kept, and a match on it is not understood. */
const MAX_SET_WORDS = 20_000;
/** The hooks of single interfaces. One comes before all of `prerouting`, and the other after all of `postrouting`. */
const LINK_HOOKS = [
  { name: "ingress", hook: "prerouting", link: "inLink", shift: -(2 ** 32) },
  { name: "egress", hook: "postrouting", link: "outLink", shift: 2 ** 32 },
] as const;
const BASE_CHAIN = /^type (\w+) hook (\w+) (.*)priority (\S+)(?: ([+-]) (\d+))? ?;(?: policy (accept|drop);)?/;

interface OpenChain {
  readonly kind: "chain";
  readonly name: string;
  /** The words of each line. They are parsed at the end of the table, when all sets are known. */
  readonly lines: string[][];
  hasUnreadRules: boolean;
}

interface OpenSet {
  readonly kind: "set";
  readonly name: string;
  /** The words of its elements. */
  readonly words: string[];
  isInElements: boolean;
}

type Block = OpenChain | OpenSet | { readonly kind: "table" | "other" };

export class NFTablesParser {
  readonly tables: ParsedTable[] = [];
  /** As nft names it. */
  readonly #family: string;
  readonly #name: string;
  /** The blocks that are open, with the innermost last. */
  readonly #blocks: Block[] = [];
  readonly #chains: OpenChain[] = [];
  readonly #sets = new Map<string, OpenSet>();
  readonly #allowance = new Allowance();
  #isDormant = false;
  #isClosed = false;

  constructor(family: string, name: string) {
    this.#family = family;
    this.#name = name;
  }

  line(written: string): void {
    const line = written.trim();
    const block = this.#blocks.at(-1);
    if (line === "") return;
    if (!block) this.#outside(line);
    else if (block.kind === "set" && (block.isInElements || line.startsWith("elements = {"))) addElements(block, line);
    else if (line === "}") this.#close();
    else if (block.kind === "chain") this.#inChain(block, line);
    else if (block.kind === "table") this.#inTable(line);
    else if (line.endsWith("{")) this.#blocks.push({ kind: "other" });
  }

  end(): void {
    if (!this.#isClosed) throw new Unreadable("is cut off");
  }

  #outside(line: string): void {
    if (line.startsWith("#")) return;
    if (this.#isClosed || !/^table \S+ \S+ \{/.test(line)) throw malformed();
    this.#blocks.push({ kind: "table" });
  }

  #inTable(line: string): void {
    const words = wordsOf(detached(line));
    const [kind, quotedName = ""] = words;
    const name = unquoted(quotedName);
    this.#allowance.spend(0, 1);
    if (kind === "flags") this.#isDormant = line.includes("dormant");
    else if (words.at(-1) !== "{") {
      // A comment leaves no words.
      if (words.length > 0) throw malformed();
    } else if (kind === "chain") this.#openChain(name);
    else if (kind === "set" || kind === "map") {
      const set: OpenSet = { kind: "set", name, words: [], isInElements: false };
      this.#sets.set(name, set);
      this.#blocks.push(set);
    } else this.#blocks.push({ kind: "other" });
  }

  #openChain(name: string): void {
    if (name === "") throw malformed();
    const chain: OpenChain = { kind: "chain", name, lines: [], hasUnreadRules: false };
    this.#chains.push(chain);
    this.#blocks.push(chain);
  }

  #inChain(chain: OpenChain, line: string): void {
    // A table that iptables could not show has the same chains as one that it could.
    if (isInnerChain(chain.name)) return void (chain.hasUnreadRules = true);
    // nft may leave out the comments that tell kube-proxy's rules from others.
    if (isServiceChain(chain.name)) return;
    const words = wordsOf(detached(line));
    this.#allowance.spend(1, words.length);
    chain.lines.push(words);
    if (words.at(-1) !== "{") return;
    // The rule jumps to a chain without a name, whose rules follow. No real name has a `#`.
    const name = `${chain.name.replace(/#\d+$/, "")}#${this.#chains.length}`;
    words.splice(-1, 1, name);
    this.#openChain(name);
  }

  #close(): void {
    if (this.#blocks.pop()?.kind !== "table") return;
    this.#isClosed = true;
    if (this.#isDormant) return;
    const sets = this.#steadySets();
    const allowance = new Allowance();
    const chains = this.#chains.map((chain) => parseChain(chain, sets, allowance));
    const table = pruned({
      ruleset: "nftables",
      family: NFT_FAMILIES[this.#family],
      name: this.#name,
      chains,
      ...(this.#family === "netdev" && { isOfLinks: true }),
    });
    if (table) this.tables.push(table);
  }

  /** A set that rules add to may hold the very packet by the time that it is looked up. */
  #steadySets(): Map<string, readonly Element[] | undefined> {
    const lines = this.#chains.flatMap((chain) => chain.lines);
    const changing = new Set(
      lines.flatMap((words) => words.filter((_, index) => /^(add|update|delete)$/.test(words[index - 1] ?? ""))),
    );
    const steady = [...this.#sets.values()].filter(
      ({ name, words }) => !changing.has(`@${name}`) && words.length <= MAX_SET_WORDS,
    );
    return new Map(steady.map(({ name, words }) => [`@${name}`, elementsOf(words)]));
  }
}

function addElements(set: OpenSet, line: string): void {
  set.isInElements = !line.endsWith("}");
  if (set.words.length > MAX_SET_WORDS) return;
  for (const word of wordsOf(detached(line.replace(/^elements = \{|\}$/g, "")))) set.words.push(word);
}

function parseChain(
  { name, lines, hasUnreadRules }: OpenChain,
  sets: ReadonlyMap<string, readonly Element[] | undefined>,
  allowance: Allowance,
): ParsedChain {
  if (hasUnreadRules) return { name, rules: UNREAD_RULES };
  const head = lines.find(([first]) => first === "type");
  const base = head && baseChain(head);
  const rules: ParsedRule[] = [...(base?.rules ?? [])];
  for (const words of lines) {
    if (words === head) continue;
    for (const rule of parseNFTRule(grouped(words), sets)) {
      allowance.spendOn(rule);
      rules.push(rule);
    }
  }
  return { name, ...base, rules };
}

function baseChain(words: readonly string[]): Omit<ParsedChain, "name"> {
  const [, type, hookName, devices = "", start = "", sign = "", offset = "0", policy] =
    BASE_CHAIN.exec(words.join(" ")) ?? [];
  const named = Object.entries(PRIORITIES).find(([name]) => name === start)?.[1];
  const priority = (named ?? Number(start)) + Number(sign + offset);
  const ofLinks = LINK_HOOKS.find(({ name }) => name === hookName);
  const hook = ofLinks?.hook ?? HOOKS.find((each) => each === hookName);
  if (!hook || !Number.isSafeInteger(priority)) throw malformed();
  const chain = { hook, priority, isNAT: type === "nat", dropsByDefault: policy === "drop", rules: [] };
  if (!ofLinks) return chain;
  const links = wordsOf(devices).filter((word) => !/^(devices?|[={},])$/.test(word));
  const elsewhere = is(ofLinks.link, links.map(unquoted), true);
  const rules: ParsedRule[] = [
    { text: asQuote(`hook ${ofLinks.name} ${devices.trim()}`), matches: [elsewhere], action: "accept" },
  ];
  return { ...chain, priority: ofLinks.shift + priority, rules };
}
