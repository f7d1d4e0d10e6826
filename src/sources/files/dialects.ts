import { isRedacted } from "../../resources/redacted.ts";
import type { Resource } from "../../resources/resource.ts";
import { isRecord, type Shape } from "../../resources/shapes/shape.ts";
import { getOrMake } from "../../util/collections.ts";
import { quoted } from "../../util/words.ts";

type Raw = Record<string, unknown>;

/** The fields of Go's own types that hold a map, whose keys are data. */
const GO_MAPS = /^(labels|annotations|selector|matchLabels|nodeSelector|data)$/;
const METADATA_FIELDS = [
  ...["name", "namespace", "uid", "resourceVersion", "selfLink", "continue", "labels", "annotations"],
  ...["creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "ownerReferences"],
];

/**
 * Old releases of `kubectl cluster-info dump` printed Go's internal types. Their fields start with a capital, the
 * metadata is not nested, and unset fields are written out. Any other object or list is returned as it is.
 */
export function withAPINames(raw: Raw): Raw {
  if ("metadata" in raw) return raw;
  const isOfGo = ["Items", "Spec", "Status", "ObjectMeta", "Metadata", "selfLink"].some((key) => key in raw);
  if (!isOfGo) return raw;
  const { Items: items, ...others } = raw;
  const object = renamed(others) as Raw;
  const metadata =
    object.metadata ?? object.objectMeta ?? Object.fromEntries(METADATA_FIELDS.map((key) => [key, object[key]]));
  const { spec } = object;
  if (isRecord(spec) && isRecord(spec.securityContext)) spec.hostNetwork ??= spec.securityContext.hostNetwork;
  return { ...object, metadata, ...(items !== undefined && { items }) };
}

function renamed(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(renamed);
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).flatMap(([goName, child]): [string, unknown][] => {
    // PodIP becomes podIP, UID becomes uid, and IPFamilies becomes ipFamilies.
    const name = goName.replace(/^[A-Z]+(?=[A-Z][a-z]{2})|^[A-Z]+/, (capitals) => capitals.toLowerCase());
    if (child === "" || child === 0) return [];
    const isMap = GO_MAPS.test(name) && !(isRecord(child) && "MatchLabels" in child);
    return [[name, isMap ? child : renamed(child)]];
  });
  return Object.fromEntries(entries);
}

/** Rancher's bundles have the text "null" wherever the object had null or empty text. No time or list can be that text. */
export function showsNullAsText(start: string): boolean {
  return /(Time|Timestamp|continue|endpoints|ports|items|subsets)"?: ?["']null["']/.test(start);
}

/** Labels and selectors are left alone, because they are compared with those of objects that may not be converted. */
export function withRealNulls(raw: Raw): Raw {
  const converted = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map((item) => (item === "null" ? "" : converted(item)));
    return isRecord(value) ? withRealNulls(value) : value;
  };
  const entries = Object.entries(raw).map(([key, value]) => {
    if (isLabelMap(key) && isRecord(value)) return [key, value] as const;
    return [key, value === "null" ? null : converted(value)] as const;
  });
  return Object.fromEntries(entries);
}

function isLabelMap(key: string): boolean {
  return key === "labels" || key === "selector";
}

/**
 * An object that a word processor or a client library has rewritten can still parse. Its fields would be read as unset
 * or as other values, and the rules would report faults that the cluster does not have. This gives a clause that names
 * the first such field.
 */
export function signOfRewriting({ fields }: Resource, raw: Raw): string | undefined {
  const inParts = ["metadata", "spec", "status"].map((part) =>
    signInFields(raw[part], fields[part]?.fields, `${part}.`),
  );
  return inParts.find(Boolean) ?? signInFields(raw, fields, "") ?? signInConditions(raw.status);
}

function signInFields(raw: unknown, fields: Shape<unknown>["fields"], prefix: string): string | undefined {
  if (!isRecord(raw) || !fields) return undefined;
  for (const key in raw) {
    const value = raw[key];
    if (!Object.hasOwn(fields, key)) {
      const meant = namesByLetters(fields).get(lettersOf(key));
      if (meant) return `${prefix}${quoted(key)} is not how Kubernetes spells ${meant}`;
    } else if (isLabelMap(key) && isRecord(value) ? Object.values(value).some(isCurly) : isCurly(value)) {
      return `${prefix}${key} has curly quotes`;
    }
  }
  return undefined;
}

function isCurly(value: unknown): boolean {
  return typeof value === "string" && /^[‘’‚“”„«»]/.test(value);
}

/** The conditions that rules read. Other programs may write what they like into theirs. */
const CONDITIONS_IN_USE = new Set(["Ready", "NetworkUnavailable", "PodScheduled", "PodReadyToStartContainers"]);

function signInConditions(status: unknown): string | undefined {
  const conditions: unknown[] = isRecord(status) && Array.isArray(status.conditions) ? status.conditions : [];
  const index = conditions.findIndex((condition) => {
    if (!isRecord(condition) || typeof condition.status !== "string") return false;
    const isValid = /^(true|false|unknown|null|)$/i.test(condition.status) || isRedacted(condition.status);
    return !isValid && CONDITIONS_IN_USE.has(String(condition.type));
  });
  return index < 0 ? undefined : `status.conditions[${index}].status should be True, False or Unknown`;
}

const MAX_REMEMBERED_KEYS = 10_000;
const lettersByKey = new Map<string, string>();

/** `podIP`, `pod_ip` and `PodIp` all have the same letters. Each object repeats the same keys, so they are remembered. */
function lettersOf(key: string): string {
  const remembered = lettersByKey.get(key);
  if (remembered !== undefined) return remembered;
  const letters = key.replace(/[^a-z\d]/gi, "").toLowerCase();
  if (lettersByKey.size < MAX_REMEMBERED_KEYS) lettersByKey.set(key, letters);
  return letters;
}

const namesOfShapes = new Map<object, Map<string, string>>();

function namesByLetters(fields: object): Map<string, string> {
  return getOrMake(namesOfShapes, fields, () => new Map(Object.keys(fields).map((name) => [lettersOf(name), name])));
}
