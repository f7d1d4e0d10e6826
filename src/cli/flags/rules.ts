import type { Resource } from "../../resources/resource.ts";
import { RULES, usualRules } from "../../rules/index.ts";
import type { Rule } from "../../rules/rule.ts";
import { Problem } from "../../util/problem.ts";
import { quoted } from "../../util/words.ts";
import { PROGRAM } from "../args/command.ts";
import { type Completer, type Flag, type FlagValues, listFlag, nextInList, switchFlag } from "../args/flag.ts";
import { didYouMean } from "../args/suggest.ts";
import { anyText, type ValueType } from "../args/values.ts";

export function findRule(id: string): Rule {
  const rule = RULES.find((candidate) => candidate.id === id);
  if (rule) return rule;
  const ids = RULES.map((candidate) => candidate.id);
  throw new Problem(`unknown rule ${quoted(id)}`, `${didYouMean(id, ids)}List them with "${PROGRAM} rules".`);
}

const ruleList: ValueType<Rule[]> = {
  expected: anyText.expected,
  parse: (text) => (text === "" ? undefined : text.split(",").map((id) => findRule(id.trim()))),
};

export type RuleFlags = Record<"rule" | "skip-rule", Flag<Rule[][]>>;

/** Completion offers the rules of these kinds. Any rule is accepted, so that one list can serve every command. */
export function ruleFlags(resources: readonly Resource[]): RuleFlags {
  const complete: Completer = ({ prefix }) => {
    const offered = RULES.filter(({ subject }) => resources.includes(subject));
    return nextInList(
      prefix,
      offered.map(({ id, summary }) => [id, summary]),
    );
  };
  const common = { heading: "scope", placeholder: "IDS", type: ruleList, complete } as const;
  return {
    rule: listFlag({ ...common, describe: "Run only these rules; repeatable, or joined by commas" }),
    "skip-rule": listFlag({ ...common, describe: "Leave out these rules" }),
  };
}

/** The rules of these kinds, narrowed by --rule and --skip-rule. */
export function chooseRules(
  commandName: string,
  resources: readonly Resource[],
  flags: FlagValues<RuleFlags>,
  hasExec: boolean,
): Rule[] {
  const wanted = flags.rule.length > 0 ? flags.rule.flat() : usualRules(hasExec);
  const skipped = flags["skip-rule"].flat();
  const rules = RULES.filter(
    (rule) => resources.includes(rule.subject) && wanted.includes(rule) && !skipped.includes(rule),
  );
  if (rules.length > 0) return rules;
  throw new Problem(
    `--rule and --skip-rule leave "${commandName}" no rule to run`,
    'Choose other rules, or use "all", which runs rules of every kind.',
  );
}

export const exec = switchFlag({
  heading: "scope",
  describe: "Also read inside containers and nodes: IPs, open ports, routes and packet rules; needs pods/exec",
});

export const kubelet = switchFlag({
  heading: "scope",
  describe: "Also ask kubelets for their --node-ip and clusterDNS, and see whether they answer; needs nodes/proxy",
});
