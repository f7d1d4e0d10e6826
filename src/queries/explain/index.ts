import { nodeRef } from "../../advice/kubectl.ts";
import { oncePerSnapshot } from "../../facts/fact.ts";
import { selectedPods, selectedPodsGap } from "../../facts/services/selection.ts";
import type { Input } from "../../inputs/input.ts";
import { podsOfNamedNodes } from "../../inputs/pods.ts";
import { POLICIES_OF_PODS } from "../../inputs/policies.ts";
import { SERVICES_OF_PROXIES } from "../../inputs/route-rules.ts";
import { servicesOfNamespace } from "../../inputs/services.ts";
import { collect } from "../../inspect/collect/index.ts";
import { inspect, type Inspection, type InspectOptions } from "../../inspect/inspect.ts";
import { notFound, SeveralFound } from "../../inspect/not-found.ts";
import { requireSubjects } from "../../inspect/require-subjects.ts";
import { namedObjects, type Scope, subjectsOf } from "../../inspect/scope.ts";
import { compareObjects, refTo } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isCluster, type Origin, type Source } from "../../model/source.ts";
import { isExternalName } from "../../replay/apiserver/service-families.ts";
import { Node } from "../../resources/core/node.ts";
import { Pod } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { INSPECTED_RESOURCES } from "../../resources/index.ts";
import { objectKey } from "../../resources/reference.ts";
import type { Resource, SlimObject } from "../../resources/resource.ts";
import { AnyRoute, ROUTE_KINDS } from "../../resources/routes/index.ts";
import { usualRules } from "../../rules/index.ts";
import { VERDICT_INPUTS, verdictOn } from "../verdict.ts";
import { backendsOf } from "./backends.ts";
import { nodeSteps } from "./node.ts";
import { podSteps } from "./pod.ts";
import { routeParts } from "./route.ts";
import { notExaminedBy, serviceSteps } from "./service.ts";
import { unlessRedacted } from "./steps.ts";
import type { Explanation, Step } from "./types.ts";
import { whatIf } from "./what-if/index.ts";
import type { Proposal } from "./what-if/types.ts";

export interface ExplainOptions extends Omit<InspectOptions, "scope" | "rules"> {
  /** Pods, nodes, Services, or one kind of route. */
  readonly resource: Resource;
  readonly name: string;
  /** If absent, the object is looked for in every namespace. */
  readonly namespace?: string;
  readonly proposal?: Proposal;
}

/** Runs the rules on one object, and tells how Kubernetes comes to its addresses, or who serves it. */
export async function explain(source: Source, options: ExplainOptions): Promise<Explanation> {
  const scope = await scopeOfSubject(source, options);
  const inspection = await inspectSubject(source, scope, options);
  return explainSubject(inspection, scope, source.origin, options);
}

/** On a cluster, the object's namespace is found first, so that nothing more is read if several have the name. */
async function scopeOfSubject(source: Source, options: ExplainOptions): Promise<Scope> {
  const { resource, name, namespace } = options;
  const scope = { resources: [resource], names: [name], namespace: resource.isNamespaced ? namespace : undefined };
  if (!resource.isNamespaced || namespace !== undefined || !isCluster(source)) return scope;
  return { ...scope, namespace: (await readAlone(resource, scope, source, options)).namespace };
}

async function readAlone<T extends SlimObject>(
  resource: Resource<T>,
  scope: Scope,
  source: Source,
  { supplied }: ExplainOptions,
): Promise<T> {
  const cluster = await collect(source, { scope, inputs: new Set(), supplied });
  requireSubjects(scope, cluster, source);
  return requireOne(resource, scope, cluster, source.origin);
}

