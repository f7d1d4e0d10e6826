import * as v from "valibot";
import type { Condition, Labels } from "../../model/objects.ts";
import type { Time } from "../../util/time.ts";
import { digits, flag, list, number, part, stringMap, text, time } from "./fields.ts";

export const metadata = part({
  name: v.string(),
  namespace: text,
  uid: text,
  resourceVersion: digits,
  creationTimestamp: time,
  deletionTimestamp: time,
  deletionGracePeriodSeconds: number,
  labels: stringMap,
  annotations: stringMap,
  ownerReferences: list(part({ kind: text, name: text, uid: text, controller: flag })),
});

export type RawMetadata = v.InferOutput<typeof metadata>;

interface Identity {
  readonly name: string;
  readonly uid?: string;
  readonly resourceVersion?: string;
  readonly labels: Labels;
  readonly created?: Time;
}

export function identity({ name, uid, resourceVersion, labels, creationTimestamp }: RawMetadata): Identity {
  return { name, uid, resourceVersion, labels, created: creationTimestamp };
}

export function namespacedIdentity(raw: RawMetadata): Identity & { readonly namespace: string } {
  return Object.assign(identity(raw), { namespace: raw.namespace ?? "default" });
}

/** Unquoted, YAML takes `True` for a boolean. */
const conditionStatus = v.pipe(
  digits,
  v.transform((status) => (status === "true" ? "True" : status === "false" ? "False" : status)),
);

export const conditions = list(
  part({ type: text, status: conditionStatus, lastTransitionTime: time, reason: text, message: text }),
);

export function condition(all: v.InferOutput<typeof conditions>, type: string): Condition | undefined {
  const found = all.find((entry) => entry.type === type);
  return (
    found && {
      status: found.status ?? "Unknown",
      since: found.lastTransitionTime,
      reason: found.reason,
      message: found.message,
    }
  );
}
