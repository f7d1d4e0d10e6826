import { briefMetadata, identity } from "../metadata.ts";
import { resource } from "../resource.ts";
import { requiredText } from "../shapes/scalars.ts";
import { list, object } from "../shapes/structures.ts";

export const RANGE_SOURCES = ["apiserver metrics", "MicroK8s apiserver", "MicroK8s proxy"] as const;

export type RangeSource = (typeof RANGE_SOURCES)[number];

/**
 * Ranges that a program states outside the API's objects. This is no kind of Kubernetes, but it is read and saved as
 * one, so that a snapshot keeps it. Its name says where the ranges come from.
 */
export const StatedRanges = resource({
  group: "network-inspect",
  versions: ["v1"],
  kind: "StatedRanges",
  apiName: "statedranges",
  nonResourceURL: "/metrics",
  isNamespaced: false,
  isOnlyEvidence: true,
  isSeldomNeeded: true,
  singular: "list of stated ranges",
  plural: "lists of stated ranges",
  shape: object({ metadata: briefMetadata, cidrs: list(requiredText) }),
  slim: ({ metadata, cidrs }) => ({ kind: "StatedRanges", ...identity(metadata), cidrs }),
});

/** The object to decode for these ranges. */
export function statedRangesObject(name: RangeSource, cidrs: readonly string[]): object {
  return { metadata: { name }, cidrs };
}
