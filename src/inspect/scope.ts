import type { IP } from "../address/ip.ts";
import type { ObjectRef, ReportScope } from "../model/report.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Gap } from "../model/source.ts";
import type { LabelTest } from "../replay/apiserver/label-selector.ts";
import { Node } from "../resources/core/node.ts";
import { Pod } from "../resources/core/pod.ts";
import type { Service } from "../resources/core/service.ts";
import type { Named } from "../resources/reference.ts";
import type { Resource, SlimObject } from "../resources/resource.ts";
import type { Labels } from "../resources/shapes/structures.ts";
import { traitsOf } from "../rules/subjects.ts";

/** Which objects are reported on. Rules may see more. */
export interface Scope extends ReportScope {
  readonly resources: readonly Resource[];
  readonly matchesLabels?: LabelTest;
  /** Narrows it further, by what the cluster holds, such as to the pods that a Service selects. */
  readonly picks?: (object: ObjectRef, cluster: Snapshot) => boolean;
  /** Set if it picks no pods but those that this Service selects. */
  readonly service?: Service;
  /** Set if the run looks for whatever has these addresses. */
  readonly addresses?: readonly IP[];
}

/** The kinds in the scope that a source can hold. The others are worked out from what was read. */
export function readableKinds({ resources }: Scope): Resource[] {
  return resources.filter(({ isDerived }) => !isDerived);
}

export function namespaceFor(resource: Resource, scope: Scope): string | undefined {
  return resource.isNamespaced ? scope.namespace : undefined;
}

/** The labels that all objects of this kind in the scope are known to have. */
export function labelsFor(resource: Resource, scope: Scope): Labels | undefined {
  return resource === Pod ? scope.service?.selector : undefined;
}

/** Whether it asks about objects by name or by address, rather than sweeping a namespace or the cluster. */
export function isQuestion({ names, service, addresses }: Scope): boolean {
  return names.length > 0 || service !== undefined || addresses !== undefined;
}

/** Whether names or a selector pick out part of a namespace. */
export function picksObjects(scope: Scope): boolean {
  return scope.names.length > 0 || scope.matchesLabels !== undefined || scope.picks !== undefined;
}

function isInNamespace({ namespace }: Scope, object: Named): boolean {
  return namespace === undefined || object.namespace === undefined || object.namespace === namespace;
}

function matchesFlags(scope: Scope, object: SlimObject): boolean {
  const { names, matchesLabels } = scope;
  return (
    isInNamespace(scope, object) &&
    (names.length === 0 || names.includes(object.name)) &&
    (!matchesLabels || (object.labels !== undefined && matchesLabels(object.labels)))
  );
}

/** The objects of a kind that are in scope. */
export function subjectsOf<T extends SlimObject>(resource: Resource<T>, scope: Scope, cluster: Snapshot): T[] {
  const includes = (object: SlimObject): boolean =>
    matchesFlags(scope, object) && (scope.picks?.(object, cluster) ?? true);
  const { belongsTo, derive } = traitsOf(resource);
  // A pool serves the whole cluster, whichever namespace its object is in.
  if (derive) return derive(cluster).filter((object) => includes({ ...object, namespace: undefined }));
  if (!belongsTo) return cluster.all(resource).filter(includes);
  return cluster.all(resource).filter((object) => {
    const parent = belongsTo(object);
    // The parent decides even if it does not exist. An object without any is shown only when nothing is narrowed.
    return parent ? includes(cluster.find(parent) ?? parent) : scope.namespace === undefined && !picksObjects(scope);
  });
}

/** Why the objects to report on are unread. Undefined if they were read. */
export function subjectGap(resource: Resource, scope: Scope, cluster: Snapshot): Gap | undefined {
  const { derive } = traitsOf(resource);
  // A cluster can have no known pool at all. That is a gap only if not even its nodes were read.
  if (derive) return derive(cluster).length > 0 ? undefined : cluster.gap(Node);
  const namespace = namespaceFor(resource, scope);
  const gap = cluster.gap(resource, namespace, labelsFor(resource, scope));
  if (!gap) return undefined;
  // A dump can hold single objects of a namespace that it does not cover.
  if (gap.code === "not-in-input" && cluster.all(resource).some((object) => isInNamespace(scope, object))) {
    return undefined;
  }
  // Named objects are asked for one by one.
  const missing = missingNames(resource, scope, cluster);
  const hasAllNamed =
    scope.names.length > 0 && missing.every((name) => cluster.hasLookedFor(resource, { namespace, name }));
  return hasAllNamed ? undefined : gap;
}

export function missingNames(resource: Resource, scope: Scope, cluster: Snapshot): string[] {
  const all = traitsOf(resource).derive?.(cluster) ?? cluster.all(resource);
  const matching = all.filter((object) => matchesFlags(scope, object));
  const found = new Set(matching.map(({ name }) => name));
  return scope.names.filter((name) => !found.has(name));
}
