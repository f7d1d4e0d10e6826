import type { CIDR } from "../../address/cidr.ts";
import { bitLength } from "../../address/ip.ts";
import { EXIT } from "../../model/conclusion.ts";
import type { Source } from "../../model/source.ts";
import { freeLines } from "../../output/answers/free.ts";
import { formatFreeList, formatPlanList } from "../../output/answers/ranges-list.ts";
import { formatPlan } from "../../output/answers/ranges.ts";
import { addressPlanDocument, addressPlanListDocument } from "../../output/documents/address-plan.ts";
import { sections } from "../../output/terminal/text.ts";
import { overlapsBetween } from "../../queries/ranges/between-clusters.ts";
import { concludeFree, freeAcross, freeIn } from "../../queries/ranges/free.ts";
import { addressPlan } from "../../queries/ranges/index.ts";
import type { FreeRequest, Plan } from "../../queries/ranges/types.ts";
import { concludeSurvey } from "../../queries/survey.ts";
import { Problem } from "../../util/problem.ts";
import { command } from "../args/command.ts";
import { flag } from "../args/flag.ts";
import { oneCIDR, prefixLength } from "../args/values.ts";
import { chooseContexts } from "../contexts/choose.ts";
import { conclude } from "../contexts/conclude.ts";
import { readContexts } from "../contexts/read.ts";
import { finish } from "../exit-code.ts";
import { manySourceFlags } from "../flags/contexts.ts";
import { allowPartial, answerOrHTMLOutput, isForPeople } from "../flags/result.ts";
import { allNamespaces } from "../flags/scope.ts";
import { reserved, suppliedFacts, suppliedFlags } from "../flags/supplied.ts";
import { printPlanPage } from "../plan-page.ts";
import { printAnswer } from "../print.ts";
import { withSource } from "../source.ts";

export const ranges = command({
  name: "ranges",
  summary: "Show the address plan, and how full each range is",
  flags: {
    output: answerOrHTMLOutput,
    "all-namespaces": {
      ...allNamespaces,
      describe: "Has no effect, as the plan covers all namespaces",
      read: () => true,
    },
    free: flag({
      heading: "planning",
      placeholder: "/N",
      describe: "Find the first blocks of this size that overlap nothing known",
      type: prefixLength,
    }),
    within: flag({ heading: "planning", placeholder: "CIDR", describe: "Where --free looks", type: oneCIDR }),
    "allow-partial": allowPartial,
    ...suppliedFlags,
    reserved,
    ...manySourceFlags,
  },
  examples: [
    ["See how much room is left", "ranges"],
    ["Find a range that no cluster uses", "ranges --all-contexts --free /16 --within 10.0.0.0/8"],
  ],
  async run({ flags }, io) {
    const request = freeRequest(flags.free, flags.within);
    const { output } = flags;
    if (output === "html") {
      if (request) throw new Problem("--free does not go with -o html", "Use -o table, wide, json or yaml.");
      return printPlanPage(flags, io);
    }
    const isWide = output === "wide";
    const planOf = (source: Source): Promise<Plan> => addressPlan(source, suppliedFacts(flags), request);

    const conclusionOf = request ? concludeFree : concludeSurvey;

    const contexts = chooseContexts(flags, io);
    if (contexts) {
      const plans = await readContexts(contexts, flags, io, planOf);
      const overlaps = overlapsBetween(plans.results);
      const free = request && freeAcross(plans, request, flags["allow-partial"]);
      printAnswer(io, output, {
        document: () => addressPlanListDocument(plans, overlaps, free),
        text: () =>
          free ? formatFreeList(plans, free, io.stdout) : formatPlanList(plans, overlaps, isWide, io.stdout),
      });
      return conclude(
        plans,
        { conclusionOf, allowPartial: flags["allow-partial"], isForPeople: isForPeople(output) },
        io,
      );
    }

    const plan = await withSource(flags, io, planOf);
    const free = request && freeIn(plan, request, flags["allow-partial"]);
    printAnswer(io, output, {
      document: () => addressPlanDocument(plan, free),
      text: () => (free ? sections(freeLines(free, io.stdout)) : formatPlan(plan, isWide, io.stdout)),
    });
    // The plan by itself describes, and judges nothing.
    return free ? finish(concludeFree(plan), { ...flags, hasToldWhy: isForPeople(output) }, io) : EXIT.clean;
  },
});

function freeRequest(length: number | undefined, within: CIDR | undefined): FreeRequest | undefined {
  if (length === undefined && within === undefined) return undefined;
  if (length === undefined || within === undefined) {
    throw new Problem("--free and --within go together", "Give both, as in --free /16 --within 10.0.0.0/8.");
  }
  const longest = bitLength(within.family);
  if (length >= within.length && length <= longest) return { within, length };
  throw new Problem(
    `${within.text} holds no /${length}`,
    `Give --free a length from /${within.length} to /${longest}.`,
  );
}