/** Reads the object and whatever its explanation needs, and runs the rules. */
async function inspectSubject(source: Source, scope: Scope, options: ExplainOptions): Promise<Inspection> {
  const { resource, proposal } = options;
  const rules = usualRules(true);
  const inspectAlone = (alsoReads: readonly Input[]): Promise<Inspection> =>
    inspect(source, { ...options, scope, alsoReads, rules: rules.filter((rule) => rule.subject === resource) });
  if (resource === Pod) return inspectAlone([servicesOfNamespace, ...POLICIES_OF_PODS]);
  if (resource === Node) return inspectAlone(proposal ? [podsOfNamedNodes] : []);
  if (ROUTE_KINDS.some((kind) => kind === resource)) {
    // It is read first by itself, so that a mistyped name does not cost the lists of all routes.
    const route = await readAlone(resource, scope, source, options);
    const ofRoutes = rules.filter(({ id }) => id.startsWith("route-"));
    return inspect(source, { ...options, scope: onlyRoute(route), alsoReads: SERVICES_OF_PROXIES, rules: ofRoutes });
  }

  // The Service is read first by itself, so that a mistyped name does not cost a list of all pods.
  const service = await readAlone(Service, scope, source, options);
  if (!hasBackends(service)) return inspectAlone(VERDICT_INPUTS);
  return inspect(source, {
    ...options,
    scope: withBackends(service),
    alsoReads: VERDICT_INPUTS,
    samplesPods: true,
    rules: rules.filter(({ subject }) => !subject.isDerived),
  });
}

function explainSubject(
  inspection: Inspection,
  scope: Scope,
  origin: Origin,
  { resource, proposal, kubectlFlags }: ExplainOptions,
): Explanation {
  const { cluster, report } = inspection;
  const answer = (object: SlimObject, steps: readonly Step[]): Explanation => ({
    source: origin,
    asOf: report.asOf,
    object: refTo(object),
    steps: unlessRedacted(steps, object, cluster),
    report,
  });

  if (resource === Pod) {
    const pod = requireOne(Pod, scope, cluster, origin);
    return answer(pod, podSteps(pod, inspection));
  }
  if (resource === Node) {
    const node = requireOne(Node, scope, cluster, origin);
    return { ...answer(node, nodeSteps(node, inspection)), whatIf: proposal && whatIf(node, proposal, cluster) };
  }
  const routeKind = ROUTE_KINDS.find((kind) => kind === resource);
  if (routeKind) {
    const route = requireOne(routeKind, scope, cluster, origin);
    // The report would count it as a "route or webhook".
    const counted = { ...report, inspected: { [routeKind.key]: 1 } };
    return { ...answer(route, []), ...routeParts(route, cluster), report: counted };
  }
  const service = requireOne(Service, scope, cluster, origin);
  const verdict = verdictOn(service, cluster, kubectlFlags);
  const canListBackends = hasBackends(service) && !selectedPodsGap(service, cluster);
  return {
    ...answer(service, serviceSteps(service, inspection)),
    verdict,
    backends: canListBackends ? backendsOf(service, inspection) : undefined,
    notExamined: notExaminedBy(verdict, cluster),
  };
}

function hasBackends(service: Service): boolean {
  return service.selector !== undefined && !isExternalName(service);
}

/** Throws if no object has the name, or if objects in several namespaces do. */
function requireOne<T extends SlimObject>(resource: Resource<T>, scope: Scope, cluster: Snapshot, origin: Origin): T {
  const found = subjectsOf(resource, scope, cluster);
  const [one] = found;
  if (!one) throw notFound(resource, namedObjects(resource, scope), origin);
  if (found.length === 1) return one;
  throw new SeveralFound(resource, one.name, found.toSorted(compareObjects));
}

/** The rules report on all kinds of route, and one of another kind can have the same name. */
function onlyRoute(route: SlimObject): Scope {
  const { name, namespace } = route;
  return { resources: [AnyRoute], names: [name], namespace, picks: (object) => objectKey(object) === objectKey(route) };
}

/** The Service, the pods that it selects, and their nodes. */
function withBackends(asked: Service): Scope {
  const { name, namespace } = asked;
  const members = oncePerSnapshot((cluster) => {
    const service = cluster.get(Service, name, namespace);
    const pods = service ? selectedPods(service, cluster) : [];
    return new Set([{ kind: "Service", namespace, name }, ...pods, ...pods.map(nodeRef)].map(objectKey));
  });
  return {
    resources: INSPECTED_RESOURCES,
    names: [],
    namespace,
    service: asked,
    picks: (object, cluster) => members(cluster).has(objectKey(object)),
  };
}
