import { type CIDR, parseCIDRList } from "../../address/cidr.ts";
import { texts } from "../../address/ip.ts";
import {
  type Coverage,
  ENFORCER_FLAGS,
  type FieldGroup,
  GAP_CODES,
  type Omission,
  type Supplied,
} from "../../model/source.ts";
import { resourceWithKey } from "../../resources/index.ts";
import { NodeState } from "../../resources/node-state/state.ts";
import { kindKey } from "../../resources/reference.ts";
import { converted, optional, requiredList } from "../../resources/shapes/modifiers.ts";
import { anything, choice, flag, requiredNumber, requiredText, text, time } from "../../resources/shapes/scalars.ts";
import { isRecord, parse, ShapeError } from "../../resources/shapes/shape.ts";
import { list, object, stringMap } from "../../resources/shapes/structures.ts";
import { Problem } from "../../util/problem.ts";
import { parseJSON } from "../../util/syntax.ts";
import { formatTime, type Time } from "../../util/time.ts";
import { SNAPSHOT_FORMAT, VERSION } from "../../util/version.ts";
import { migrateSnapshot } from "./migrate.ts";

const ANNOTATION = "network-inspect/snapshot";

/** A snapshot lists the groups of fields that it keeps, so one that was saved before a group was added lacks it. */
const DETAILS: Record<FieldGroup, string> = {
  "pod-details": "the pods' probes, host ports and advertised addresses",
  "service-details": "the Services' internal traffic policy and load balancer status",
  "endpoint-details": "the endpoints' nodes and ports",
  "network-details": "what CNIs and load balancers record",
  "applied-fields": "the Services' last-applied annotations",
  "proxy-flags": "kube-proxy's flags",
  "network-settings": "some settings of Flannel, MetalLB and kube-vip",
  "client-details": "the pods' DNS settings and the hosts that they dial",
  "policy-details": "the rules of policies and the settings of their engines",
  "route-details": "the rules of routes and the settings of their proxies",
};

/** What a snapshot says besides its objects, so that it is judged as of the moment and with the facts that it had. */
export interface SnapshotRecord {
  /** The context that it was taken from. */
  readonly context?: string;
  readonly asOf: Time;
  readonly isTimeInferred: boolean;
  /** The keys of the findings for which the files that it was taken from told no time but their own. */
  readonly undated: readonly string[];
  /** Absent for all namespaces. */
  readonly namespace?: string;
  readonly facts: Supplied;
  readonly reads: readonly Coverage[];
  /** What could not be read, and what was left out of the files that the snapshot was taken from. */
  readonly omissions: readonly Omission[];
}

export function recordAnnotations({
  context,
  asOf,
  facts: { lacks = {}, serverVersion, serviceCIDRs, clusterCIDRs, podCIDRs, enforcer, disputedBefore },
  isTimeInferred,
  undated,
  namespace,
  reads,
  omissions,
}: SnapshotRecord): Record<string, string> {
  const joined = (ranges?: readonly CIDR[]): string | undefined => ranges && texts(ranges).join();
  const hasNodeStates = reads.some(({ resource, covers }) => resource === NodeState && covers === "all");
  const stored = {
    serverVersion,
    serviceCIDRs: joined(serviceCIDRs),
    clusterCIDRs: joined(clusterCIDRs),
    podCIDRs,
    enforcer,
    // Without these, a change that was under way on a node would look like a fault.
    disputedBefore: hasNodeStates && disputedBefore ? [...disputedBefore] : undefined,
  };
  return {
    [ANNOTATION]: JSON.stringify({
      format: SNAPSHOT_FORMAT,
      writtenBy: VERSION,
      context,
      asOf: formatTime(asOf),
      facts: stored,
      kept: Object.keys(DETAILS).filter((name) => !(name in lacks)),
      isTimeInferred,
      undated: undated.length > 0 ? undated : undefined,
      namespace,
      reads: reads.map(({ resource, covers, mayLackSome, gap, lookups = [], selections = [] }) => ({
        ...resource.ref,
        covers,
        mayLackSome,
        gap,
        lookups: lookups.length > 0 ? lookups : undefined,
        selections: selections.length > 0 ? selections : undefined,
      })),
      omissions: omissions.length > 0 ? omissions.map(storedOmission) : undefined,
    }),
  };
}

function storedOmission({ resource, ...rest }: Omission): object {
  return { ...rest, resource: resource?.key };
}

const gapFields = { code: choice(GAP_CODES, "a code"), reason: requiredText, nextStep: text };
const gap = optional(object(gapFields));
const namespaces = requiredList(requiredText);
const covers = converted(anything, (raw): Coverage["covers"] => (raw === "all" ? raw : namespaces.read(raw)));

const storedRecord = object({
  context: text,
  asOf: time,
  isTimeInferred: flag,
  undated: list(requiredText),
  namespace: text,
  facts: object({
    serverVersion: text,
    serviceCIDRs: text,
    clusterCIDRs: text,
    podCIDRs: optional(choice(["used", "ignored"], "used or ignored")),
    enforcer: optional(choice(ENFORCER_FLAGS, "an engine of policies")),
    disputedBefore: optional(converted(list(requiredText), (values) => new Set(values))),
  }),
  kept: list(requiredText),
  reads: list(
    object({
      kind: requiredText,
      group: text,
      covers,
      mayLackSome: flag,
      gap,
      lookups: list(object({ namespace: text, name: requiredText, gap })),
      selections: list(object({ namespace: text, labels: stringMap })),
    }),
  ),
  omissions: list(object({ ...gapFields, resource: text, namespace: text })),
});

/** Undefined for a document that is no snapshot. */
export function readRecord({ metadata }: Record<string, unknown>): SnapshotRecord | undefined {
  const annotation =
    isRecord(metadata) && isRecord(metadata.annotations) ? metadata.annotations[ANNOTATION] : undefined;
  if (annotation === undefined) return undefined;
  try {
    const stored = migrateSnapshot(parseJSON(parse(requiredText, annotation)));
    const { asOf, facts, kept, reads, omissions, ...rest } = parse(storedRecord, stored);
    const ranges = (joined?: string): CIDR[] | undefined => (joined === undefined ? undefined : parseCIDRList(joined));
    return {
      ...rest,
      asOf: parse(requiredNumber, asOf),
      facts: {
        ...facts,
        isLiveRead: !reads.some(({ mayLackSome }) => mayLackSome),
        serviceCIDRs: ranges(facts.serviceCIDRs),
        clusterCIDRs: ranges(facts.clusterCIDRs),
        lacks: Object.fromEntries(
          Object.entries(DETAILS)
            .filter(([name]) => !kept.includes(name))
            .map(([name, fields]) => [
              name,
              { code: "not-in-input", reason: `an earlier release saved this snapshot, without ${fields}` },
            ]),
        ),
      },
      omissions: omissions.map(({ resource = "", ...gap }) => ({ ...gap, resource: resourceWithKey(resource) })),
      reads: reads.flatMap(({ kind, group, mayLackSome, ...coverage }) => {
        // A later release may have read kinds that this one does not know.
        const resource = resourceWithKey(kindKey({ kind, group }));
        return resource ? { resource, ...coverage, mayLackSome: mayLackSome || undefined } : [];
      }),
    };
  } catch (error) {
    throw error instanceof Problem ? error : new ShapeError(`the annotation ${ANNOTATION} of its list is damaged`);
  }
}
