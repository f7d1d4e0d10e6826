import { contains, parseCIDRList } from "../../address/cidr.ts";
import { type IP, texts } from "../../address/ip.ts";
import { shareANode } from "../../model/contexts.ts";
import { ConfigMap } from "../../resources/core/config-map.ts";
import { EndpointSlice } from "../../resources/core/endpoint-slice.ts";
import { Node, podCIDRsOf } from "../../resources/core/node.ts";
import { Pod } from "../../resources/core/pod.ts";
import { ServiceCIDR } from "../../resources/core/service-cidr.ts";
import { Service } from "../../resources/core/service.ts";
import { Network } from "../../resources/openshift/network.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { isOfResource, type SlimObject } from "../../resources/resource.ts";
import { isRecord } from "../../resources/shapes/shape.ts";
import { getOrMake } from "../../util/collections.ts";
import { Problem } from "../../util/problem.ts";
import type { SnapshotRecord } from "./snapshot-record.ts";

/** One document of the input. */
export interface Part {
  readonly fileName: string;
  readonly nodes: Node[];
}

/** Every cluster has its own copy of these, which lasts as long as the cluster. */
const LANDMARKS = new Set([
  "Service default/kubernetes",
  "Namespace kube-system",
  "ServiceCIDR kubernetes",
  `${Network.key} cluster`,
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
  readonly #nodeNames = new Set<string>();
  /** By file, the nodes on which its pods run. */
  readonly #nodesOfPods = new Map<string, Set<string>>();
  readonly #serviceUIDs = new Map<string, Sighting>();
  #differentService?: Conflict;
  #apiService?: { readonly ip: IP; readonly part: Part };
  #serviceRanges?: { readonly text: string; readonly part: Part };

  addObject(object: SlimObject, part: Part): void {
    if (isOfResource(object, Pod)) {
      if (object.nodeName) getOrMake(this.#nodesOfPods, part.fileName, () => new Set<string>()).add(object.nodeName);
    } else if (isOfResource(object, Node)) {
      part.nodes.push(object);
      this.#nodeNames.add(object.name);
    } else if (isOfResource(object, Service)) {
      this.#addService(qualifiedName(object), object.uid, part);
      const ip = object.clusterIP?.ip;
      if (ip && qualifiedName(object) === "default/kubernetes") this.#apiService = { ip, part };
    } else if (isOfResource(object, EndpointSlice)) {
      this.#addService(`${object.namespace}/${object.serviceName}`, object.serviceUID, part);
    } else if (isOfResource(object, ConfigMap) && object.settings.serviceSubnet) {
      this.#serviceRanges = { text: object.settings.serviceSubnet, part };
    } else if (isOfResource(object, ServiceCIDR) && object.name === "kubernetes") {
      this.#serviceRanges = { text: object.cidrs.join(), part };
    }
  }

  /** Takes an object as it was saved, because some landmarks are of kinds or in fields that no rule uses. */
  addLandmarks(kind: string, { metadata }: Record<string, unknown>, part: Part): void {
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
    const conflict = this.#conflict() ?? this.#conflictOfStrangers();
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

  #addService(name: string, uid: string | undefined, part: Part): void {
    if (!uid) return;
    const first = getOrMake(this.#serviceUIDs, name, () => ({ uid, part }));
    if (first.uid !== uid && first.part.fileName !== part.fileName)
      this.#differentService ??= { parts: [first.part, part], sign: `different UIDs for Service ${name}` };
  }

  /**
   * Two files that disagree about a Service may only show a fault, and pods whose nodes are all absent may only show
   * that the nodes were picked by hand. It takes both signs together.
   */
  #conflictOfStrangers(): Conflict | undefined {
    if (this.#nodeNames.size === 0) return undefined;
    const hasStrangePods = ({ fileName }: Part): boolean => {
      const names = [...(this.#nodesOfPods.get(fileName) ?? [])];
      return names.length > 0 && !names.some((name) => this.#nodeNames.has(name));
    };
    return [this.#differentService, this.#differentRanges()].find((conflict) => conflict?.parts.some(hasStrangePods));
  }

  #differentRanges(): Conflict | undefined {
    const [service, ranges] = [this.#apiService, this.#serviceRanges];
    if (!service || !ranges || service.part.fileName === ranges.part.fileName) return undefined;
    const fits = parseCIDRList(ranges.text)?.some((cidr) => contains(cidr, service.ip)) ?? true;
    return fits ? undefined : { parts: [ranges.part, service.part], sign: "different nodes and Service ranges" };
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
