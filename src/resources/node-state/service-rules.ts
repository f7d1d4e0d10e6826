// Where a node sends the connections to Services, whichever program has written its rules.
import { type IP, socketText } from "../../address/ip.ts";
import { sameList } from "../../util/collections.ts";
import { optionalGap } from "../shapes/gap.ts";
import { converted, optional } from "../shapes/modifiers.ts";
import { choice, requiredText, text } from "../shapes/scalars.ts";
import type { Value } from "../shapes/shape.ts";
import { list, object } from "../shapes/structures.ts";

/** Such as `10.96.0.10:53/UDP`. A node port has no IP, and is written `*:30080/TCP`. */
export function frontendText(ip: IP | undefined, port: number, protocol: string): string {
  return `${ip ? socketText(ip, port) : `*:${port}`}/${protocol}`;
}

/** Older releases of Cilium keep one frontend for all the protocols of a port. */
export const ANY_PROTOCOL = "ANY";

const outcomeFields = {
  /** The backends that get connections, as `socketText` writes them and in order of their text. */
  to: list(requiredText),
  /** What becomes of the connections that get to none. They are `lost` if they leave the rules untranslated. */
  rest: optional(choice(["rejected", "dropped", "lost", "unknown"], "an outcome")),
  /** The chain in which that happens. */
  chain: text,
};
const outcome = object(outcomeFields);
export type Outcome = Value<typeof outcome>;

const frontend = object({
  /** As `frontendText` writes it. */
  at: requiredText,
  ...outcomeFields,
  /** Set if the node itself and its pods fare otherwise, as they do under the external traffic policy Local. */
  inside: optional(outcome),
});
export type Frontend = Value<typeof frontend>;

/** A link that is missing between a hook of the kernel and the rules. */
const cut = object({
  /** Whose connections it concerns. `pods` includes the clients on other machines. */
  of: choice(["pods", "node", "node ports"], "a kind of client"),
  from: requiredText,
  to: requiredText,
});
export type Cut = Value<typeof cut>;

const ruleset = choice(["iptables-nft", "iptables-legacy", "nftables", "ipvs", "cilium"], "a ruleset");
const family = choice(["IPv4", "IPv6"], "a family");

/** What one ruleset holds for the Services of one family. */
const serviceTable = object({
  ruleset,
  family,
  cuts: list(cut),
  frontends: converted(list(frontend), sortedAndShared),
});
export type ServiceTable = Value<typeof serviceTable>;

/** The code is `unknown-fact` for an output that was not understood. */
const unreadGap = object({
  code: choice(["forbidden", "failed", "not-applicable", "unknown-fact"], "a code"),
  reason: requiredText,
});

export const serviceRules = object({
  tables: list(serviceTable),
  /** The rulesets that could not be read or understood, and that may hold further tables. */
  unread: list(object({ ruleset, family: optional(family), gap: unreadGap })),
  /** Why nothing at all is known of the rules. */
  gap: optionalGap,
});
export type ServiceRules = Value<typeof serviceRules>;

/** A binary search, as an index for each of 1,000 nodes would take more memory than their frontends do. */
export function frontendAt({ frontends }: ServiceTable, at: string): Frontend | undefined {
  let [low, high] = [0, frontends.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((frontends[middle]?.at ?? at) < at) low = middle + 1;
    else high = middle;
  }
  return frontends[low]?.at === at ? frontends[low] : undefined;
}

const MAX_REMEMBERED = 200_000;
const latestFrontends = new Map<string, Frontend>();

/** Nearly all frontends are equal on every node, so each is kept in memory only once. */
function sortedAndShared(frontends: readonly Frontend[]): readonly Frontend[] {
  if (latestFrontends.size > MAX_REMEMBERED) latestFrontends.clear();
  const shared = frontends.map((each) => {
    const known = latestFrontends.get(each.at);
    if (known && isSameOutcome(known, each) && isSameOutcome(known.inside, each.inside)) return known;
    latestFrontends.set(each.at, each);
    return each;
  });
  return shared.sort((a, b) => (a.at < b.at ? -1 : Number(a.at > b.at)));
}

function isSameOutcome(a: Outcome | undefined, b: Outcome | undefined): boolean {
  return a && b ? a.rest === b.rest && a.chain === b.chain && sameList(a.to, b.to) : a === b;
}
