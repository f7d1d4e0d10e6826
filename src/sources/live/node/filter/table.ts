// Cuts a parsed table down to what can decide the fate of a packet.
import { isClusterNATTable, withStandIns } from "./cluster-chains.ts";
import { malformed, type ParsedChain, type ParsedRule, type ParsedTable, Unreadable } from "./parsed.ts";

/** A run keeps the tables of all nodes, so one table may have only so many rules, and so many values in them. */
const MAX_RULES = 50_000;
const MAX_VALUES = 500_000;

/** Counts what a parser keeps of one table. */
export class Allowance {
  #rules = 0;
  #values = 0;

  spend(rules: number, values = 0): void {
    this.#rules += rules;
    this.#values += values;
    if (this.#rules > MAX_RULES || this.#values > MAX_VALUES) throw new Unreadable("has too many rules");
  }

  spendOn({ matches }: ParsedRule): void {
    const values = matches.reduce((sum, match) => sum + (match.values?.length ?? 0), 0);
    this.spend(1, values);
  }
}

/** It gives nothing for a table that lets every packet pass untouched. */
export function pruned(table: ParsedTable): ParsedTable | undefined {
  const foreign = table.chains.filter(({ isNAT }) => !isNAT || !isClusterNATTable(table.name));
  const chains = withStandIns(foreign).map((chain) => ({ ...chain, rules: chain.rules.filter(hasEffect) }));
  const byName = new Map<string, ParsedChain>(chains.map((chain) => [chain.name, chain]));
  const reached = new Set<ParsedChain>(
    chains.filter(({ hook, rules, dropsByDefault }) => hook && (rules.length > 0 || dropsByDefault)),
  );
  // A loop over a set also visits what is added meanwhile.
  for (const { rules } of reached) {
    for (const { target } of rules) {
      if (target === undefined) continue;
      const chain = byName.get(target);
      if (!chain) throw malformed();
      reached.add(chain);
    }
  }
  return reached.size > 0 ? { ...table, chains: [...reached] } : undefined;
}

function hasEffect({ action, changes = [] }: ParsedRule): boolean {
  return action !== "continue" || changes.length > 0;
}
