import type { ObjectRef } from "../../model/report.ts";
import type { Gap } from "../../model/source.ts";
import type { ServiceManifest } from "../../resources/core/service-manifest.ts";
import type { ServiceSpec } from "../../resources/core/service-spec.ts";
import type { Answer } from "../answers.ts";

/** A manifest whose namespace is settled, by its own metadata or by the command line. */
export type PlacedManifest = ServiceManifest & { readonly namespace: string };

export type Movements = Readonly<Record<"kept" | "allocated" | "released", readonly string[]>>;

export type Outcome = "created" | "changed" | "unchanged" | "no-effect" | "refused" | "panic";

export interface ServiceChange {
  readonly object: ObjectRef;
  readonly outcome: Outcome | "unknown";
  /** When the outcome is unknown, this is the one that the other fields describe. The notes say what it depends on. */
  readonly likeliest?: Outcome;
  readonly before?: ServiceSpec;
  /** Absent if nothing would be stored. */
  readonly after?: ServiceSpec;
  readonly clusterIPs?: Movements;
  readonly nodePorts?: Movements;
  readonly wiped?: readonly string[];
  readonly reason?: string;
  readonly wayRound?: string;
  readonly commands: readonly (readonly string[])[];
  /** What is wrong with a change that is accepted all the same. */
  readonly warnings: readonly string[];
  readonly notes: readonly string[];
  /** Set if connections that get through today would no longer do so. */
  readonly losesBackends?: true;
}

export function isTrouble({ outcome, losesBackends }: ServiceChange): boolean {
  return outcome === "refused" || outcome === "panic" || outcome === "no-effect" || losesBackends === true;
}

export interface Preflight extends Answer {
  readonly services: readonly ServiceChange[];
  /** Mistakes in the manifests that belong to no Service, as sentences. */
  readonly warnings: readonly string[];
  /** What could not be read or shown, as far as a prediction rests on it. */
  readonly unread: readonly Gap[];
}

/** What could make `kubectl apply` fail without `preflight` noticing. */
export const NOT_EXAMINED = [
  "objects other than Services",
  "admission webhooks and policies",
  "quotas",
  "your permissions",
  "whether the namespace exists",
  "whether a node port is left",
];

/** Of these fields, `preflight` checks the names and types, but not the values. */
export const FIELDS_NOT_EXAMINED = [
  "metadata.generateName",
  "metadata.generation",
  "metadata.deletionTimestamp",
  "metadata.deletionGracePeriodSeconds",
  "metadata.ownerReferences",
  "metadata.managedFields",
  "status",
];
