import type { StatedValues } from "../../../../resources/core/service-manifest.ts";
import { quoted } from "../../../../util/words.ts";
import { isLabelKey } from "../../label-selector.ts";
import { refuseIf, requireOneOf } from "../refusal.ts";
import type { Server } from "../server.ts";

const MAX_AFFINITY_SECONDS = 86_400;

/** Checks the fields that say how traffic is routed. They play no part in a Service's addresses and ports. */
export function checkRouting({ spec }: StatedValues, { release: { minor } }: Server): void {
  for (const { appProtocol } of spec.ports)
    refuseIf(
      appProtocol !== undefined && !isLabelKey(appProtocol),
      `${quoted(appProtocol ?? "")} is no appProtocol`,
      "Leave it out, or give a name such as http or kubernetes.io/h2c.",
    );

  requireOneOf("sessionAffinity", spec.sessionAffinity, "None", "ClientIP");
  // With any other affinity, the apiserver drops the timeout unread.
  const timeout = spec.sessionAffinity === "ClientIP" ? spec.sessionAffinityConfig.clientIP.timeoutSeconds : undefined;
  refuseIf(
    timeout !== undefined && (timeout < 1 || timeout > MAX_AFFINITY_SECONDS),
    `the session affinity's timeoutSeconds lies outside 1 to ${MAX_AFFINITY_SECONDS}`,
    "Choose at most one day.",
  );

  // In its first release, each of these fields is switched off and dropped unread.
  if (minor >= 22) requireOneOf("internalTrafficPolicy", spec.internalTrafficPolicy, "Cluster", "Local");
  const distributions = minor >= 34 ? ["PreferSameZone", "PreferSameNode", "PreferClose"] : ["PreferClose"];
  if (minor >= 31) requireOneOf("trafficDistribution", spec.trafficDistribution, ...distributions);
}
