import type { SentProbe } from "../../model/probe.ts";
import type { Hop, Trace, Traces } from "../../model/trace.ts";
import {
  documentHead,
  type DocumentHead,
  type GapDocument,
  gapDocument,
  objectRefDocument,
  type ObjectRefDocument,
} from "./common.ts";
import { type LinkDocument, problemDocument } from "./verdict.ts";

/** Where one connection ends. */
export interface TraceFields {
  readonly from: string;
  /** Of a URL, only the scheme, the host and the port. */
  readonly to: string;
  readonly state: "reaches" | "partly" | "blocked" | "unknown";
  readonly certainty: "observed" | "known" | "inferred";
  readonly because: string;
  readonly hops: readonly HopDocument[];
  readonly notes: readonly string[];
  /** Present only with `--probe`. */
  readonly sent?: readonly SentDocument[];
}

/** Equal probes with one outcome. */
export interface SentDocument {
  readonly type: "lookup" | "handshake" | "request" | "ping" | "relay";
  /** A pod as `NAMESPACE/NAME`, or `apiserver`. */
  readonly from: string;
  readonly to: string;
  readonly tool: string;
  /** The size of its packet, if it was a large one. */
  readonly bytes?: number;
  readonly outcome: "answered" | "refused" | "timed-out" | "unreachable" | "no-address";
  readonly count: number;
}

export interface ObservationDocument {
  readonly values: readonly string[];
  /** The state that the hop would have without the probes. */
  readonly computedState: LinkDocument["state"];
  /** The computed problems that test connections have got past. */
  readonly overruled: readonly string[];
}

export interface HopDocument extends Omit<LinkDocument, "id"> {
  readonly id: "name" | "route" | "service" | "egress-policy" | "nodes" | "ingress-policy" | "port";
  /** The objects that it rests on, up to 20. */
  readonly objects: readonly ObjectRefDocument[];
  /** Present on the hops of a proxy's own connection, which follow the hop `route`. */
  readonly fromProxy?: true;
  /** Present only if `--probe` has shown something here. */
  readonly observed?: ObservationDocument;
}

interface Head<Kind extends string> extends DocumentHead<Kind> {
  /** Present only if a read failed or was forbidden. */
  readonly unread?: readonly GapDocument[];
}

/** What `trace FROM TO` prints as JSON or YAML. */
export interface TraceDocument extends Head<"Trace">, TraceFields {}

/** What `trace --checks` prints. */
export interface TraceListDocument extends Head<"TraceList"> {
  /** In the order of the file. */
  readonly traces: readonly CheckDocument[];
}

export interface CheckDocument extends TraceFields {
  readonly line?: number;
  readonly expected: "reaches" | "blocked";
}

export function traceDocument(trace: Trace, run: Traces): TraceDocument {
  return { ...headOf("Trace", run), ...fieldsOf(trace) };
}

export function traceListHead(run: Traces): Omit<TraceListDocument, "traces"> {
  return headOf("TraceList", run);
}

const CHECKS_IN_BATCH = 20;

/** The traces of a TraceList, a few at a time. The whole document can be longer than the longest string. */
export function* checkDocuments({ traces }: Traces): Generator<CheckDocument[]> {
  for (let start = 0; start < traces.length; start += CHECKS_IN_BATCH) {
    const batch = traces.slice(start, start + CHECKS_IN_BATCH);
    yield batch.map((trace) => ({ line: trace.line, expected: trace.expected, ...fieldsOf(trace) }));
  }
}

function headOf<Kind extends string>(kind: Kind, run: Traces): Head<Kind> {
  const { unread } = run;
  return { ...documentHead(kind, run), unread: unread.length > 0 ? unread.map(gapDocument) : undefined };
}

function fieldsOf({ from, to, state, certainty, because, hops, notes, sent }: Trace): TraceFields {
  return { from, to, state, certainty, because, hops: hops.map(hopDocument), notes, sent: sent?.map(sentDocument) };
}

function hopDocument({ id, state, values, problems, objects, isFromProxy, observed }: Hop): HopDocument {
  return {
    id,
    state,
    values,
    problems: problems.map(problemDocument),
    objects: objects.map(objectRefDocument),
    fromProxy: isFromProxy,
    observed: observed && {
      values: observed.values,
      computedState: observed.computedState,
      overruled: observed.overruled,
    },
  };
}

function sentDocument({ type, from, to, tool, bytes, outcome, count }: SentProbe): SentDocument {
  return { type, from, to, tool, bytes, outcome, count };
}
