// Walks one packet through a node's filter chains, as netfilter does. Where a match may or may not hold, the walk goes
// both ways, and the packet's fate is unknown only if the ways end differently.
import { type IP, localScope } from "../../address/ip.ts";
import {
  type Change,
  type FilterChain,
  type FilterRule,
  type FilterTable,
  type Hook,
  type Match,
  PRIORITIES,
} from "../../resources/node-state/filter.ts";
import { getOrMake } from "../../util/collections.ts";
import {
  type Bits,
  either,
  exactly,
  familyOf,
  type FilteredPacket,
  isPastConntrack,
  isTranslated,
  type Marks,
  type Place,
} from "./filter-fields.ts";
import { meets } from "./filter-match.ts";

/** Where a packet is dropped or rejected. Without a rule, the chain's policy does it. */
export interface Stop {
  readonly table: FilterTable;
  readonly chain: FilterChain;
  readonly rule?: FilterRule;
}

/** A rule that may or may not apply. Without a match, what the rule does is unknown. */
export interface Doubt {
  readonly rule: FilterRule;
  readonly match?: Match;
}

export type Fate =
  | { readonly kind: "passes" }
  | { readonly kind: "stopped"; readonly stop: Stop }
  | { readonly kind: "unknown"; readonly doubt: Doubt };

const HOOKS_OF: Record<FilteredPacket["path"], readonly Hook[]> = {
  forward: ["prerouting", "forward", "postrouting"],
  input: ["prerouting", "input"],
  output: ["output", "postrouting"],
};

/** kube-proxy's default. */
const MASQUERADE_BIT = 0x4000n;
/** The kernel refuses loops, but an edited snapshot can have one. */
const MAX_DEPTH = 200;
/** A chain is walked once for each set of marks with which it is entered, and this bounds those. */
const MAX_WALKS_OF_CHAIN = 64;

/** `addresses` are the node's own, if they are known. */
export function walkFilter(
  tables: readonly FilterTable[],
  packet: FilteredPacket,
  addresses: readonly IP[] | undefined,
): Fate {
  let marks: Marks = { mark: exactly(0), ctMark: exactly(0), untracked: exactly(0) };
  let hasMetProxy = false;
  let doubt: Doubt | undefined;
  for (const { table, chain, hook, priority } of baseChains(tables, packet)) {
    const place = { packet, addresses, hook, priority };
    // Only the first packet of a connection meets the chains of NAT.
    if (chain.isNAT && packet.reply) continue;
    if (chain.isNAT && hook !== "postrouting" && isTranslated(place) !== false) {
      // The first translation at a hook ends all of its chains of NAT. Of two at one priority, either may be that one.
      if (isTranslated(place)) continue;
      const ifFirst = new TableWalk(table, { ...place, priority: PRIORITIES.dstnat - 1 });
      const { stopped } = ifFirst.through(chain, marks);
      if (ifFirst.redirect) return { kind: "unknown", doubt: doubt ?? ifFirst.redirect };
      doubt ??= stopped?.doubt ?? (stopped?.stop.rule && { rule: stopped.stop.rule });
      continue;
    }
    if (isTranslated(place) !== false) {
      if (!hasMetProxy) marks = { ...marks, mark: markedByProxy(marks.mark, packet) };
      hasMetProxy = true;
    }
    const walk = new TableWalk(table, place);
    const { accepted, returned, stopped } = walk.through(chain, marks);
    // A redirected packet meets the later chains with another destination, or does not meet them.
    if (walk.redirect) return { kind: "unknown", doubt: doubt ?? walk.redirect };
    const byPolicy = chain.dropsByDefault && returned ? { stop: { table, chain }, doubt: returned.doubt } : undefined;
    const stop = surer(stopped, byPolicy);
    const pass = chain.dropsByDefault ? accepted : joined(accepted, returned);
    if (stop && !pass) return { kind: "stopped", stop: stop.stop };
    // A later chain may still drop it for sure, as an accept holds only for its own chain.
    if (stop) doubt ??= stop.doubt ?? pass?.doubt;
    marks = pass?.marks ?? marks;
  }
  return doubt ? { kind: "unknown", doubt } : { kind: "passes" };
}

