// How Linux finds the route for a packet: policy rules choose the tables, and in each the longest prefix wins.
import { CIDRMap } from "../../address/cidr-map.ts";
import { contains } from "../../address/cidr.ts";
import type { IP } from "../../address/ip.ts";
import { parseCIDROrIP } from "../../address/span.ts";
import type { KernelRoute, NodeNetwork, PolicyRule } from "../../resources/node-state/network.ts";
import { getOrMake } from "../../util/collections.ts";

/** One way in which the search for a route can end. */
export interface Choice {
  /** Absent if there is none, or if the rule itself turns the packet away. */
  readonly route?: KernelRoute;
  /** The policy rule that has led there, if the node has shown its rules. */
  readonly rule?: PolicyRule;
}

export interface RouteSearch {
  /** Where it ends for a packet that no rule singles out by something unknown, such as a mark. */
  readonly usual: Choice;
  /** Where else it may end. */
  readonly others: readonly Choice[];
}

const MAIN = "main";

export class RoutingTables {
  readonly #network: NodeNetwork;
  readonly #tables = new Map<string, CIDRMap<KernelRoute>>();

  constructor(network: NodeNetwork) {
    this.#network = network;
    // Of equal prefixes, the lowest metric wins, and then the first. So that one is stored last.
    for (const route of network.routes.toSorted((a, b) => (a.metric ?? 0) - (b.metric ?? 0)).reverse()) {
      getOrMake(this.#tables, route.table ?? MAIN, () => new CIDRMap()).set(route.cidr, route);
    }
  }

  search(destination: IP, source?: IP): RouteSearch {
    const rules = this.#network.rules[destination.family];
    if (rules.length > 0) return this.#byRules(rules, destination, source);
    // Without the rules, any other table that has a route may come first.
    const others = [...this.#tables.keys()].filter((table) => table !== MAIN);
    return {
      usual: { route: this.#best(MAIN, destination) },
      others: others.map((table) => ({ route: this.#best(table, destination) })).filter(({ route }) => route),
    };
  }

  #byRules(rules: readonly PolicyRule[], destination: IP, source: IP | undefined): RouteSearch {
    const others: Choice[] = [];
    // A packet that one of these would match has already found its route.
    const settled = new Set<string>();
    let resumeAt = 0;
    for (const rule of rules) {
      const parsed = parsedRule(rule);
      const matches =
        rule.priority < resumeAt || settled.has(parsed.selector) ? false : ruleMatches(parsed, destination, source);
      if (matches === false) continue;
      if (parsed.goto !== undefined && matches === true) resumeAt = parsed.goto;
      const choice = this.#choiceBy(rule, parsed, destination);
      if (!choice) continue;
      if (matches === true) return { usual: choice, others };
      others.push(choice);
      settled.add(parsed.selector);
    }
    return { usual: {}, others };
  }

  #choiceBy(rule: PolicyRule, { table, refuses, suppressedLength }: ParsedRule, destination: IP): Choice | undefined {
    if (refuses) return { rule };
    const route = table === undefined ? undefined : this.#best(table, destination);
    return route && route.cidr.length > suppressedLength ? { route, rule } : undefined;
  }

  #best(table: string, destination: IP): KernelRoute | undefined {
    const [best] =
      this.#tables
        .get(table)
        ?.containing(destination)
        .sort((a, b) => b.cidr.length - a.cidr.length) ?? [];
    return best?.type === "throw" ? undefined : best;
  }
}

interface ParsedRule {
  /** All that stands before its action. */
  readonly selector: string;
  readonly isNegated: boolean;
  readonly from: string;
  readonly to: string;
  /** The further conditions, such as `fwmark 0x80/0x80`. */
  readonly rest: string;
  readonly table?: string;
  readonly goto?: number;
  readonly refuses: boolean;
  /** It passes over a route whose prefix is no longer than this. */
  readonly suppressedLength: number;
}

const parsedRules = new Map<string, ParsedRule>();

function parsedRule({ text }: PolicyRule): ParsedRule {
  return getOrMake(parsedRules, text, () => {
    const [selector = ""] = text.split(/ (?:lookup|goto|blackhole|unreachable|prohibit|nop)\b/);
    const action = text.slice(selector.length);
    const [, not, from = "all", to = "all", rest = ""] =
      /^(not )?(?:from (\S+))?(?: to (\S+))?(.*)$/.exec(selector) ?? [];
    const goto = / goto (\d+)/.exec(action)?.[1];
    return {
      selector,
      isNegated: not !== undefined,
      from,
      to,
      rest: rest.trim(),
      table: / lookup (\S+)/.exec(action)?.[1],
      goto: goto === undefined ? undefined : Number(goto),
      refuses: /^ (blackhole|unreachable|prohibit)\b/.test(action),
      suppressedLength: Number(/ suppress_prefixlength (\d+)/.exec(action)?.[1] ?? -1),
    };
  });
}

/** Undefined if that depends on something other than the two addresses. */
function ruleMatches(
  { isNegated, from, to, rest }: ParsedRule,
  destination: IP,
  source: IP | undefined,
): boolean | undefined {
  // This is how a VPN takes all packets but its own, which it marks.
  if (isNegated && from === "all" && to === "all" && /^fwmark \S+$/.test(rest)) return true;
  const parts = [holds(from, source), holds(to, destination), rest === "" ? true : undefined];
  if (parts.includes(false)) return isNegated;
  return parts.includes(undefined) ? undefined : !isNegated;
}

function holds(range: string, ip: IP | undefined): boolean | undefined {
  if (range === "all") return true;
  const cidr = parseCIDROrIP(range);
  return cidr && ip && contains(cidr, ip);
}
