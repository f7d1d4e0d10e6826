// Follows a connection from a Service's frontend through kube-proxy's chains, in iptables and nftables alike.
import { getOrMake, unique } from "../../../../util/collections.ts";
import { type ReadFrontend, type ReadOutcome, UNKNOWN } from "./table.ts";

/**
 * - `jump` comes back to the next rule if its chain decides nothing, and `goto` does not.
 * - `goto` and `translate` pick one of their targets at random.
 * - `accept` ends the rules without a translation.
 */
export type Action =
  | { readonly type: "jump" | "goto" | "translate"; readonly targets: readonly string[] }
  | { readonly type: "reject" | "drop" | "accept" | "return" | "unknown" };

export interface Rule {
  /** Which connections it takes: all, a share by chance or by affinity, or those of the node itself and its pods. */
  readonly takes: "all" | "some" | "inside";
  readonly action: Action;
}

export const UNKNOWN_RULE: Rule = { takes: "all", action: { type: "unknown" } };

interface Walk extends ReadOutcome {
  readonly inside?: Walk;
  /** Set if the connections that are lost so far go back to the chain that has jumped here. */
  readonly returns?: boolean;
}

/** The kernel allows no longer way through the chains. */
const MAX_DEPTH = 16;
const ENDINGS = { reject: "rejected", drop: "dropped", accept: "lost" } as const;

export class Chains {
  readonly #rules = new Map<string, Rule[]>();
  readonly #walks = new Map<string, Walk>();

  add(chain: string, rule: Rule): void {
    getOrMake(this.#rules, chain, () => []).push(rule);
  }

  /** `refusal` is what the filter does with the connections that are not translated. */
  frontend(at: string, chain: string, action: Action, refusal?: ReadOutcome): ReadFrontend {
    const walk = this.#take(action, chain, 0);
    const isRefused = refusal !== undefined && walk.rest === "lost" && walk.to.length === 0;
    return { at, ...outcomeOf(isRefused ? refusal : walk), inside: walk.inside && outcomeOf(walk.inside) };
  }

  #take(action: Action, chain: string, depth: number): Walk {
    switch (action.type) {
      case "translate":
        return { to: action.targets };
      case "jump":
      case "goto":
        return merged(action.targets.map((target) => this.#enter(target, depth + 1)));
      case "return":
        return { to: [], rest: "lost", chain, returns: true };
      case "unknown":
        return { ...UNKNOWN, chain };
      default:
        return { to: [], rest: ENDINGS[action.type], chain };
    }
  }

  #enter(chain: string, depth: number): Walk {
    return getOrMake(this.#walks, chain, () => (depth > MAX_DEPTH ? UNKNOWN : this.#walk(chain, depth)));
  }

  #walk(chain: string, depth: number): Walk {
    const taken: Walk[] = [];
    let deadEnd = chain;
    for (const { takes, action } of this.#rules.get(chain) ?? []) {
      const walk = this.#take(action, chain, depth);
      const comesBack = action.type === "jump" && walk.returns === true;
      if (takes === "inside") taken.push({ to: [], inside: walk });
      else taken.push(comesBack ? { to: walk.to, inside: walk.inside } : walk);
      if (takes !== "all") continue;
      if (!comesBack) return merged(taken);
      deadEnd = walk.chain ?? chain;
    }
    return merged([...taken, { to: [], rest: "lost", chain: deadEnd, returns: true }]);
  }
}

function merged(walks: readonly Walk[]): Walk {
  const [first] = walks;
  if (first && walks.length === 1) return first;
  const to: string[] = [];
  let failure: Walk | undefined;
  let inside: Walk | undefined;
  for (const walk of walks) {
    for (const backend of walk.to) to.push(backend);
    if (walk.rest && (!failure || walk.rest === "unknown")) failure = walk;
    inside ??= walk.inside;
  }
  return { to: unique(to), rest: failure?.rest, chain: failure?.chain, returns: failure?.returns, inside };
}

function outcomeOf({ to, rest, chain }: ReadOutcome): ReadOutcome {
  return { to: unique(to).sort(), rest, chain };
}
