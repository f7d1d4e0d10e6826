import { EXIT } from "../../model/conclusion.ts";
import { formatRoles } from "../../output/answers/role.ts";
import { formatRuleList, formatRulePage } from "../../output/answers/rules.ts";
import { rulesDocument } from "../../output/documents/rule-list.ts";
import { RULES } from "../../rules/index.ts";
import { rulePage } from "../../rules/reference.ts";
import { POWERFUL_ROLES, readOnlyRoles } from "../../rules/role.ts";
import { Problem } from "../../util/problem.ts";
import { command } from "../args/command.ts";
import { switchFlag } from "../args/flag.ts";
import { answerOutput } from "../flags/result.ts";
import { findRule } from "../flags/rules.ts";
import { printAnswer } from "../print.ts";

export const rules = command({
  name: "rules",
  summary: "List the rules, or describe one",
  operands: { usage: "[ID]", max: 1, complete: () => RULES.map(({ id, summary }) => [id, summary]) },
  flags: {
    output: answerOutput,
    role: switchFlag({ heading: "result", describe: "Print the smallest read-only role that lets every rule run" }),
    exec: switchFlag({ heading: "result", describe: "With --role, add the role that --exec needs" }),
    kubelet: switchFlag({ heading: "result", describe: "With --role, add the role that --kubelet needs" }),
  },
  examples: [
    ["See when a rule fires and what to do", "rules pod-ip-order"],
    ["Print the role that they need, for kubectl apply", "rules --role"],
  ],
  run({ operands: [id], flags }, io) {
    const extras = (["exec", "kubelet"] as const).filter((name) => flags[name]);
    if (flags.role) {
      if (id !== undefined) throw new Problem("--role is for all rules together", "Leave out the rule's id.");
      const readOnly = readOnlyRoles();
      const powerful = extras.map((name) => POWERFUL_ROLES[name]);
      printAnswer(io, flags.output, {
        document: () => ({ apiVersion: "v1", kind: "List", items: [...readOnly, ...powerful.map(({ role }) => role)] }),
        text: () => formatRoles(readOnly, powerful),
      });
      return EXIT.clean;
    }
    if (extras[0]) throw new Problem(`here --${extras[0]} only chooses a role to print`, "Add --role.");
    const chosen = id === undefined ? undefined : rulePage(findRule(id));
    const pages = chosen ? [chosen] : RULES.map(rulePage);
    printAnswer(io, flags.output, {
      document: () => rulesDocument(pages),
      text: () => (chosen ? formatRulePage(chosen, io.stdout) : formatRuleList(pages, io.stdout)),
    });
    return EXIT.clean;
  },
});
