// Where the programs that bear on policies run. A live run often has only their DaemonSets, and files only their pods.
import type { Snapshot } from "../../model/snapshot.ts";
import { isReadFailure } from "../../model/source.ts";
import { DaemonSet } from "../../resources/apps/workloads.ts";
import type { Node } from "../../resources/core/node.ts";
import type { PolicyProgram, ProgramName } from "../../resources/core/pod-policy-programs.ts";
import { isFinished, Pod } from "../../resources/core/pod.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { groupBy, indexBy } from "../../util/collections.ts";
import { oncePerSnapshot } from "../fact.ts";
import { covers, hostNetworkSets, type PlacedSet } from "../nodes/agents.ts";

export interface Sighting extends PolicyProgram {
  readonly namespace: string;
  /** What runs it, such as "DaemonSet kube-system/calico-node". */
  readonly where: string;
  /** False if it is meant to run, and is seen not to. */
  readonly isUp: boolean;
}

function inPod(pod: Pod): Sighting[] {
  const { namespace, owner, policyPrograms } = pod;
  const where = owner?.replace("/", ` ${namespace}/`) ?? `a pod in ${namespace}`;
  // An agent that is not ready goes on enforcing, as Calico's does without its BGP peers. A backup has no status.
  const isUp = pod.isReady || pod.hasRunningContainer || pod.phase === undefined;
  // An engine runs on each node. What else has "policy" in its name is usually an admission webhook.
  const mayBeAgent = owner === undefined || owner.startsWith("DaemonSet/");
  return policyPrograms
    .filter(({ name }) => name !== "other" || mayBeAgent)
    .map((program) => ({ ...program, namespace, where, isUp }));
}

function inDaemonSet(daemonSet: DaemonSet, hasNoPodHere: boolean = false): Sighting[] {
  const { namespace, policyPrograms, counts } = daemonSet;
  const isUp = counts.ready >= counts.desired || (counts.ready > 0 && !hasNoPodHere);
  const where = `DaemonSet ${qualifiedName(daemonSet)}`;
  return policyPrograms.map((program) => ({ ...program, namespace, where, isUp }));
}

const programPods = oncePerSnapshot((cluster) =>
  cluster.all(Pod).filter((pod) => pod.policyPrograms.length > 0 && !isFinished(pod)),
);
const programPodsByNode = oncePerSnapshot((cluster) => indexBy(programPods(cluster), (pod) => [pod.nodeName ?? ""]));
const programSets = oncePerSnapshot((cluster): PlacedSet[] =>
  hostNetworkSets(cluster).filter(({ daemonSet }) => daemonSet.policyPrograms.length > 0),
);

/** One for each program: the first that is up, if any is. */
function oneOfEach(sightings: readonly Sighting[]): Sighting[] {
  const groups = groupBy(sightings, ({ name }) => name);
  return groups.map((same) => same.find(({ isUp }) => isUp) ?? same[0]).sort((a, b) => a.name.localeCompare(b.name));
}

/** A pod tells more than its DaemonSet, whose template may be one that has not been rolled out. */
export function sightingsOn(node: Node, cluster: Snapshot): Sighting[] {
  const ofPods = (programPodsByNode(cluster).get(node.name) ?? []).flatMap(inPod);
  const ofSets = programSets(cluster)
    .filter((set) => covers(set, node))
    .flatMap(({ daemonSet }) => inDaemonSet(daemonSet, hasAllPodsOn(node, cluster)))
    .filter(({ name }) => !ofPods.some((each) => each.name === name));
  return oneOfEach([...ofPods, ...ofSets]);
}

/** A DaemonSet that is meant for no node is a leftover, or waits for a feature to be turned on. */
export const sightingsAnywhere = oncePerSnapshot((cluster): Sighting[] => {
  const ofSets = programSets(cluster)
    .filter(({ daemonSet: { counts } }) => counts.desired + counts.scheduled > 0)
    .flatMap(({ daemonSet }) => inDaemonSet(daemonSet));
  return oneOfEach([...ofSets, ...programPods(cluster).flatMap(inPod)]);
});

export function sightingOf(names: readonly ProgramName[], cluster: Snapshot): Sighting | undefined {
  return sightingsAnywhere(cluster).find(({ name }) => names.includes(name));
}

export function hasAllPodsOn(node: Node, cluster: Snapshot): boolean {
  return cluster.holdsAllPodsOn(node.name) && !cluster.mayLackSome(Pod);
}

/** Why an agent could run without being among the sightings, as a clause. */
export function whyMoreMayRun(cluster: Snapshot): string | undefined {
  if (cluster.supplied.lacks?.["policy-details"]) return "the snapshot was saved without the settings of engines";
  const isWhole = [DaemonSet, Pod].some((kind) => cluster.provesAbsence(kind) && !cluster.failureOf(kind));
  if (isWhole) return undefined;
  const failure = cluster.failureOf(DaemonSet);
  return failure && isReadFailure(failure) ? failure.reason : "the input may lack the DaemonSet of an engine";
}
