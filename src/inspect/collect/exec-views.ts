import { backendSample } from "../../connections/port/listening.ts";
import { isLivePod, nodeOf } from "../../facts/pods/liveness.ts";
import type { Look, PodView, ViewPart } from "../../model/pod-view.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap, Source } from "../../model/source.ts";
import { Pod } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import type { Rule } from "../../rules/rule.ts";
import { unique } from "../../util/collections.ts";
import { type Scope, subjectsOf } from "../scope.ts";

const ON_WINDOWS: Gap = { code: "not-applicable", reason: "--exec has no commands for Windows pods" };
const NOT_IN_SAMPLE: Gap = {
  code: "not-applicable",
  reason: "for a Service, --exec looks into only a few pods of each workload",
};

export interface ViewOptions {
  readonly scope: Scope;
  readonly rules: readonly Rule[];
  /** What to read besides the parts that the rules declare. */
  readonly alsoLooksAt?: readonly ViewPart[];
  /** Set if the pods are in scope only as a Service's backends, so that a sample of them will do for every rule. */
  readonly samplesPods?: boolean;
}

/** Adds what running containers see, as far as the rules want it: for the pods in scope, and for some of each Service. */
export async function withViews(source: Source, options: ViewOptions, cluster: Snapshot): Promise<Snapshot> {
  const { scope, rules, alsoLooksAt = [], samplesPods } = options;
  const wanted = unique([...rules.flatMap(({ looksInside }) => looksInside ?? []), ...alsoLooksAt]);
  if (!source.lookInside || wanted.length === 0) return cluster;

  const podParts = wanted.filter((part) => part !== "listeners");
  const backendParts = wanted.filter((part) => part === "listeners" || part === "interfaces");
  const inScope = new Set(podParts.length > 0 && scope.resources.includes(Pod) ? subjectsOf(Pod, scope, cluster) : []);
  const services = wanted.includes("listeners") ? subjectsOf(Service, scope, cluster) : [];
  const sample = new Set(services.flatMap((service) => backendSample(service, cluster)));

  const requests = unique([...inScope, ...sample]).map((pod) => ({
    pod,
    parts: new Set([...(inScope.has(pod) ? podParts : []), ...(sample.has(pod) ? backendParts : [])]),
    whyNot: samplesPods && !sample.has(pod) ? NOT_IN_SAMPLE : undefined,
  }));
  return cluster.withViews(await lookInto(requests, source, cluster));
}

export interface LookRequest extends Pick<Look, "pod" | "parts"> {
  /** Set if the pod is left out on purpose. */
  readonly whyNot?: Gap;
}

/** Gives a view of each of these pods that runs, by its qualified name. */
export async function lookInto(
  requests: readonly LookRequest[],
  source: Source,
  cluster: Snapshot,
): Promise<Map<string, PodView>> {
  const looks: Look[] = [];
  const unseen: [Pod, PodView][] = [];
  for (const { pod, parts, whyNot } of requests) {
    if (!pod.hasRunningContainer || !isLivePod(pod, cluster)) continue;
    if (isWindows(pod, cluster)) unseen.push([pod, { ...withoutView(ON_WINDOWS), listeners: ON_WINDOWS }]);
    else if (whyNot) unseen.push([pod, withoutView(whyNot)]);
    else looks.push({ pod, parts, isBigEndian: nodeOf(pod, cluster)?.labels["kubernetes.io/arch"] === "s390x" });
  }
  const views = [...((await source.lookInside?.(looks)) ?? []), ...unseen];
  return new Map(views.map(([pod, view]) => [qualifiedName(pod), view]));
}

function isWindows(pod: Pod, cluster: Snapshot): boolean {
  return pod.wantsWindows || pod.isHostProcess || nodeOf(pod, cluster)?.isWindows === true;
}

function withoutView(gap: Gap): PodView {
  return { variables: [], variablesGap: gap, hosts: gap, interfaceIPs: gap };
}
