import type { IP } from "../address/ip.ts";
import type { ObjectRef, ReportScope } from "../model/report.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { type Gap, isReadFailure } from "../model/source.ts";
import type { LabelTest } from "../replay/apiserver/label-selector.ts";
import { Node } from "../resources/core/node.ts";
import { Pod } from "../resources/core/pod.ts";
import type { Service } from "../resources/core/service.ts";
import { type Named, qualifiedName } from "../resources/reference.ts";
import { kindsOf, mainKindOf, type Resource, type SlimObject } from "../resources/resource.ts";
import type { Labels } from "../resources/shapes/structures.ts";
import { traitsOf } from "../rules/subjects.ts";
import { groupBy, unique } from "../util/collections.ts";

/**
 * Which objects are reported on. Rules may see more. In a scope without a namespace, a name is either `NAMESPACE/NAME`, or
 * stands for the objects of that name in all namespaces.
 */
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

/** The objects that the scope names. One of a namespaced kind has no namespace if it may be in any. */
export function namedObjects(resource: Resource, scope: Scope): Named[] {
  return scope.names.map((name) => {
    const slash = resource.isNamespaced ? name.indexOf("/") : -1;
    if (slash === -1) return { namespace: namespaceFor(resource, scope), name };
    return { namespace: name.slice(0, slash), name: name.slice(slash + 1) };
  });
}

/** The kind of the named objects, if they can be in more than one namespace. */
export function kindAcrossNamespaces({ resources, names, namespace }: Scope): Resource | undefined {
  return names.length > 0 && namespace === undefined ? resources.find(({ isNamespaced }) => isNamespaced) : undefined;
}

/** Divides a question about these objects into one for each of their namespaces. */
export function scopesOf(objects: readonly Named[], scope: Scope): Scope[] {
  return groupBy(objects, ({ namespace = "" }) => namespace).map((group) => ({
    ...scope,
    namespace: group[0].namespace,
    names: unique(group.map(({ name }) => name)),
  }));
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

export function isInNamespace({ namespace }: Pick<Scope, "namespace">, object: Named): boolean {
  return namespace === undefined || object.namespace === undefined || object.namespace === namespace;
}

function hasName({ names, resources }: Scope, object: Named): boolean {
  if (names.includes(object.name) || names.includes(qualifiedName(object))) return true;
  // A name is given a namespace before it is known that it means an object of the whole cluster.
  const mayBeClusterWide = object.namespace === undefined && resources.some(({ standsFor }) => standsFor);
  return mayBeClusterWide && names.some((name) => name.endsWith(`/${object.name}`));
}

function matchesFlags(scope: Scope, object: SlimObject): boolean {
  const { names, matchesLabels } = scope;
  return (
    isInNamespace(scope, object) &&
    (names.length === 0 || hasName(scope, object)) &&
    (!matchesLabels || (object.labels !== undefined && matchesLabels(object.labels)))
  );
}

function objectsOf<T extends SlimObject>(resource: Resource<T>, cluster: Snapshot): readonly T[] {
  return traitsOf(resource).derive?.(cluster) ?? cluster.all(resource);
}

/** The objects of a kind that are in scope. Those of the whole cluster are in the scope of every namespace. */
export function subjectsOf<T extends SlimObject>(resource: Resource<T>, scope: Scope, cluster: Snapshot): T[] {
  const includes = (object: SlimObject): boolean =>
    matchesFlags(scope, object) && (scope.picks?.(object, cluster) ?? true);
  const { belongsTo, derive } = traitsOf(resource);
  if (resource.standsFor) return objectsOf(resource, cluster).filter(includes);
  // A pool serves the whole cluster, whichever namespace its object is in.
  if (derive)
    return derive(cluster).filter((object) => hasName(scope, object) || includes({ ...object, namespace: undefined }));
  if (!belongsTo) return cluster.all(resource).filter(includes);
  return cluster.all(resource).filter((object) => {
    const parent = belongsTo(object);
    // The parent decides even if it does not exist. An object without any is shown only when nothing is narrowed.
    return parent ? includes(cluster.find(parent) ?? parent) : scope.namespace === undefined && !picksObjects(scope);
  });
}

/** Why the objects to report on are unread. Undefined if they were read. */
export function subjectGap(resource: Resource, scope: Scope, cluster: Snapshot): Gap | undefined {
  if (resource.standsFor) return gapOfSeveralKinds(resource, scope, cluster);
  const { derive } = traitsOf(resource);
  // A cluster can have no known pool at all. That is a gap only if not even its nodes were read.
  if (derive) return derive(cluster).length > 0 ? undefined : cluster.gap(Node);
  const failure = kindAcrossNamespaces(scope) === resource ? failureToFind(resource, scope, cluster) : undefined;
  if (failure) return failure;
  const namespace = namespaceFor(resource, scope);
  const gap = cluster.gap(resource, namespace, labelsFor(resource, scope));
  if (!gap) return undefined;
  // A dump can hold single objects of a namespace that it does not cover.
  if (gap.code === "not-in-input" && cluster.all(resource).some((object) => isInNamespace(scope, object))) {
    return undefined;
  }
  // Named objects are asked for one by one.
  const missing = missingObjects(resource, scope, cluster);
  const hasAllNamed = scope.names.length > 0 && missing.every((object) => cluster.hasLookedFor(resource, object));
  return hasAllNamed ? undefined : gap;
}

/** What was read of one kind is reported on, even if another is unread. But a name is not missing until all were read. */
function gapOfSeveralKinds(subject: Resource, scope: Scope, cluster: Snapshot): Gap | undefined {
  const gaps = missingObjects(subject, scope, cluster).flatMap(({ namespace }) =>
    kindsOf(subject).flatMap((kind) => cluster.gap(kind, namespace) ?? []),
  );
  const failure = gaps.find(isReadFailure);
  if (failure) return failure;
  if (objectsOf(subject, cluster).some((object) => isInNamespace(scope, object))) return undefined;
  return cluster.gap(mainKindOf(subject), scope.namespace);
}

/** That some namespace was read says nothing of an object that is to be looked for in another, or in all. */
function failureToFind(resource: Resource, scope: Scope, cluster: Snapshot): Gap | undefined {
  const { gap, lookups = [] } = cluster.coverageOf(resource);
  if (!gap || !isReadFailure(gap) || cluster.coversAllNamespaces(resource)) return undefined;
  const wasLookedFor = (object: Named): boolean =>
    object.namespace === undefined
      ? lookups.some(({ namespace, name }) => namespace === undefined && name === object.name)
      : cluster.hasLookedFor(resource, object);
  return missingObjects(resource, scope, cluster).every(wasLookedFor) ? undefined : gap;
}

/** The named objects that the snapshot does not hold. */
export function missingObjects(resource: Resource, scope: Scope, cluster: Snapshot): Named[] {
  if (scope.names.length === 0) return [];
  const matching = objectsOf(resource, cluster).filter((object) => matchesFlags(scope, object));
  const clusterWide = new Set(matching.flatMap(({ namespace, name }) => (namespace === undefined ? name : [])));
  const found = new Set(matching.flatMap((object) => [object.name, qualifiedName(object)]));
  return namedObjects(resource, scope).filter(
    (object) => !found.has(qualifiedName(object)) && !clusterWide.has(object.name),
  );
}
