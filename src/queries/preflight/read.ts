import { SERVICE_RANGE_EVIDENCE } from "../../inputs/ranges.ts";
import { ipAddresses } from "../../inputs/services.ts";
import { collect } from "../../inspect/collect/index.ts";
import { requireSubjects } from "../../inspect/require-subjects.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isCluster, originName, type Source, type Supplied } from "../../model/source.ts";
import { isDNSLabel } from "../../replay/apiserver/service-write/validation/metadata.ts";
import { Service } from "../../resources/core/service.ts";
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
  const scope = { resources: [Service], names: [] };
  const inputs = new Set([...SERVICE_RANGE_EVIDENCE, ipAddresses]);
  let cluster = await collect(source, { scope, inputs, supplied });
  if (!isCluster(source) || cluster.gap(Service)?.code !== "forbidden") {
    requireSubjects(scope, cluster, source);
    return cluster;
  }
  // No Service can have an invalid name, and such a name has no place in a URL.
  const valid = manifests.filter(({ namespace, name }) => isDNSLabel(namespace) && isDNSLabel(name));
  const namespaces = unique(valid.map(({ namespace }) => namespace));
  cluster = cluster.with(
    await Promise.all(namespaces.map((namespace) => source.read({ resource: Service, namespace }))),
  );
  const unlisted = valid.filter(({ namespace }) => cluster.gap(Service, namespace));
  const named = await Promise.all(
    unlisted.map(({ namespace, name }) => source.read({ resource: Service, namespace, name })),
  );
  const gap = named.find((listing) => listing.gap)?.gap;
  if (gap)
    throw new Problem(`${gap.reason} (${originName(source.origin)})`, "Check the context's user and the namespace.");
  return cluster.with(named);
}
