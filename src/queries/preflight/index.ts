import { isCluster, type Source, type Supplied } from "../../model/source.ts";
import { predictChanges, type PredictOptions } from "./predict.ts";
import { readServices } from "./read.ts";
import type { Preflight } from "./types.ts";

export interface PreflightOptions extends Omit<PredictOptions, "isFromCluster"> {
  readonly supplied: Supplied;
}

/** Reads the stored Services, and predicts what `kubectl apply` of the manifests would do to them. */
export async function preflight(source: Source, options: PreflightOptions): Promise<Preflight> {
  const cluster = await readServices(source, options.manifests, options.supplied);
  const services = predictChanges(cluster, { ...options, isFromCluster: isCluster(source) });
  return { source: source.origin, asOf: source.now(), services };
}
