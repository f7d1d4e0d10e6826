import type { CIDR } from "../address/cidr.ts";
import type { Evidenced } from "../facts/fact.ts";
import { isAuthoritative, podCIDRAuthority } from "../facts/nodes/pod-cidr-authority.ts";
import { clusterCIDRs } from "../facts/ranges/cluster-cidrs.ts";
import { serviceRanges } from "../facts/ranges/service-ranges.ts";
import { POD_CIDR_EVIDENCE } from "../inputs/cni.ts";
import type { Input } from "../inputs/input.ts";
import { CLUSTER_CIDR_EVIDENCE, SERVICE_RANGE_EVIDENCE } from "../inputs/ranges.ts";
import { endpointSlices, ipAddresses } from "../inputs/services.ts";
import { collect } from "../inspect/collect/index.ts";
import { requireSubjects } from "../inspect/require-subjects.ts";
import { namespaceFor } from "../inspect/scope.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { type Gap, isCluster, type Source, type Supplied } from "../model/source.ts";
import { EndpointSlice } from "../resources/core/endpoint-slice.ts";
import { Node, podCIDRsOf } from "../resources/core/node.ts";
import { Pod } from "../resources/core/pod.ts";
import { INSPECTED_RESOURCES } from "../resources/index.ts";
import { groupBy } from "../util/collections.ts";
import { quoted } from "../util/words.ts";
import type { Range } from "./answers.ts";

export interface Survey {
  readonly cluster: Snapshot;
  /** The reasons why some objects in the scope could not be read. */
  readonly unread: Gap[];
}

/**
 * Reads pods, nodes, Services and whatever shows the ranges. For a user who may not read all namespaces, it falls
 * back to the namespace of the kubeconfig's context.
 */
export async function survey(
  source: Source,
  namespace: string | undefined,
  supplied: Supplied,
  withSlices: boolean,
): Promise<Survey> {
  const evidence = [...SERVICE_RANGE_EVIDENCE, ...CLUSTER_CIDR_EVIDENCE, ...POD_CIDR_EVIDENCE];
  const inputs = new Set<Input>([...evidence, ...(withSlices ? [endpointSlices, ipAddresses] : [])]);
  const resources = [...INSPECTED_RESOURCES, ...(withSlices ? [EndpointSlice] : [])];
  const scope = { resources: INSPECTED_RESOURCES, names: [], namespace };
  let cluster = await collect(source, { scope, inputs, supplied });

  const unread = resources.flatMap((resource) => cluster.gap(resource, namespaceFor(resource, scope)) ?? []);
  if (isCluster(source) && namespace === undefined) {
    const forbidden = resources.filter((each) => each.isNamespaced && cluster.gap(each)?.code === "forbidden");
    cluster = cluster.with(
      await Promise.all(forbidden.map((resource) => source.read({ resource, namespace: source.namespace }))),
    );
  }
  requireSubjects(scope, cluster, source);
  const omitted = (source.omissions ?? []).filter(({ code }) => code !== "not-applicable");
  const gaps = [...unread, ...omitted, ...snapshotScopeGaps(source, namespace, cluster)];
  return {
    cluster,
    unread: groupBy(gaps, ({ reason }) => reason).map(([gap]) => gap),
  };
}

/** Warns when a snapshot was saved from one namespace and the question reaches beyond it. Other files name no namespace. */
function snapshotScopeGaps(source: Source, wanted: string | undefined, cluster: Snapshot): Gap[] {
  const own = isCluster(source) ? undefined : source.namespace;
  if (own === undefined || own === wanted || cluster.coversAllNamespaces(Pod)) return [];
  return [{ code: "not-in-input", reason: `the snapshot may lack objects outside namespace ${quoted(own)}` }];
}

/** A range as an answer shows it, with its parsed CIDR. */
export interface PlacedRange {
  readonly range: Range;
  readonly cidr: CIDR;
}

export function knownRanges(cluster: Snapshot): PlacedRange[] {
  const configured = (type: Range["type"], found?: Evidenced & { readonly ranges: readonly CIDR[] }): PlacedRange[] =>
    found
      ? groupBy(found.ranges, ({ text }) => text).map(([cidr]) => ({
          cidr,
          range: { cidr: cidr.text, type, certainty: found.certainty, because: found.source },
        }))
      : [];
  const ofNodes = cluster.all(Node).flatMap((node) => {
    const authority = podCIDRAuthority(node, cluster);
    const because = isAuthoritative(authority) ? authority.source : authority.reason;
    return (node.isVirtual ? [] : podCIDRsOf(node)).map((cidr): PlacedRange => ({
      cidr,
      range: { cidr: cidr.text, type: "pod", node: node.name, certainty: "known", because },
    }));
  });
  return [
    ...configured("service", serviceRanges(cluster)),
    ...configured("cluster", clusterCIDRs(cluster)),
    ...ofNodes,
  ];
}

/** Notes on the ranges that are unknown, and on podCIDRs that the CNI may not use. */
export function rangeNotes(cluster: Snapshot): string[] {
  const doubts = cluster.all(Node).flatMap((node) => {
    const authority = podCIDRAuthority(node, cluster);
    return node.isVirtual || isAuthoritative(authority) ? [] : authority.reason;
  });
  return [
    ...(serviceRanges(cluster) ? [] : ["the Service range is unknown; pass --service-cidr"]),
    ...(clusterCIDRs(cluster) ? [] : ["the cluster CIDR is unknown; pass --cluster-cidr"]),
    ...new Set(doubts),
  ];
}
