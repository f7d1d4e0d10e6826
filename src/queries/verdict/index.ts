import { podsAtServiceAddresses, podsMatchingElsewhere } from "../../inputs/backends.ts";
import type { Input } from "../../inputs/input.ts";
import { refTo } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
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
export const VERDICT_INPUTS: readonly Input[] = [
  ...inputsOf(RULES.filter(({ subject }) => subject === Service)),
  podsAtServiceAddresses,
  podsMatchingElsewhere,
];
