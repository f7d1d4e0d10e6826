import type { IP } from "../address/ip.ts";
import { AT_ADDRESSES } from "../inputs/addresses.ts";
import { type Input, MAX_NARROW_READS } from "../inputs/input.ts";
import { POOL_EVIDENCE } from "../inputs/pools.ts";
import { endpointSlices, ipAddresses } from "../inputs/services.ts";
import { collect } from "../inspect/collect/index.ts";
import { requireSubjects } from "../inspect/require-subjects.ts";
import { namespaceFor } from "../inspect/scope.ts";
import { type Conclusion, partialIf } from "../model/conclusion.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { distinctGaps, type Gap, isCluster, isReadFailure, type Source, type Supplied } from "../model/source.ts";
import { EndpointSlice } from "../resources/core/endpoint-slice.ts";
import { Pod } from "../resources/core/pod.ts";
import { INSPECTED_RESOURCES } from "../resources/index.ts";
import { AnyPool } from "../resources/pool.ts";
import type { Resource } from "../resources/resource.ts";
import { quoted } from "../util/words.ts";

export interface Survey {
  readonly cluster: Snapshot;
  /** The reasons why some objects in the scope could not be read. */
  readonly unread: Gap[];
}

export interface SurveyOptions {
  readonly namespace?: string;
  readonly supplied: Supplied;
  /** Whether to read the EndpointSlices and IPAddresses too. */
  readonly withSlices?: boolean;
  /** Set if only what has one of these addresses matters. */
  readonly addresses?: readonly IP[];
}

/**
 * Reads pods, nodes, Services and whatever shows the ranges. For a user who may not read all namespaces, it falls
 * back to the namespace of the kubeconfig's context.
 */
export async function survey(source: Source, options: SurveyOptions): Promise<Survey> {
  const { namespace, supplied, withSlices } = options;
  const isNarrow =
    isCluster(source) && namespace === undefined && (options.addresses?.length ?? Infinity) <= MAX_NARROW_READS;
  const addresses = isNarrow ? options.addresses : undefined;
  const wholeLists = withSlices ? [endpointSlices, ipAddresses] : [];
  const inputs = new Set<Input>([...POOL_EVIDENCE, ...(isNarrow ? AT_ADDRESSES : wholeLists)]);
  const resources = [...INSPECTED_RESOURCES, ...(withSlices ? [EndpointSlice] : [])];
  const scope = { resources: [...INSPECTED_RESOURCES, AnyPool], names: [], namespace, addresses };
  const isListed = (resource: Resource): boolean => !isNarrow || (resource !== Pod && resource !== EndpointSlice);
  let cluster = await collect(source, {
    scope: { ...scope, resources: scope.resources.filter(isListed) },
    inputs,
    supplied,
  });

  const unread = resources.flatMap(
    (resource) =>
      (isListed(resource) ? cluster.gap(resource, namespaceFor(resource, scope)) : cluster.failureOf(resource)) ?? [],
  );
  if (isCluster(source) && namespace === undefined) {
    const forbidden = resources.filter((each) => each.isNamespaced && cluster.gap(each)?.code === "forbidden");
    cluster = cluster.with(
      await Promise.all(forbidden.map((resource) => source.read({ resource, namespace: source.namespace }))),
    );
  }
  requireSubjects(scope, cluster, source);
  const omitted = (source.omissions ?? []).filter(({ code }) => code === "not-in-input");
  const gaps = [...unread, ...cluster.unread, ...omitted, ...snapshotScopeGaps(source, namespace, cluster)];
  return {
    cluster,
    unread: distinctGaps(gaps),
  };
}

/** Files that never held a kind are no reason for doubt, as the answer says that it leaves that out. */
export function concludeSurvey({ unread }: { readonly unread: readonly Gap[] }): Conclusion {
  return partialIf(unread.filter(isReadFailure));
}

/** Warns when a snapshot was saved from one namespace and the question reaches beyond it. Other files name no namespace. */
function snapshotScopeGaps(source: Source, wanted: string | undefined, cluster: Snapshot): Gap[] {
  const own = isCluster(source) ? undefined : source.namespace;
  if (own === undefined || own === wanted || cluster.coversAllNamespaces(Pod)) return [];
  return [{ code: "not-in-input", reason: `the snapshot may lack objects outside namespace ${quoted(own)}` }];
}
