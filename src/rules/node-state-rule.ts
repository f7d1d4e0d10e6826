import type { Fault } from "../connections/fault.ts";
import type { SettingFault } from "../connections/nodes/kernel-settings.ts";
import { isBeingRemoved } from "../connections/nodes/node-state.ts";
import { networkOf } from "../facts/nodes/state.ts";
import { type Machine, machineOf } from "../facts/nodes/transport.ts";
import { STATES_OF_SUBJECTS } from "../inputs/node-state.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { isReadyMachine, Node } from "../resources/core/node.ts";
import { NodeState } from "../resources/node-state/state.ts";
import { present } from "../util/collections.ts";
import { capitalized } from "../util/words.ts";
import { type CheckResult, type Declaration, type Discrepancy, rule, type Rule } from "./rule.ts";

interface Definition<ID extends string> extends Declaration<ID> {
  readonly check: (machine: Machine, cluster: Snapshot) => CheckResult;
}

/** A rule on the interfaces, routes and sysctls that `--exec` has read on a node. */
export function nodeStateRule<const ID extends string>(definition: Definition<ID>): Rule<ID> {
  return rule({
    ...definition,
    subject: Node,
    consults: [...STATES_OF_SUBJECTS, ...(definition.consults ?? [])],
    needsExec: true,
    check(node, cluster) {
      if (!isReadyMachine(node) || isBeingRemoved(node)) return;
      const network = networkOf(node, cluster);
      const machine = machineOf(node, cluster);
      if ("code" in network) return network;
      return machine && definition.check(machine, cluster);
    },
  });
}

type Shared = Pick<Discrepancy, "message" | "remedy" | "evidence" | "rereads" | "disputed" | "cause">;

const MAX_FURTHER_FAULTS = 3;

/** Explains the first fault, and names a few others. It is reported only if a second read of the node shows one of them again. */
export function onNode({ node }: Machine, first: Fault, others: readonly Fault[], evidence: readonly string[]): Shared {
  const more =
    others.length > MAX_FURTHER_FAULTS ? [`${others.length - MAX_FURTHER_FAULTS} more faults of this kind`] : [];
  return {
    message: `${capitalized(first.because)}.`,
    remedy: first.remedy,
    evidence: [...evidence, ...others.slice(0, MAX_FURTHER_FAULTS).map(({ because }) => because), ...more],
    rereads: [{ ...NodeState.ref, name: node.name }],
    disputed: [first, ...others].flatMap(({ disputed, because }) => disputed ?? because),
    cause: first.because.replace(`node ${node.name}`, ""),
  };
}

export function ofSettings(
  machine: Machine,
  [first, ...others]: readonly SettingFault[],
  severity: Discrepancy["severity"],
): Discrepancy | undefined {
  if (!first) return undefined;
  const { field, reported, computed, evidence, details = [] } = first;
  const shared = onNode(machine, first, others, [evidence]);
  return {
    ...shared,
    message: [shared.message, ...details].join(" "),
    severity,
    field,
    reported: [reported],
    computed: present([computed]),
  };
}

/** A finding, the reason why there may be more, or both. */
export function withGap(
  found: Discrepancy | undefined,
  gap: Extract<CheckResult, { code: string }> | undefined,
): CheckResult {
  return found ? [found, gap] : gap;
}
