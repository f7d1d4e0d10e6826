// The one model into which every kind of network policy is translated.
import type { CIDR } from "../../address/cidr.ts";
import type { Family, IP } from "../../address/ip.ts";
import type { Node } from "../../resources/core/node.ts";
import type { Pod } from "../../resources/core/pod.ts";
import type { Direction } from "../../resources/policies/policy.ts";
import type { Named } from "../../resources/reference.ts";
import type { SlimObject } from "../../resources/resource.ts";
import type { Doubt, LabelSource, Match, Selector } from "./selector.ts";

export interface Port {
  readonly number: number;
  readonly protocol: string;
}

/** One end of a connection, as it appears at the place where a policy is applied. */
export interface Endpoint {
  /** A pod with hostNetwork counts as its node. */
  readonly pod?: Pod;
  readonly node?: Node;
  readonly ip?: IP;
  /** For an end whose address is unknown. */
  readonly family?: Family;
  /** Set if its address is unknown, and taken to be one of the internet. */
  readonly isPublic?: boolean;
  /** The name outside the cluster by which it was dialled. */
  readonly name?: string;
  /** Set if it stands for any peer at all. A rule that is for some peers then may or may not match. */
  readonly isAnyone?: true;
}

/** An end as one engine sees it. Each engine adds labels of its own, and Cilium leaves some out. */
export interface Party extends Endpoint {
  readonly type: "pod" | "node" | "outside";
  readonly labels: LabelSource;
  readonly namespaceLabels: LabelSource;
  /** Whether rules on address ranges apply to it. */
  readonly isMatchedByAddress: boolean;
}

/** A connection, on one of its two sides. */
export interface Traffic {
  readonly direction: Direction;
  /** The pod whose side it is. */
  readonly subject: Party;
  readonly peer: Party;
  /** At the destination. Absent if it is unknown. */
  readonly port?: Port;
}

/** One thing that a rule asks of an end. */
export interface Condition {
  readonly aspect: "labels" | "namespace" | "account" | "address" | "entity" | "name";
  /** The texts of a peer's conditions read as one phrase, such as "pods with app=web" and "in namespace shop". */
  readonly text: string;
  readonly holds: (party: Party, traffic: Traffic) => Match;
  /** As the policy has it, for a condition on labels of the pod or of its namespace. */
  readonly selector?: Selector;
  /** Set if it asks only whether an address lies in some of these ranges and not in others. */
  readonly ranges?: readonly CIDR[];
  /** The namespace that it asks for without a selector. */
  readonly namespace?: string;
  /** The Services whose endpoints it depends on. */
  readonly services?: readonly Required<Named>[];
  /** Set if it stands for the pods that some Services select. Without a namespace, those Services can be in any. */
  readonly behindServices?: { readonly namespace?: string; readonly pods: readonly Peer[] };
}

/** Whoever meets all of these conditions. Without any, that is everyone. */
export type Peer = readonly Condition[];

/** Without a range or a name, it is every port of its protocols. */
export interface PortRange {
  readonly protocols: readonly string[];
  readonly first?: number;
  readonly last?: number;
  /** It is looked up among the ports of the destination's pod. */
  readonly name?: string;
}

export const PROTOCOLS: readonly string[] = ["TCP", "UDP", "SCTP"];
export const ALL_PORTS: readonly PortRange[] = [{ protocols: PROTOCOLS }];
export const EVERYONE: readonly Peer[] = [[]];

export interface Rule {
  /** Where the policy has it, such as `spec.ingress[0]`. */
  readonly field: string;
  /** `pass` leaves the decision to the next tier. */
  readonly action: "allow" | "deny" | "pass";
  /** One of the peers and one of the ports have to match. */
  readonly peers: readonly Peer[];
  readonly ports: readonly PortRange[];
  readonly exceptPorts?: readonly PortRange[];
  /** What the rule asks of the policy's own pod, besides being selected. */
  readonly subjects?: readonly Peer[];
  /** Set if it also depends on something that no object shows, such as the path of a request. */
  readonly proviso?: Doubt;
  /** Set if a proxy allows only some of the requests. */
  readonly isOnLayer7?: boolean;
  /** Set if it sends DNS queries through Cilium's proxy, which is how Cilium learns the addresses of names. */
  readonly watchesDNS?: boolean;
}

/** Why a policy cannot be taken as it is written. */
export interface Flaw {
  readonly field: string;
  /** A clause that starts with the field. */
  readonly because: string;
  /** Unset if only the plugin cannot read it. */
  readonly isRejected: boolean;
}

/** What a policy says of one direction. */
export interface Side {
  readonly rules: readonly Rule[];
  /** Whether its tier then denies what no rule has matched. */
  readonly isolates: boolean;
}

/** A policy of any kind. An object of Cilium's gives one for each of its specs. */
export interface Policy {
  readonly object: SlimObject;
  /** The pods that it selects. A namespaced policy is asked only about those of its namespace. */
  readonly subject: Peer;
  /** A direction is absent if the policy has no bearing on it. */
  readonly sides: Partial<Record<Direction, Side>>;
  readonly tier: string;
  /** Its place in the tier. One without comes last. */
  readonly order?: number;
  readonly flaws: readonly Flaw[];
  /** Set if it also guards nodes, or only those. */
  readonly guardsHosts?: "their own traffic" | "forwarded traffic too";
}

/** A policy that selects the pod, with its rules for the direction in question. */
export interface Applied extends Side {
  readonly policy: Policy;
  /** Set if it is not sure that it applies. */
  readonly doubt?: Doubt;
}

export interface Tier {
  readonly name: string;
  /** The policies in their order. Those within one rank have no defined order. */
  readonly ranks: readonly (readonly Applied[])[];
  /** Whether it denies a connection that no rule has matched. */
  readonly denies: "never" | "if isolated" | "always";
  /** Set if a pod's own node gets in without a rule, once its connection has come as far as this tier. */
  readonly admitsOwnNode?: boolean;
}
