import type { Range } from "../../queries/answers.ts";
import type { Lookup, Sighting } from "../../queries/ip/types.ts";
import { formatTime } from "../../util/time.ts";
import { VERSION } from "../../util/version.ts";
import {
  API_VERSION,
  type DocumentHead,
  type GapDocument,
  gapDocument,
  type ObjectRefDocument,
  objectRefDocument,
  sourceDocument,
} from "./common.ts";

/** What `ip` prints as JSON or YAML. */
export interface AddressLookupDocument extends DocumentHead<"AddressLookup"> {
  readonly query: string;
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
}

export interface RangeDocument {
  readonly cidr: string;
  /** Set if the range is no CIDR, as `FIRST-LAST`. `cidr` is then the smallest one around it. */
  readonly addresses?: string;
  readonly type: "service" | "cluster" | "pod" | "pool" | "block" | "load-balancer" | "secondary" | "internal";
  readonly node?: string;
  readonly name?: string;
  readonly object?: ObjectRefDocument;
  readonly certainty: "known" | "inferred";
  readonly because: string;
}

export function addressLookupDocument(lookup: Lookup): AddressLookupDocument {
  return {
    apiVersion: API_VERSION,
    kind: "AddressLookup",
    version: VERSION,
    source: sourceDocument(lookup.source),
    asOf: formatTime(lookup.asOf),
    query: lookup.query,
    namespace: lookup.namespace,
    holders: lookup.holders.map(addressUseDocument),
    formerHolders: lookup.formerHolders.map(addressUseDocument),
    endpoints: lookup.endpoints.map(addressUseDocument),
    ranges: lookup.ranges.map(rangeDocument),
    unread: lookup.unread.map(gapDocument),
    notes: lookup.notes,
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
