import { backendSample, sampleOf } from "../../connections/port/listening.ts";
import { isBigEndian } from "../../facts/nodes/state.ts";
import { isLivePod, nodeOf } from "../../facts/pods/liveness.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap, Look, Source, ViewPart } from "../../model/source.ts";
import { type Listing } from "../../model/source.ts";
import { Pod } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { PodView } from "../../resources/pod-view.ts";
import type { Rule } from "../../rules/rule.ts";
import { unique } from "../../util/collections.ts";
import { type Scope, subjectsOf } from "../scope.ts";

const ON_WINDOWS: Gap = { code: "not-applicable", reason: "--exec has no commands for Windows pods" };
const NOT_IN_SAMPLE: Gap = {
  code: "not-applicable",
  reason: "for a Service, --exec looks into only a few pods of each workload",
};

const OF_ENDS: readonly ViewPart[] = ["resolver", "listeners"];

export interface ViewOptions {
  readonly scope: Scope;
  readonly rules: readonly Rule[];
  /** What to read besides the parts that the rules declare. */
  readonly alsoLooksAt?: readonly ViewPart[];
  /** Set if the pods are in scope only as a Service's backends, so that a sample of them will do for every rule. */
  readonly samplesPods?: boolean;
  /** Set if a later trace may start or end at any of the pods. */
  readonly looksForTraces?: boolean;
}

/** Adds what running containers see, as far as the rules want it: for the pods in scope, and for some of each Service. */
export async function withViews(source: Source, options: ViewOptions, cluster: Snapshot): Promise<Snapshot> {
  const { scope, rules, alsoLooksAt = [], samplesPods } = options;
  const wanted = unique([...rules.flatMap(({ looksInside }) => looksInside ?? []), ...alsoLooksAt]);
  if (wanted.length === 0) return cluster;

  const podParts = wanted.filter((part) => part !== "listeners");
  const backendParts = wanted.filter((part) => part === "listeners" || part === "interfaces");
  const inScope = new Set(podParts.length > 0 && scope.resources.includes(Pod) ? subjectsOf(Pod, scope, cluster) : []);
  const services = wanted.includes("listeners") ? subjectsOf(Service, scope, cluster) : [];
  const sample = new Set(services.flatMap((service) => backendSample(service, cluster)));

  const ends = new Set(options.looksForTraces ? sampleOf([...inScope], cluster) : []);

  const requests = unique([...inScope, ...sample]).map((pod) => ({
    pod,
    parts: unique([
      ...(inScope.has(pod) ? podParts : []),
      ...(sample.has(pod) ? backendParts : []),
      ...(ends.has(pod) ? OF_ENDS : []),
    ]),
    gap: samplesPods && !sample.has(pod) ? NOT_IN_SAMPLE : undefined,
  }));
  return cluster.with([await lookInto(requests, source, cluster)]);
}

export type LookRequest = Pick<Look, "pod" | "parts" | "gap">;

/** Gives a view of each of these pods that runs. */
export function lookInto(requests: readonly LookRequest[], source: Source, cluster: Snapshot): Promise<Listing> {
  const looks = requests
    .filter(({ pod }) => pod.hasRunningContainer && isLivePod(pod, cluster))
    .map(({ pod, parts, gap }) => ({
      pod,
      parts,
      gap: isWindows(pod, cluster) ? ON_WINDOWS : gap,
      isBigEndian: isBigEndian(nodeOf(pod, cluster)),
    }));
  return source.read({ resource: PodView, looks });
}

export function isWindows(pod: Pod, cluster: Snapshot): boolean {
  return pod.wantsWindows || pod.isHostProcess || nodeOf(pod, cluster)?.isWindows === true;
}
