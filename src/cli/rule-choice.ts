import type { InspectedKind } from "../model/objects.ts";
import { Problem } from "../util/problem.ts";
import { quoted } from "../util/words.ts";
import { RULES, usualRules } from "../rules/index.ts";
import type { Rule } from "../rules/rule.ts";
import { PROGRAM } from "./commands.ts";
import type { Invocation } from "./parse.ts";
import { didYouMean } from "./suggest.ts";
import { anyText, flagValue, flagValues, onOff } from "./values.ts";

export function findRule(id: string): Rule {
  const rule = RULES.find((candidate) => candidate.id === id);
  if (rule) return rule;
  const hint = didYouMean(
    id,
    RULES.map((candidate) => candidate.id),
  );
  throw new Problem(`unknown rule ${quoted(id)}`, `${hint}List them with "${PROGRAM} rules".`);
}

/** The command's rules, narrowed by --rule and --skip-rule. Rules of other commands may be named, so one list serves all. */
export function chooseRules(invocation: Invocation, kinds: readonly InspectedKind[], hasExec: boolean): Rule[] {
  const named = (flag: "rule" | "skip-rule"): Rule[] =>
    flagValues(invocation, flag, anyText).flatMap((ids) => ids.split(",").map((id) => findRule(id.trim())));
  const [wanted, skipped] = [named("rule"), named("skip-rule")];
  const chosen = wanted.length > 0 ? wanted : usualRules(hasExec);
  const rules = RULES.filter((rule) => kinds.includes(rule.kind) && chosen.includes(rule) && !skipped.includes(rule));
  if (rules.length > 0) return rules;
  throw new Problem(
    `--rule and --skip-rule leave "${invocation.command.name}" no rule to run`,
    'Choose other rules, or use "all", which runs rules of every kind.',
  );
}

export function wantsExec(invocation: Invocation): boolean {
  const exec = flagValue(invocation, "exec", onOff) ?? false;
  if (exec && invocation.flags.filename)
    throw new Problem("--exec needs a live cluster, not files", "Leave out --exec or -f.");
  return exec;
}
