// Words what the policies do with a connection on one of its sides, as a hop shows it.
import { kubectl } from "../../advice/kubectl.ts";
import { oncePerObject, oncePerSnapshot } from "../../facts/fact.ts";
import { ciliumConfigMap } from "../../facts/networks/cilium/settings.ts";
import { type Guard, ruleOn, type Ruling } from "../../facts/policies/guard.ts";
import { familyOf } from "../../facts/policies/objects.ts";
import { policyName } from "../../facts/policies/translation.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Endpoint, Rule } from "../../replay/policy/model.ts";
import type { Pod } from "../../resources/core/pod.ts";
import type { SlimObject } from "../../resources/resource.ts";
import { flatMap, getOrMake, type NonEmpty, unique } from "../../util/collections.ts";
import { type Fault, undecided, type Unknown } from "../fault.ts";
import type { Step } from "../leg.ts";
import { objectNames } from "../object-names.ts";
import { type AsMeant, closestRule } from "./closest-rule.ts";
import type { Sight } from "./sights.ts";
import { type Mending, smallestRule } from "./smallest-rule.ts";
import { whyPoliciesMayBeUnread } from "./unseen.ts";
import { atPort, denialReason, endName, policiesBehind } from "./wording.ts";

/** A connection on the side of one pod. */
export interface Question {
  readonly guard: Guard;
  readonly subject: Endpoint & { readonly pod: Pod };
  readonly sights: NonEmpty<Sight>;
  readonly meant: AsMeant;
  /** Set if a Service sends the pod's connection back to itself. */
  readonly isHairpin?: boolean;
}

const MAX_COMMANDS = 3;

function roleOf({ direction }: Guard): string {
  return direction === "egress" ? "the client" : "the backend";
}

const unjudgedSides = oncePerSnapshot(() => new Map<Guard, Step>());

/** For a side that lets everything through, or whose connection has not been followed to any destination. */
export function unjudgedSide(pod: Pod, guard: Guard, cluster: Snapshot): Step {
  return getOrMake(unjudgedSides(cluster), guard, () => wordUnjudged(pod, guard, cluster));
}

function wordUnjudged(pod: Pod, guard: Guard, cluster: Snapshot): Step {
  const { policies, enforcer, isOpen } = guard;
  const unread = whyPoliciesMayBeUnread(pod, enforcer, cluster);
  const ofEngine =
    enforcer.mayDenyMore === undefined || pod.hostNetwork
      ? undefined
      : undecided("network-policy", enforcer.mayDenyMore);
  const faults = [unread, ofEngine];
  if (policies.length === 0 && isOpen)
    return { values: [unread ? "not read" : `none selects ${roleOf(guard)}`], faults };
  const values = isOpen ? unenforced(guard) : [objectNames(policies) || "Cilium isolates every pod"];
  return { values, objects: policies, faults, isUnseen: !isOpen };
}

/** Policies that nothing enforces block nothing, and their owner would want to know. */
export function unenforced({ policies, enforcer }: Guard): string[] {
  const idle = policies.filter((policy) => enforcer.enforces[familyOf(policy)] === false);
  return idle.length > 0
    ? [`${objectNames(idle)} would apply, but ${enforcer.name ?? "the network"} does not enforce that`]
    : [];
}

const stepsByRule = oncePerObject<Guard, Map<Rule, Step>>(() => new Map());

export function judgedSide(question: Question, cluster: Snapshot): Step {
  const { guard, subject, sights } = question;
  const rulings = sights.map(({ peer, port }) => ruleOn(guard, { subject, peer, port }, cluster)) as NonEmpty<Ruling>;
  const [{ outcome, decision }] = rulings;
  const { ending, endings } = decision;
  // What one rule plainly allows reads the same for every peer.
  const isPlain = rulings.length === 1 && endings.length === 1 && outcome === "allowed" && ending.isAllowed;
  const word = (): Step => wordRulings(question, rulings, cluster);
  return isPlain && ending.by === "rule" ? getOrMake(stepsByRule(guard, cluster), ending.rule, word) : word();
}

function wordRulings(question: Question, rulings: NonEmpty<Ruling>, cluster: Snapshot): Step {
  const { guard, subject } = question;
  const [unread, ofEngine] = unjudgedSide(subject.pod, guard, cluster).faults ?? [];
  const behind = unique(flatMap(rulings, ({ decision }) => decision.endings.flatMap(policiesBehind)));
  const objects = unique([...behind, ...guard.policies]);
  if (rulings.every(({ outcome }) => outcome === "allowed")) {
    const values = unique([...rulings.map((ruling) => allowance(ruling, guard)), ...unenforced(guard)]);
    return { values, objects, faults: [unread, ofEngine] };
  }
  const holds = (ruling: Ruling): boolean => !question.isHairpin || holdsForHairpin(ruling);
  const isDenied = rulings.every((ruling) => ruling.outcome === "denied" && holds(ruling));
  const { name } = guard.enforcer;
  const enforcement = name === undefined || name === "the network" || !isDenied ? "" : `, enforced by ${name}`;
  const values = [(objectNames(behind) || "every pod is isolated") + enforcement];
  if (!isDenied) return { values, objects, faults: [doubtOn(question, rulings, behind), unread] };
  if (unread)
    return { values, objects, faults: [{ ...unread, because: `${wouldDeny(rulings[0])}, but ${unread.because}` }] };
  return { values, objects, faults: [denial(question, rulings, cluster)] };
}

