import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import { Node } from "../../resources/core/node.ts";
import type { AgentName } from "../../resources/core/pod-agent.ts";
import { isFinished, Pod } from "../../resources/core/pod.ts";
import { isRedacted } from "../../resources/redacted.ts";
import type { Resource } from "../../resources/resource.ts";
import { indexBy, unique } from "../../util/collections.ts";
import { oncePerSnapshot } from "../fact.ts";
import { REDACTED } from "../redaction.ts";

/** The traces by which a CNI is known. */
export interface Traces {
  readonly agents: readonly AgentName[];
  /** The reason that it writes into a node's NetworkUnavailable condition. */
  readonly upReason?: string;
  /** The domain of its annotations on nodes. */
  readonly domain?: string;
  /** Whether it can run on this node without a pod of its own. */
  readonly isBuiltInto?: (node: Node) => boolean;
}

const CNI_AGENTS: readonly AgentName[] = ["aws-node", "calico-node", "canal", "cilium", "flannel", "ovnkube-node"];

const podsByAgent = oncePerSnapshot((cluster) =>
  indexBy(cluster.all(Pod), (pod) => (pod.agent && !isFinished(pod) ? [pod.agent.name] : [])),
);

export function agentPods(name: AgentName, cluster: Snapshot): readonly Pod[] {
  return podsByAgent(cluster).get(name) ?? [];
}

/** A setting of the first pod of this program that has it. */
export function agentSetting(name: AgentName, setting: string, cluster: Snapshot): string | undefined {
  return agentPods(name, cluster).find(({ agent }) => agent?.settings[setting])?.agent?.settings[setting];
}

const OTHER_CNI_PODS = /^(antrea-agent|kube-router|weave-net|kindnet|kube-ovn-cni|sdn|terway-eniip|kilo)-/;

/** The CNIs that have no adapter write no condition, so only the names of their pods show them. */
const runsOtherCNI = oncePerSnapshot((cluster) =>
  cluster.all(Pod).some((pod) => pod.hostNetwork && !isFinished(pod) && OTHER_CNI_PODS.test(pod.name)),
);

const upReasons = oncePerSnapshot((cluster) =>
  unique(cluster.all(Node).flatMap(({ networkUnavailable }) => networkUnavailable?.reason ?? [])).filter((reason) =>
    reason.endsWith("IsUp"),
  ),
);

/**
 * Whether a CNI runs. Its annotations and objects outlive it, so they count only while nothing shows another CNI. Its
 * pods are the best sign, and after them the nodes' condition, which each CNI overwrites.
 */
export function presenceOf(
  { agents, upReason, domain, isBuiltInto }: Traces,
  cluster: Snapshot,
): "runs" | "replaced" | "no sign" {
  const running = CNI_AGENTS.filter((name) => agentPods(name, cluster).length > 0);
  if (running.some((name) => agents.includes(name))) return "runs";
  const isBuiltIn = isBuiltInto !== undefined && cluster.all(Node).some(isBuiltInto);
  if (!isBuiltIn && runsOtherCNI(cluster)) return "replaced";
  const reasons = upReasons(cluster);
  const hasReason = upReason !== undefined && reasons.includes(upReason);
  // With only some pods read, a second CNI's pod may be one that runs beside this one.
  if (hasReason && !(running.length > 0 && showsWhatRuns(cluster))) return "runs";
  if (running.length > 0 || reasons.length > 0) return "replaced";
  const isAnnotated = domain !== undefined && cluster.all(Node).some((node) => node.annotationDomains.includes(domain));
  return isAnnotated ? "runs" : "no sign";
}

/** Why the objects of an add-on's kind are not all there. Undefined if they are, or if the apiserver lacks the kind. */
export function unreadAddOn(resource: Resource, cluster: Snapshot): Gap | undefined {
  const gap = cluster.failureOf(resource) ?? cluster.gap(resource);
  return gap?.code === "not-applicable" ? undefined : gap;
}

/** The same for a network that shows no other sign of itself, so that its objects' absence from files says nothing. */
export function failedAddOn(resource: Resource, cluster: Snapshot): Gap | undefined {
  return cluster.failureOf(resource) && unreadAddOn(resource, cluster);
}

/** A gap for an annotation that does not parse. */
export function malformedAnnotation(key: string, value: string = ""): Gap {
  return isRedacted(value) ? REDACTED : { code: "failed", reason: `the annotation ${key} is malformed` };
}

/**
 * Whether a network that has no pod among those read can be taken for a leftover. That only keeps rules quiet, so a list
 * that may lack some will do if it covers kube-system.
 */
export function showsWhatRuns(cluster: Snapshot): boolean {
  return cluster.mayLackSome(Pod) ? !cluster.gap(Pod, "kube-system") : cluster.provesAbsence(Pod);
}

/** Whether none of the cluster's pods is this CNI's. Its tunnels and routers are then gone too. */
export function hasNoPods({ agents }: Traces, cluster: Snapshot): boolean {
  return showsWhatRuns(cluster) && agents.every((name) => agentPods(name, cluster).length === 0);
}
