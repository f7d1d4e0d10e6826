import type { IP } from "../address/ip.ts";
import type { Time } from "../util/time.ts";
import type { Conclusion } from "./conclusion.ts";
import type { SentProbe } from "./probe.ts";
import type { ObjectRef } from "./report.ts";
import type { Gap, Origin } from "./source.ts";
import type { Link } from "./verdict.ts";

/** An object as the user names it. Without a namespace, it is looked for in the one of the run. */
export interface ObjectOperand extends ObjectRef {
  readonly type: "object";
}

export interface AddressOperand {
  readonly type: "address";
  readonly ip: IP;
}

export type ClientOperand = ObjectOperand | AddressOperand | { readonly type: "apiserver" | "outside" };
export type TargetOperand = ObjectOperand | AddressOperand | { readonly type: "host"; readonly host: string };

/** A port as the user gives it. Without a number or a name, it stands for each port of the target. */
export interface AskedPort {
  readonly number?: number;
  readonly name?: string;
  readonly protocol?: string;
}

/** What a URL and the flags say of an HTTP request besides its host. None of it is printed, as it can hold credentials. */
export interface HTTPRequest {
  readonly isTLS: boolean;
  readonly path: string;
  readonly query: ReadonlyMap<string, string>;
  readonly method: string;
  /** By their names in lower case. */
  readonly headers: ReadonlyMap<string, string>;
}

/** One connection to trace. */
export interface TraceQuestion {
  /** The operands as they were written, but without a URL's credentials and query. */
  readonly from: string;
  readonly to: string;
  readonly client: ClientOperand;
  readonly target: TargetOperand;
  readonly port: AskedPort;
  readonly isURL: boolean;
  readonly http?: HTTPRequest;
  /** The Ingress, Gateway or Route that the user has chosen as the entry. */
  readonly via?: ObjectOperand;
  readonly expected: "reaches" | "blocked";
  /** Its line, if it comes from a file of checks. */
  readonly line?: number;
}

/** In the order in which a connection passes them. */
export const HOP_IDS = ["name", "route", "service", "egress-policy", "nodes", "ingress-policy", "port"] as const;
export type HopID = (typeof HOP_IDS)[number];

export interface Hop extends Omit<Link, "id"> {
  readonly id: HopID;
  readonly objects: readonly ObjectRef[];
  /** Set on the hops of a proxy's own connection, which follow the hop `route`. */
  readonly isFromProxy?: true;
  /** Set if probes have shown something here. The hop's own state and problems then follow them. */
  readonly observed?: Observation;
}

export interface Observation {
  readonly values: readonly string[];
  /** The state that the hop would have without the probes. */
  readonly computedState: Link["state"];
  /** The computed problems that test connections have got past, as clauses. */
  readonly overruled: readonly string[];
}

export type TraceState = "reaches" | "partly" | "blocked" | "unknown";

/** Where a connection ends. It is plain data, as a report is. */
export interface Trace extends Pick<TraceQuestion, "from" | "to" | "expected" | "line"> {
  readonly state: TraceState;
  readonly certainty: "observed" | "known" | "inferred";
  /** A clause. */
  readonly because: string;
  readonly hops: readonly Hop[];
  /** Clauses on what the question itself leaves out. */
  readonly notes: readonly string[];
  /** Whether every node on its way was checked from inside. It is unset if none was looked at. */
  readonly areNodesSeen?: boolean;
  /** Set with `--probe`. */
  readonly sent?: readonly SentProbe[];
}

export interface Traces {
  readonly source: Origin;
  readonly asOf: Time;
  readonly traces: readonly Trace[];
  /** What was forbidden, failed, malformed or cut off. */
  readonly unread: readonly Gap[];
}

export function isUnexpected({ state, expected }: Trace): boolean {
  return state !== "unknown" && state !== expected;
}

export function concludeTraces({ traces, unread }: Traces): Conclusion {
  const open = traces.filter(({ state }) => state === "unknown");
  const ofTraces = open.map(({ because }): Gap => ({ code: "unknown-fact", reason: because }));
  // What was not read can be why a trace is unknown, and shows what to do about that.
  return { isWrong: traces.some(isUnexpected), doubts: open.length > 0 ? [...unread, ...ofTraces] : [] };
}
