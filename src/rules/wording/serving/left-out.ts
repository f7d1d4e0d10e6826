import { asEvidence } from "../../../facts/fact.ts";
import { hasFamily } from "../../../facts/pods/pod-families.ts";
import type { Replicas } from "../../../facts/services/replicas.ts";
import { sidecarPortsInSlices } from "../../../facts/services/sidecar-ports.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import { isOnlyOnSidecar, servesPort } from "../../../replay/controllers/endpoints.ts";
import type { Service, ServicePort } from "../../../resources/core/service.ts";
import { qualifiedName } from "../../../resources/reference.ts";
import { quoted } from "../../../util/words.ts";

/** Ready pods that the controller leaves out of a Service without any event, and why. */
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

export function leftOutOfFamily(service: Service, family: string, ready: readonly Replicas[]): LeftOut[] {
  return withPods({
    replicas: ready.filter(({ sample }) => !hasFamily(sample, family)),
    field: "spec.ipFamilies",
    value: family,
    lack: `an ${family} address`,
    remedy: `Recreate the pods once the CNI gives them ${family}, or recreate ${qualifiedName(service)} with the ipFamilies that they have.`,
  });
}

export function leftOutOfPort(
  service: Service,
  port: ServicePort,
  ready: readonly Replicas[],
  cluster: Snapshot,
): LeftOut[] {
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
