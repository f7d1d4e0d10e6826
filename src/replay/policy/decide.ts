// Decides one side of a connection. The answer and its explanation both come from here, and so cannot disagree.
import { flatMap } from "../../util/collections.ts";
import type { Applied, Party, Peer, PortRange, Rule, Tier, Traffic } from "./model.ts";
import { PROTOCOLS } from "./model.ts";
import { allOf, anyOf, both, type Doubt, type Match, negated } from "./selector.ts";

/** One way in which the walk through the tiers can end. With a doubt, it ends there only if that turns out so. */
export type Ending = { readonly isAllowed: boolean; readonly doubt?: Doubt } & (
  | { readonly by: "rule"; readonly tier: Tier; readonly applied: Applied; readonly rule: Rule }
  | { readonly by: "isolation"; readonly tier: Tier; readonly isolating: readonly Applied[] }
  | { readonly by: "own node" | "default" }
);

export interface Decision {
  readonly outcome: "allowed" | "denied" | "unknown";
  /** Where it ends if every doubt comes to nothing. */
  readonly ending: Ending;
  /** All the ways in which it can end, with that one last. */
  readonly endings: readonly Ending[];
  /** Why the outcome is unknown. */
  readonly doubt?: Doubt;
}

/** The doubt of a rule that is for some peers, where the peer stands for anyone. */
export const DEPENDS_ON_PEER: Doubt = { because: "it depends on the peer" };

export function decide(tiers: readonly Tier[], traffic: Traffic): Decision {
  const endings: Ending[] = [];
  const doubts: Doubt[] = [];
  for (const tier of tiers) {
    const walk = throughTier(tier, traffic);
    endings.push(...walk.endings);
    doubts.push(...walk.doubts);
    const last = endings.at(-1);
    if (last && !walk.mayGoOn) return decisionAmong(endings, last, doubts);
  }
  const byDefault: Ending = { by: "default", isAllowed: true };
  return decisionAmong([...endings, byDefault], byDefault, doubts);
}

function decisionAmong(endings: readonly Ending[], ending: Ending, doubts: readonly Doubt[]): Decision {
  const contrary = endings.find(({ isAllowed }) => isAllowed !== ending.isAllowed);
  if (!contrary) return { outcome: ending.isAllowed ? "allowed" : "denied", ending, endings };
  return { outcome: "unknown", ending, endings, doubt: contrary.doubt ?? doubts[0] };
}

interface Walk {
  readonly endings: readonly Ending[];
  /** Why the walk can take more than one way. */
  readonly doubts: readonly Doubt[];
  /** Whether the next tier may get the connection. */
  readonly mayGoOn: boolean;
}

function throughTier(tier: Tier, traffic: Traffic): Walk {
  if (tier.admitsOwnNode && traffic.direction === "ingress" && isOwnNode(traffic.peer, traffic)) {
    return { endings: [{ by: "own node", isAllowed: true }], doubts: [], mayGoOn: false };
  }
  const hits: Hit[] = [];
  const ties: Doubt[] = [];
  let isSettled = false;
  for (const rank of tier.ranks) {
    const ofRank = hitsIn(rank, traffic);
    if (ofRank.length === 0) continue;
    const sure = ofRank.filter(({ doubt }) => !doubt);
    hits.push(...ofRank);
    ties.push(...tieAmong(sure));
    isSettled = sure.length > 0;
    if (isSettled) break;
  }
  const isolation = isSettled ? undefined : isolationIn(tier, hits);
  const byRules = hits.filter(({ rule }) => rule.action !== "pass").map((hit) => endingAt(hit, tier));
  const endings = isolation ? [...byRules, isolation] : byRules;
  const isStopped = isSettled || (isolation !== undefined && !isolation.doubt);
  return {
    endings,
    doubts: [...ties, ...doubtsOf(hits), ...doubtsOf(endings)],
    mayGoOn: !isStopped || hits.some(({ rule }) => rule.action === "pass"),
  };
}

function endingAt({ applied, rule, doubt }: Hit, tier: Tier): Ending {
  return { by: "rule", tier, applied, rule, doubt, isAllowed: rule.action === "allow" };
}

