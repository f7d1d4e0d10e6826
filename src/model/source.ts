import type { CIDR } from "../address/cidr.ts";
import type { Time } from "../util/time.ts";
import { quoted } from "../util/words.ts";
import type { ClusterObject, InspectedKind, Kind, Pod } from "./objects.ts";
import type { PodView, ViewPart } from "./pod-view.ts";

export const GAP_CODES = ["forbidden", "failed", "not-in-input", "unknown-fact", "not-applicable"] as const;
export type GapCode = (typeof GAP_CODES)[number];

/** Why something could not be read or checked. The reason is a clause that names no single object. */
export interface Gap {
  readonly code: GapCode;
  readonly reason: string;
}

/** One object or, without a name, all of a kind in a namespace. */
export interface Place {
  readonly kind: Kind;
  /** Absent for all namespaces. */
  readonly namespace?: string;
  readonly name?: string;
}

export interface Query extends Place {
  readonly labelSelector?: string;
  /** Only the pods of this node. */
  readonly nodeName?: string;
  readonly fieldSelector?: string;
  /** Stop after about this many objects. */
  readonly limit?: number;
}

export interface Listing {
  readonly kind: Kind;
  readonly objects: readonly ClusterObject[];
  /** The namespaces in which an object that is not listed does not exist. */
  readonly covers: "all" | readonly string[];
  /** Set if these are all the pods of a node. */
  readonly coversNode?: string;
  /** Set on a second read: earlier objects that it asked for and does not list have gone. */
  readonly replaces?: Place;
  /** Set if a read did not succeed. */
  readonly gap?: Gap;
}

export interface LiveOrigin {
  /** Empty if none was used. */
  readonly context: string;
  /** Set if the server is not the context's own. */
  readonly server?: string;
}

export type Origin = LiveOrigin | { readonly files: readonly string[] };

export function originName(origin: Origin): string {
  if ("files" in origin) return "the input";
  return origin.server === undefined ? `context ${quoted(origin.context)}` : `the cluster at ${origin.server}`;
}

/** Facts from outside the objects: the user's flags, or the server's own word. */
export interface Supplied {
  readonly serviceCIDRs?: readonly CIDR[];
  readonly clusterCIDRs?: readonly CIDR[];
  readonly podCIDRs?: "used" | "ignored";
  readonly serverVersion?: string;
}

export interface Source {
  readonly origin: Origin;
  /** The namespace to report on unless told otherwise. Absent for all. */
  readonly namespace?: string;
  readonly known: Supplied;
  /** What files themselves show to be missing from them. */
  readonly omissions?: readonly Gap[];
  /** Gives at least the objects asked for. Files give all that they hold of the kind. */
  read(query: Query): Promise<Listing>;
  /** Only the names, for completion. */
  names(kind: InspectedKind | "Namespace", namespace?: string): Promise<string[]>;
  /** Runs commands in the pods' containers. Only a live source can. */
  lookInside?(pods: readonly Pod[], wanted: ReadonlySet<ViewPart>): Promise<[Pod, PodView][]>;
  /** Lets a changing cluster move on. */
  pause(ms: number): Promise<void>;
  /** The moment that the objects read so far describe. */
  now(): Time;
  /** Whether that is only the newest timestamp in some files. */
  readonly infersTime: boolean;
}

export function isLive(source: Source): boolean {
  return "context" in source.origin;
}

/** Whether a read went wrong, as opposed to there being nothing to read. */
export function isReadFailure({ code }: Gap): boolean {
  return code === "forbidden" || code === "failed";
}
