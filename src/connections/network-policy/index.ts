// The hops `egress-policy` and `ingress-policy`: whether a policy has a say in a pod's connections. What its rules allow
// is not replayed.
import { kubectl } from "../../advice/kubectl.ts";
import { oncePerSnapshot } from "../../facts/fact.ts";
import { compareObjects } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Pod } from "../../resources/core/pod.ts";
import type { Direction } from "../../resources/policies/policy.ts";
import type { SlimObject } from "../../resources/resource.ts";
import { getOrMake, indexBy, unique } from "../../util/collections.ts";
import { undecided, type Unknown } from "../fault.ts";
import { objectNames } from "../object-names.ts";
import { whyMoreMayExist } from "../unread-kinds.ts";
import { calico } from "./calico.ts";
import { cilium, whyCiliumMayIsolate } from "./cilium.ts";
import type { Engine, Policy } from "./engine.ts";
import { kubernetes } from "./kubernetes.ts";

const ENGINES: readonly Engine[] = [kubernetes, calico, cilium];
const MAX_COMMANDS = 3;

export interface PolicyOutcome {
  /** Those that select the pod, or may. */
  readonly policies: readonly SlimObject[];
  /** Absent if it is sure that no policy stops the connection on this side. */
  readonly unknown?: Unknown;
}

export function policiesOn(pod: Pod, direction: Direction, cluster: Snapshot): PolicyOutcome {
  const { policies, outcomes } = policiesNear(pod.namespace, cluster);
  // The replicas of a workload share one outcome, and so do all pods that no policy can select.
  const key = `${direction} ${String(pod.hostNetwork)} ${policies.length > 0 ? JSON.stringify(pod.labels) : ""}`;
  return getOrMake(outcomes, key, () =>
    policiesOnAny([pod], direction, direction === "egress" ? "the client" : "the backend", cluster),
  );
}

/** The same for several pods together. `whom` is what the reason calls them. */
export function policiesOnAny(
  pods: readonly Pod[],
  direction: Direction,
  whom: string,
  cluster: Snapshot,
): PolicyOutcome {
  const sure = new Set<SlimObject>();
  const possible = new Set<SlimObject>();
  for (const pod of pods) {
    for (const { object, selects } of policiesNear(pod.namespace, cluster).policies) {
      const match = sure.has(object) ? "yes" : selects(pod, direction);
      if (match !== "no") (match === "yes" ? sure : possible).add(object);
    }
  }
  const policies = unique([...[...sure].sort(compareObjects), ...[...possible].sort(compareObjects)]);
  if (policies.length === 0) return { policies, unknown: whyOpenWithoutPolicy(pods, cluster) };

  const surely = sure.size === 1 ? "selects" : "select";
  const verb = sure.size === policies.length ? surely : "may select";
  const rules = policies.length === 1 ? "its rules" : "their rules";
  const because = `${objectNames(policies)} ${verb} ${whom}, and ${rules} for ${direction} are not evaluated`;
  const remedy = `Check that ${rules} allow the connection. Policies see the pod's port, and not the Service's.`;
  const commands = policies.slice(0, MAX_COMMANDS).map((policy) => kubectl("get", policy, "-o", "yaml"));
  return { policies, unknown: { ...undecided("network-policy", because), remedy, kubectl: commands } };
}

function whyOpenWithoutPolicy(pods: readonly Pod[], cluster: Snapshot): Unknown | undefined {
  const onPodNetwork = pods.filter(({ hostNetwork }) => !hostNetwork);
  const ofCilium = onPodNetwork.length > 0 ? whyCiliumMayIsolate(cluster) : undefined;
  if (ofCilium) return ofCilium;
  // Only the global policies of Calico and Cilium can guard a node, and so its hostNetwork pods.
  const kinds =
    onPodNetwork.length > 0
      ? ENGINES.flatMap((engine) => engine.kinds(cluster))
      : [calico, cilium].flatMap((engine) => engine.kinds(cluster)).filter(({ isNamespaced }) => !isNamespaced);
  const reasons = unique(pods.map(({ namespace }) => namespace)).flatMap(
    (namespace) =>
      whyMoreMayExist({ link: "network-policy", kinds, noun: "network policies", namespace }, cluster) ?? [],
  );
  return reasons.find(({ effect }) => effect === "undecided") ?? reasons[0];
}

interface NamespacePolicies {
  /** The namespace's own, and those of the whole cluster. */
  readonly policies: readonly Policy[];
  readonly outcomes: Map<string, PolicyOutcome>;
}

const NO_NAMESPACE = "";

const policiesByNamespace = oncePerSnapshot((cluster) =>
  indexBy(
    ENGINES.flatMap((engine) => engine.policies(cluster)),
    ({ object }) => [object.namespace ?? NO_NAMESPACE],
  ),
);

const askedNamespaces = oncePerSnapshot(() => new Map<string, NamespacePolicies>());

function policiesNear(namespace: string, cluster: Snapshot): NamespacePolicies {
  return getOrMake(askedNamespaces(cluster), namespace, () => ({
    policies: [namespace, NO_NAMESPACE].flatMap((key) => policiesByNamespace(cluster).get(key) ?? []),
    outcomes: new Map<string, PolicyOutcome>(),
  }));
}
