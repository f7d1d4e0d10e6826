// Reads the tables and chains that iptables-save prints.
import type { Family } from "../../../../address/ip.ts";
import { HOOKS, PRIORITIES } from "../../../../resources/node-state/filter.ts";
import {
  asPolicyIfCalicos,
  isClusterNATChain,
  isInnerChain,
  isServiceRule,
  pastClusterNAT,
  UNREAD_RULES,
} from "./cluster-chains.ts";
import { parseIPTablesRule } from "./iptables-rule.ts";
import { detached, malformed, type ParsedChain, type ParsedRule, type ParsedTable, Unreadable } from "./parsed.ts";
import { Allowance, pruned } from "./table.ts";

const TABLES = ["raw", "mangle", "nat", "filter", "security"] as const;
const CHAIN_LINE = /^:(\S+) (ACCEPT|DROP|-)( \[\d+:\d+\])?$/;

interface OpenTable {
  readonly name: (typeof TABLES)[number];
  readonly chains: Map<string, ParsedChain & { readonly rules: ParsedRule[] }>;
  /** The chains whose rules were passed over. */
  readonly unread: Set<string>;
  readonly allowance: Allowance;
}

export class IPTablesParser {
  readonly tables: ParsedTable[] = [];
  readonly #ruleset: ParsedTable["ruleset"];
  readonly #family: Family;
  #table: OpenTable | undefined;

  constructor(ruleset: ParsedTable["ruleset"], family: Family) {
    this.#ruleset = ruleset;
    this.#family = family;
  }

  line(line: string): void {
    const table = this.#table;
    if (line === "COMMIT") this.#commit();
    else if (line === "" || line.startsWith("#")) return;
    else if (!table) this.#table = opened(line);
    // Nearly all lines of a large ruleset are kube-proxy's in `nat`.
    else if (table.name === "nat" && isClusterNATChain(line.slice(line.startsWith(":") ? 1 : "-A ".length))) return;
    else if (line.startsWith("-A ")) addRule(table, line, this.#family);
    else addChain(table, line);
  }

  end(): void {
    if (this.#table) throw new Unreadable("is cut off");
  }

  #commit(): void {
    const open = this.#table;
    if (!open) throw malformed();
    this.#table = undefined;
    const chains = [...open.chains.values()].map((chain) =>
      open.unread.has(chain.name) ? { ...chain, rules: UNREAD_RULES } : chain,
    );
    const table = pruned({ ruleset: this.#ruleset, family: this.#family, name: open.name, chains });
    if (table) this.tables.push(table);
  }
}

function opened(line: string): OpenTable {
  const name = TABLES.find((each) => line === `*${each}`);
  if (!name) throw malformed();
  return { name, chains: new Map(), unread: new Set(), allowance: new Allowance() };
}

function addChain({ name: table, chains, allowance }: OpenTable, line: string): void {
  const [, name, policy] = CHAIN_LINE.exec(detached(line)) ?? [];
  if (name === undefined || chains.has(name)) throw malformed();
  allowance.spend(0, 1);
  if (policy === "-") return void chains.set(name, { name, rules: [] });
  const hook = HOOKS.find((each) => each.toUpperCase() === name);
  if (!hook) throw malformed();
  const step = table !== "nat" ? table : hook === "prerouting" || hook === "output" ? "dstnat" : "srcnat";
  const chain = { name, hook, priority: PRIORITIES[step], dropsByDefault: policy === "DROP", rules: [] };
  chains.set(name, table === "nat" ? { ...chain, isNAT: true } : chain);
}

function addRule({ name: table, chains, unread, allowance }: OpenTable, line: string, family: Family): void {
  const nameEnd = line.indexOf(" ", "-A ".length);
  const chain = chains.get(line.slice("-A ".length, nameEnd < 0 ? undefined : nameEnd));
  if (!chain) throw malformed();
  if (isInnerChain(chain.name)) return void unread.add(chain.name);
  if (isServiceRule(chain.name, line)) return;
  const isNAT = table === "nat";
  const isChain = (name: string): boolean => chains.has(name) || (isNAT && isClusterNATChain(name));
  const rule = parseIPTablesRule(detached(line), family, isChain);
  allowance.spendOn(rule);
  chain.rules.push(isNAT ? pastClusterNAT(rule) : asPolicyIfCalicos(rule, line));
}
