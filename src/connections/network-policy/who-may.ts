// Which clients a pod's policies let in at one port.
import { type Hearing } from "../../facts/policies/guard.ts";
import { appliedIn } from "../../facts/policies/tiers.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { peerText } from "../../replay/policy/conditions.ts";
import { type Decision, DEPENDS_ON_PEER, type Ending, matchesRule, NO_PORT } from "../../replay/policy/decide.ts";
import type { Peer, Rule } from "../../replay/policy/model.ts";
import type { Doubt } from "../../replay/policy/selector.ts";
import { unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { fateOfSample, fatesOfStrangers } from "./sample-peer.ts";

/** A rule, with one of its peers. */
interface Named {
  readonly rule: Rule;
  readonly peer: Peer;
}

/** Who gets in, where `hearing` is for anyone. Undefined if it is not sure that any client does. */
export function whoMay(hearing: Hearing, cluster: Snapshot): string | undefined {
  const { reading, traffic, decision } = hearing;
  if (reading.isAudited || decision.outcome === "allowed") return "anyone";
  const applied = appliedIn(reading.tiers);
  const rules = applied.flatMap((each) => each.rules).filter((rule) => matchesRule(rule, traffic) !== false);
  const hasPass = rules.some(({ action }) => action === "pass");
  const getsIn = ({ rule, peer }: Named): boolean => {
    const isWhole = comesBeforeAnyDeny(rule, decision);
    const fate = isWhole && !hasPass ? undefined : fateOfSample(peer, hearing, cluster);
    return fate ? mayGetIn(fate) : isWhole;
  };
  const named = peersOf(rules.filter(({ action }) => action !== "deny")).filter(getsIn);

  const { inside, outside } = fatesOfStrangers(hearing, cluster);
  const namesRanges = named.some(({ peer }) => peer.some(({ ranges }) => ranges));
  const admitsPods = inside !== undefined && mayGetIn(inside);
  const admitsOutside = mayGetIn(outside) && !namesRanges;
  const isForAnyone = admitsPods && admitsOutside;
  const some = [
    ...named.map(({ rule, peer }) => peerText(peer) + (rule.proviso ? " for some requests" : "")),
    ...(admitsPods && named.length === 0 ? ["the cluster's pods"] : []),
    ...(admitsOutside ? ["clients outside the cluster"] : []),
  ];
  if (some.length === 0) return undefined;
  const allowed = isForAnyone ? "anyone" : listed(unique(some));

  // A deny is worth naming only where it can take something from those who were named.
  const earlier = isForAnyone || !named[0] ? rules : rules.slice(0, rules.indexOf(named[0].rule));
  const denied = peersOf(earlier.filter(({ action }) => action === "deny")).map(({ peer }) => peerText(peer));
  return denied.length > 0 ? `${allowed}, but not ${listed(unique(denied))}` : allowed;
}

function peersOf(rules: readonly Rule[]): Named[] {
  return rules.flatMap((rule) => rule.peers.filter((peer) => peer.length > 0).map((peer) => ({ rule, peer })));
}

/** Then all the peers of an allowing rule get in, and no client has to be made up. */
function comesBeforeAnyDeny(rule: Rule, { endings }: Decision): boolean {
  const ending = endings.find((each) => !each.isAllowed || (each.by === "rule" && each.rule === rule));
  return ending !== undefined && isOpening(ending);
}

/** A made-up client has no address, and a deny for some addresses does not keep all such clients out. */
function mayGetIn({ endings }: Decision): boolean {
  const isOnAddresses = (ending: Ending): boolean => {
    if (ending.by !== "rule" || !ending.doubt || ending.applied.doubt) return false;
    return ending.rule.peers.flat().some(({ aspect }) => aspect === "address");
  };
  const telling = endings.find((ending) => (ending.isAllowed ? isOpening(ending) : !isOnAddresses(ending)));
  return telling?.isAllowed === true;
}

function isOpening(ending: Ending): boolean {
  return ending.isAllowed && !realDoubtOf(ending);
}

/** A doubt that would remain if the client and the port were known. A rule that allows some requests does let a client in. */
export function realDoubtOf(ending: Ending): Doubt | undefined {
  if (ending.by !== "rule") return ending.doubt;
  const { applied, rule, isAllowed, doubt } = ending;
  const isOnRequests = isAllowed && applied.policy.flaws.length === 0;
  const ofMatch = [DEPENDS_ON_PEER, NO_PORT, rule.proviso].includes(doubt) ? undefined : doubt;
  return applied.doubt ?? (isOnRequests ? undefined : rule.proviso) ?? ofMatch;
}
