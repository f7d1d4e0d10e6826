import { clusterCIDRs } from "../facts/ranges/cluster-cidrs.ts";
import type { CIDR } from "../address/cidr.ts";
import type { Evidenced } from "../facts/fact.ts";
import { isAuthoritative, podCIDRAuthority } from "../facts/nodes/pod-cidr-authority.ts";
import { serviceRanges } from "../facts/ranges/service-ranges.ts";
import { gather } from "../inspect/gather.ts";
import { requireSubjects } from "../inspect/scope.ts";
import { groupBy } from "../util/collections.ts";
import { KINDS } from "../model/kinds.ts";
import { INSPECTED_KINDS, type Kind, podCIDRsOf } from "../model/objects.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { type Gap, isLive, type Source, type Supplied } from "../model/source.ts";
import { quoted } from "../util/words.ts";
import { CLUSTER_CIDR_EVIDENCE, type Input, POD_CIDR_EVIDENCE, SERVICE_RANGE_EVIDENCE } from "../rules/inputs.ts";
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
  const inputs = new Set<Input>([...evidence, ...(withSlices ? (["endpoint-slices", "ip-addresses"] as const) : [])]);
  const kinds: Kind[] = [...INSPECTED_KINDS, ...(withSlices ? (["EndpointSlice"] as const) : [])];
  const scope = { kinds: INSPECTED_KINDS, names: [], namespace };
  let cluster = await gather(source, scope, inputs, supplied);

  const unread = kinds.flatMap((kind) => cluster.gap(kind, KINDS[kind].isNamespaced ? namespace : undefined) ?? []);
  if (isLive(source) && namespace === undefined) {
    const forbidden = kinds.filter((kind) => KINDS[kind].isNamespaced && cluster.gap(kind)?.code === "forbidden");
    cluster = cluster.with(
      await Promise.all(forbidden.map((kind) => source.read({ kind, namespace: source.namespace }))),
    );
  }
  requireSubjects(scope, cluster, source.origin);
  return {
    cluster,
    unread: [...unread, ...(source.omissions ?? []), ...snapshotScopeGaps(source, namespace, cluster)],
  };
}

/** Warns when a snapshot was saved from one namespace and the question reaches beyond it. Other files name no namespace. */
function snapshotScopeGaps(source: Source, wanted: string | undefined, cluster: Snapshot): Gap[] {
  const own = isLive(source) ? undefined : source.namespace;
  if (own === undefined || own === wanted || cluster.coversAllNamespaces("Pod")) return [];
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
  const ofNodes = cluster.all("Node").flatMap((node) => {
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
  const doubts = cluster.all("Node").flatMap((node) => {
    const authority = podCIDRAuthority(node, cluster);
    return node.isVirtual || isAuthoritative(authority) ? [] : authority.reason;
  });
  return [
    ...(serviceRanges(cluster) ? [] : ["the Service range is unknown; pass --service-cidr"]),
    ...(clusterCIDRs(cluster) ? [] : ["the cluster CIDR is unknown; pass --cluster-cidr"]),
    ...new Set(doubts),
  ];
}
