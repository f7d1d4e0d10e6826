import type { Time } from "../util/time.ts";
import { lenient, savedAs, unchecked } from "./shapes/modifiers.ts";
import { recurring } from "./shapes/recurring.ts";
import { flag, looseText, number, requiredText, text, time } from "./shapes/scalars.ts";
import { isRecord, type Shape, type Value } from "./shapes/shape.ts";
import { type Labels, list, message, stringMap } from "./shapes/structures.ts";

const identityFields = {
  name: [1, requiredText],
  namespace: [3, text],
  uid: [5, text],
  resourceVersion: [6, looseText],
  creationTimestamp: [8, time],
} as const;

/** For kinds whose labels, annotations and owners play no part. */
export const briefMetadata = message(identityFields);
type BriefMetadata = Value<typeof briefMetadata>;

/** For kinds of which only the labels play a part. */
export const labelledMetadata = message({ ...identityFields, labels: [11, stringMap] });

/** The generation shows whether a status is about the spec as it is now. */
export const generationMetadata = message({ ...identityFields, generation: [7, number], labels: [11, stringMap] });

const ownerReference = message({
  apiVersion: [5, unchecked(text)],
  kind: [1, text],
  name: [3, text],
  uid: [4, text],
  controller: [6, flag],
});

/** Only the declared keys can be looked up, so no rule can depend on an annotation that a snapshot drops. */
export type Annotations<Key extends string> = Readonly<Partial<Record<Key, string>>>;

export interface Metadata<Key extends string> extends BriefMetadata {
  readonly deletionTimestamp: Time | undefined;
  readonly deletionGracePeriodSeconds: number | undefined;
  readonly labels: Labels;
  readonly annotations: Annotations<Key>;
  readonly ownerReferences: readonly Value<typeof ownerReference>[];
  readonly finalizers: readonly string[];
}

/**
 * An object's metadata, with the annotations that its kind uses. Any other annotation can hold a secret, so a snapshot
 * keeps of it only what `saveOther` returns, which is nothing by default.
 */
export function metadata<const Key extends string = never>(
  annotationsInUse: readonly Key[] = [],
  saveOther: (key: string, value: unknown) => string | undefined = () => undefined,
): Shape<Metadata<NoInfer<Key>>> {
  const inUse = new Set<string>(annotationsInUse);
  const saveAnnotations = (raw: unknown): unknown => {
    const kept = Object.entries(isRecord(raw) ? raw : {})
      .map(([key, value]) => [key, inUse.has(key) ? value : saveOther(key, value)] as const)
      .filter(([, value]) => value !== undefined);
    return kept.length > 0 ? Object.fromEntries(kept) : undefined;
  };
  return message({
    ...identityFields,
    deletionTimestamp: [9, time],
    deletionGracePeriodSeconds: [10, number],
    labels: [11, stringMap],
    annotations: [12, savedAs(stringMap as Shape<Annotations<Key>>, saveAnnotations)],
    ownerReferences: [13, list(recurring(ownerReference))],
    finalizers: [14, lenient(list(requiredText))],
  });
}

/** The part of a label's or annotation's key before the slash. A key without a slash belongs to no domain. */
export function domainOf(key: string): string | undefined {
  const slash = key.indexOf("/");
  return slash < 0 ? undefined : key.slice(0, slash);
}

export interface Identity {
  readonly name: string;
  readonly uid?: string;
  readonly resourceVersion?: string;
  readonly created?: Time;
}

export function identity({ name, uid, resourceVersion, creationTimestamp }: BriefMetadata): Identity {
  return { name, uid, resourceVersion, created: creationTimestamp };
}

/** A file may leave the namespace out, and kubectl then takes it to be `default`. */
export function namespaceOf({ namespace = "default" }: BriefMetadata): string {
  return namespace;
}

/** It runs for each pod of a large cluster, and so makes no lists. */
export function sameLabels(a: Labels, b: Labels): boolean {
  if (a === b) return true;
  for (const key in a) if (a[key] !== b[key]) return false;
  for (const key in b) if (a[key] !== b[key]) return false;
  return true;
}

/** Each label, or each requirement of a selector, as `key=value`. */
export function labelTexts(labels: Labels = {}): string[] {
  return Object.entries(labels).map(([key, value = ""]) => `${key}=${value}`);
}
