// Brings what earlier releases stored into today's format. No other code knows that there are formats.
//
// A field may be added within a format. A new number is for a change that an earlier release would misread. The prose
// that is matched here is that of finished releases, so it cannot change.

import { signatureOf } from "../../model/baseline.ts";
import { SEVERITIES } from "../../model/report.ts";
import { Node } from "../../resources/core/node.ts";
import { RESOURCES } from "../../resources/index.ts";
import { Network } from "../../resources/openshift/network.ts";
import { optional, requiredList } from "../../resources/shapes/modifiers.ts";
import { choice, flag, requiredNumber, requiredText, text } from "../../resources/shapes/scalars.ts";
import { isRecord, parse } from "../../resources/shapes/shape.ts";
import { list, object } from "../../resources/shapes/structures.ts";
import { Problem } from "../../util/problem.ts";
import { REPORT_FORMAT, SNAPSHOT_FORMAT } from "../../util/version.ts";

type Raw = Record<string, unknown>;

/** The record of a snapshot, in today's format. Its objects are Kubernetes' own, and need no migration. */
export function migrateSnapshot(record: unknown): unknown {
  const { format } = parse(object({ format: requiredNumber }), record);
  requireKnown("snapshot", format, SNAPSHOT_FORMAT);
  return format === 1 ? snapshotFrom1(record as Raw) : record;
}

/** One report, in today's format. */
export function migrateBaseline(report: unknown): unknown {
  const { format = 1 } = parse(object({ format: optional(requiredNumber) }), report);
  requireKnown("baseline", format, REPORT_FORMAT);
  return format === 1 && isRecord(report) ? baselineFrom1(report) : report;
}

function requireKnown(what: string, format: number, latest: number): void {
  if (format > latest) {
    throw new Problem(`the ${what} has format ${format}, which a later release wrote`, "Upgrade the plugin.");
  }
}

const snapshot1 = object({ kept: list(requiredText), knowsCoverage: flag, isTimeInferred: flag });

function snapshotFrom1(record: Raw): Raw {
  const { kept, knowsCoverage, isTimeInferred } = parse(snapshot1, record);
  // `knowsCoverage` came with the network details. Before that, a time of its own is the only sign of a live snapshot.
  const isWhole = kept.includes("network-details") ? knowsCoverage : knowsCoverage || !isTimeInferred;
  return {
    ...record,
    // These two groups had no names yet, and were saved from the same release on as the Services' details.
    kept: kept.includes("service-details") ? [...kept, "applied-fields", "proxy-flags"] : kept,
    reads: mapRecords(record.reads, (read) => ({
      ...withGroup(read),
      // Its writer listed the nodes as covered only where the pods bore that out.
      mayLackSome: !isWhole && read.kind !== Node.kind,
      gap: isRecord(read.gap) ? withDamageAsFailure(read.gap) : read.gap,
    })),
    omissions: mapRecords(record.omissions, (omission) => ({
      ...withDamageAsFailure(omission),
      resource: omission.resource === Network.kind ? Network.key : (omission.resource ?? malformedKind(omission)),
    })),
  };
}

const DAMAGE =
  / left out \(| cut off within | one page of a list| mixed with other text| not JSON or YAML| not followed/;

/** Format 1 has the code `not-in-input` for input that was malformed or cut off too. */
function withDamageAsFailure(gap: Raw): Raw {
  return gap.code === "not-in-input" && DAMAGE.test(String(gap.reason)) ? { ...gap, code: "failed" } : gap;
}

/** Only the reason tells of which kind the malformed objects were. */
function malformedKind({ reason }: Raw): string | undefined {
  const noun = /^\w+ malformed (.+?) (?:was|were) left out/.exec(String(reason))?.[1];
  return RESOURCES.find(({ singular, plural }) => noun === singular || noun === plural)?.key;
}

/** Format 1 names OpenShift's Network without a group, unlike every other custom resource. */
function withGroup<T extends Raw>(ref: T): T {
  return ref.kind === Network.kind && ref.group === undefined ? { ...ref, ...Network.ref } : ref;
}

const reference1 = object({ kind: requiredText, group: text, namespace: text, name: requiredText, owner: text });
const known1 = { rule: requiredText, severity: choice(SEVERITIES, "a severity"), object: reference1 };
const report1 = object({
  findings: requiredList(
    object({
      ...known1,
      field: text,
      reported: list(requiredText),
      computed: list(requiredText),
      message: text,
      related: list(reference1),
      explains: list(object(known1)),
    }),
  ),
});

function baselineFrom1(report: Raw): Raw {
  const findings = parse(report1, report).findings.flatMap((finding) => {
    const { field, related, message = "", explains } = finding;
    const reserved = reservedNetworksIn(message);
    const isRecorded = field !== undefined && reserved !== undefined;
    const signature = isRecorded
      ? signatureOf({ ...finding, field, related: related.map(withGroup), conflictsWith: reserved })
      : undefined;
    // A hidden finding was stored without its values, so it has no signature.
    return [{ ...finding, signature }, ...explains].flatMap((known) =>
      ownersToday(known.object.owner).map((owner) => ({
        ...known,
        object: { ...withGroup(known.object), owner },
        explains: [],
      })),
    );
  });
  return { ...report, findings };
}

/** Only the message of `pool-overlap` names them. Undefined if it has cut their list short. */
function reservedNetworksIn(message: string): string[] | undefined {
  const names = /overlaps the reserved network (.*?)(?:, and (?:overlaps|holds) |\. Traffic )/.exec(message)?.[1] ?? "";
  return names.endsWith(" more") ? undefined : (names.match(/(?<=\()[\da-f.:]+\/\d+(?=\))/g) ?? []);
}

const OWNERS_OF_REVISIONS = new Map([
  ["ReplicaSet", "Rollout"],
  ["ReplicationController", "DeploymentConfig"],
]);

/**
 * For a pod of a Rollout or a DeploymentConfig, format 1 names the revision as the owner. That looks just like a bare
 * ReplicaSet or ReplicationController, so both readings are kept.
 */
function ownersToday(owner: string | undefined): (string | undefined)[] {
  const [, kind = "", name = ""] = /^(\w+)\/(.+)-\w+$/.exec(owner ?? "") ?? [];
  const workloadKind = OWNERS_OF_REVISIONS.get(kind);
  return workloadKind === undefined ? [owner] : [owner, `${workloadKind}/${name}`];
}

/** Leaves what is no list of objects as it is, for the reader to refuse. */
function mapRecords(items: unknown, change: (item: Raw) => Raw): unknown {
  return Array.isArray(items) && items.every(isRecord) ? items.map(change) : items;
}
