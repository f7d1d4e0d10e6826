import { notFoundAnywhere } from "../../inspect/not-found.ts";
import { requireSubjects } from "../../inspect/require-subjects.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { originName, type Source } from "../../model/source.ts";
import type { TraceQuestion } from "../../model/trace.ts";
import { WORKLOADS } from "../../resources/apps/workloads.ts";
import { Pod } from "../../resources/core/pod.ts";
import { INSPECTED_RESOURCES } from "../../resources/index.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { ROUTE_KINDS } from "../../resources/routes/index.ts";
import { Problem } from "../../util/problem.ts";
import { listed, quoted } from "../../util/words.ts";
import type { Unfound } from "./ends.ts";

/** The error for an operand that does not name one object. A mistyped name must not pass as a blocked connection. */
export async function unfoundProblem(
  unfound: Unfound,
  { line }: TraceQuestion,
  source: Source,
  cluster: Snapshot,
): Promise<Problem> {
  const { message, nextStep } = await whyUnfound(unfound, source, cluster);
  return new Problem(line === undefined ? message : `line ${line}: ${message}`, nextStep);
}

async function whyUnfound({ unfound, namespaces }: Unfound, source: Source, cluster: Snapshot): Promise<Problem> {
  const { kind, name, namespace } = unfound;
  if (namespaces.length > 1) {
    return new Problem(
      `there is a ${kind} ${quoted(name)} in namespaces ${listed(namespaces.map(quoted))}`,
      `Choose one with -n, or as ${kind.toLowerCase()}/NAMESPACE/${name}.`,
    );
  }
  const own = [...INSPECTED_RESOURCES, ...ROUTE_KINDS].find((each) => each.kind === kind);
  const needed = own ?? Pod;
  const isUnread = cluster.failureOf(needed) !== undefined || !("context" in source.origin);
  // This throws if the kind could not be read, which is another matter than the object not being there.
  if (isUnread) requireSubjects({ resources: [needed], names: [], namespace }, cluster, source);
  if (own) return notFoundAnywhere(own, unfound, source);

  const workload = WORKLOADS.find((each) => each.kind === kind);
  const holders = cluster.all(Pod).filter(({ owner }) => owner === `${kind}/${name}`);
  const [elsewhere] = holders;
  if (elsewhere) {
    return new Problem(
      `${kind} ${quoted(name)} not found in namespace ${quoted(namespace ?? "")}, but namespace ${quoted(elsewhere.namespace)} has one`,
      `Did you mean ${kind.toLowerCase()}/${qualifiedName({ name, namespace: elsewhere.namespace })}?`,
    );
  }
  const exists = workload && cluster.all(workload).some((each) => each.name === name);
  if (workload && !exists && "context" in source.origin) return notFoundAnywhere(workload, unfound, source);
  return new Problem(
    `${originName(source.origin)} has no pod of ${kind} ${quoted(qualifiedName(unfound))}`,
    exists ? "Start one, or name a pod that runs." : "Check the name and the namespace.",
  );
}