interface BaseChain extends Pick<Place, "hook" | "priority"> {
  readonly table: FilterTable;
  readonly chain: FilterChain;
}

function baseChains(tables: readonly FilterTable[], packet: FilteredPacket): BaseChain[] {
  const ofFamily = tables.filter(({ family }) => family === undefined || family === familyOf(packet));
  return HOOKS_OF[packet.path].flatMap((hook) =>
    ofFamily
      .flatMap((table) =>
        table.chains
          .filter((chain) => chain.hook === hook)
          .map((chain) => ({ table, chain, hook, priority: chain.priority ?? 0 })),
      )
      .sort((a, b) => a.priority - b.priority),
  );
}

function markedByProxy(mark: Bits, { isMarked }: FilteredPacket): Bits {
  const marked = { value: mark.value | MASQUERADE_BIT, unknown: mark.unknown & ~MASQUERADE_BIT };
  if (isMarked === undefined) return either(mark, marked);
  return isMarked ? marked : mark;
}

/** One way through a chain. The way on which no doubtful rule applies has no doubt, and any other names such a rule. */
interface Way {
  readonly doubt?: Doubt;
}

interface OpenWay extends Way {
  readonly marks: Marks;
}

interface StoppedWay extends Way {
  readonly stop: Stop;
}

/** The ways in which a chain or a rule can end. Those that end alike are merged, which keeps the walk linear. */
interface Endings {
  readonly accepted?: OpenWay;
  readonly stopped?: StoppedWay;
  readonly returned?: OpenWay;
  /** Only for a rule: on to the next one. */
  readonly continued?: OpenWay;
}

/** The walk from one base chain through the chains of its table. */
class TableWalk {
  /** The first rule on the walk that may have sent the packet elsewhere. */
  redirect: Doubt | undefined;
  readonly #table: FilterTable;
  readonly #place: Place;
  readonly #chains: ReadonlyMap<string, FilterChain>;
  /** By the marks with which the chain was entered. */
  readonly #endings = new Map<FilterChain, Map<string, Endings>>();
  readonly #callers = new Set<FilterChain>();

  constructor(table: FilterTable, place: Place) {
    this.#table = table;
    this.#place = place;
    this.#chains = new Map(table.chains.map((chain) => [chain.name, chain]));
  }

  through(chain: FilterChain, marks: Marks): Endings {
    this.#callers.add(chain);
    let { accepted, stopped, returned }: Endings = {};
    let way: OpenWay | undefined = { marks };
    for (const rule of chain.rules) {
      if (!way) break;
      const test = this.#test(rule, way.marks);
      if (test === false) continue;
      const doubt: Doubt | undefined = test === true ? way.doubt : test;
      const endings = this.#apply(rule, chain, way.marks);
      accepted = joined(accepted, doubted(endings.accepted, doubt));
      stopped = surer(stopped, doubted(endings.stopped, doubt));
      returned = joined(returned, doubted(endings.returned, doubt));
      way = joined(test === true ? undefined : way, doubted(endings.continued, doubt));
    }
    this.#callers.delete(chain);
    return { accepted, stopped, returned: joined(returned, way) };
  }

  #test(rule: FilterRule, marks: Marks): boolean | Doubt {
    let doubt: Doubt | undefined;
    for (const match of rule.matches) {
      const truth = meets(match, this.#place, marks);
      if (truth === false) return false;
      if (truth === undefined) doubt ??= { rule, match };
    }
    return doubt ?? true;
  }

