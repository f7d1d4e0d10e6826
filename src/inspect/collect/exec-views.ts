import { isLivePod, nodeOf } from "../../facts/pods/liveness.ts";
import type { PodView } from "../../model/pod-view.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap, Source } from "../../model/source.ts";
import { Pod } from "../../resources/core/pod.ts";
import { qualifiedName } from "../../resources/reference.ts";
import type { Rule } from "../../rules/rule.ts";
import { type Scope, subjectsOf } from "../scope.ts";

const ON_WINDOWS: Gap = { code: "not-applicable", reason: "--exec has no commands for Windows pods" };

/** Adds what the running containers of the pods in scope see, as far as the rules want it. */
export async function withViews(
  source: Source,
  scope: Scope,
  rules: readonly Rule[],
  cluster: Snapshot,
): Promise<Snapshot> {
  const wanted = new Set(rules.flatMap(({ looksInside }) => looksInside ?? []));
  if (!source.lookInside || wanted.size === 0) return cluster;
  const pods = subjectsOf(Pod, scope, cluster).filter((pod) => pod.hasRunningContainer && isLivePod(pod, cluster));
  const isWindows = (pod: Pod): boolean =>
    pod.wantsWindows || pod.isHostProcess || nodeOf(pod, cluster)?.isWindows === true;
  const views = await source.lookInside(
    pods.filter((pod) => !isWindows(pod)),
    wanted,
  );
  const unseen = pods
    .filter(isWindows)
    .map((pod): [Pod, PodView] => [pod, { variables: [], variablesGap: ON_WINDOWS, hosts: ON_WINDOWS }]);
  return cluster.withViews(new Map([...views, ...unseen].map(([pod, view]) => [qualifiedName(pod), view])));
}
