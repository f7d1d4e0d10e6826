import type { StatedValues } from "../../../../resources/core/service-manifest.ts";
import { TOPOLOGY_HINTS, TOPOLOGY_MODE } from "../../../../resources/core/stored-service.ts";
import { isExternalName } from "../../service-families.ts";
import { type Addressed, addressWarnings } from "./addresses.ts";
import type { Server } from "../server.ts";
import { isHeadless } from "../spec.ts";

/** What a current apiserver warns about when it accepts a Service. A deprecation counts only from its release on. */
export function writeWarnings(service: Addressed, stated: StatedValues, server: Server): string[] {
  const { spec, annotations = {} } = service;
  const { minor } = server.release;
  const warnings = addressWarnings(service, server);
  const warnIf = (applies: unknown, warning: string): void => {
    if (applies) warnings.push(warning);
  };

  if (isHeadless(spec)) {
    warnIf(spec.externalIPs, "spec.externalIPs has no effect on a headless Service");
    warnIf(spec.loadBalancerIP, "spec.loadBalancerIP has no effect on a headless Service");
    warnIf(stated.spec.sessionAffinity === "ClientIP", "spec.sessionAffinity has no effect on a headless Service");
  } else if (isExternalName(spec)) {
    warnIf(spec.externalIPs, "spec.externalIPs has no effect on an ExternalName Service");
  } else {
    warnIf(spec.externalIPs && minor >= 36, "spec.externalIPs is deprecated from 1.36");
  }
  warnIf(spec.externalName && !isExternalName(spec), "spec.externalName has no effect without type: ExternalName");
  warnIf(
    stated.spec.trafficDistribution === "PreferClose" && minor >= 35,
    "spec.trafficDistribution: PreferClose is deprecated; write PreferSameZone",
  );
  warnIf(
    annotations[TOPOLOGY_HINTS] !== undefined && minor >= 27,
    `the annotation ${TOPOLOGY_HINTS} is deprecated; write ${TOPOLOGY_MODE}`,
  );
  return warnings;
}
