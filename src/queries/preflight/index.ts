import { isCluster, isReadFailure, type Source, type Supplied } from "../../model/source.ts";
import { Service } from "../../resources/core/service.ts";
import { withPodFamilyWarnings } from "./pod-families.ts";
import { possibleServers } from "./possible-servers.ts";
import { predictChanges, type PredictOptions } from "./predict.ts";
import { readServices } from "./read.ts";
import type { Preflight } from "./types.ts";

export interface PreflightOptions extends Omit<PredictOptions, "isFromCluster" | "hasUnreadInput"> {
  readonly supplied: Supplied;
  /** What was noticed while the manifests were read. */
  readonly warnings: readonly string[];
}

/** Reads the stored Services, and predicts what `kubectl apply` of the manifests would do to them. */
export async function preflight(source: Source, options: PreflightOptions): Promise<Preflight> {
  const cluster = await readServices(source, options.manifests, options.supplied);
  const omissions = (source.omissions ?? []).filter(
    ({ code, resource = Service }) => code !== "not-applicable" && resource === Service,
  );
  const hasUnreadInput = omissions.some(isReadFailure);
  const changes = predictChanges(cluster, { ...options, isFromCluster: isCluster(source), hasUnreadInput });
  // Where Services can have only one family, no manifest can choose the wrong one, and no pod has to be read.
  const isDualStack = possibleServers(cluster).likeliest.families.length > 1;
  const services = isDualStack ? await withPodFamilyWarnings(changes, source) : changes;
  const warnings = [...options.warnings, ...omissions.map(({ reason }) => `The input is incomplete: ${reason}.`)];
  return { source: source.origin, asOf: source.now(), services, warnings };
}
