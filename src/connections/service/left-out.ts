// Ready pods that the controller leaves out of a Service without any event, for lack of a family or of a named port.
import { kubectl } from "../../advice/kubectl.ts";
import type { Advice } from "../../advice/remedies.ts";
import { asEvidence, oncePerObject } from "../../facts/fact.ts";
import { isLivePod, nodeOf } from "../../facts/pods/liveness.ts";
import { familiesOf, hasFamily } from "../../facts/pods/pod-families.ts";
import { offersAbsentPods } from "../../facts/services/endpoint-drift.ts";
import type { Forwarding } from "../../facts/services/forwarding.ts";
import { firstPods, podCount, readyReplicas, type Replicas } from "../../facts/services/replicas.ts";
import { mayServeFromSidecars, sidecarPortsInSlices } from "../../facts/services/sidecar-ports.ts";
import { MAX_RELATED } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { LinkID } from "../../model/verdict.ts";
import { isHeadless } from "../../replay/apiserver/service-families.ts";
import { isOnlyOnSidecar, servesPort, sliceFamilies } from "../../replay/controllers/endpoints.ts";
import { type Pod, podAddresses } from "../../resources/core/pod.ts";
import type { Service, ServicePort } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { type NonEmpty, unique } from "../../util/collections.ts";
import { listed, quoted } from "../../util/words.ts";
import { blocks, type Fault, type OwnMessage } from "../fault.ts";

/** The pods that lack one thing. */
export interface LeftOut {
  readonly replicas: readonly Replicas[];
  /** The Service's field that they do not fit, and its value. */
  readonly field: string;
  readonly value: string;
  /** Such as "an IPv6 address". */
  readonly lack: string;
  readonly remedy: string;
  readonly evidence?: string;
}

function leftOutOfFamily(service: Service, family: string, ready: readonly Replicas[]): LeftOut[] {
  return withPods({
    replicas: ready.filter(({ sample }) => !hasFamily(sample, family)),
    field: "spec.ipFamilies",
    value: family,
    lack: `an ${family} address`,
    remedy: `Recreate the pods once the CNI gives them ${family}, or recreate ${qualifiedName(service)} with the ipFamilies that they have.`,
  });
}

function leftOutOfPort(service: Service, port: ServicePort, ready: readonly Replicas[], cluster: Snapshot): LeftOut[] {
  const name = port.targetName ?? "";
  const target = { field: "spec.ports[].targetPort", value: name };
  const toNumber = `the targetPort of ${qualifiedName(service)} to its number`;
  const withoutName = withPods({
    ...target,
    replicas: ready.filter(({ sample }) => !servesPort(sample, port, true)),
    lack: `a ${port.protocol} container port named ${quoted(name)}`,
    remedy: `Give the container port that name and protocol, or set ${toNumber}.`,
  });

  const onSidecar = ready.filter(({ sample }) => isOnlyOnSidecar(sample, port));
  const support = onSidecar.length > 0 ? sidecarPortsInSlices(cluster) : undefined;
  if (!support || support.isRead) return withoutName;
  return withoutName.concat({
    ...target,
    replicas: onSidecar,
    lack: `a ${port.protocol} port named ${quoted(name)} outside a sidecar`,
    remedy: `Before Kubernetes 1.33, a sidecar's port cannot be targeted by name. Set ${toNumber}.`,
    evidence: asEvidence(support),
  });
}

function withPods(leftOut: LeftOut): LeftOut[] {
  return leftOut.replicas.length > 0 ? [leftOut] : [];
}

/** For a port that has no target in one family: the fault, if the controller leaves out all the ready pods. */
export function allLeftOut(
  { family, port }: Forwarding,
  ready: readonly Replicas[],
  service: Service,
  cluster: Snapshot,
): Fault | undefined {
  const noneHas = (link: LinkID, { field, value, lack, remedy }: LeftOut): Fault => {
    // The rule judges only Ready pods with a current status, and a Service can publish others.
    const isReported = omissionsOf(service, cluster)?.leftOut.some(
      (each) => each.field === field && each.value === value,
    );
    const rule = isReported ? "service-backend-omitted" : undefined;
    return blocks(link, { rule, because: `none of its ready pods has ${lack}`, remedy });
  };
  // A redacted address has no family, and may be of this one.
  const ofFamily = ready.filter(
    ({ sample }) => hasFamily(sample, family) || podAddresses(sample).some(({ ip }) => !ip),
  );
  const [withoutFamily] = ofFamily.length === 0 ? leftOutOfFamily(service, family, ready) : [];
  if (withoutFamily) return { ...noneHas("backends", withoutFamily), isOfFamily: true };

  if (!port || someServes(ofFamily, port, cluster)) return undefined;
  const withoutPort = leftOutOfPort(service, port, ofFamily, cluster).at(-1);
  if (!withoutPort) return undefined;
  const fault = noneHas("target-ports", withoutPort);
  return { ...fault, because: fault.because + otherNames(port, ofFamily), kubectl: [kubectl("edit", service)] };
}

