import { isCluster, isReadFailure, type Source, type Supplied } from "../../model/source.ts";
import type { PlacedWorkload } from "../../resources/apps/planned-workload.ts";
import { Service } from "../../resources/core/service.ts";
import { withBackendWarnings } from "./backends.ts";
import { predictChanges, type PredictOptions } from "./predict.ts";
import { readServices } from "./read.ts";
import type { Preflight } from "./types.ts";

export interface PreflightOptions extends Omit<PredictOptions, "isFromCluster" | "hasUnreadInput"> {
  readonly supplied: Supplied;
  /** The workloads and pods that the same manifests create or change. */
  readonly workloads: readonly PlacedWorkload[];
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
  const services = await withBackendWarnings(changes, options.workloads, source, cluster.supplied);
  const warnings = [...options.warnings, ...omissions.map(({ reason }) => `The input is incomplete: ${reason}.`)];
  return { source: source.origin, asOf: source.now(), services, warnings };
}
