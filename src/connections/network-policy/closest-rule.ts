// The rule that comes closest to allowing a connection, and the one way in which it misses.
import type { Hearing } from "../../facts/policies/guard.ts";
import { CILIUM_LABELS, isDroppedByCilium, NAMESPACE_NAME_LABELS, partyOf } from "../../facts/policies/parties.ts";
import { dialectFor, policiesIn } from "../../facts/policies/policies.ts";
import { appliedIn } from "../../facts/policies/tiers.ts";
import { policyName } from "../../facts/policies/translation.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { peerText, portsText } from "../../replay/policy/conditions.ts";
import { destinationOf, matchesPeers, matchesPorts, matchesRule } from "../../replay/policy/decide.ts";
import type { Condition, Endpoint, Party, Peer, Policy, Port, Rule, Traffic } from "../../replay/policy/model.ts";
import { conjunctsOf, keysOf, type LabelSource, matches, requiredLabels } from "../../replay/policy/selector.ts";
import { labelTexts } from "../../resources/metadata.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { nearestWord } from "../../util/nearest-word.ts";
import { portText } from "../wording.ts";
import { roleOfPeer } from "./wording.ts";

/** What the user has dialled and from where, if policies see something else. */
export interface AsMeant {
  /** The Service's port and address. */
  readonly port?: Port;
  readonly peer?: Endpoint;
  /** Why the policy sees another peer, as a clause. */
  readonly because?: string;
}

export interface Closest {
  readonly sentence: string;
  /** Set if one change to the rule is surely what was meant. */
  readonly remedy?: string;
}

/** From the likeliest slip to the least likely. */
const SLIPS = ["Service's port", "other peer", "misspelling", "protocol", "port", "one condition"] as const;

interface Miss {
  readonly slip: (typeof SLIPS)[number];
  /** Completes "comes closest:". */
  readonly how: string;
  readonly remedy?: string;
}

interface Candidate {
  readonly policy: Policy;
  readonly rule: Rule;
}

export function closestRule(hearing: Hearing, meant: AsMeant, cluster: Snapshot): Closest | undefined {
  const { traffic, decision, reading } = hearing;
  const { ending } = decision;
  // Only a policy of this engine, in the tier that isolates, could have allowed it by selecting the pod.
  const wouldBeHeard = (policy: Policy): boolean =>
    ending.by === "isolation" &&
    policy.tier === ending.tier.name &&
    dialectFor(policy, reading.dialect) === reading.dialect;
  const others = policiesIn(traffic.subject.pod?.namespace, cluster).filter(wouldBeHeard);
  const ofNamespace = others.flatMap((policy) =>
    (policy.sides[traffic.direction]?.rules ?? []).map((rule) => ({ policy, rule })),
  );
  return closestAmong([
    ...heardRules(hearing).map((each) => ({ ...each, miss: missOf(each.rule, hearing, meant, cluster) })),
    ...ofNamespace.map((each) => ({ ...each, miss: misspeltSubject(each, traffic) })),
  ]);
}

/** The same for a port that is closed to every peer. */
export function closestToPort(hearing: Hearing, dialled: Port | undefined): Closest | undefined {
  const missing = heardRules(hearing).filter(({ rule }) => matchesPorts(rule, hearing.traffic) === false);
  return closestAmong(
    missing.map((each) => ({ ...each, miss: portMiss(each.rule, hearing.traffic, { port: dialled }) })),
  );
}

/** No rule of a later tier than the one that denies would have been heard. */
function heardRules({ reading: { tiers }, decision: { ending } }: Hearing): Candidate[] {
  const last = "tier" in ending ? tiers.indexOf(ending.tier) : tiers.length;
  const applied = appliedIn(tiers.slice(0, last + 1));
  const all = applied.flatMap(({ policy, rules }) => rules.map((rule) => ({ policy, rule })));
  return ending.by === "rule"
    ? all.slice(
        0,
        all.findIndex(({ rule }) => rule === ending.rule),
      )
    : all;
}

