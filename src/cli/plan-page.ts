import { type Conclusion, EXIT, type ExitCode, partialIf } from "../model/conclusion.ts";
import type { Source } from "../model/source.ts";
import { fullReport, type FullReport } from "../queries/report.ts";
import { Node } from "../resources/core/node.ts";
import { INSPECTED_RESOURCES } from "../resources/index.ts";
import { AnyPool } from "../resources/pool.ts";
import { usualRules } from "../rules/index.ts";
import { kubectlFlags } from "./connection.ts";
import { chooseContexts } from "./contexts/choose.ts";
import { conclude } from "./contexts/conclude.ts";
import { readContexts } from "./contexts/read.ts";
import type { ManySourceOptions } from "./flags/contexts.ts";
import { suppliedFacts } from "./flags/supplied.ts";
import type { IO } from "./io.ts";
import { withSource } from "./source.ts";

type PlanPageOptions = ManySourceOptions & Parameters<typeof suppliedFacts>[0] & { readonly "allow-partial": boolean };

/** `ranges -o html`. The maps mark faulty nodes, so this also runs the rules on nodes and pools. */
export async function printPlanPage(flags: PlanPageOptions, io: IO): Promise<ExitCode> {
  async function reportOn(source: Source, context: string | undefined = flags.context): Promise<FullReport> {
    const { report } = await fullReport(source, {
      rules: usualRules().filter(({ subject }) => subject === Node || subject === AnyPool),
      // Pods and Services are read so that the ranges can be counted.
      scope: { resources: [...INSPECTED_RESOURCES, AnyPool], names: [] },
      drawsPlan: true,
      supplied: suppliedFacts(flags),
      kubectlFlags: kubectlFlags({ ...flags, context }),
      notes: [],
    });
    // No rule has judged them, so the summary must not count them as inspected.
    const isJudged = (kind: string): boolean => kind === Node.key || kind === AnyPool.key;
    const inspected = Object.entries(report.inspected).filter(([kind]) => isJudged(kind));
    return {
      ...report,
      inspected: Object.fromEntries(inspected),
      hasJudged: report.hasJudged && (inspected.length > 0 || report.findings.length > 0),
      passedOver: report.passedOver.filter(({ kind }) => isJudged(kind)),
    };
  }

  const { formatHTML, formatHTMLList } = await import("../output/html/index.tsx");
  const contexts = chooseContexts(flags, io);
  if (!contexts) {
    io.stdout.write(formatHTML(await withSource(flags, io, reportOn), "plan"));
    return EXIT.clean;
  }
  const reports = await readContexts(contexts, flags, io, reportOn);
  io.stdout.write(formatHTMLList(reports, "plan"));
  const conclusionOf = ({ unread }: FullReport): Conclusion => partialIf(unread);
  return conclude(reports, { conclusionOf, allowPartial: flags["allow-partial"], isForPeople: false }, io);
}
