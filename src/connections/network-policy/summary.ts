// A pod's rules in words, for its explanation.
import { type Guard, guardOf, hear } from "../../facts/policies/guard.ts";
import { appliedIn } from "../../facts/policies/tiers.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { peerText, portsText } from "../../replay/policy/conditions.ts";
import { matchesRule } from "../../replay/policy/decide.ts";
import type { Policy, Rule } from "../../replay/policy/model.ts";
import type { Pod } from "../../resources/core/pod.ts";
import type { Direction } from "../../resources/policies/policy.ts";
import { listed } from "../../util/words.ts";
import { undecided, type Unknown } from "../fault.ts";
import { objectNames } from "../object-names.ts";
import { unenforced, unjudgedSide } from "./side.ts";

/** A pod's rules for one direction, in the order in which they are tried. */
export interface RuleSummary {
  readonly lines: readonly string[];
  /** The policies that they come from, and who enforces those, as a clause. */
  readonly because: string;
  readonly isSure: boolean;
}

export function summaryOf(pod: Pod, direction: Direction, cluster: Snapshot): RuleSummary | Unknown {
  const guard = guardOf(pod, direction, cluster);
  const unread = unjudgedSide(pod, guard, cluster).faults?.find(Boolean);
  if (guard.isOpen) {
    const none = pod.hostNetwork ? "no policy selects a pod with hostNetwork" : `no policy selects it for ${direction}`;
    if (unread) return undecided("network-policy", unread.because);
    return { lines: [EVERYONE], because: unenforced(guard)[0] ?? none, isSure: true };
  }
  const [{ tiers, isAudited }] = guard.readings;
  const applied = appliedIn(tiers);
  const doubt =
    unread ?? applied.find((each) => each.doubt)?.doubt ?? (guard.readings.length > 1 ? guard.whyUnsure : undefined);
  const clauses = [
    selectingText(guard),
    ...(isAudited ? ["policy-audit-mode only logs what they deny"] : []),
    ...unenforced(guard),
  ];
  return {
    lines: linesOf(pod, guard, cluster),
    because: [...clauses, ...(doubt ? [doubt.because] : [])].join("; "),
    isSure: !doubt,
  };
}

/** It ends where nothing further can be reached: at a rule for everything, or at a tier that denies all the rest. */
function linesOf(pod: Pod, guard: Guard, cluster: Snapshot): string[] {
  const [reading] = guard.readings;
  const { traffic } = hear(
    reading,
    guard.direction,
    { subject: { pod, ip: pod.podIP?.ip }, peer: { isAnyone: true } },
    cluster,
  );
  const sourceOf = ({ object }: Policy): string => (guard.policies.length > 1 ? `, by ${object.name}` : "");
  const lines: string[] = [];
  let hasAllowed = false;
  let hasNarrowed = false;
  for (const { name, ranks, denies } of reading.tiers) {
    const all = ranks
      .flat()
      .flatMap(({ rules, policy }) => rules.map((rule) => ({ rule, policy, match: matchesRule(rule, traffic) })));
    const end = all.findIndex(({ match }) => match === true);
    const heard = all.slice(0, end < 0 ? undefined : end + 1).filter(({ match }) => match !== false);
    const last = end < 0 ? undefined : heard.at(-1)?.rule.action;
    lines.push(...heard.map(({ rule, policy }) => ruleText(rule) + sourceOf(policy)));
    hasAllowed ||= heard.some(({ rule }) => rule.action === "allow");

    const isolates = denies === "always" || (denies === "if isolated" && ranks.flat().some((each) => each.isolates));
    const isClosed = last === undefined ? isolates : last !== "pass";
    if (!isClosed) continue;
    if (last === "allow" || !heard.some(({ rule }) => rule.action === "pass")) {
      return hasAllowed ? [...lines, ...(last === undefined ? ["nobody else"] : [])] : ["nobody"];
    }
    if (last === undefined) lines.push(`denied: anyone else, by the tier ${name}`);
    hasNarrowed = true;
  }
  if (hasNarrowed) return [...lines, "whoever was left to the next tier"];
  return lines.length > 0 ? [...lines, "anyone else"] : [EVERYONE];
}

const EVERYONE = "anyone, at every port";

function ruleText(rule: Rule): string {
  const lead = { allow: "", deny: "denied: ", pass: "left to the next tier: " }[rule.action];
  const proviso = rule.proviso ? `, but ${rule.proviso.because}` : "";
  return `${lead}${listed(rule.peers.map(peerText))}, at ${portsText(rule)}${proviso}`;
}

function selectingText({ policies, direction, readings: [{ tiers }] }: Guard): string {
  if (policies.length === 0) return 'Cilium has enable-policy "always"';
  const ownNode =
    direction === "ingress" && tiers.some(({ admitsOwnNode }) => admitsOwnNode)
      ? ", and its own node gets in without a rule"
      : "";
  return `${objectNames(policies)} ${policies.length === 1 ? "selects" : "select"} it${ownNode}`;
}