function doubtsOf(some: readonly { readonly doubt?: Doubt }[]): Doubt[] {
  return some.map(({ doubt }) => doubt).filter((doubt) => doubt !== undefined);
}

/** A rule that matches, or may. */
interface Hit {
  readonly applied: Applied;
  readonly rule: Rule;
  readonly doubt?: Doubt;
  /** Whether it is sure to match if its policy applies. */
  readonly endsPolicy: boolean;
}

function hitsIn(rank: readonly Applied[], traffic: Traffic): Hit[] {
  const hits: Hit[] = [];
  for (const applied of rank) {
    for (const rule of applied.rules) {
      const match = matchesRule(rule, traffic);
      if (match === false) continue;
      hits.push({ applied, rule, doubt: match === true ? applied.doubt : match, endsPolicy: match === true });
      if (match === true) break;
    }
  }
  return hits;
}

function tieAmong([first, ...others]: readonly Hit[]): Doubt[] {
  const rival = others.find(({ rule }) => rule.action !== first?.rule.action);
  if (!first || !rival) return [];
  const names = `${first.applied.policy.object.name} and ${rival.applied.policy.object.name}`;
  return [{ because: `the policies ${names} disagree and have the same priority, so either may come first` }];
}

/** A policy with a rule that matches does not isolate against this connection, even if it is unsure whether it applies. */
function isolationIn(tier: Tier, hits: readonly Hit[]): Ending | undefined {
  if (tier.denies === "never") return undefined;
  const hasMatched = (applied: Applied): boolean => hits.some((hit) => hit.applied === applied && hit.endsPolicy);
  const possible = flatMap(tier.ranks, (rank) => rank).filter((applied) => applied.isolates && !hasMatched(applied));
  const sure = possible.filter(({ doubt }) => !doubt);
  const ending = { by: "isolation", tier, isAllowed: false } as const;
  if (sure.length > 0 || tier.denies === "always") return { ...ending, isolating: sure };
  return possible[0] && { ...ending, isolating: possible, doubt: possible[0].doubt };
}

export function isOwnNode(party: Party, { subject }: Traffic): boolean {
  const name = party.node?.name ?? party.pod?.nodeName;
  return party.type === "node" && name !== undefined && name === subject.pod?.nodeName;
}

export function matchesRule(rule: Rule, traffic: Traffic): Match {
  const atPort = matchesPorts(rule, traffic);
  if (atPort === false) return false;
  const ofPeer = matchesPeers(rule.peers, traffic.peer, traffic);
  if (ofPeer === false) return false;
  const ofSubject = rule.subjects ? matchesPeers(rule.subjects, traffic.subject, traffic) : true;
  return both(ofPeer, atPort, ofSubject, rule.proviso ?? true);
}

export function matchesPeers(peers: readonly Peer[], party: Party, traffic: Traffic): Match {
  return anyOf(peers, (peer) => allOf(peer, ({ holds }) => (party.isAnyone ? DEPENDS_ON_PEER : holds(party, traffic))));
}

export function matchesPorts({ ports, exceptPorts }: Rule, traffic: Traffic): Match {
  const holdsPort = (range: PortRange): Match => matchesRange(range, traffic);
  const match = anyOf(ports, holdsPort);
  return exceptPorts ? both(match, negated(anyOf(exceptPorts, holdsPort))) : match;
}

export const NO_PORT: Doubt = { because: "it depends on the port, and none was given" };

function matchesRange({ protocols, first, last, name }: PortRange, traffic: Traffic): Match {
  const { port } = traffic;
  if (!port) return (protocols.length === PROTOCOLS.length && (first ?? name) === undefined) || NO_PORT;
  if (!protocols.includes(port.protocol)) return false;
  if (name === undefined) return first === undefined || (first <= port.number && port.number <= (last ?? first));

  const { type, pod, isAnyone } = destinationOf(traffic);
  if (isAnyone) return DEPENDS_ON_PEER;
  const declared = type === "pod" ? (pod?.ports.declared ?? []) : [];
  return declared.some((each) => each.name === name && each.number === port.number && each.protocol === port.protocol);
}

export function destinationOf({ direction, subject, peer }: Traffic): Party {
  return direction === "ingress" ? subject : peer;
}
