import { formatPlan } from "../../output/answers/ranges.ts";
import { addressPlanDocument } from "../../output/documents/address-plan.ts";
import { addressPlan } from "../../queries/ranges/index.ts";
import { command } from "../args/command.ts";
import { EXIT } from "../exit-code.ts";
import { answerOutput } from "../flags/result.ts";
import { allNamespaces } from "../flags/scope.ts";
import { sourceFlags } from "../flags/source.ts";
import { suppliedFacts, suppliedFlags } from "../flags/supplied.ts";
import { printAnswer } from "../print.ts";
import { withSource } from "../source.ts";

export const ranges = command({
  name: "ranges",
  summary: "Show the address plan, and how full each range is",
  flags: {
    output: answerOutput,
    "all-namespaces": {
      ...allNamespaces,
      describe: "Has no effect, as the plan covers all namespaces",
      read: () => true,
    },
    ...suppliedFlags,
    ...sourceFlags,
  },
  examples: [["See how much room is left", "ranges"]],
  async run({ flags }, io) {
    const plan = await withSource(flags, io, (source) => addressPlan(source, suppliedFacts(flags)));
    printAnswer(io, flags.output, {
      document: () => addressPlanDocument(plan),
      text: () => formatPlan(plan, flags.output === "wide", io.stdout),
    });
    return EXIT.clean;
  },
});
