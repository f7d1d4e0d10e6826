import type { AcrossContexts } from "../../model/contexts.ts";
import type { Range } from "../../queries/answers.ts";
import type { Lookup, Lookups, Sighting } from "../../queries/ip/types.ts";
import { formatTime } from "../../util/time.ts";
import { NO_TRACE } from "../view/wording.ts";
import {
  documentHead,
  type DocumentHead,
  type GapDocument,
  gapDocument,
  type ObjectRefDocument,
  objectRefDocument,
  sourceDocument,
} from "./common.ts";
import { contextListDocument, type ContextListDocument } from "./context-list.ts";

/** What `ip` prints as JSON or YAML for anything but one bare address in one cluster. */
export interface AddressLookupListDocument extends ContextListDocument<"AddressLookupList"> {
  readonly lookups: readonly AddressLookupDocument[];
}

/** What one cluster says of one address or range. */
export interface AddressLookupDocument extends DocumentHead<"AddressLookup"> {
  readonly query: string;
  /** The ports that the address came with. */
  readonly ports?: readonly number[];
  readonly namespace?: string;
  readonly holders: readonly AddressUseDocument[];
  readonly formerHolders: readonly AddressUseDocument[];
  readonly endpoints: readonly AddressUseDocument[];
  readonly ranges: readonly RangeDocument[];
  readonly unread: readonly GapDocument[];
  readonly notes: readonly string[];
}

export interface AddressUseDocument {
  readonly address: string;
  readonly object: ObjectRefDocument;
  readonly role: string;
  readonly detail?: string;
  /** This and the fields after it are only for a holder. */
  readonly workload?: string;
  readonly node?: string;
  readonly since?: string;
  /** False if the holder may have got the address later. */
  readonly sinceIsExact?: boolean;
  readonly until?: string;
  readonly ports?: readonly PortDocument[];
}

export interface PortDocument {
  readonly port: number;
  readonly protocol: string;
  readonly name?: string;
  readonly container?: string;
  readonly target?: string;
}

export interface RangeDocument {
  readonly cidr: string;
  /** Set if the range is no CIDR, as `FIRST-LAST`. `cidr` is then the smallest one around it. */
  readonly addresses?: string;
  readonly type:
    "service" | "cluster" | "pod" | "pool" | "block" | "load-balancer" | "secondary" | "internal" | "reserved";
  readonly node?: string;
  readonly name?: string;
  readonly object?: ObjectRefDocument;
  readonly certainty: "known" | "inferred";
  readonly because: string;
}

export function lookupsAcrossDocument(across: AcrossContexts<Lookups>): AddressLookupListDocument {
  const lookups = across.results.flatMap(({ value }) => value.lookups.map(addressLookupDocument));
  return { ...contextListDocument("AddressLookupList", across), lookups };
}

export function addressLookupListDocument({ source, asOf, lookups }: Lookups): AddressLookupListDocument {
  const head = contextListDocument("AddressLookupList", { contexts: [], results: [], failures: [], asOf });
  return { ...head, source: sourceDocument(source), lookups: lookups.map(addressLookupDocument) };
}

function holderDocument(holder: Sighting): AddressUseDocument {
  const { workload, node, tenure, ports } = holder;
  return {
    ...addressUseDocument(holder),
    workload,
    node,
    since: tenure && formatTime(tenure.since),
    sinceIsExact: tenure?.isExact,
    until: tenure?.until === undefined ? undefined : formatTime(tenure.until),
    ports: ports?.map(({ port, protocol, name, container, target }) => ({ port, protocol, name, container, target })),
  };
}

export function addressLookupDocument(lookup: Lookup): AddressLookupDocument {
  return {
    ...documentHead("AddressLookup", lookup),
    query: lookup.query,
    ports: lookup.ports.length > 0 ? lookup.ports : undefined,
    namespace: lookup.namespace,
    holders: lookup.holders.map(holderDocument),
    formerHolders: lookup.formerHolders.map(holderDocument),
    endpoints: lookup.endpoints.map(addressUseDocument),
    ranges: lookup.ranges.map(rangeDocument),
    unread: lookup.unread.map(gapDocument),
    notes: lookup.holders.length > 0 ? lookup.notes : [...lookup.notes, NO_TRACE],
  };
}

function addressUseDocument(use: Sighting): AddressUseDocument {
  return { address: use.address, object: objectRefDocument(use.object), role: use.role, detail: use.detail };
}

export function rangeDocument(range: Range): RangeDocument {
  return {
    cidr: range.cidr,
    addresses: range.addresses,
    type: range.type,
    node: range.node,
    name: range.name,
    object: range.object && objectRefDocument(range.object),
    certainty: range.certainty,
    because: range.because,
  };
}
