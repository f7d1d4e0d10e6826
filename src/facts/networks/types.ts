import type { CIDR } from "../../address/cidr.ts";
import type { Family, IP } from "../../address/ip.ts";
import type { Span } from "../../address/span.ts";
import type { ObjectRef, Severity } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap, Place } from "../../model/source.ts";
import type { Node } from "../../resources/core/node.ts";
import type { Pod } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import type { Resource } from "../../resources/resource.ts";
import type { Time } from "../../util/time.ts";
import type { Evidenced } from "../fact.ts";
import type { Balancer } from "../load-balancers/types.ts";

// What every network tells of itself. The rules on pools and ranges work from these types, whichever network fills them.
// What only one network has, such as Multus' attachments or kube-vip's virtual IP, is imported from its folder.

/** One CNI or load balancer. */
export interface NetworkAdapter {
  readonly reads: readonly NetworkRead[];
  /** Undefined if the cluster shows no sign of it, or only what it left behind when it was removed. */
  readonly plan: (cluster: Snapshot) => NetworkPlan | undefined;
}

/** Each rule asks for the topics that it needs, so that `nodes` never lists an object for each pod. */
export type Topic = "pod network" | "pod records" | "secondary networks" | "load balancers";

/** A list, or with `name` one object, that an adapter wants read from a cluster. */
export interface NetworkRead {
  readonly topic: Topic;
  readonly resource: Resource;
  readonly name?: string;
  /** Where to look. By default that is the whole cluster, and an empty list means that nothing is to be read. */
  readonly namespaces?: (cluster: Snapshot) => readonly (string | undefined)[];
  /** Set if that depends on what the adapter's other reads have shown. */
  readonly comesLater?: true;
  /** Set if the named object is only ever in kube-system, so that the role can be narrow. */
  readonly isInKubeSystem?: true;
  readonly labelSelector?: string;
  readonly limit?: number;
}

export interface NetworkPlan {
  /** Such as "Calico". */
  readonly system: string;
  readonly pools: readonly Pool[];
  /** Why it may have pools that are not listed. */
  readonly gap?: Gap;
  /** Why it is unknown what the listed pools have handed out. */
  readonly allocationsGap?: Gap;
  /** Set if it gives pods their IPs by a plan of its own, and the pods bear that out. */
  readonly podNetwork?: PodNetwork;
  /** Why it is unknown whether it does. */
  readonly podNetworkGap?: Gap;
  /** Set if that was decided on so few pods that more could change it. */
  readonly wantsMorePods?: boolean;
  /** Set if it usually ignores podCIDRs, but there is a sign that it uses them here. */
  readonly mayUsePodCIDRs?: boolean;
  /** Set if it cannot work without podCIDRs, and seems to have stopped. It is the sign of that, as a clause. */
  readonly lacksPodCIDRs?: string;
  readonly ownAddresses?: readonly OwnAddress[];
  readonly reservations?: readonly Reservation[];
  readonly peerAddresses?: (node: Node) => readonly PeerAddress[] | Gap;
  /** What its IPAM says of each of the pod's addresses that it should know. */
  readonly lookUp?: (pod: Pod) => readonly LedgerEntry[] | Gap;
  readonly podRecord?: (pod: Pod) => PodRecord | Gap | undefined;
  readonly balancer?: Balancer;
}

export type PoolUse = "pods" | "Services" | "load balancers" | "a secondary network" | "routers";

/** Addresses of one family that one allocator hands out. */
export interface Pool extends Evidenced {
  /** What defines it. A dual-stack object defines two pools. */
  readonly object: ObjectRef;
  readonly field: string;
  /** Who hands it out, such as "Calico". */
  readonly system: string;
  /** What a sentence calls it, such as "Calico's pool default". */
  readonly title: string;
  /** The same for a table, where there is little room. */
  readonly label: string;
  readonly use: PoolUse;
  readonly parts: readonly PoolPart[];
  /** What its parts count: `IPs`, or a prefix length such as `/24`. */
  readonly unit: string;
  /** Set if that is only a part of its ranges. */
  readonly handsOut?: readonly Span[];
  /** The networks whose definitions choose that part. */
  readonly chosenBy?: readonly ObjectRef[];
  readonly isInUse: boolean;
  /** Set if it is only a part of a pool that was not read. It then shows leaks, but not how much room there is. */
  readonly isOnlyPart?: boolean;
  /** What shows that it is full whatever its parts count, as a clause. */
  readonly saidFullBy?: string;
  /** Set if its controller has closed it because it overlaps another. */
  readonly hasConflict?: boolean;
  /** Why it hands out nothing new, if so. */
  readonly closed?: string;
  /** Set if it serves only some, so that its free addresses are of no help when another pool is full. */
  readonly isRestricted?: boolean;
  /** Set where it is counted in IPs, but nodes claim it in blocks. */
  readonly blocks?: Blocks;
  /** Who holds which address, where the IPAM records that. */
  readonly allocations?: readonly Allocation[];
  /** The nodes or pods that have asked for addresses and got none, where the network itself shows that. */
  readonly waiting?: readonly ObjectRef[];
  /** Whether a pod that finds no address has asked this pool. By default, any pod asks a pool for pods. */
  readonly isAskedBy?: (pod: Pod) => boolean;
  /** For a pool with selectors: whether they choose it for this pod. */
  readonly selects?: (pod: Pod) => boolean | "maybe";
  /** For a load balancer's pool: whether this Service may have an address of it. */
  readonly admits?: (service: Service) => boolean | "maybe";
  readonly fault?: PoolFault;
  /** Set if it only repeats the cluster CIDR, and refuses podCIDRs outside itself. It is the remedy for that. */
  readonly mustHoldPodCIDRs?: string;
  /** Set if nodes rightly have addresses in it, as in a cloud's subnet. */
  readonly mayHoldNodes?: boolean;
  /** Set if it may overlap other pools of the same system. */
  readonly mayOverlapSiblings?: boolean;
  /** How to give it more room, in sentences. */
  readonly growth: string;
  /** How to free these addresses and no others, in sentences. */
  readonly cleanUp?: (leaks: readonly Leak[]) => string;
}

