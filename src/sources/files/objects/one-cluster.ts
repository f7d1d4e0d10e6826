import { texts } from "../../../address/ip.ts";
import { shareANode } from "../../../model/contexts.ts";
import { type Node, podCIDRsOf } from "../../../resources/core/node.ts";
import { isRecord } from "../../../resources/shapes/shape.ts";
import { Problem } from "../../../util/problem.ts";
import type { SnapshotRecord } from "../snapshot-record.ts";

/** One document of the input. */
export interface Part {
  readonly fileName: string;
  readonly nodes: readonly Node[];
}

/** Every cluster has its own copy of these, which lasts as long as the cluster. */
const LANDMARKS = new Set([
  "Service default/kubernetes",
  "Namespace kube-system",
  "ServiceCIDR kubernetes",
  "Network cluster",
]);

interface Sighting {
  readonly uid: string;
  readonly part: Part;
}

interface Conflict {
  readonly parts: readonly [Part, Part];
  /** Completes "they have". */
  readonly sign: string;
}

/** Gathers signs that the input mixes two clusters, whose addresses would all seem to clash. */
export class ClusterSigns {
  readonly #landmarks = new Map<string, Sighting>();
  readonly #nodeLists: Part[] = [];
  readonly #snapshots: (readonly [SnapshotRecord, Part])[] = [];
  #differentLandmark?: Conflict;
  #sharesLandmark = false;

  addObject(kind: string, { metadata }: Record<string, unknown>, part: Part): void {
    if (!isRecord(metadata)) return;
    const { namespace, name, uid, ownerReferences, deletionTimestamp } = metadata;
    if (kind !== "Pod") {
      const key = `${kind} ${typeof namespace === "string" ? `${namespace}/` : ""}${String(name)}`;
      if (LANDMARKS.has(key)) this.#addLandmark(key, uid, part, true);
      return;
    }
    // In a file of nothing but pods, their owners still tell two clusters' kube-proxy or CNI apart.
    const owners: unknown[] = namespace === "kube-system" && Array.isArray(ownerReferences) ? ownerReferences : [];
    for (const owner of deletionTimestamp ? [] : owners.filter(isRecord)) {
      if (owner.kind === "DaemonSet")
        this.#addLandmark(`DaemonSet kube-system/${String(owner.name)}`, owner.uid, part, false);
    }
  }

  /** Takes a document that would hold every node of its cluster, if it holds any. */
  addNodeList(part: Part): void {
    if (part.nodes.length > 0) this.#nodeLists.push(part);
  }

  addSnapshot(record: SnapshotRecord, part: Part): void {
    this.addNodeList(part);
    this.#snapshots.push([record, part]);
  }

  requireOneCluster(): void {
    const conflict = this.#conflict();
    if (conflict) {
      throw new Problem(
        `${holdersOf(conflict.parts)} two different clusters: they have ${conflict.sign}`,
        "Inspect one cluster at a time.",
      );
    }
    const repeated = this.#repeatedSnapshots();
    if (repeated) {
      throw new Problem(
        `${holdersOf(repeated)} two snapshots from different times`,
        "Inspect one at a time. Together, they would show deleted objects beside those that replaced them.",
      );
    }
  }

  #addLandmark(key: string, uid: unknown, part: Part, countsWithinPart: boolean): void {
    if (typeof uid !== "string" || uid === "") return;
    const first = this.#landmarks.get(key);
    if (!first) this.#landmarks.set(key, { uid, part });
    else if (first.uid === uid) this.#sharesLandmark ||= first.part !== part;
    else if (countsWithinPart || first.part !== part)
      this.#differentLandmark ??= { parts: [first.part, part], sign: `different UIDs for ${key}` };
  }

  #conflict(): Conflict | undefined {
    const [first, ...others] = this.#nodeLists;
    const strangers = first ? others.filter(({ nodes }) => !shareANode(first.nodes, nodes)) : [];
    // A landmark can be deleted and made again, so nodes in common outweigh it.
    const sharesNodes = others.length > 0 && strangers.length === 0;
    if (this.#differentLandmark && !sharesNodes) return this.#differentLandmark;
    if (!first || this.#sharesLandmark) return undefined;

    // Lists of one cluster's pools share no node either, so it takes a second sign.
    const isSnapshot = (part: Part): boolean => this.#snapshots.some(([, snapshot]) => snapshot === part);
    const claimsOfFirst = new Set(first.nodes.flatMap(claimsOf));
    const rival = strangers.find((other) => {
      const areSnapshots = isSnapshot(first) && isSnapshot(other);
      return areSnapshots || other.nodes.flatMap(claimsOf).some((claim) => claimsOfFirst.has(claim));
    });
    return rival && { parts: [first, rival], sign: "no node in common" };
  }

  /** Snapshots of different namespaces add up, but not two that both speak for one. */
  #repeatedSnapshots(): readonly [Part, Part] | undefined {
    for (const [index, [record, part]] of this.#snapshots.entries()) {
      const rival = this.#snapshots.slice(0, index).find(([{ asOf, namespace }]) => {
        const overlaps = namespace === undefined || record.namespace === undefined || namespace === record.namespace;
        return overlaps && asOf !== record.asOf;
      });
      if (rival) return [rival[1], part];
    }
    return undefined;
  }
}

/** What no two nodes of one cluster share. */
function claimsOf(node: Node): string[] {
  return [node.name, ...texts(podCIDRsOf(node))];
}

function holdersOf([a, b]: readonly [Part, Part]): string {
  return a.fileName === b.fileName ? `${a.fileName} holds` : `${a.fileName} and ${b.fileName} hold`;
}
