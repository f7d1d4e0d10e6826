import * as v from "valibot";
import { type CIDR, parseCIDRList } from "../../address/cidr.ts";
import { texts } from "../../address/ip.ts";
import { isKind } from "../../model/kinds.ts";
import { GAP_CODES, type Listing, type Supplied } from "../../model/source.ts";
import { Problem } from "../../util/problem.ts";
import { parseJSON } from "../../util/syntax.ts";
import { formatTime, type Time } from "../../util/time.ts";
import { VERSION } from "../../util/version.ts";
import { checked, flag, isRecord, list, part, ShapeError, text, time } from "../decode/fields.ts";

const ANNOTATION = "network-inspect/snapshot";
/** Fields may be added within a format. A new number is for changes that an older release would misread. */
const FORMAT = 1;

/** What a snapshot says besides its objects, so that it gives the same findings on any later day. */
export interface SnapshotRecord {
  readonly asOf: Time;
  readonly isTimeInferred: boolean;
  /** Absent for all namespaces. */
  readonly namespace?: string;
  readonly facts: Supplied;
  readonly reads: readonly Pick<Listing, "kind" | "covers" | "gap">[];
}

export function recordAnnotations({ asOf, facts, ...rest }: SnapshotRecord): Record<string, string> {
  const joined = (ranges?: readonly CIDR[]): string | undefined => ranges && texts(ranges).join();
  const stored = { ...facts, serviceCIDRs: joined(facts.serviceCIDRs), clusterCIDRs: joined(facts.clusterCIDRs) };
  return {
    [ANNOTATION]: JSON.stringify({
      format: FORMAT,
      writtenBy: VERSION,
      asOf: formatTime(asOf),
      facts: stored,
      ...rest,
    }),
  };
}

const schema = part({
  asOf: time,
  isTimeInferred: flag,
  namespace: text,
  facts: part({
    serverVersion: text,
    serviceCIDRs: text,
    clusterCIDRs: text,
    podCIDRs: v.optional(v.picklist(["used", "ignored"])),
  }),
  reads: list(
    part({
      kind: v.string(),
      covers: v.union([v.literal("all"), v.array(v.string())]),
      gap: v.optional(v.object({ code: v.picklist(GAP_CODES), reason: v.string() })),
    }),
  ),
});

/** Undefined for a document that is no snapshot. */
export function readRecord({ metadata }: Record<string, unknown>): SnapshotRecord | undefined {
  const annotation =
    isRecord(metadata) && isRecord(metadata.annotations) ? metadata.annotations[ANNOTATION] : undefined;
  if (annotation === undefined) return undefined;
  try {
    const stored = parseJSON(checked(v.string(), annotation));
    const { format } = checked(part({ format: v.number() }), stored);
    if (format > FORMAT)
      throw new Problem(`the snapshot has format ${format}, which a later release wrote`, "Upgrade the plugin.");
    const { asOf, facts, reads, ...rest } = checked(schema, stored);
    const ranges = (joined?: string): CIDR[] | undefined => (joined === undefined ? undefined : parseCIDRList(joined));
    return {
      ...rest,
      asOf: checked(v.number(), asOf),
      facts: { ...facts, serviceCIDRs: ranges(facts.serviceCIDRs), clusterCIDRs: ranges(facts.clusterCIDRs) },
      reads: reads.flatMap(({ kind, ...read }) => (isKind(kind) ? { kind, ...read } : [])),
    };
  } catch (error) {
    throw error instanceof Problem ? error : new ShapeError(`the annotation ${ANNOTATION} of its list is damaged`);
  }
}
