import type { Client } from "../../../connections/leg.ts";
import { wereNodesRead } from "../../../facts/nodes/state.ts";
import type { ProbeOutcome } from "../../../model/probe.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import { qualifiedName } from "../../../resources/reference.ts";
import { groupBy, present } from "../../../util/collections.ts";
import { outcomeOf, type Tried } from "./prober.ts";

/** Each completes "one connection" and "connections". */
const PREDICATES: Record<ProbeOutcome, readonly [one: string, many: string]> = {
  answered: ["connects", "connect"],
  refused: ["is refused", "are refused"],
  "timed-out": ["times out", "time out"],
  unreachable: ["is rejected as unreachable", "are rejected as unreachable"],
  "no-address": ["finds no address", "find no address"],
};

/** Such as "10.96.0.7:80 times out", or "10.96.0.7:80 connects (2 of 3) and is refused (1 of 3)". */
export function attemptsText(to: string, attempts: readonly Tried[]): string {
  const outcomes = present(attempts.map(outcomeOf));
  const groups = groupBy(outcomes, (outcome) => outcome);
  const share = (count: number): string => (groups.length > 1 ? ` (${count} of ${outcomes.length})` : "");
  return `${to} ${groups.map((same) => PREDICATES[same[0]][0] + share(same.length)).join(" and ")}`;
}

export function symptomText(outcome: ProbeOutcome, which: string = "test connections"): string {
  return `${which} ${PREDICATES[outcome][1]}`;
}

export function endText({ pod, node, ip }: Client): string {
  if (pod) return `pod ${qualifiedName(pod)}`;
  return node ? `node ${node.name}` : (ip?.text ?? "the target");
}

/** For the remedy of a break that a read of the nodes could explain. */
export function withExec(remedy: string, cluster: Snapshot): string {
  return wereNodesRead(cluster) ? remedy : `${remedy} Add --exec to read the nodes' routes and packet rules.`;
}