function closestAmong(candidates: readonly (Candidate & { readonly miss?: Miss })[]): Closest | undefined {
  const misses = candidates.flatMap(({ miss, ...each }) =>
    miss && each.rule.action === "allow" ? { ...each, ...miss } : [],
  );
  const [best] = misses.sort((a, b) => SLIPS.indexOf(a.slip) - SLIPS.indexOf(b.slip));
  if (!best) return undefined;
  const { policy, rule, how, remedy } = best;
  return {
    sentence: `${policyName(policy.object)} comes closest, in ${rule.field}: ${how}.`,
    remedy: remedy && `In ${qualifiedName(policy.object)}, ${remedy}.`,
  };
}

function missOf(rule: Rule, hearing: Hearing, meant: AsMeant, cluster: Snapshot): Miss | undefined {
  const { traffic } = hearing;
  if (rule.subjects && matchesPeers(rule.subjects, traffic.subject, traffic) === false) return undefined;
  const fitsPeer = matchesPeers(rule.peers, traffic.peer, traffic) !== false;
  const fitsPort = matchesPorts(rule, traffic) !== false;
  if (fitsPeer) return fitsPort ? undefined : portMiss(rule, traffic, meant);
  const ofOtherPeer = otherPeerMiss(rule, hearing, meant, cluster);
  if (ofOtherPeer || !fitsPort) return ofOtherPeer;
  const misses = rule.peers.flatMap((peer) => peerMiss(peer, traffic) ?? []);
  return misses.find(({ slip }) => slip === "misspelling") ?? misses[0];
}

function portMiss(rule: Rule, traffic: Traffic, meant: AsMeant): Miss | undefined {
  const { port } = traffic;
  if (!port || rule.ports.length === 0) return undefined;
  const wanted = portText(port.number, port.protocol);
  if (meant.port && matchesPorts(rule, { ...traffic, port: meant.port }) === true) {
    const written = portText(meant.port.number, meant.port.protocol);
    const isWrittenOut = rule.ports.some(({ first, last }) => first === meant.port?.number && last === first);
    return {
      slip: "Service's port",
      how: `it allows port ${written}, which is the port that the client dials. Policies see the pod's port, ${wanted}`,
      remedy: isWrittenOut ? `change port ${written} to ${wanted}` : undefined,
    };
  }
  const protocols = rule.ports.flatMap((range) => range.protocols);
  const other = protocols.find((protocol) => matchesPorts(rule, { ...traffic, port: { ...port, protocol } }) === true);
  if (other)
    return { slip: "protocol", how: `it allows port ${port.number} for ${other}, and not for ${port.protocol}` };
  const declared = destinationOf(traffic).pod?.ports.declared ?? [];
  const unknownName = rule.ports.find(({ name }) => name !== undefined && !declared.some((each) => each.name === name));
  const aside = unknownName ? `, and the pod has no port named ${unknownName.name ?? ""}` : "";
  return { slip: "port", how: `it allows only ${portsText(rule)}${aside}` };
}

/** The rule would match if the policy saw the peer that the user has in mind. */
function otherPeerMiss(rule: Rule, { reading, traffic }: Hearing, meant: AsMeant, cluster: Snapshot): Miss | undefined {
  if (!meant.peer || meant.because === undefined) return undefined;
  // A range that holds the backend too misses for another reason, which is that Cilium matches no pod by its address.
  const byAddress = { ...traffic.peer, isMatchedByAddress: true };
  if (byAddress.type === "pod" && matchesPeers(rule.peers, byAddress, traffic) === true) return undefined;
  const peer = partyOf(meant.peer, reading.dialect, cluster);
  const fitting = rule.peers.find((each) => matchesPeers([each], peer, traffic) === true);
  const fitsPort = [traffic.port, meant.port].some((port) => matchesPorts(rule, { ...traffic, port }) === true);
  return fitting && fitsPort
    ? { slip: "other peer", how: `it allows ${peerText(fitting)}, but ${meant.because}` }
    : undefined;
}

