import { wereKubeletsAsked } from "../../facts/nodes/kubelet.ts";
import { clusterCIDRs } from "../../facts/ranges/cluster-cidrs.ts";
import { serviceRanges } from "../../facts/ranges/service-ranges.ts";
import { failedReadsOf } from "../../inspect/changes/unchecked.ts";
import type { ObjectRef } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Coverage, type Gap, type Listing, mayLackSomeGap } from "../../model/source.ts";
import { resourceOf, RESOURCES } from "../../resources/index.ts";
import { KubeletAnswer } from "../../resources/kubelet/answer.ts";
import { NodeState } from "../../resources/node-state/state.ts";
import { PodView } from "../../resources/pod-view.ts";
import type { Named } from "../../resources/reference.ts";
import { kindsOf, type Resource } from "../../resources/resource.ts";
import { RULE_SUBJECTS } from "../../rules/index.ts";

const SUBJECT_KINDS: readonly Resource[] = RULE_SUBJECTS.flatMap(kindsOf);

/** What one side of a diff has read. An object that it lacks is absent only if it would have been read. */
export class Reach {
  /** The kinds of which it may lack objects that exist. */
  readonly incompleteKinds: readonly Resource[];
  readonly #cluster: Snapshot;

  constructor(cluster: Snapshot, namespace: string | undefined) {
    this.#cluster = cluster;
    const failed = new Set(failedReadsOf(cluster).values());
    const isIncomplete = (kind: Resource): boolean => {
      if (kind === KubeletAnswer && !wereKubeletsAsked(cluster)) return true;
      if ((kind === NodeState || kind === PodView) && !cluster.holdsAny(kind)) return true;
      if (failed.has(kind) || cluster.mayLackSome(kind)) return true;
      if (cluster.coversAllNamespaces(kind)) return false;
      // A run on a cluster reads evidence only where it needs some, so there an unread kind is no loss.
      if (!SUBJECT_KINDS.includes(kind)) return !cluster.supplied.isLiveRead;
      if (cluster.gap(kind)?.code === "not-applicable") return false;
      return namespace === undefined || cluster.gap(kind, namespace) !== undefined;
    };
    this.incompleteKinds = RESOURCES.filter(isIncomplete);
  }

  /** Why it is unknown whether this side has the object. Undefined if it has it, or surely does not. */
  gapOf(object: ObjectRef): Gap | undefined {
    return this.#gapOf(resourceOf(object), object);
  }

  /** The other side's cluster, without what this side could not have seen. */
  narrow(other: Snapshot): Snapshot {
    const own = this.#cluster;
    const { supplied } = other;
    return other.replacing(
      this.incompleteKinds.map((kind) => this.#narrowListing(kind, other)),
      {
        ...supplied,
        serviceCIDRs: serviceRanges(own) && supplied.serviceCIDRs,
        clusterCIDRs: clusterCIDRs(own) && supplied.clusterCIDRs,
        lacks: { ...supplied.lacks, ...own.supplied.lacks },
        isLiveRead: supplied.isLiveRead && own.supplied.isLiveRead,
      },
    );
  }

  #gapOf(kind: Resource, object: Named): Gap | undefined {
    if (!this.incompleteKinds.includes(kind)) return undefined;
    const ofObject = this.#cluster.gapOfObject(kind, object);
    if (!ofObject || ofObject.code === "not-applicable") return undefined;
    const ofKind = this.#cluster.gap(kind, object.namespace);
    if (!ofKind && this.#cluster.mayLackSome(kind)) return mayLackSomeGap(kind);
    return ofKind?.code === "not-applicable" ? undefined : ofKind;
  }

  #narrowListing(kind: Resource, other: Snapshot): Listing {
    const ours = this.#cluster.coverageOf(kind);
    const theirs = other.coverageOf(kind);
    const isInReach = (object: Named): boolean => this.#gapOf(kind, object) === undefined;
    const failedLookups = ours.lookups?.filter((lookup) => !isInReach(lookup)) ?? [];
    return {
      resource: kind,
      objects: other.all(kind).filter(isInReach),
      covers: sharedNamespaces(ours.covers, theirs.covers),
      mayLackSome: ours.mayLackSome ?? theirs.mayLackSome,
      lookups: [...(theirs.lookups?.filter(isInReach) ?? []), ...failedLookups],
      gap: ours.gap ?? theirs.gap,
    };
  }
}

function sharedNamespaces(ours: Coverage["covers"], theirs: Coverage["covers"]): Coverage["covers"] {
  if (ours === "all") return theirs;
  return theirs === "all" ? ours : ours.filter((namespace) => theirs.includes(namespace));
}
