import type { V1CronJob, V1DaemonSet, V1Deployment, V1Job } from "@kubernetes/client-node";
import { type PolicyProgram, policyProgramsOf } from "../core/pod-policy-programs.ts";
import { identity, metadata, namespaceOf } from "../metadata.ts";
import { type Resource, resource, type SlimObject } from "../resource.ts";
import { fieldsOf } from "../shapes/api-type.ts";
import { lenient, optional } from "../shapes/modifiers.ts";
import { requiredNumber } from "../shapes/scalars.ts";
import type { Value } from "../shapes/shape.ts";
import { type Labels, object, stringMap } from "../shapes/structures.ts";
import {
  daemonCounts,
  type DaemonCounts,
  daemonPodSpec,
  type Placement,
  slimCounts,
  withTemplatePrograms,
} from "./daemon-set.ts";

/** A controller of pods. It shows which pods are meant to exist, even while there are none. */
export interface Workload extends SlimObject {
  readonly namespace: string;
  /** The labels that it gives its pods. */
  readonly podLabels: Labels;
  /** The labels that all its pods have, also those of earlier revisions. It is empty if its selector does not say. */
  readonly selectedLabels?: Labels;
  readonly isScaledToZero: boolean;
  /** `Kind/name` of its owner, where it is one revision of a workload, as a ReplicaSet is of a Deployment. */
  readonly revisionOf?: string;
}

export interface DaemonSet extends Workload {
  readonly placement: Placement;
  readonly counts: DaemonCounts;
  readonly policyPrograms: readonly PolicyProgram[];
}

/** Where a selector is a plain map, as that of a ReplicationController is, it has no `matchLabels`. */
const selector = lenient(object({ matchLabels: stringMap }));
const templateMetadata = object({ labels: stringMap });

/** All kinds have these fields in common, except that a DaemonSet has no `replicas`. */
const shape = fieldsOf<V1Deployment>()(
  object({
    metadata: metadata(),
    spec: object({ replicas: optional(requiredNumber), selector, template: object({ metadata: templateMetadata }) }),
  }),
);

type WorkloadAPI = Pick<Resource, "group" | "otherGroups" | "versions" | "isAddOn">;
type WorkloadNames = WorkloadAPI &
  Pick<Resource, "kind" | "apiName" | "isNamespaced" | "isOnlyEvidence" | "isSeldomNeeded" | "singular" | "plural">;

const APPS: WorkloadAPI = { group: "apps", otherGroups: ["extensions"], versions: ["v1"] };
const REVISIONED_KINDS = ["Deployment", "DeploymentConfig", "Rollout"];

function namesOf(kind: string, api: WorkloadAPI): WorkloadNames {
  return {
    ...api,
    kind,
    apiName: `${kind.toLowerCase()}s`,
    isNamespaced: true,
    isOnlyEvidence: true,
    isSeldomNeeded: true,
    singular: kind,
    plural: `${kind}s`,
  };
}

function slimWorkload(kind: string, { metadata, spec }: Value<typeof shape>): Workload {
  return {
    kind,
    ...identity(metadata),
    namespace: namespaceOf(metadata),
    podLabels: spec.template.metadata.labels,
    selectedLabels: spec.selector.matchLabels,
    isScaledToZero: spec.replicas === 0,
    revisionOf: metadata.ownerReferences
      .filter((owner) => REVISIONED_KINDS.includes(owner.kind ?? ""))
      .map((owner) => `${owner.kind ?? ""}/${owner.name ?? ""}`)[0],
  };
}

function workload(kind: string, api: WorkloadAPI): Resource<Workload> {
  return resource({ ...namesOf(kind, api), shape, slim: (fields) => slimWorkload(kind, fields) });
}

export const DaemonSet: Resource<DaemonSet> = resource({
  ...namesOf("DaemonSet", APPS),
  shape: fieldsOf<V1DaemonSet>()(
    object({
      metadata: metadata(),
      spec: object({ selector, template: object({ metadata: templateMetadata, spec: daemonPodSpec }) }),
      status: daemonCounts,
    }),
  ),
  slim({ metadata, spec, status }) {
    const { containers, ...placement } = spec.template.spec;
    const template = { name: metadata.name, labels: spec.template.metadata.labels };
    return {
      ...slimWorkload("DaemonSet", { metadata, spec: { ...spec, replicas: undefined } }),
      placement,
      counts: slimCounts(status),
      policyPrograms: policyProgramsOf(template, { hostNetwork: placement.hostNetwork, containers }),
    };
  },
  amendSaved: (saved, { policyPrograms }) => withTemplatePrograms(saved, policyPrograms),
});

/** The owners come before their revisions. An add-on's kind is asked for only where the apiserver has its group. */
export const WORKLOADS: readonly Resource<Workload>[] = [
  workload("Deployment", APPS),
  workload("StatefulSet", APPS),
  DaemonSet,
  workload("DeploymentConfig", { group: "apps.openshift.io", versions: ["v1"], isAddOn: true }),
  workload("Rollout", { group: "argoproj.io", versions: ["v1alpha1"], isAddOn: true }),
  workload("ReplicaSet", APPS),
  workload("ReplicationController", { group: "", versions: ["v1"] }),
];

const BATCH: WorkloadAPI = { group: "batch", versions: ["v1"] };
const jobSpec = object({ template: object({ metadata: templateMetadata }) });

function slimJob(kind: string, metadata: Value<typeof shape>["metadata"], spec: Value<typeof jobSpec>): Workload {
  const podLabels = spec.template.metadata.labels;
  return { kind, ...identity(metadata), namespace: namespaceOf(metadata), podLabels, isScaledToZero: false };
}

/** Their pods come and go. They are seldom a Service's backends, but policies select them. */
export const BATCH_WORKLOADS: readonly Resource<Workload>[] = [
  resource({
    ...namesOf("CronJob", BATCH),
    shape: fieldsOf<V1CronJob>()(
      object({ metadata: metadata(), spec: object({ jobTemplate: object({ spec: jobSpec }) }) }),
    ),
    slim: ({ metadata, spec }) => slimJob("CronJob", metadata, spec.jobTemplate.spec),
  }),
  resource({
    ...namesOf("Job", BATCH),
    shape: fieldsOf<V1Job>()(object({ metadata: metadata(), spec: jobSpec })),
    slim: ({ metadata, spec }) => slimJob("Job", metadata, spec),
  }),
];

export const ALL_WORKLOADS = [...WORKLOADS, ...BATCH_WORKLOADS];
