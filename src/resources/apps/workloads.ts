import type { V1Deployment } from "@kubernetes/client-node";
import { identity, metadata, namespaceOf } from "../metadata.ts";
import { type Resource, resource, type SlimObject } from "../resource.ts";
import { fieldsOf } from "../shapes/api-type.ts";
import { optional } from "../shapes/modifiers.ts";
import { requiredNumber } from "../shapes/scalars.ts";
import { type Labels, object, stringMap } from "../shapes/structures.ts";

/** A controller of pods. It shows which pods are meant to exist, even while there are none. */
export interface Workload extends SlimObject {
  readonly namespace: string;
  /** The labels that it gives its pods. */
  readonly podLabels: Labels;
  readonly isScaledToZero: boolean;
  /** The name of the Deployment that a ReplicaSet belongs to. */
  readonly deployment?: string;
}

/** The four kinds have these fields in common, except that a DaemonSet has no `replicas`. */
const shape = fieldsOf<V1Deployment>()(
  object({
    metadata: metadata(),
    spec: object({
      replicas: optional(requiredNumber),
      template: object({ metadata: object({ labels: stringMap }) }),
    }),
  }),
);

function workload(kind: string): Resource<Workload> {
  return resource({
    group: "apps",
    otherGroups: ["extensions"],
    versions: ["v1"],
    kind,
    apiName: `${kind.toLowerCase()}s`,
    isNamespaced: true,
    isNamedWithoutGroup: true,
    isOnlyEvidence: true,
    isSeldomNeeded: true,
    singular: kind,
    plural: `${kind}s`,
    shape,
    slim: ({ metadata, spec }) => ({
      kind,
      ...identity(metadata),
      namespace: namespaceOf(metadata),
      podLabels: spec.template.metadata.labels,
      isScaledToZero: spec.replicas === 0,
      deployment: metadata.ownerReferences.find((owner) => owner.kind === "Deployment")?.name,
    }),
  });
}

export const Deployment = workload("Deployment");
export const StatefulSet = workload("StatefulSet");
export const DaemonSet = workload("DaemonSet");
export const ReplicaSet = workload("ReplicaSet");

export const WORKLOADS: readonly Resource<Workload>[] = [Deployment, StatefulSet, DaemonSet, ReplicaSet];
