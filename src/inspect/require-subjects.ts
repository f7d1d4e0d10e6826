import type { Snapshot } from "../model/snapshot.ts";
import { type Gap, isCluster, isReadFailure, originName, type Source } from "../model/source.ts";
import { WORKLOADS } from "../resources/apps/workloads.ts";
import { Namespace } from "../resources/core/namespace.ts";
import { INSPECTED_RESOURCES, isPolicyOrRoute, RESOURCES } from "../resources/index.ts";
import { Network } from "../resources/openshift/network.ts";
import { kubectlName } from "../resources/resource.ts";
import { Problem, THE_ROLE } from "../util/problem.ts";
import { quoted } from "../util/words.ts";
import { NotFound, notFound } from "./not-found.ts";
import { missingObjects, readableKinds, type Scope, subjectGap } from "./scope.ts";

/** Refuses a run that would have nothing to say about what was asked for. */
export function requireSubjects(scope: Scope, cluster: Snapshot, source: Source): void {
  const { origin } = source;
  const [lookup] = cluster.coverageOf(Namespace).lookups ?? [];
  const missing = scope.resources.flatMap((resource) => missingObjects(resource, scope, cluster));
  if (lookup && !lookup.gap && !cluster.holdsAny(Namespace)) {
    throw new NotFound(notFound(Namespace, [{ name: lookup.name }], origin), missing);
  }
  // A range that only a flag names does not make up for the objects that were asked for, but a network's objects do.
  const readable = readableKinds(scope);
  const hasPools = readable.length < scope.resources.length && holdsNetworkObjects(cluster);
  const gaps = (readable.length > 0 ? readable : scope.resources).map((resource) =>
    subjectGap(resource, scope, cluster),
  );
  const [gap] = gaps;
  if (gap && gaps.every(Boolean) && (!hasPools || isCluster(source))) {
    const problem = unreadProblem(
      gap,
      { ...scope, resources: readable.length > 0 ? readable : INSPECTED_RESOURCES },
      cluster,
      source,
    );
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
  const holdsOtherNamespaces = namespace !== undefined && resources.some((resource) => !cluster.gap(resource));
  if (holdsOtherNamespaces) {
    return new Problem(
      `the input holds no ${kinds} in namespace ${quoted(namespace)}`,
      names.length > 0 ? "Check the namespace." : "Check the namespace, or leave out -n to inspect all that it holds.",
    );
  }
  const apiNames = resources.map(kubectlName).join(",");
  const leftOut = omissions.find(({ resource }) => resource === undefined);
  const hint = leftOut ? ` (${leftOut.reason})` : "";
  return new Problem(`the input holds no ${kinds}${hint}`, `Save them with: kubectl get ${apiNames} -A -o json`);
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