function someServes(replicas: readonly Replicas[], port: ServicePort, cluster: Snapshot): boolean {
  return replicas.some(({ sample }) => servesPort(sample, port, mayServeFromSidecars(cluster)));
}

function otherNames(port: ServicePort, replicas: readonly Replicas[]): string {
  const names = replicas
    .flatMap(({ sample }) => sample.ports.declared)
    .flatMap(({ name, protocol }) => (name && name !== port.targetName && protocol === port.protocol ? name : []));
  return names.length > 0 ? `, only ${listed(unique(names).map(quoted))}` : "";
}

/** All that a Service leaves out, whether or not other backends remain. */
export interface Omissions extends Advice, OwnMessage {
  readonly leftOut: NonEmpty<LeftOut>;
  /** The Ready pods that were judged. */
  readonly ready: readonly Replicas[];
  /** As many of those that are left out as a report lists. */
  readonly pods: readonly Pod[];
  /** Whether a port, or a family that the Service requires, is left without any backend. */
  readonly isLoss: boolean;
}

export const omissionsOf = oncePerObject((service: Service, cluster): Omissions | undefined => {
  // A pod without any IP has a finding of its own.
  const ready = readyReplicas(service, cluster).filter(
    ({ sample: pod }) => pod.isReady && hasCurrentStatus(pod, cluster) && familiesOf(pod).length > 0,
  );
  const families = isHeadless(service) && service.ipFamilies.length === 0 ? [] : sliceFamilies(service);
  const [first, ...rest] = [
    ...families.flatMap((family) => leftOutOfFamily(service, family, ready)),
    ...service.ports.flatMap((port) => leftOutOfPort(service, port, ready, cluster)),
  ];
  if (!first) return undefined;

  const leftOut: NonEmpty<LeftOut> = [first, ...rest];
  const omitted = unique(leftOut.flatMap(({ replicas }) => replicas));
  const pods = firstPods(omitted, MAX_RELATED);
  const names = listed(
    pods.map(({ name }) => name),
    podCount(omitted),
  );
  const lacks = listed(unique(leftOut.map(({ lack }) => lack)));
  const loss = offersAbsentPods(service, cluster) ? undefined : lossOf(service, families[0], cluster);
  return {
    message: `${qualifiedName(service)} leaves out ${names} for lack of ${lacks}.${loss ? ` ${loss}` : ""}`,
    remedy: unique(leftOut.map(({ remedy }) => remedy)).join(" "),
    leftOut,
    ready,
    pods,
    isLoss: loss !== undefined,
  };
});

function lossOf(service: Service, primaryFamily: string | undefined, cluster: Snapshot): string | undefined {
  const reachable = readyReplicas(service, cluster).filter(
    ({ sample }) => primaryFamily === undefined || hasFamily(sample, primaryFamily),
  );
  const unserved = service.ports.filter((port) => !someServes(reachable, port, cluster));
  if (unserved.length > 0) return `Port ${listed(unserved.map(({ port }) => String(port)))} has no backend.`;
  const emptyFamily = emptySecondFamily(service, cluster);
  return emptyFamily && `It requires ${emptyFamily}, and has no backend in that family.`;
}

/** The controller treats a pod on a virtual node like any other, and something there keeps its status up to date. */
function hasCurrentStatus(pod: Pod, cluster: Snapshot): boolean {
  return isLivePod(pod, cluster) || (nodeOf(pod, cluster)?.isVirtual === true && !pod.isTerminating);
}

/** The second family of a Service that requires both, if its ready backends have only the first. */
export function emptySecondFamily(service: Service, cluster: Snapshot): string | undefined {
  const [first, second] = service.ipFamilies;
  if (service.ipFamilyPolicy !== "RequireDualStack" || first === undefined || second === undefined) return undefined;
  const hasBackend = (family: string): boolean =>
    readyReplicas(service, cluster).some(({ sample }) => hasFamily(sample, family));
  return hasBackend(first) && !hasBackend(second) ? second : undefined;
}
