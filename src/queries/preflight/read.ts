import { gather } from "../../inspect/gather.ts";
import { requireSubjects } from "../../inspect/scope.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isLive, originName, type Source, type Supplied } from "../../model/source.ts";
import { type Input, SERVICE_RANGE_EVIDENCE } from "../../rules/inputs.ts";
import { unique } from "../../util/collections.ts";
import { Problem } from "../../util/problem.ts";
import type { PlacedManifest } from "./types.ts";

/**
 * Reads all Services. A user who may not list them all gets those of the manifests' namespaces or, failing that,
 * only those that the manifests name.
 */
export async function readServices(
  source: Source,
  manifests: readonly PlacedManifest[],
  supplied: Supplied,
): Promise<Snapshot> {
  const scope = { kinds: ["Service"], names: [] } as const;
  let cluster = await gather(source, scope, new Set<Input>([...SERVICE_RANGE_EVIDENCE, "ip-addresses"]), supplied);
  if (!isLive(source) || cluster.gap("Service")?.code !== "forbidden") {
    requireSubjects(scope, cluster, source.origin);
    return cluster;
  }
  const namespaces = unique(manifests.map(({ namespace }) => namespace));
  cluster = cluster.with(await Promise.all(namespaces.map((namespace) => source.read({ kind: "Service", namespace }))));
  const unlisted = manifests.filter(({ namespace }) => cluster.gap("Service", namespace));
  const named = await Promise.all(
    unlisted.map(({ namespace, name }) => source.read({ kind: "Service", namespace, name })),
  );
  const gap = named.find((listing) => listing.gap)?.gap;
  if (gap)
    throw new Problem(`${gap.reason} (${originName(source.origin)})`, "Check the context's user and the namespace.");
  return cluster.with(named);
}
