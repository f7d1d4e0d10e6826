import type { Conclusion } from "../../model/conclusion.ts";
import { distinctGaps, type Gap, type Source, type Supplied } from "../../model/source.ts";
import type { PlacedWorkload } from "../../resources/apps/planned-workload.ts";
import { withBackendWarnings } from "./backends.ts";
import { predictChanges, type PredictOptions } from "./predict.ts";
import { readServices } from "./read.ts";
import { isTrouble, type Preflight } from "./types.ts";

export interface PreflightOptions extends PredictOptions {
  readonly supplied: Supplied;
  /** The workloads and pods that the same manifests create or change. */
  readonly workloads: readonly PlacedWorkload[];
  /** What was noticed while the manifests were read. */
  readonly warnings: readonly string[];
}

/** Reads the stored Services, and predicts what `kubectl apply` of the manifests would do to them. */
export async function preflight(source: Source, options: PreflightOptions): Promise<Preflight> {
  const cluster = await readServices(source, options.manifests, options.supplied);
  const changes = predictChanges(cluster, options);
  const { services, gaps } = await withBackendWarnings(changes, options.workloads, source, cluster.supplied);
  // The other Services and the ranges decide only whether there is a new address or port to be had.
  const allocates = changes.some(
    ({ clusterIPs, nodePorts }) => clusterIPs?.allocated.length || nodePorts?.allocated.length,
  );
  const ofServices = cluster.unread.filter(({ code }) => allocates || code !== "forbidden");
  const unread = distinctGaps([...ofServices, ...gaps]);
  return { source: source.origin, asOf: source.now(), services, warnings: options.warnings, unread };
}

export function concludePreflight({ services, unread }: Preflight): Conclusion {
  const unknown = services
    .filter(({ outcome }) => outcome === "unknown")
    .map(({ object }): Gap => ({ code: "unknown-fact", reason: `the outcome for Service ${object.name} is unknown` }));
  return { isWrong: services.some(isTrouble), doubts: [...unread, ...unknown] };
}
