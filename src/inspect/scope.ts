import { KINDS } from "../model/kinds.ts";
import type { InspectedKind, IPAddress, Labels, Subject } from "../model/objects.ts";
import { Problem, THE_ROLE } from "../util/problem.ts";
import type { ObjectRef, ReportScope } from "../model/report.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { type Gap, isReadFailure, type Origin, originName } from "../model/source.ts";
import { listed, quoted } from "../util/words.ts";
import type { LabelTest } from "../replay/apiserver/label-selector.ts";
import { parentService } from "../replay/apiserver/service-allocation.ts";

/** Which objects are reported on. Rules may see more. */
export interface Scope extends ReportScope {
  readonly kinds: readonly InspectedKind[];
  readonly matchesLabels?: LabelTest;
  /** Narrows it further, by what the cluster holds. */
  readonly picks?: (object: ObjectRef, cluster: Snapshot) => boolean;
}

export function namespaceFor(kind: InspectedKind, scope: Scope): string | undefined {
  return KINDS[kind].isNamespaced ? scope.namespace : undefined;
}

/** Whether names or a selector pick out part of a namespace. */
export function picksObjects(scope: Scope): boolean {
  return scope.names.length > 0 || scope.matchesLabels !== undefined || scope.picks !== undefined;
}

function includes(scope: Scope, object: { namespace?: string; name: string; labels?: Labels }): boolean {
  const { namespace, names, matchesLabels } = scope;
  return (
    (namespace === undefined || object.namespace === undefined || object.namespace === namespace) &&
    (names.length === 0 || names.includes(object.name)) &&
    (!matchesLabels || (object.labels !== undefined && matchesLabels(object.labels)))
  );
}

/** An IPAddress belongs to the scope of the Service that it names, whether or not that exists. */
function includesRecord(scope: Scope, record: IPAddress, cluster: Snapshot): boolean {
  const parent = parentService(record);
  if (!parent) return scope.namespace === undefined && !picksObjects(scope);
  const isPicked = scope.picks?.({ kind: "Service", ...parent }, cluster) ?? true;
  return isPicked && includes(scope, cluster.get("Service", parent.name, parent.namespace) ?? parent);
}

export function subjectsOf(kind: InspectedKind, scope: Scope, cluster: Snapshot): Subject[] {
  const objects = cluster
    .all(kind)
    .filter((object) => includes(scope, object) && (scope.picks?.(object, cluster) ?? true));
  if (kind !== "Service") return objects;
  return [...objects, ...cluster.all("IPAddress").filter((record) => includesRecord(scope, record, cluster))];
}

/** Why the objects to report on are unread. Named ones can be read even where the list cannot. */
export function subjectGap(kind: InspectedKind, scope: Scope, cluster: Snapshot): Gap | undefined {
  const gap = cluster.gap(kind, namespaceFor(kind, scope));
  // A dump can hold single objects of a namespace that it does not cover.
  if (
    gap?.code === "not-in-input" &&
    cluster.all(kind).some((object) => includes({ ...scope, names: [], matchesLabels: undefined }, object))
  )
    return undefined;
  return gap && scope.names.length > 0 && missingNames(kind, scope, cluster).length === 0 ? undefined : gap;
}

function missingNames(kind: InspectedKind, scope: Scope, cluster: Snapshot): string[] {
  const found = new Set(cluster.all(kind).flatMap((object) => (includes(scope, object) ? object.name : [])));
  return scope.names.filter((name) => !found.has(name));
}

/** Refuses a run that would have nothing to say about what was asked for. */
export function requireSubjects(scope: Scope, cluster: Snapshot, origin: Origin): void {
  const gaps = scope.kinds.map((kind) => subjectGap(kind, scope, cluster));
  const [gap] = gaps;
  if (gap && gaps.every(Boolean)) throw unreadProblem(gap, scope, cluster, origin);
  for (const kind of scope.names.length > 0 ? scope.kinds : []) {
    const missing = missingNames(kind, scope, cluster);
    if (missing.length > 0) throw notFound(kind, missing, scope, origin);
  }
}

export function notFound(kind: InspectedKind, names: readonly string[], scope: Scope, origin: Origin): Problem {
  const { singular, plural, isNamespaced } = KINDS[kind];
  const namespace = namespaceFor(kind, scope);
  const place = originName(origin);
  const where = namespace === undefined ? place : `namespace ${quoted(namespace)} of ${place}`;
  return new Problem(
    `${names.length === 1 ? singular : plural} ${listed(names.map(quoted))} not found in ${where}`,
    isNamespaced ? "Check the name, or choose the namespace with -n." : "Check the name.",
  );
}

function unreadProblem(gap: Gap, scope: Scope, cluster: Snapshot, origin: Origin): Problem {
  if ("context" in origin) {
    const nextStep =
      gap.code === "forbidden"
        ? `Check the context's user, choose a namespace that you may read, or ask for ${THE_ROLE}.`
        : "Try again, and see whether kubectl get fails too.";
    return new Problem(`${gap.reason} (${originName(origin)})`, nextStep);
  }
  if (isReadFailure(gap))
    return new Problem(`the snapshot records that ${gap.reason}`, `Take another with ${THE_ROLE}.`);
  const kinds = scope.kinds.map((kind) => KINDS[kind].plural).join(", ");
  const holdsOthers = scope.namespace !== undefined && scope.kinds.some((kind) => !cluster.gap(kind));
  if (holdsOthers) {
    return new Problem(
      `the input holds no ${kinds} in namespace ${quoted(scope.namespace)}`,
      "Check the namespace, or leave out -n to inspect all that it holds.",
    );
  }
  const resources = scope.kinds.map((kind) => KINDS[kind].resource).join(",");
  return new Problem(`the input holds no ${kinds}`, `Save them with: kubectl get ${resources} -A -o json`);
}
