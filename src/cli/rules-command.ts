import { formatRoles } from "../output/answers/role.ts";
import { formatRuleList, formatRulePage } from "../output/answers/rules.ts";
import { rulesDocument } from "../output/documents/rule-list.ts";
import { RULES } from "../rules/index.ts";
import { rulePage } from "../rules/reference.ts";
import { readOnlyRoles } from "../rules/role.ts";
import { Problem } from "../util/problem.ts";
import { EXIT, type ExitCode } from "./exit-code.ts";
import type { IO } from "./io.ts";
import type { Invocation } from "./parse.ts";
import { outputFormat, render } from "./print.ts";
import { findRule } from "./rule-choice.ts";
import { flagValue, onOff } from "./values.ts";

export function rulesCommand(invocation: Invocation, { stdout }: IO): ExitCode {
  const [id] = invocation.operands;
  if (flagValue(invocation, "role", onOff)) {
    if (id !== undefined) throw new Problem("--role is for all rules together", "Leave out the rule's id.");
    const items = readOnlyRoles();
    stdout.write(
      render(
        outputFormat(invocation),
        () => ({ apiVersion: "v1", kind: "List", items }),
        () => formatRoles(items),
      ),
    );
    return EXIT.clean;
  }
  const chosen = id === undefined ? undefined : rulePage(findRule(id));
  const pages = chosen ? [chosen] : RULES.map(rulePage);
  const text = (): string => (chosen ? formatRulePage(chosen, stdout) : formatRuleList(pages, stdout));
  stdout.write(render(outputFormat(invocation), () => rulesDocument(pages), text));
  return EXIT.clean;
}
