import type { Snapshot } from "../model/snapshot.ts";
import { type Gap, isCluster, isReadFailure, originName, type Source } from "../model/source.ts";
import { WORKLOADS } from "../resources/apps/workloads.ts";
import { Namespace } from "../resources/core/namespace.ts";
import { INSPECTED_RESOURCES, isPolicyOrRoute, RESOURCES } from "../resources/index.ts";
import { Network } from "../resources/openshift/network.ts";
import { AnyPool } from "../resources/pool.ts";
import { kindsOf, kubectlName, mainKindOf, type Resource } from "../resources/resource.ts";
import { Problem, THE_ROLE } from "../util/problem.ts";
import { quoted } from "../util/words.ts";
import { NotFound, notFound } from "./not-found.ts";
import { missingObjects, readableKinds, type Scope, subjectGap, subjectsOf } from "./scope.ts";

/** Refuses a run that would have nothing to say about what was asked for. */
export function requireSubjects(scope: Scope, cluster: Snapshot, source: Source): void {
  const { origin } = source;
  const missing = scope.resources.flatMap((resource) => missingObjects(resource, scope, cluster));
  const asked = [scope.namespace, ...missing.map(({ namespace }) => namespace)];
  const { lookups = [] } = cluster.coverageOf(Namespace);
  // A namespace is also looked up for its labels, and one that has objects in it is no slip of the user's.
  const exists = (name: string): boolean =>
    cluster.get(Namespace, name) !== undefined ||
    scope.resources.flatMap(kindsOf).some((kind) => cluster.all(kind).some(({ namespace }) => namespace === name));
  const absent = lookups.find(({ name, gap }) => asked.includes(name) && !gap && !exists(name));
  if (absent) throw new NotFound(notFound(Namespace, [{ name: absent.name }], origin), missing);

  const readable = readableKinds(scope);
  const required = readable.length > 0 ? readable : scope.resources;
  const gaps = required.map((resource) => subjectGap(resource, scope, cluster));
  const [gap] = gaps;
  const hasOthers = !isCluster(source) && scope.resources.some((each) => makesUpForOthers(each, scope, cluster));
  // Such a subject's other kinds may have been read, so a sweep goes on, and its answer is partial.
  const isPartial = gap && isReadFailure(gap) && missing.length === 0 && required.every(({ standsFor }) => standsFor);
  if (gap && gaps.every(Boolean) && !hasOthers && !isPartial) {
    const resources = required.includes(AnyPool) ? INSPECTED_RESOURCES : required;
    const problem = unreadProblem(gap, { ...scope, resources }, cluster, source);
    // Files that hold nothing of a namespace can have the name in another.
    throw isCluster(source) || isReadFailure(gap) ? problem : new NotFound(problem, missing);
  }
  const [resource] = scope.resources;
  if (resource && missing.length > 0) throw notFound(resource, missing, origin);
}

function unreadProblem(gap: Gap, { resources, namespace, names }: Scope, cluster: Snapshot, source: Source): Problem {
  const { origin, omissions = [] } = source;
  if (isCluster(source)) {
    const nextStep =
      gap.code === "forbidden"
        ? `Check the context's user, choose a namespace that you may read, or ask for ${THE_ROLE}.`
        : "Try again, and see whether kubectl get fails too.";
    return new Problem(`${gap.reason} (${originName(origin)})`, nextStep);
  }
  if (isReadFailure(gap)) {
    const nextStep = gap.code === "forbidden" ? `Save them again with ${THE_ROLE}.` : "Save them again.";
    return new Problem(`the input records that ${gap.reason}`, nextStep);
  }
  const kinds = resources.map(({ plural }) => plural).join(", ");
  const holdsOtherNamespaces = namespace !== undefined && resources.flatMap(kindsOf).some((kind) => !cluster.gap(kind));
  if (holdsOtherNamespaces) {
    return new Problem(
      `the input holds no ${kinds} in namespace ${quoted(namespace)}`,
      names.length > 0 ? "Check the namespace." : "Check the namespace, or leave out -n to inspect all that it holds.",
    );
  }
  const apiNames = resources.map(mainKindOf).map(kubectlName).join(",");
  const leftOut = omissions.find(({ resource }) => resource === undefined);
  const hint = leftOut ? ` (${leftOut.reason})` : "";
  return new Problem(`the input holds no ${kinds}${hint}`, `Save them with: kubectl get ${apiNames} -A -o json`);
}

/** A range that only a flag names does not make up for the objects that files lack, but a network's objects do, and policies. */
function makesUpForOthers(subject: Resource, scope: Scope, cluster: Snapshot): boolean {
  if (subject === AnyPool) return holdsNetworkObjects(cluster);
  return subject.isDerived === true && scope.names.length === 0 && subjectsOf(subject, scope, cluster).length > 0;
}

function holdsNetworkObjects(cluster: Snapshot): boolean {
  return (
    cluster.holdsAny(Network) ||
    RESOURCES.some(
      (resource) =>
        resource.isAddOn &&
        !isPolicyOrRoute(resource) &&
        !WORKLOADS.some((each) => each === resource) &&
        cluster.holdsAny(resource),
    )
  );
}
