// The parts that several documents share.
//
// The types in this folder are the contract of network-inspect/v1, which users' programs rely on.
// Each document is built field by field, so that a new internal field does not become part of the contract by accident.
// A field whose value is undefined is left out when the document is printed.

import type { ObjectRef } from "../../model/report.ts";
import type { Gap, Origin } from "../../model/source.ts";
import { formatTime, type Time } from "../../util/time.ts";
import { VERSION } from "../../util/version.ts";

export const API_VERSION = "network-inspect/v1";

/** The fields at the start of every document that describes a cluster. */
export interface DocumentHead<Kind extends string> {
  readonly apiVersion: typeof API_VERSION;
  readonly kind: Kind;
  /** The version of the plugin. */
  readonly version: string;
  readonly source: SourceDocument;
  /** The moment that the document describes, in RFC 3339 form. */
  readonly asOf: string;
}

export function documentHead<Kind extends string>(
  kind: Kind,
  { source, asOf }: { source: Origin; asOf: Time },
): DocumentHead<Kind> {
  return { apiVersion: API_VERSION, kind, version: VERSION, source: sourceDocument(source), asOf: formatTime(asOf) };
}

export type SourceDocument =
  | { readonly context: string; readonly server?: string }
  | { readonly files: readonly string[]; readonly context?: string }
  | { readonly contexts: readonly string[] };

export function sourceDocument(origin: Origin): SourceDocument {
  return "files" in origin
    ? { files: origin.files, context: origin.savedFrom }
    : { context: origin.context, server: origin.server };
}

export interface ObjectRefDocument {
  readonly kind: string;
  /** Set only for a custom resource. */
  readonly group?: string;
  readonly namespace?: string;
  readonly name: string;
  /** The workload that a pod belongs to, such as `Deployment/web`. */
  readonly owner?: string;
}

/** Every reference to an object, in every document, goes through this mapping. */
export function objectRefDocument(object: ObjectRef): ObjectRefDocument {
  return {
    kind: object.kind,
    group: object.group,
    namespace: object.namespace,
    name: object.name,
    owner: object.owner,
  };
}

/** Why something could not be read or checked. */
export interface GapDocument {
  readonly code: "forbidden" | "failed" | "not-in-input" | "unknown-fact" | "not-applicable";
  readonly reason: string;
}

export function gapDocument(gap: Gap): GapDocument {
  return { code: gap.code, reason: gap.reason };
}