function peerMiss(peer: Peer, traffic: Traffic): Miss | undefined {
  const { peer: party, direction } = traffic;
  const [failed, ...further] = peer.filter(({ holds }) => holds(party, traffic) === false);
  if (!failed || further.length > 0) return undefined;
  const fact = factAbout(party, failed, roleOfPeer(direction), traffic);
  if (fact === undefined) return undefined;
  const isNear = failed.aspect === "labels" && hasNearLabel(failed, party);
  return { slip: isNear ? "misspelling" : "one condition", how: `it allows ${peerText(peer)}, but ${fact}` };
}

/** What the party has in place of what the condition asks for. Undefined if it is of another sort altogether. */
function factAbout(party: Party, condition: Condition, who: string, traffic: Traffic): string | undefined {
  const { pod, ip, name } = party;
  if (condition.aspect === "address") {
    if (party.isMatchedByAddress)
      return ip ? `${who} has the address ${ip.text}` : `${name ?? who} is taken to have a public address`;
    const wouldMatch = condition.holds({ ...party, isMatchedByAddress: true }, traffic) === true;
    return wouldMatch ? `Cilium matches no ${party.type} by its address` : undefined;
  }
  if (!pod) return undefined;
  if (condition.aspect === "account") return `${who} has the service account ${pod.serviceAccount}`;
  if (condition.aspect === "labels") return labelFact(who, condition, party.labels, pod.labels);
  if (condition.aspect !== "namespace") return undefined;
  const ofNamespace: LabelSource = (key) =>
    NAMESPACE_NAME_LABELS.includes(key)
      ? pod.namespace
      : party.namespaceLabels(key.replace(CILIUM_LABELS.ofNamespace, ""));
  const isByName =
    !condition.selector || failedKeys(condition, ofNamespace).some((key) => NAMESPACE_NAME_LABELS.includes(key));
  if (isByName) return `${who} is in namespace ${pod.namespace}`;
  return labelFact(`namespace ${pod.namespace}`, condition, ofNamespace, {});
}

/** The first key of each part of the selector that does not hold. */
function failedKeys({ selector }: Condition, seen: LabelSource): string[] {
  const failed = selector ? conjunctsOf(selector).filter((part) => matches(part, seen) === false) : [];
  return failed.flatMap((part) => keysOf(part).slice(0, 1));
}

function labelFact(who: string, condition: Condition, seen: LabelSource, written: object): string | undefined {
  const [key, ...further] = failedKeys(condition, seen);
  if (key === undefined || further.length > 0) return undefined;
  const value = seen(key);
  if (typeof value === "string") return `${who} has ${key}=${value}`;
  return Object.hasOwn(written, key) && isDroppedByCilium(key)
    ? `Cilium does not see the label ${key}`
    : `${who} has no label ${key}`;
}

function hasNearLabel({ selector }: Condition, { pod }: Party): boolean {
  const own = labelTexts(pod?.labels);
  const missing = (selector ? requiredLabels(selector) : [])
    .map((label) => label.join("="))
    .filter((text) => !own.includes(text));
  // Workloads are often numbered, and that is no slip.
  const withoutDigits = (text: string): string => text.replace(/\d/g, "");
  const isSlip = (text: string): boolean =>
    nearestWord(
      text,
      own.filter((each) => withoutDigits(each) !== withoutDigits(text)),
    ) !== undefined;
  return missing.length === 1 && missing.every(isSlip);
}

/** A policy that would allow the connection, but misses the pod by a slip in its own selector. */
function misspeltSubject({ policy, rule }: Candidate, traffic: Traffic): Miss | undefined {
  const { subject } = traffic;
  const [condition] = policy.subject;
  if (!condition || matchesRule(rule, traffic) !== true || !hasNearLabel(condition, subject)) return undefined;
  const fact = labelFact("this pod", condition, subject.labels, {});
  return fact === undefined
    ? undefined
    : { slip: "misspelling", how: `its policy selects ${condition.text}, but ${fact}` };
}
