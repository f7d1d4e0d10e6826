// Without a look inside the pods, only their specs hint at the ports that they listen on.
import { kubectl } from "../../advice/kubectl.ts";
import { oncePerObject } from "../../facts/fact.ts";
import { OWNER_LABELS } from "../../facts/routes/proxies.ts";
import { werePodsEntered } from "../../facts/pods/views.ts";
import { readyReplicas, type Replicas } from "../../facts/services/replicas.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Pod } from "../../resources/core/pod.ts";
import type { Service, ServicePort } from "../../resources/core/service.ts";
import { indexBy, unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import type { Delivery } from "../connection.ts";
import { blocks, type Fault } from "../fault.ts";
import { portText, workloadNames } from "../wording.ts";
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

export function targetText({ number, port }: NumericTarget): string {
  return portText(number, port.protocol);
}

export function howToTell(cluster: Snapshot): string {
  return werePodsEntered(cluster)
    ? "--exec could not see whether they listen there."
    : "Declared ports are only notes, so pass --exec to see whether the pods listen there.";
}

export interface UndeclaredPorts extends Fault {
  readonly targets: readonly NumericTarget[];
  /** The ports that the ready backends declare instead. */
  readonly declared: readonly string[];
}

/** The targets that no ready backend's spec names, although they declare others. `--exec` settles that. */
export const undeclaredPorts = oncePerObject((service: Service, cluster): UndeclaredPorts | undefined => {
  const ready = (): Replicas[] => readyReplicas(service, cluster);
  // A controller writes both the pods of a Gateway and their Service, and declares no port for the listeners.
  if (OWNER_LABELS.some((key) => service.selector?.[key] !== undefined)) return undefined;
  const targets = numericTargets(service)
    .filter((target) => !ready().some((each) => mayHaveTarget(each, target)))
    .filter(({ port }) => !listeningSurvey(service, cluster).settledPorts.has(port));
  if (targets.length === 0) return undefined;
  const declared = declaredPortTexts(ready().map(({ sample }) => sample));
  if (declared.length === 0) return undefined;
  return {
    link: "target-ports",
    effect: "doubt",
    rule: "service-target-port",
    because: `it sends traffic to port ${listed(unique(targets.map(targetText)))}, but its pods declare only ${listed(declared)}`,
    remedy: `${howToTell(cluster)} If they do not, correct the targetPort.`,
    targets,
    declared,
  };
});

export function undeclaredPortAt(
  { service, forwarding, target: { pod } }: Delivery,
  cluster: Snapshot,
): Fault | undefined {
  const fault = undeclaredPorts(service, cluster);
  if (!pod || !fault?.targets.some(({ port }) => port === forwarding.port)) return undefined;
  return listeningSurvey(service, cluster).listeningPods.has(pod) ? undefined : fault;
}

/** The ready backends of owners that lack a target port, where those of other owners have it. */
export interface ForeignBackends extends Fault, NumericTarget {
  readonly pods: readonly Pod[];
  /** The pods that do declare or probe it. */
  readonly rightful: readonly Pod[];
}

/** All pods without a controller count as having one owner. */
export function foreignBackends(service: Service, cluster: Snapshot): ForeignBackends[] {
  return numericTargets(service).flatMap((target) => {
    const ready = readyReplicas(service, cluster);
    const having = ready.filter((each) => hasTarget(each, target));
    if (having.length === 0 || having.length === ready.length) return [];
    const rightful = having.flatMap(({ lists }) => lists.flat());
    const rightfulByOwner = indexBy(rightful, (pod) => [pod.owner ?? ""]);
    const { listeningPods } = listeningSurvey(service, cluster);
    const pods = ready
      .filter((each) => !mayHaveTarget(each, target))
      .flatMap(({ lists }) => lists.flat())
      .filter((pod) => !rightfulByOwner.has(pod.owner ?? "") && !listeningPods.has(pod));
    if (pods.length === 0) return [];
    const label = tellingLabel(pods, rightful);
    return blocks("selector", {
      rule: "service-backend-foreign",
      because: `it also selects ${workloadNames(pods)}, whose pods do not declare port ${targetText(target)} as those of ${workloadNames(rightful)} do`,
      remedy: label
        ? `Add ${label} to the selector, which only the pods with that port have.`
        : "Give the pods with that port a label of their own, and then add it to the selector.",
      kubectl: [kubectl("edit", service)],
      isInferred: true,
      ...target,
      pods,
      rightful,
    });
  });
}

const foreignPods = oncePerObject((service: Service, cluster) =>
  foreignBackends(service, cluster).map((fault) => ({ fault, pods: new Set<Pod | undefined>(fault.pods) })),
);

export function foreignBackendAt({ service, forwarding, target }: Delivery, cluster: Snapshot): Fault | undefined {
  return foreignPods(service, cluster).find(({ fault, pods }) => fault.port === forwarding.port && pods.has(target.pod))
    ?.fault;
}

/** A label that all the rightful pods have, and none of the others. Those that change with each rollout will not do. */
function tellingLabel(pods: readonly Pod[], rightful: readonly Pod[]): string | undefined {
  const candidates = Object.entries(rightful[0]?.labels ?? {}).filter(
    ([key]) => !/hash|generation|version|chart|pod-name|pod-index|controller-uid|job-name/.test(key),
  );
  const telling = candidates.find(
    ([key, value]) =>
      rightful.every(({ labels }) => labels[key] === value) && pods.every(({ labels }) => labels[key] !== value),
  );
  return telling?.join("=");
}
