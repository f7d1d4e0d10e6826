import type { Snapshot } from "../../model/snapshot.ts";
import type { Pod } from "../../resources/core/pod.ts";
import type { Service, ServicePort } from "../../resources/core/service.ts";
import { indexBy, unique } from "../../util/collections.ts";
import { readyReplicas, type Replicas } from "../services/replicas.ts";
import { listeningSurvey } from "./listening.ts";

/** A Service's port whose target is a number. Nothing in Kubernetes checks that a pod has that port. */
export interface NumericTarget {
  readonly port: ServicePort;
  readonly number: number;
}

function numericTargets({ ports }: Service): NumericTarget[] {
  return ports.flatMap((port) => {
    const number = port.targetNumber ?? port.port;
    return port.targetName === undefined && number !== undefined ? { port, number } : [];
  });
}

function declaresOrProbes({ ports }: Pod, number: number, protocol: string): boolean {
  const isDeclared = ports.declared.some((each) => each.number === number && each.protocol === protocol);
  return isDeclared || (protocol === "TCP" && ports.probed.includes(number));
}

/** Such as `8080` or `53/UDP`. */
export function portText(number: number | undefined, protocol: string): string {
  return protocol === "TCP" ? String(number) : `${String(number)}/${protocol}`;
}

/** The ports that the pods declare. A mesh's proxy declares some in every pod, which say nothing of the application. */
export function declaredPortTexts(pods: readonly Pod[]): string[] {
  const own = pods.flatMap(({ ports }) => ports.declared.filter(({ isOfMeshProxy }) => !isOfMeshProxy));
  return unique(own.map(({ number, protocol }) => portText(number, protocol)));
}

function hasTarget({ sample }: Replicas, { port, number }: NumericTarget): boolean {
  return declaresOrProbes(sample, number, port.protocol);
}

/** Whether anything in the pod's spec suggests that it listens there. */
export function mayListen(pod: Pod, number: number, protocol: string): boolean {
  const { declared, configured } = pod.ports;
  // An argument names no protocol, so a declaration of the same number decides that.
  const isOnlyConfigured = configured.includes(number) && !declared.some((each) => each.number === number);
  return isOnlyConfigured || declaresOrProbes(pod, number, protocol);
}

function mayHaveTarget({ sample }: Replicas, { port, number }: NumericTarget): boolean {
  return mayListen(sample, number, port.protocol);
}

/** The targets that no ready backend's spec names, although they declare others. `--exec` settles that. */
export function undeclaredTargets(service: Service, cluster: Snapshot): NumericTarget[] {
  const ready = readyReplicas(service, cluster);
  const undeclared = numericTargets(service).filter((target) => !ready.some((each) => mayHaveTarget(each, target)));
  if (undeclared.length === 0 || declaredPortTexts(ready.map(({ sample }) => sample)).length === 0) return [];
  return undeclared.filter(({ port }) => !listeningSurvey(service, cluster).settledPorts.has(port));
}

/** The ready backends of owners that lack a target port, where those of other owners have it. */
export interface ForeignBackends extends NumericTarget {
  readonly pods: readonly Pod[];
  /** The pods that do declare or probe it. */
  readonly rightful: readonly Pod[];
}

/** All pods without a controller count as having one owner. */
export function foreignBackends(service: Service, cluster: Snapshot): ForeignBackends[] {
  const ready = readyReplicas(service, cluster);
  return numericTargets(service).flatMap((target) => {
    const having = ready.filter((each) => hasTarget(each, target));
    if (having.length === 0 || having.length === ready.length) return [];
    const rightful = having.flatMap(({ lists }) => lists.flat());
    const rightfulByOwner = indexBy(rightful, (pod) => [pod.owner ?? ""]);
    const { listeningPods } = listeningSurvey(service, cluster);
    const pods = ready
      .filter((each) => !mayHaveTarget(each, target))
      .flatMap(({ lists }) => lists.flat())
      .filter((pod) => !rightfulByOwner.has(pod.owner ?? "") && !listeningPods.has(pod));
    return pods.length > 0 ? { ...target, pods, rightful } : [];
  });
}