  #apply(rule: FilterRule, chain: FilterChain, before: Marks): Endings {
    const marks = rule.changes.reduce((sum, change) => changed(sum, change, this.#place), before);
    const stop = { table: this.#table, chain, rule };
    switch (this.#escapesNAT(rule) || this.#losesReplies(rule) ? "unknown" : rule.action) {
      case "continue":
        return { continued: { marks } };
      case "accept":
        return { accepted: { marks } };
      case "return":
        return { returned: { marks } };
      case "drop":
      case "reject":
        return { stopped: { stop } };
      case "policy":
        // The walk is about a packet that the network policies allow, so this way is not taken.
        return {};
      case "services":
        return this.#place.packet.translatedFrom ? { accepted: { marks } } : { continued: { marks } };
      case "jump":
      case "goto": {
        const endings = this.#call(rule.target ?? "", marks);
        if (!endings) break;
        return rule.action === "goto" ? endings : { ...endings, returned: undefined, continued: endings.returned };
      }
      case "redirect":
        this.redirect ??= { rule };
        break;
      case "unknown":
        break;
    }
    const doubt = { rule };
    return { continued: { marks, doubt }, accepted: { marks, doubt }, stopped: { stop, doubt } };
  }

  /** A packet that is not tracked is not translated either. That is on purpose where the node itself has the Service's address. */
  #escapesNAT({ changes }: FilterRule): boolean {
    const { packet, addresses } = this.#place;
    const dialled = packet.translatedFrom?.ip;
    if (!dialled || !changes.some((change) => change.of === "untracked")) return false;
    return !addresses?.some(({ text }) => text === dialled.text);
  }

  /** The replies go to the new source, and may not come back if that is not the node's own. */
  #losesReplies({ newSource }: FilterRule): boolean {
    if (!newSource || localScope(newSource) !== undefined) return false;
    return this.#place.addresses?.every(({ text }) => text !== newSource.text) ?? false;
  }

  /** It gives nothing if the chain cannot be followed. */
  #call(name: string, marks: Marks): Endings | undefined {
    const chain = this.#chains.get(name);
    if (!chain || this.#callers.has(chain) || this.#callers.size > MAX_DEPTH) return undefined;
    const known = getOrMake(this.#endings, chain, () => new Map<string, Endings>());
    const key = [marks.mark, marks.ctMark, marks.untracked].map(({ value, unknown }) => `${value}/${unknown}`).join();
    if (!known.has(key) && known.size >= MAX_WALKS_OF_CHAIN) return undefined;
    return getOrMake(known, key, () => this.through(chain, marks));
  }
}

function doubted<T extends Way>(way: T | undefined, doubt: Doubt | undefined): T | undefined {
  return way && doubt && !way.doubt ? { ...way, doubt } : way;
}

function surer<T extends Way>(a: T | undefined, b: T | undefined): T | undefined {
  return !a || (a.doubt && b && !b.doubt) ? b : a;
}

function joined(a: OpenWay | undefined, b: OpenWay | undefined): OpenWay | undefined {
  if (!a || !b) return a ?? b;
  const marks = {
    mark: either(a.marks.mark, b.marks.mark),
    ctMark: either(a.marks.ctMark, b.marks.ctMark),
    untracked: either(a.marks.untracked, b.marks.untracked),
  };
  return { marks, doubt: surer(a, b)?.doubt };
}

function changed(marks: Marks, { of, keep, copy, flip, blur }: Change, place: Place): Marks {
  if (of === "untracked" && isPastConntrack(place)) return marks;
  const mask = (bits = 0): bigint => BigInt(bits >>> 0);
  const [own, other] = [marks[of], of === "mark" ? marks.ctMark : marks.mark];
  const unknown = (own.unknown & mask(keep)) | (other.unknown & mask(copy)) | mask(blur);
  const value = (own.value & mask(keep)) ^ (other.value & mask(copy)) ^ mask(flip);
  const bits = { value: value & ~unknown, unknown };
  // Without a connection, a rule that reads or writes the connection's mark may do nothing.
  const mayLackConnection = !isPastConntrack(place) || (marks.untracked.value | marks.untracked.unknown) !== 0n;
  const needsConnection = of === "ctMark" || copy !== undefined;
  return { ...marks, [of]: needsConnection && mayLackConnection ? either(own, bits) : bits };
}