/** Only a ClusterNetworkPolicy is specified to apply to a pod that reaches itself through a Service. */
function holdsForHairpin({ decision: { ending } }: Ruling): boolean {
  return ending.by === "rule" && familyOf(ending.applied.policy.object) === "ClusterNetworkPolicy";
}

function allowance({ decision, reading }: Ruling, guard: Guard): string {
  const { ending, outcome } = decision;
  if (reading.isAudited && outcome !== "allowed") {
    const names = objectNames(unique(decision.endings.flatMap(policiesBehind))) || "Cilium";
    return `${names} ${outcome === "denied" ? "would" : "may"} deny it, but policy-audit-mode only logs that`;
  }
  if (ending.by === "rule") return `allowed by ${policyName(ending.applied.policy.object)}, in ${ending.rule.field}`;
  if (ending.by === "own node") return "a pod's own node is always let in";
  return guard.policies.length > 0
    ? `no rule of ${objectNames(guard.policies)} denies it`
    : `none selects ${roleOf(guard)}`;
}

function wouldDeny({ decision, traffic }: Ruling): string {
  const denying = decision.endings.filter(({ isAllowed }) => !isAllowed).flatMap(policiesBehind);
  return `${objectNames(unique(denying)) || "Cilium"} would deny it${atPort(traffic.port)}`;
}

function doubtOn(
  { sights, guard, isHairpin }: Question,
  rulings: NonEmpty<Ruling>,
  policies: readonly SlimObject[],
): Unknown {
  const open = rulings.find(({ outcome }) => outcome === "unknown");
  const commands = policies.slice(0, MAX_COMMANDS).map((policy) => kubectl("get", policy, "-o", "yaml"));
  const withAdvice = (because: string): Unknown => ({ ...undecided("network-policy", because), kubectl: commands });
  if (open?.decision.outcome === "denied") {
    const doubt = withAdvice(`${wouldDeny(open)}, but ${open.doubt?.because ?? ""}`);
    const isOfEngine = guard.enforcer.name === undefined;
    return isOfEngine ? { ...doubt, remedy: "If you know the engine, name it with --enforcer.", kubectl: [] } : doubt;
  }
  if (open) {
    const reasons = [sights[rulings.indexOf(open)]?.because, open.doubt?.because].filter(Boolean);
    return withAdvice(`${objectNames(policies)} may deny it: ${reasons.join(", and ")}`);
  }

  const denied = rulings.find(({ outcome }) => outcome === "denied") ?? rulings[0];
  if (isHairpin)
    return withAdvice(`${wouldDeny(denied)}, but engines differ on a pod that reaches itself through a Service`);
  const allowed = rulings.find(({ outcome }) => outcome === "allowed") ?? rulings[0];
  const otherPort = atPort(allowed.traffic.port) === atPort(denied.traffic.port) ? "" : atPort(allowed.traffic.port);
  const way = guard.direction === "ingress" ? "from" : "to";
  const reason = [denied, allowed].map((ruling) => sights[rulings.indexOf(ruling)]?.because).find(Boolean);
  return withAdvice(
    `${wouldDeny(denied)} ${way} ${seenAs(denied)} but not${otherPort} ${way} ${seenAs(allowed)}, and ${reason ?? "the engine may see either"}`,
  );
}

function seenAs({ traffic: { peer } }: Ruling): string {
  return peer.type === "node" && peer.ip ? `${endName(peer)} at ${peer.ip.text}` : endName(peer);
}

function denial(question: Question, rulings: NonEmpty<Ruling>, cluster: Snapshot): Fault {
  const { guard, subject, sights } = question;
  const [first] = rulings;
  const { direction, port, peer } = first.traffic;
  const other = endName(sights[0].peer);
  const refusal = direction === "ingress" ? `accepts no connection from ${other}` : `may not connect to ${other}`;
  const restsOnDefaults = first.reading.dialect === "cilium" && !ciliumConfigMap(cluster);
  // The advice takes a pass over the namespace's policies and pods, and a check that expects a denial never shows it.
  let known: Explanation | undefined;
  const explained = (): Explanation => (known ??= explanationOf(question, rulings, cluster));
  return {
    link: "network-policy",
    effect: "blocks",
    because: `${endName(subject)} ${refusal}${atPort(port)}, because ${denialReason(first.decision.ending)}`,
    deniedBy: policiesBehind(first.decision.ending),
    isInferred: restsOnDefaults || (peer.isPublic === true && guard.addressConditions.length > 0),
    get details() {
      return explained().details;
    },
    get remedy() {
      return explained().remedy;
    },
    get kubectl() {
      return explained().kubectl;
    },
    get manifest() {
      return explained().manifest;
    },
  };
}

type Explanation = Mending & Pick<Fault, "details">;

function explanationOf(
  { guard, sights: [seen], meant }: Question,
  rulings: NonEmpty<Ruling>,
  cluster: Snapshot,
): Explanation {
  const closest = closestRule(rulings[0], meant, cluster);
  const mending = smallestRule(rulings, guard, cluster);
  const isExplained = seen.because === undefined || closest?.sentence.includes(seen.because) === true;
  return {
    details: [
      ...(isExplained ? [] : [`Policies see ${endName(seen.peer)}, as ${seen.because}.`]),
      ...(closest ? [closest.sentence] : []),
    ],
    ...mending,
    remedy: closest?.remedy ? `${closest.remedy} Or ${lowerFirst(mending.remedy)}` : mending.remedy,
  };
}

function lowerFirst(text: string): string {
  return text.charAt(0).toLowerCase() + text.slice(1);
}
