// How faults show on a link of a verdict's path, and on a hop of a trace.
import type { Fault, Unknown } from "../connections/fault.ts";
import type { Link, LinkProblem } from "../model/verdict.ts";
import type { RuleID } from "../rules/index.ts";

export function linkStateOf(faults: readonly (Fault | Unknown)[]): Link["state"] {
  const effects = faults.map(({ effect }) => effect);
  if (effects.some((effect) => ["blocks", "idles", "threatens"].includes(effect))) return "broken";
  if (effects.includes("doubt")) return "doubtful";
  return effects.length > 0 ? "unknown" : "ok";
}

export function problemOf(fault: Fault | Unknown, kubectlFlags: readonly string[]): LinkProblem {
  const { because, details = [], remedy, manifest, kubectl = [], rule } = fault;
  return {
    because,
    details: details.length > 0 ? details : undefined,
    fix: remedy,
    manifest,
    commands: kubectl.map((words) => ["kubectl", ...kubectlFlags, ...words]),
    // A fault that names a rule which does not exist does not compile.
    rule: rule satisfies RuleID | undefined,
  };
}
