import type { Advice } from "../advice/remedies.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Absence } from "../model/source.ts";
import type { LinkID } from "../model/verdict.ts";
import type { SlimObject } from "../resources/resource.ts";

/** The rules that report a fault of a connection. */
export type FaultRule =
  | "node-address-duplicate"
  | "node-agent-down"
  | "node-cidr-overlap"
  | "node-cni-address"
  | "node-conntrack"
  | "node-down"
  | "node-firewall"
  | "node-forwarding"
  | "node-mtu"
  | "node-network-not-ready"
  | "node-network-unavailable"
  | "node-route"
  | "node-service-rules"
  | "pod-dials-nothing"
  | "pod-host-network-ip"
  | "pod-interface-ip"
  | "pod-ip-duplicate"
  | "pod-ip-outside-cidr"
  | "route-backend-missing"
  | "route-conflict"
  | "route-not-accepted"
  | "route-unclaimed"
  | "service-apiserver-endpoint"
  | "service-backend-foreign"
  | "service-backend-omitted"
  | "service-cluster-ip-duplicate"
  | "service-dns-address"
  | "service-dns-config"
  | "service-dns-down"
  | "service-endpoint-missing"
  | "service-endpoint-stale"
  | "service-endpoint-unheld"
  | "service-external-name"
  | "service-load-balancer-duplicate"
  | "service-load-balancer-pending"
  | "service-load-balancer-unannounced"
  | "service-local-policy"
  | "service-no-ready-backend"
  | "service-node-port-duplicate"
  | "service-selector-unmatched"
  | "service-slice-ports"
  | "service-target-port"
  | "webhook-unreachable";

/** Something that is wrong on the way to a Service's pods. A verdict sums faults up, and a rule gives one its severity. */
export interface Fault extends Advice {
  /** Where a verdict's path shows it. */
  readonly link: LinkID;
  /**
   * - `blocks`: some connections fail.
   * - `idles`: the same, but on purpose.
   * - `threatens`: some connections may go astray, and the API cannot show which.
   * - `doubt`: the ports do not seem to fit.
   */
  readonly effect: "blocks" | "idles" | "threatens" | "doubt";
  /** A clause, in which "it" is the Service. */
  readonly because: string;
  /** Sentences that explain it further. */
  readonly details?: readonly string[];
  /** An object that the remedy says to apply. */
  readonly manifest?: object;
  /** The rule that reports it. It is unset if there is none, or if the rule stays quiet in this case. */
  readonly rule?: FaultRule;
  /** The policies that deny the connection. */
  readonly deniedBy?: readonly SlimObject[];
  /** Set if it is likely rather than sure. */
  readonly isInferred?: boolean;
  /** Set if it follows only from an object not being there, which plain files do not prove. */
  readonly restsOn?: Absence;
  /** Set if it can be a passing state. In a trace, it stands only if a second read shares one of these values. */
  readonly disputed?: readonly string[];
  /** Set if one packet that gets through says nothing of the next. */
  readonly variesByPacket?: boolean;
  /** Set if a connection to the backend's own address says nothing of one by the Service. */
  readonly maySpareDirect?: boolean;
  /** Set if the pods lack an IP family, which no change of their manifest can mend. */
  readonly isOfFamily?: true;
}

/** What is wrong and how to mend it, for a function that only finds the words. */
export type FaultWording = Pick<Fault, "because" | "remedy" | "kubectl" | "restsOn">;

/** For a fault whose finding has a sentence of its own, in place of one that is built around `because`. */
export interface OwnMessage {
  readonly message: string;
}

/** A place at which the input does not show whether there is a fault. */
export interface Unknown extends Partial<Omit<Fault, "effect">> {
  readonly link: LinkID;
  /**
   * - `undecided`: whether connections get through here depends on something that the input lacks.
   * - `unseen`: the input does not show this link.
   */
  readonly effect: "undecided" | "unseen";
  readonly because: string;
}

/** Most faults make connections fail. The details may hold more than a fault does, such as a finding's evidence. */
export function blocks<const T extends Omit<Fault, "link" | "effect">>(link: LinkID, details: T): Fault & T {
  return { ...details, link, effect: "blocks" };
}

export function undecided(link: LinkID, because: string): Unknown {
  return { link, effect: "undecided", because };
}

export function unseen(link: LinkID, because: string): Unknown {
  return { link, effect: "unseen", because };
}

/** Where files may just have been saved without an object, its absence leaves the link open and calls for no fix. */
export function asFarAsProven(fault: Fault | Unknown, cluster: Snapshot): Fault | Unknown {
  const { link, restsOn, rule } = fault;
  if (!restsOn || !cluster.mayLackSome(restsOn.absenceOf)) return fault;
  const because = `the input lacks ${restsOn.what}; if it holds all ${restsOn.absenceOf.plural}, pass --complete`;
  return { ...undecided(link, because), rule };
}
