// Writes what probes have shown into a leg: a success overrules computed faults, and a failure looks for its cause in them.
import type { Fault, FaultRule, Unknown } from "../../../connections/fault.ts";
import { faultsAt, type Leg, type Step, stops } from "../../../connections/leg.ts";
import { HOP_IDS, type HopID } from "../../../model/trace.ts";

export type Found = Fault | Unknown;

export function changed(leg: Leg, id: HopID, change: Step): Leg {
  return { ...leg, steps: { ...leg.steps, [id]: { ...leg.steps[id], ...change } } };
}

export function observed(leg: Leg, id: HopID, ...values: string[]): Leg {
  return values.length > 0 ? changed(leg, id, { observed: [...(leg.steps[id]?.observed ?? []), ...values] }) : leg;
}

export function withFault(leg: Leg, id: HopID, fault: Found): Leg {
  return changed(leg, id, { faults: [...faultsAt(leg, id), fault] });
}

export function allFaults(leg: Leg): Found[] {
  return HOP_IDS.flatMap((id) => faultsAt(leg, id));
}

/** A handshake does not show who has answered, whether the next would succeed, or whether large packets pass. */
const BEYOND_A_HANDSHAKE: readonly FaultRule[] = [
  "node-address-duplicate",
  "node-conntrack",
  "node-mtu",
  "pod-ip-duplicate",
  "service-backend-foreign",
  "service-cluster-ip-duplicate",
  "service-endpoint-stale",
  "service-load-balancer-duplicate",
  "service-node-port-duplicate",
];

export function isOfRule({ rule }: Found, ...ids: readonly FaultRule[]): boolean {
  return rule !== undefined && ids.includes(rule);
}

export function isSettledByHandshake(fault: Found): boolean {
  return !fault.variesByPacket && !isOfRule(fault, ...BEYOND_A_HANDSHAKE);
}

/** A probe has got past these hops, and so past those of their faults that it has put to the test. */
export function passed(start: Leg, ids: readonly HopID[], isTested: (fault: Found) => boolean): Leg {
  let leg = start;
  for (const id of ids.filter((each) => start.steps[each])) {
    const faults = faultsAt(leg, id);
    const overruled = [...(leg.steps[id]?.overruled ?? []), ...faults.filter(isTested)];
    leg = changed(leg, id, { faults: faults.filter((fault) => !isTested(fault)), overruled, isUnseen: false });
  }
  return leg;
}

/** A failure of probes, worded by its place. */
export interface Break extends Pick<Fault, "because" | "remedy" | "kubectl" | "details"> {
  /** Where it shows if nothing computed explains it. */
  readonly hop: HopID;
  /** What the probes did, as a clause. */
  readonly symptom: string;
  /** Whether a computed fault lies at that place. */
  readonly couldBe: (fault: Found, hop: HopID) => boolean;
}

/** From the best explanation to the worst. */
const EFFECTS: readonly Found["effect"][] = ["blocks", "idles", "threatens", "doubt", "undecided"];

/** A packet rule or a policy that could not be replayed may well be the cause. Whatever else is unknown explains nothing. */
function namesACause({ effect, rule }: Found, hop: HopID): boolean {
  if (effect !== "undecided") return effect !== "unseen";
  return rule !== undefined || hop === "nodes" || hop.endsWith("policy");
}

/** The leg ends at this break. The computed fault that explains it best becomes its cause, and keeps its fix. */
export function broken(leg: Leg, found: Break): Leg {
  const [suspect] = HOP_IDS.flatMap((hop) => faultsAt(leg, hop).map((fault) => ({ hop, fault })))
    .filter(({ hop, fault }) => namesACause(fault, hop) && found.couldBe(fault, hop))
    .sort((a, b) => EFFECTS.indexOf(a.fault.effect) - EFFECTS.indexOf(b.fault.effect));
  const { because, remedy, kubectl, details } = found;
  const placed: Fault = { link: "backends", effect: "blocks", because, remedy, kubectl, details };
  const cause = suspect ? explainedBy(suspect.fault, placed, found) : placed;
  const hop = suspect?.hop ?? found.hop;
  const others = faultsAt(leg, hop).filter((fault) => fault !== suspect?.fault);
  return { ...changed(leg, hop, { faults: [cause, ...others] }), probed: { cause } };
}

function explainedBy(fault: Found, placed: Fault, { symptom }: Break): Fault {
  if (stops(fault)) return { ...fault, isInferred: false, because: `${symptom}: ${fault.because}` };
  const isLikely = fault.effect !== "undecided";
  const because = isLikely
    ? `${symptom}, and the likely cause is that ${fault.because}`
    : `${placed.because}; as for the cause, ${fault.because}`;
  // The fix of a cause that is only possible may not be the one that helps.
  const remedy = isLikely ? (fault.remedy ?? placed.remedy) : [fault.remedy ?? [], placed.remedy].flat().join(" ");
  return { ...placed, ...fault, effect: "blocks", isInferred: false, because, remedy };
}
