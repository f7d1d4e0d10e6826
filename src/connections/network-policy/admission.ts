// Whom the policies let in to a Service's pods, and what a pod's rules are, where no one client is in question.
import { kubectl } from "../../advice/kubectl.ts";
import { type Guard, guardOf, hear, type Hearing, ruleOn } from "../../facts/policies/guard.ts";
import { likenessOf } from "../../facts/policies/policies.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { peerText, portsText } from "../../replay/policy/conditions.ts";
import { DEPENDS_ON_PEER, type Ending } from "../../replay/policy/decide.ts";
import type { Endpoint, Policy, Port, Rule } from "../../replay/policy/model.ts";
import type { Doubt } from "../../replay/policy/selector.ts";
import type { Pod } from "../../resources/core/pod.ts";
import type { Direction } from "../../resources/policies/policy.ts";
import { groupBy, unique, uniqueBy } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { blocks, type Fault, undecided, type Unknown } from "../fault.ts";
import { objectNames } from "../object-names.ts";
import { portText } from "../wording.ts";
import { closestToPort } from "./closest-rule.ts";
import { unenforced, unjudgedSide } from "./side.ts";
import { denialReason, endName, policiesBehind } from "./wording.ts";

/** A port of a pod, to which a Service sends its connections. */
export interface Door {
  readonly backend: Endpoint & { readonly pod: Pod };
  readonly port?: Port;
  /** The Service's own port. */
  readonly dialled?: Port;
}

export interface Admission {
  /** Whether no client at all gets to any of the doors, or whether only some pods of a port are closed. */
  readonly closes?: "all" | "some pods";
  readonly values: readonly string[];
  readonly faults: readonly (Fault | Unknown)[];
}

interface AtDoor {
  readonly door: Door;
  readonly admits: "everyone" | "some" | "nobody" | "unknown";
  readonly text?: string;
  readonly fault?: Fault | Unknown;
}

const ANYONE: Endpoint = { isAnyone: true };

export function admissionAt(doors: readonly Door[], cluster: Snapshot): Admission {
  const distinct = uniqueBy(doors, ({ backend: { pod }, port }) =>
    JSON.stringify([likenessOf(pod, cluster).id, guardOf(pod, "ingress", cluster).enforcer.because, port]),
  );
  const all = distinct.map((door) => atDoor(door, cluster));
  const sides = distinct.map(({ backend: { pod } }) => unjudgedSide(pod, guardOf(pod, "ingress", cluster), cluster));
  const unread = sides.flatMap(({ faults = [] }) => faults.filter((fault) => fault !== undefined));
  const idle = distinct.flatMap(({ backend }) => unenforced(guardOf(backend.pod, "ingress", cluster)));
  const values = unique([...all.flatMap(({ text }) => text ?? []), ...idle]);

  const byPort = groupBy(all, ({ door }) => JSON.stringify(door.dialled));
  const isClosed = ({ admits }: AtDoor): boolean => admits === "nobody";
  // A port that is closed while another is open is what policies are for, as with a port for metrics.
  const closing = all.every(isClosed)
    ? all
    : byPort
        .filter((same) => !same.every(isClosed))
        .flat()
        .filter(isClosed);
  const ofClosed = closing.flatMap(({ fault }) => fault ?? []);
  const doubts = all.flatMap(({ admits, fault }) => (admits === "unknown" && fault ? fault : []));
  const faultsOf = (some: readonly (Fault | Unknown)[]): (Fault | Unknown)[] =>
    uniqueBy(some, ({ because }) => because);
  if (ofClosed[0] && unread[0]) {
    return { values, faults: [undecided("network-policy", `${ofClosed[0].because}, but ${unread[0].because}`)] };
  }
  const closes = closing.length === all.length ? "all" : "some pods";
  return {
    closes: closing.length > 0 ? closes : undefined,
    values,
    faults: faultsOf([...ofClosed, ...doubts, ...unread]),
  };
}