/** An address that is held for a pod or a node which no longer uses it. */
export interface Leak {
  readonly allocation: Allocation;
  /** What has become of its holder. */
  readonly cause: "gone" | "finished" | "readdressed";
}

export interface PoolPart {
  readonly span: Span;
  /** Absent if what uses it was not all read. */
  readonly used?: bigint;
  readonly total: bigint;
}

export interface Blocks {
  readonly length: number;
  /** Those that no other node can take. */
  readonly claimed: bigint;
  /** Without the reserved ones. */
  readonly total: bigint;
  /** Those that no node has claimed and none can, as all their addresses are reserved. */
  readonly reserved: bigint;
  /** Whether some are empty, and count as free only for as long as no pod is refused. */
  readonly hasEmptyOnes: boolean;
  /** Whether a node without a block of its own gets no address. */
  readonly areExclusive: boolean;
  /** For each block, its node. */
  readonly owners: readonly string[];
}

export interface PoolFault {
  /** Completes the pool's title, as in "has the range "x", which does not parse". */
  readonly what: string;
  readonly values: readonly string[];
  readonly effect: string;
  readonly remedy: string;
  /** Set if the fault is an overlap: each range at fault, with the range that it overlaps. */
  readonly overlaps?: readonly (readonly [Span, Span])[];
  /** Set if the pool works in spite of it. */
  readonly isMinor?: boolean;
}

export type Holder =
  | { readonly type: "pod"; readonly namespace: string; readonly name: string; readonly node?: string }
  | { readonly type: "node"; readonly name: string }
  | { readonly type: "other"; readonly description: string; readonly isReleased?: true };

/** An address that an IPAM has handed out. It is kept as a number, as a large cluster has very many. */
export interface Allocation {
  readonly family: Family;
  readonly value: bigint;
  readonly record: ObjectRef;
  readonly holder: Holder;
  readonly since?: Time;
}

export interface LedgerEntry {
  readonly ip: IP;
  /** The object that has, or should have, the entry. */
  readonly record: ObjectRef;
  /** What to list again to confirm a finding, as the entry could be in an object that has just been made. */
  readonly reread?: Place;
  /** Set if no object of this kind was read that could have the entry. */
  readonly lacking?: Resource;
  /** Absent if the address is free. */
  readonly allocation?: Allocation;
  /** Set if the address is on a secondary network. */
  readonly network?: string;
}

/** How a CNI gives out pod IPs where it ignores podCIDRs. */
export interface PodNetwork extends Evidenced {
  readonly system: string;
  /**
   * - `fixed`: a node has one range of each family for good.
   * - `growing`: it takes further ranges as it needs them.
   * - `borrowing`: the same, and its pods may also have addresses from the ranges of other nodes.
   * - `cloud`: it gets addresses out of a subnet that nodes may share.
   */
  readonly layout: "fixed" | "growing" | "borrowing" | "cloud";
  /** By the node's name. A node that is not in it is on another network. */
  readonly nodes: ReadonlyMap<string, NodeRanges>;
  readonly pools: readonly Pool[];
  /** The kind that defines the pools, where a pod's IP is held only to those. */
  readonly poolKind?: Resource;
  /** Set if it records who holds each address. */
  readonly allocationAt?: (ip: IP) => Allocation | undefined;
  /** Set likewise. It counts the addresses of a block that are handed out. */
  readonly allocatedIn?: (block: CIDR) => bigint;
  /** How bad it is if this pod's IP is not from the plan. Undefined if it may have any. */
  readonly severityOfStray: (pod: Pod) => Severity | undefined;
  readonly remedies: {
    /** For a node without a range. */
    readonly missing?: string;
    readonly overlap: (nodeName: string) => string;
    /** For a range that covers addresses which belong to something else. */
    readonly avoid: string;
  };
}

export interface NodeRanges {
  /** The object and the field that hold them. */
  readonly record: ObjectRef;
  readonly field: string;
  readonly cidrs: readonly CIDR[];
  /** The families that each of its pods should have. */
  readonly families: readonly Family[];
  /** How many addresses of a range no pod can have. */
  readonly keptAddresses: number;
  /** What the allocator last complained of. */
  readonly error?: string;
}

/** An address that a network keeps for itself on a node. */
export interface OwnAddress {
  readonly ip: IP;
  readonly node: string;
  /** Such as "tunnel" or "router". */
  readonly role: string;
  readonly system: string;
  /** Set if no other node may have the same. */
  readonly isUnique?: boolean;
}

/** Addresses that a network is told not to hand out. */
export interface Reservation {
  readonly span: Span;
  readonly object: ObjectRef;
}

/** Where a network tells other nodes to send a node's traffic. */
export interface PeerAddress {
  readonly ip: IP;
  readonly annotation: string;
  /** The annotation by which an administrator has set it, if one has. */
  readonly setBy?: string;
  /** Whether that replaces whatever the node itself would find. */
  readonly isOverwritten?: boolean;
  readonly remedy: string;
}

/** The CNI's own note of a pod's IPs. */
export interface PodRecord {
  readonly ips: readonly IP[];
  /** Such as "its CiliumEndpoint". */
  readonly description: string;
  readonly object?: ObjectRef;
  /** What goes wrong if it differs from the pod's status, as a sentence. */
  readonly effect: string;
}
