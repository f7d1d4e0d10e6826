import { oncePerSnapshot } from "../../facts/fact.ts";
import { selectedPods } from "../../facts/services/backends.ts";
import { gather } from "../../inspect/gather.ts";
import { inspect, type Inspection, type InspectOptions } from "../../inspect/inspect.ts";
import { notFound, requireSubjects, type Scope, subjectsOf } from "../../inspect/scope.ts";
import { KINDS } from "../../model/kinds.ts";
import { INSPECTED_KINDS, type InspectedKind, objectKey, type ObjectOf, type Service } from "../../model/objects.ts";
import { refTo } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Origin, Source } from "../../model/source.ts";
import { isExternalName } from "../../replay/apiserver/service-families.ts";
import { usualRules } from "../../rules/index.ts";
import type { Input } from "../../rules/inputs.ts";
import { nodeRef } from "../../rules/wording/kubectl.ts";
import { Problem } from "../../util/problem.ts";
import { listed, quoted } from "../../util/words.ts";
import { nodeSteps } from "./node.ts";
import { podSteps } from "./pod.ts";
import { backendsOf, NOT_EXAMINED, serviceSteps } from "./service.ts";
import { unlessRedacted } from "./steps.ts";
import type { Explanation, Step } from "./types.ts";
import { type Proposal, whatIf } from "./what-if.ts";

export interface ExplainOptions extends Omit<InspectOptions, "scope" | "rules"> {
  readonly kind: InspectedKind;
  readonly name: string;
  /** Absent to look in all that the files hold. */
  readonly namespace?: string;
  readonly proposal?: Proposal;
}

/** Runs the rules on one object, and tells how Kubernetes comes to its addresses. */
export async function explain(source: Source, options: ExplainOptions): Promise<Explanation> {
  const { kind, name, namespace, proposal } = options;
  const scope: Scope = { kinds: [kind], names: [name], namespace: KINDS[kind].isNamespaced ? namespace : undefined };
  const inspectOwn = (...alsoReads: Input[]): Promise<Inspection> =>
    inspect(source, {
      ...options,
      scope,
      alsoReads,
      rules: usualRules(options.exec).filter((rule) => rule.kind === kind),
    });
  const answer = (report: Inspection, object: ObjectOf<InspectedKind>, steps: readonly Step[]): Explanation => ({
    source: source.origin,
    asOf: report.asOf,
    object: refTo(object),
    steps: unlessRedacted(steps, object, report.cluster),
    report,
  });

  if (kind === "Pod") {
    const report = await inspectOwn("namespace-services");
    const pod = theOne(kind, scope, report.cluster, source.origin);
    return answer(report, pod, podSteps(pod, report));
  }
  if (kind === "Node") {
    const report = await (proposal ? inspectOwn("node-pods") : inspectOwn());
    const node = theOne(kind, scope, report.cluster, source.origin);
    return {
      ...answer(report, node, nodeSteps(node, report)),
      whatIf: proposal && whatIf(node, proposal, report.cluster),
    };
  }

  // A wrong name should not cost a list of all pods.
  const first = await gather(source, scope, new Set(), options.supplied);
  requireSubjects(scope, first, source.origin);
  const named = theOne(kind, scope, first, source.origin);
  const report = hasBackends(named)
    ? await inspect(source, {
        ...options,
        scope: withBackends(named),
        alsoReads: ["all-pods"],
        rules: usualRules(options.exec),
      })
    : await inspectOwn();
  const service = theOne(kind, scope, report.cluster, source.origin);
  return {
    ...answer(report, service, serviceSteps(service, report)),
    backends:
      hasBackends(service) && !report.cluster.gap("Pod", service.namespace) ? backendsOf(service, report) : undefined,
    notExamined: NOT_EXAMINED,
  };
}

function hasBackends(service: Service): boolean {
  return service.selector !== undefined && !isExternalName(service);
}

function theOne<K extends InspectedKind>(kind: K, scope: Scope, cluster: Snapshot, origin: Origin): ObjectOf<K> {
  const found = subjectsOf(kind, scope, cluster).filter((object) => object.kind === kind);
  const [one] = found;
  if (!one) throw notFound(kind, scope.names, scope, origin);
  if (found.length === 1) return one as ObjectOf<K>;
  const namespaces = listed(found.map((object) => quoted(object.namespace ?? "")));
  throw new Problem(
    `there is a ${KINDS[kind].singular} ${quoted(one.name)} in namespaces ${namespaces}`,
    "Choose one with -n.",
  );
}

/** The Service, the pods that it selects, and their nodes. */
function withBackends({ name, namespace }: Service): Scope {
  const members = oncePerSnapshot((cluster) => {
    const service = cluster.get("Service", name, namespace);
    const pods = service ? selectedPods(service, cluster) : [];
    return new Set([{ kind: "Service", namespace, name }, ...pods, ...pods.map(nodeRef)].map(objectKey));
  });
  return {
    kinds: INSPECTED_KINDS,
    names: [],
    namespace,
    picks: (object, cluster) => members(cluster).has(objectKey(object)),
  };
}