function atDoor(door: Door, cluster: Snapshot): AtDoor {
  const { backend, port } = door;
  const guard = guardOf(backend.pod, "ingress", cluster);
  if (guard.isOpen) return { door, admits: "everyone" };
  const flow = { subject: backend, peer: ANYONE, port };
  const hearings = guard.readings.map((reading) => hear(reading, "ingress", flow, cluster));
  const ruling = ruleOn(guard, flow, cluster);
  const lead = port ? `port ${portText(port.number, port.protocol)}` : "every port";
  if (ruling.outcome === "allowed") return { door, admits: "everyone", text: `${lead}: anyone` };
  if (ruling.outcome === "denied") {
    return { door, admits: "nobody", text: `${lead}: nobody`, fault: closedDoor(door, ruling) };
  }
  if (hearings.every(admitsSome)) return { door, admits: "some", text: `${lead}: ${whoMay(ruling)}` };

  const closed = hearings.find((hearing) => !admitsSome(hearing)) ?? ruling;
  const doubt = closed.decision.endings.map(realDoubtOf).find(Boolean) ?? guard.whyUnsure;
  const because = `${objectNames(guard.policies) || "Cilium"} may keep every client from its pods, but ${doubt.because}`;
  const remedy = guard.enforcer.name === undefined ? "If you know the engine, name it with --enforcer." : undefined;
  return {
    door,
    admits: "unknown",
    text: `${lead}: unknown`,
    fault: { ...undecided("network-policy", because), remedy },
  };
}

/** A doubt that would remain if the client were known. */
function realDoubtOf(ending: Ending): Doubt | undefined {
  const own = ending.by === "rule" ? (ending.applied.doubt ?? ending.rule.proviso) : undefined;
  return own ?? (ending.doubt === DEPENDS_ON_PEER ? undefined : ending.doubt);
}

function admitsSome({ reading, decision: { endings } }: Hearing): boolean {
  const opening = endings.findIndex((ending) => ending.isAllowed && !realDoubtOf(ending));
  const mayCloseFirst = endings.slice(0, opening).some((ending) => !ending.isAllowed && realDoubtOf(ending));
  return reading.isAudited || (opening >= 0 && !mayCloseFirst);
}

function whoMay({ decision: { endings } }: Hearing): string {
  const peersIn = (isAllowed: boolean): string[] =>
    unique(
      endings
        .filter((ending) => ending.isAllowed === isAllowed)
        .flatMap((ending) => (ending.by === "rule" ? ending.rule.peers.map(peerText) : ["anyone"])),
    );
  const denied = peersIn(false).filter((text) => text !== "anyone");
  const allowed = peersIn(true).includes("anyone") ? "anyone" : listed(peersIn(true));
  return denied.length > 0 ? `${allowed}, but not ${listed(denied)}` : allowed;
}

function closedDoor({ backend, port, dialled }: Door, hearing: Hearing): Fault {
  const { ending } = hearing.decision;
  const closest = closestToPort(hearing, dialled);
  const where = port ? `port ${portText(port.number, port.protocol)} of ` : "";
  return blocks("network-policy", {
    because: `no client may reach ${where}${endName(backend)}, because ${denialReason(ending)}`,
    details: closest && [closest.sentence],
    remedy: closest?.remedy ?? "Allow its clients. A trace from one of them prints the policy that would.",
    kubectl: policiesBehind(ending)
      .slice(0, 1)
      .map((policy) => kubectl("get", policy, "-o", "yaml")),
  });
}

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
    return { lines: ["anyone, at every port"], because: unenforced(guard)[0] ?? none, isSure: true };
  }
  const [{ tiers, isAudited }] = guard.readings;
  const applied = tiers.flatMap(({ ranks }) => ranks.flat());
  const sourceOf = ({ object }: Policy): string => (guard.policies.length > 1 ? `, by ${object.name}` : "");
  const lines = tiers.flatMap(({ ranks, denies }) => {
    const ofRules = ranks.flat().flatMap(({ rules, policy }) => rules.map((rule) => ruleText(rule) + sourceOf(policy)));
    const isolates = denies === "always" || (denies === "if isolated" && ranks.flat().some((each) => each.isolates));
    return [...ofRules, ...(isolates ? [NO_OTHER] : [])];
  });
  const passes = applied.some(({ rules }) => rules.some(({ action }) => action === "pass"));
  const last = passes ? -1 : lines.indexOf(NO_OTHER);
  const reached =
    last < 0 ? [...lines, passes ? "anyone whom no tier denies" : "anyone else"] : lines.slice(0, last + 1);
  const doubt =
    unread ?? applied.find((each) => each.doubt)?.doubt ?? (guard.readings.length > 1 ? guard.whyUnsure : undefined);
  const clauses = [
    selectingText(guard),
    ...(isAudited ? ["policy-audit-mode only logs what they deny"] : []),
    ...unenforced(guard),
  ];
  return {
    lines: reached.length === 1 && last === 0 ? ["nobody"] : reached,
    because: [...clauses, ...(doubt ? [doubt.because] : [])].join("; "),
    isSure: !doubt,
  };
}

const NO_OTHER = "nobody else";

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
