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
  /** If absent, the object is looked for in every namespace that the files hold. */
  readonly namespace?: string;
  readonly proposal?: Proposal;
}

/** Runs the rules on one object, and tells how Kubernetes comes to its addresses. */
export async function explain(source: Source, options: ExplainOptions): Promise<Explanation> {
  const { kind, name, namespace } = options;
  const scope: Scope = { kinds: [kind], names: [name], namespace: KINDS[kind].isNamespaced ? namespace : undefined };
  const report = await inspectSubject(source, scope, options);
  return explainSubject(report, scope, source.origin, options);
}

/** Reads the object and whatever its explanation needs, and runs the rules. */
async function inspectSubject(source: Source, scope: Scope, options: ExplainOptions): Promise<Inspection> {
  const { kind, proposal } = options;
  const rules = usualRules(options.exec);
  const inspectAlone = (alsoReads: Input[]): Promise<Inspection> =>
    inspect(source, { ...options, scope, alsoReads, rules: rules.filter((rule) => rule.kind === kind) });
  if (kind === "Pod") return inspectAlone(["namespace-services"]);
  if (kind === "Node") return inspectAlone(proposal ? ["node-pods"] : []);

  // The Service is read first by itself, so that a mistyped name does not cost a list of all pods.
  const serviceOnly = await gather(source, scope, new Set(), options.supplied);
  requireSubjects(scope, serviceOnly, source.origin);
  const service = requireOne(kind, scope, serviceOnly, source.origin);
  if (!hasBackends(service)) return inspectAlone([]);
  return inspect(source, { ...options, scope: withBackends(service), alsoReads: ["all-pods"], rules });
}

function explainSubject(
  report: Inspection,
  scope: Scope,
  origin: Origin,
  { kind, proposal }: ExplainOptions,
): Explanation {
  const { cluster } = report;
  const answer = (object: ObjectOf<InspectedKind>, steps: readonly Step[]): Explanation => ({
    source: origin,
    asOf: report.asOf,
    object: refTo(object),
    steps: unlessRedacted(steps, object, cluster),
    report,
  });

  if (kind === "Pod") {
    const pod = requireOne(kind, scope, cluster, origin);
    return answer(pod, podSteps(pod, report));
  }
  if (kind === "Node") {
    const node = requireOne(kind, scope, cluster, origin);
    return { ...answer(node, nodeSteps(node, report)), whatIf: proposal && whatIf(node, proposal, cluster) };
  }
  const service = requireOne(kind, scope, cluster, origin);
  const canListBackends = hasBackends(service) && !cluster.gap("Pod", service.namespace);
  return {
    ...answer(service, serviceSteps(service, report)),
    backends: canListBackends ? backendsOf(service, report) : undefined,
    notExamined: NOT_EXAMINED,
  };
}

function hasBackends(service: Service): boolean {
  return service.selector !== undefined && !isExternalName(service);
}

/** Throws if no object has the name, or if objects in several namespaces do. */
function requireOne<K extends InspectedKind>(kind: K, scope: Scope, cluster: Snapshot, origin: Origin): ObjectOf<K> {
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
