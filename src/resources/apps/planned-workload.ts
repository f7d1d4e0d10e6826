import { lenient } from "../shapes/modifiers.ts";
import { looseText, text } from "../shapes/scalars.ts";
import { tryParse } from "../shapes/shape.ts";
import { list, object, stringMap } from "../shapes/structures.ts";
import type { Workload } from "./workloads.ts";

/** A workload in a manifest, which may leave its namespace to the command line. */
export type PlannedWorkload = Omit<Workload, "namespace"> & {
  readonly namespace?: string;
  /** The names of its containers' ports. */
  readonly portNames: readonly string[];
};

/** The same, once its namespace is settled. */
export type PlacedWorkload = PlannedWorkload & Workload;

const containers = lenient(list(object({ ports: list(object({ name: looseText })) })));
const podSpec = { containers, initContainers: containers };

const manifest = object({
  kind: text,
  metadata: object({ name: looseText, namespace: looseText, labels: stringMap }),
  spec: object({ ...podSpec, template: object({ metadata: object({ labels: stringMap }), spec: object(podSpec) }) }),
});

/** Reads a pod, or anything with a pod template, custom resources included. Gives nothing for other manifests. */
export function plannedWorkload(raw: unknown): PlannedWorkload[] {
  const parsed = tryParse(manifest, raw);
  if (!parsed) return [];
  const { kind = "", metadata, spec } = parsed;
  const podLabels = kind === "Pod" ? metadata.labels : spec.template.metadata.labels;
  if (Object.keys(podLabels).length === 0) return [];
  const { containers, initContainers } = kind === "Pod" ? spec : spec.template.spec;
  const portNames = [...containers, ...initContainers].flatMap(({ ports }) => ports.flatMap(({ name }) => name ?? []));
  return [
    { kind, name: metadata.name ?? "", namespace: metadata.namespace, podLabels, portNames, isScaledToZero: false },
  ];
}
