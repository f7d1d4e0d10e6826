import type { CIDR } from "../address/cidr.ts";
import type { Pod } from "../resources/core/pod.ts";
import type { KindRef, Named } from "../resources/reference.ts";
import { qualifiedName } from "../resources/reference.ts";
import type { Resource, SlimObject } from "../resources/resource.ts";
import type { Labels } from "../resources/shapes/structures.ts";
import { uniqueBy } from "../util/collections.ts";
import type { Time } from "../util/time.ts";
import { quoted } from "../util/words.ts";
import type { Probe, ProbeResult } from "./probe.ts";
import type { Finding } from "./report.ts";

export const GAP_CODES = ["forbidden", "failed", "not-in-input", "unknown-fact", "not-applicable"] as const;
export type GapCode = (typeof GAP_CODES)[number];

/** Why something could not be read or checked. The reason is a clause that names no single object. */
export interface Gap {
  readonly code: GapCode;
  readonly reason: string;
  /** What would close the gap, as an order without a full stop, where the code alone does not tell. */
  readonly nextStep?: string;
}

/**
 * Something that a cluster or files hold, but that did not get into the run. Here the reason may name the file. The code
 * is `not-applicable` if it was no part of the cluster anyway.
 */
export interface Omission extends Gap {
  /** Set if it concerns only one kind. */
  readonly resource?: Resource;
  /** Set if it concerns only one namespace. */
  readonly namespace?: string;
}

/** One object or, without a name, those of a kind in a namespace. */
export interface Place extends KindRef {
  /** Absent for all namespaces. */
  readonly namespace?: string;
  readonly name?: string;
  /** Set if it is only those with all of these labels. */
  readonly labels?: Labels;
}

export function isInPlace(object: SlimObject, { namespace, name, labels = {} }: Omit<Place, keyof KindRef>): boolean {
  return (
    (namespace === undefined || namespace === object.namespace) &&
    (name === undefined || name === object.name) &&
    Object.entries(labels).every(([key, value = ""]) => object.labels?.[key] === value)
  );
}

/** The log of a container's latest run, or of the one before. */
export interface LogOfRun extends Required<Named> {
  readonly container: string;
  readonly isPrevious: boolean;
}

/** A running container of one of a node's agents. */
export interface Entry {
  readonly agent: string;
  readonly namespace: string;
  readonly pod: string;
  readonly container: string;
}

/** How to read one node. */
export interface NodeVisit {
  readonly name: string;
  /** In the order in which they are tried. */
  readonly entries: readonly Entry[];
  /** Set if the node cannot be entered. */
  readonly gap?: Gap;
  /** The byte order in which its kernel prints addresses. */
  readonly isBigEndian: boolean;
}

export type ViewPart = "variables" | "hosts" | "interfaces" | "listeners" | "resolver";

/** What to read inside one pod. */
export interface Look {
  readonly pod: Pod;
  readonly parts: readonly ViewPart[];
  /** Set if the pod is not to be entered. Its view then has this in place of each part. */
  readonly gap?: Gap;
  /** The byte order of its node, in which the kernel prints the addresses of sockets. */
  readonly isBigEndian: boolean;
}

export interface Query {
  readonly resource: Resource;
  /** Absent for all namespaces. */
  readonly namespace?: string;
  /** Gets this one object rather than a list. */
  readonly name?: string;
  /** Lists this one object. Unlike a `get`, that needs no further right, and it can be watched. */
  readonly listedName?: string;
  /** Only those with all of these labels. Unlike for a `labelSelector`, the snapshot records that they were read. */
  readonly labels?: Labels;
  readonly labelSelector?: string;
  /** Only the pods of this node. */
  readonly nodeName?: string;
  /** Only the pods with this `status.podIP`, which is the first of their IPs. */
  readonly podIP?: string;
  readonly fieldSelector?: string;
  /** No object is of use unless one of these texts stands in it, so the source may save decoding the others. */
  readonly mentions?: readonly string[];
  /** No route is of use unless it may take a request for this host, so the source may save decoding the others. */
  readonly forHost?: string;
  /** Asks the kubelets of these nodes, rather than listing anything. */
  readonly kubeletsOf?: readonly string[];
  /** Runs commands in these pods, rather than listing anything. */
  readonly looks?: readonly Look[];
  /** Runs commands on these nodes, rather than listing anything. */
  readonly visits?: readonly NodeVisit[];
  /** Looks at the end of this log, rather than listing anything. */
  readonly log?: LogOfRun;
  /** Stop after about this many objects. */
  readonly limit?: number;
  /** Set if it is read again to confirm a finding, so that a watch must not answer from its memory. */
  readonly isSecondRead?: true;
  /** Set if a large pass over the list, made earlier in the run, is a better answer than a new one. */
  readonly acceptsEarlierPass?: boolean;
}

export function hasSelector({ listedName, labels, labelSelector, nodeName, podIP, fieldSelector }: Query): boolean {
  return (listedName ?? labels ?? labelSelector ?? nodeName ?? podIP ?? fieldSelector) !== undefined;
}

/** Equal for queries that ask for the same. */
export function queryKey(query: Query): string {
  const looks = query.looks?.map(({ pod, parts }) => [qualifiedName(pod), parts]);
  return JSON.stringify({ ...query, resource: query.resource.key, looks });
}

/** A read of one object by its name. Without a gap it succeeded, so an object that did not come does not exist. */
export interface NameLookup extends Named {
  readonly gap?: Gap;
}

export type Selection = Pick<Place, "namespace" | "labels">;

