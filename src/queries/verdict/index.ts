import type { Input } from "../../inputs/input.ts";
import { podsBesideBackends, podsMatchingElsewhere } from "../../inputs/pods.ts";
import { inspect, type InspectOptions } from "../../inspect/inspect.ts";
import { subjectsOf } from "../../inspect/scope.ts";
import { compareObjects, refTo, type Report } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Source } from "../../model/source.ts";
import type { ServiceVerdict } from "../../model/verdict.ts";
import { isExternalName } from "../../replay/apiserver/service-families.ts";
import { Service } from "../../resources/core/service.ts";
import { RULES } from "../../rules/index.ts";
import { inputsOf } from "../../rules/rule.ts";
import { assess } from "./assess.ts";
import { pathOf } from "./path.ts";

/** Whether a Service can serve, and the path that shows why. An ExternalName Service is only a name, and has none. */
export function verdictOn(
  service: Service,
  cluster: Snapshot,
  kubectlFlags: readonly string[],
): ServiceVerdict | undefined {
  if (isExternalName(service)) return undefined;
  const assessment = assess(service, cluster);
  const { state, certainty, because } = assessment;
  return {
    object: refTo(service),
    state,
    certainty,
    because,
    path: pathOf(service, assessment, cluster, kubectlFlags),
  };
}

/** A verdict rests on what all rules on Services read, whichever of them were chosen. */
const VERDICT_INPUTS: readonly Input[] = [
  ...inputsOf(RULES.filter(({ subject }) => subject === Service)),
  podsBesideBackends,
  podsMatchingElsewhere,
];

/** Runs the rules, and adds a verdict on each Service that the scope names. */
export async function reportWithVerdicts(source: Source, options: InspectOptions): Promise<Report> {
  const { scope, kubectlFlags } = options;
  if (scope.names.length === 0 || !scope.resources.includes(Service)) return (await inspect(source, options)).report;
  const { report, cluster } = await inspect(source, {
    ...options,
    alsoReads: VERDICT_INPUTS,
    alsoLooksAt: ["listeners", "interfaces"],
  });
  const verdicts = subjectsOf(Service, scope, cluster)
    .sort(compareObjects)
    .flatMap((service) => verdictOn(service, cluster, kubectlFlags) ?? []);
  return { ...report, verdicts };
}
