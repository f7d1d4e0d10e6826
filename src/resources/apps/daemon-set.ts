// What a DaemonSet has beyond other workloads: the nodes that it is meant for, and its controller's count of them.
import { type PolicyProgram, withPolicyPrograms } from "../core/pod-policy-programs.ts";
import { lenient, optional, savedAs } from "../shapes/modifiers.ts";
import { anything, flag, looseText, requiredNumber, requiredText, text } from "../shapes/scalars.ts";
import type { Value } from "../shapes/shape.ts";
import { list, object, stringMap } from "../shapes/structures.ts";

const requirement = object({ key: requiredText, operator: requiredText, values: list(looseText) });
export type NodeRequirement = Value<typeof requirement>;

const term = object({ matchExpressions: list(requirement), matchFields: list(requirement) });

const placementFields = lenient(
  object({
    hostNetwork: flag,
    nodeName: text,
    nodeSelector: stringMap,
    affinity: object({
      nodeAffinity: object({
        requiredDuringSchedulingIgnoredDuringExecution: optional(object({ nodeSelectorTerms: list(term) })),
      }),
    }),
    tolerations: list(object({ key: text, operator: text, value: looseText, effect: text })),
    containers: anything,
  }),
);

/** The spec of its pods. Only the network's agents are judged by it, and they all have hostNetwork. */
export const daemonPodSpec = savedAs(placementFields, (raw) =>
  placementFields.read(raw).hostNetwork ? placementFields.save(raw) : undefined,
);
export type Placement = Omit<Value<typeof daemonPodSpec>, "containers">;

/** Gives a saved DaemonSet one container, which holds what was read of the real ones. */
export function withTemplatePrograms(saved: Record<string, unknown>, programs: readonly PolicyProgram[]): object {
  if (programs.length === 0) return saved;
  const spec = saved.spec as { readonly template: { readonly spec: object } };
  const template = { ...spec.template, spec: { ...spec.template.spec, containers: [{ name: "agent" }] } };
  return { ...saved, spec: { ...spec, template: withPolicyPrograms(template, programs) } };
}

export const daemonCounts = lenient(
  object({
    desiredNumberScheduled: optional(requiredNumber),
    currentNumberScheduled: optional(requiredNumber),
    numberReady: optional(requiredNumber),
  }),
);

/** The nodes that should have one of its pods, those that have one, and those on which it is ready. */
export interface DaemonCounts {
  readonly desired: number;
  readonly scheduled: number;
  readonly ready: number;
}

export function slimCounts(status: Value<typeof daemonCounts>): DaemonCounts {
  const { desiredNumberScheduled = 0, currentNumberScheduled = 0, numberReady = 0 } = status;
  return { desired: desiredNumberScheduled, scheduled: currentNumberScheduled, ready: numberReady };
}