/** How much of a kind was read. */
export interface Coverage {
  readonly resource: Resource;
  /** The namespaces of which there is a list. */
  readonly covers: "all" | readonly string[];
  /** Set if nothing states that those lists are whole. `kubectl get` with `-l` or names writes a file that looks the same. */
  readonly mayLackSome?: true;
  readonly lookups?: readonly NameLookup[];
  /** Further objects that were all read: those of a namespace that have some labels. */
  readonly selections?: readonly Selection[];
  /** Set if a read did not succeed. */
  readonly gap?: Gap;
}

export interface Listing extends Coverage {
  readonly objects: readonly SlimObject[];
  /** Set if these are all the pods of a node. */
  readonly coversNode?: string;
  /** Set if these are all the pods that list an IP first. */
  readonly coversIP?: string;
  /** Set on a second read. An earlier object in this place that is not listed again has been deleted. */
  readonly replaces?: Place;
}

export interface ClusterOrigin {
  /** Empty if no context was used. */
  readonly context: string;
  /** Set if the server is not the context's own. */
  readonly server?: string;
}

interface FileOrigin {
  readonly files: readonly string[];
  /** The context that a snapshot was taken from. */
  readonly savedFrom?: string;
}

export type Origin = ClusterOrigin | FileOrigin;

export function originName(origin: Origin): string {
  if ("files" in origin) return "the input";
  return origin.server === undefined ? `context ${quoted(origin.context)}` : `the cluster at ${origin.server}`;
}

/** A network outside the cluster, such as a VPN, that no range may overlap. */
export interface ReservedNetwork {
  readonly name: string;
  readonly cidr: CIDR;
}

/** A group of fields that saved objects can lack. */
export type FieldGroup =
  | "pod-details"
  | "service-details"
  | "endpoint-details"
  | "network-details"
  | "applied-fields"
  | "proxy-flags"
  | "network-settings"
  | "client-details"
  | "policy-details"
  | "route-details";

export const ENFORCER_FLAGS = ["kubernetes", "calico", "cilium", "none"] as const;
export type EnforcerFlag = (typeof ENFORCER_FLAGS)[number];

/** Facts from outside the objects: the user's flags, and what the server or a snapshot states of itself. */
export interface Supplied {
  readonly serviceCIDRs?: readonly CIDR[];
  readonly clusterCIDRs?: readonly CIDR[];
  readonly podCIDRs?: "used" | "ignored";
  readonly enforcer?: EnforcerFlag;
  readonly serverVersion?: string;
  /** Set if the request for the server's version was forbidden or failed. */
  readonly versionGap?: Gap;
  readonly reserved?: readonly ReservedNetwork[];
  /** The groups of fields that the objects lack. */
  readonly lacks?: Readonly<Partial<Record<FieldGroup, Gap>>>;
  /** The moment at which reading began, or that the files describe. */
  readonly readAt?: Time;
  /** Set for a cluster and its snapshot. A kind that is not there was then of no use to the rules. */
  readonly isLiveRead?: boolean;
  /** Set after a second read: the `disputed` values of the findings before it. */
  readonly disputedBefore?: ReadonlySet<string>;
}

export interface Source {
  readonly origin: Origin;
  /** The namespace to report on unless told otherwise. Absent for all. */
  readonly namespace?: string;
  readonly known: Supplied;
  /** What is missing from the reads so far, such as a malformed event or a list that a bundle failed to collect. */
  readonly omissions?: readonly Omission[];
  /** Gives at least the objects asked for. Files give all that they hold of the kind, and a cluster may. */
  read(query: Query): Promise<Listing>;
  /** Says that queries with selectors will follow, so that a cluster can work out now how to answer them. */
  prepareFor?(query: Query): void;
  /** Only the names, for completion. */
  names(of: Resource | "Namespace", namespace?: string): Promise<string[]>;
  /** Sends test traffic, or gives the reason why it cannot. Only a live source can. */
  probe?(probe: Probe): Promise<ProbeResult | Gap>;
  /** Waits, so that a changing cluster can finish the writes that are under way. Later reads show those writes. */
  pause(ms: number): Promise<void>;
  /** The moment that the objects read so far describe. */
  now(): Time;
  /** Whether `now` is only the newest timestamp in some files. */
  readonly infersTime: boolean;
  /** Whether nothing but a finding's own objects shows that any time has passed since its state began. */
  readonly isUndated?: (finding: Pick<Finding, "rule" | "object" | "related">, since: Time) => boolean;
}

/** Whether the objects come from an apiserver rather than from files. */
export function isCluster({ origin }: Pick<Source, "origin">): boolean {
  return "context" in origin;
}

/** Several reads and rules can have the same gap, which is then told once. */
export function distinctGaps<T extends Gap>(gaps: readonly T[]): T[] {
  return uniqueBy(gaps, ({ reason }) => reason);
}

/** Whether a read went wrong, as opposed to there being nothing to read. */
export function isReadFailure({ code }: Gap): boolean {
  return code === "forbidden" || code === "failed";
}

/** The reason and the next step as one clause, as in "the Service range is unknown; pass --service-cidr". */
export function withNextStep({ reason, nextStep }: Gap): string {
  return nextStep === undefined ? reason : `${reason}; ${nextStep.charAt(0).toLowerCase()}${nextStep.slice(1)}`;
}

/** Objects that are not there. Plain files do not prove that, as they may have been saved without them. */
export interface Absence {
  readonly absenceOf: Resource;
  /** Completes "The input lacks", as in "pod shop/web-1, which an endpoint of Service shop/web names". */
  readonly what: string;
}

/** For an answer that would rest on an object not being in files which may just lack it. */
export function mayLackSomeGap({ plural }: Resource): Gap {
  const reason = `the input may lack some ${plural}`;
  return { code: "not-in-input", reason, nextStep: `If it holds all ${plural}, pass --complete` };
}
