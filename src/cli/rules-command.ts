import { formatRuleList, formatRulePage, rulesDocument } from "../output/rule-pages.ts";
import { RULES } from "../rules/index.ts";
import { rulePage } from "../rules/reference.ts";
import { EXIT, type ExitCode } from "./exit-code.ts";
import type { IO } from "./io.ts";
import type { Invocation } from "./parse.ts";
import { outputFormat, render } from "./print.ts";
import { findRule } from "./rule-choice.ts";

export function rulesCommand(invocation: Invocation, { stdout }: IO): ExitCode {
  const [id] = invocation.operands;
  const chosen = id === undefined ? undefined : rulePage(findRule(id));
  const pages = chosen ? [chosen] : RULES.map(rulePage);
  const text = (): string => (chosen ? formatRulePage(chosen, stdout) : formatRuleList(pages, stdout));
  stdout.write(render(outputFormat(invocation), () => rulesDocument(pages), text));
  return EXIT.clean;
}
