import { looseText, text } from "../shapes/scalars.ts";
import { tryParse } from "../shapes/shape.ts";
import { object, stringMap } from "../shapes/structures.ts";
import type { Workload } from "./workloads.ts";

/** A workload in a manifest, which may leave its namespace to the command line. */
export type PlannedWorkload = Omit<Workload, "namespace"> & { readonly namespace?: string };

const manifest = object({
  kind: text,
  metadata: object({ name: looseText, namespace: looseText, labels: stringMap }),
  spec: object({ template: object({ metadata: object({ labels: stringMap }) }) }),
});

/** Reads a pod, or anything with a pod template, custom resources included. Gives nothing for other manifests. */
export function plannedWorkload(raw: unknown): PlannedWorkload[] {
  const parsed = tryParse(manifest, raw);
  if (!parsed) return [];
  const { kind = "", metadata, spec } = parsed;
  const podLabels = kind === "Pod" ? metadata.labels : spec.template.metadata.labels;
  if (Object.keys(podLabels).length === 0) return [];
  return [{ kind, name: metadata.name ?? "", namespace: metadata.namespace, podLabels, isScaledToZero: false }];
}
