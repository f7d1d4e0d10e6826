import { EndpointSlice } from "../../resources/core/endpoint-slice.ts";
import { Endpoints } from "../../resources/core/endpoints.ts";
import { Event } from "../../resources/core/event.ts";
import { Node } from "../../resources/core/node.ts";
import { Pod } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { resourceOfAPIName, resourceOfType, RESOURCES } from "../../resources/index.ts";
import type { Resource } from "../../resources/resource.ts";
import { isRecord } from "../../resources/shapes/shape.ts";

export interface ObjectType {
  readonly kind: string;
  readonly apiVersion?: unknown;
}

type Raw = Record<string, unknown>;

/** For an object whose kind is not stated, and is none that rules use. */
const UNUSED: ObjectType = { kind: "Unused" };

export function typeOf({ kind, apiVersion }: Resource): ObjectType {
  return { kind, apiVersion };
}

/** The type of the items of a list such as `PodList`. A plain `List` has none, as each item names its own. */
export function itemTypeOf(list: unknown): ObjectType | undefined {
  if (!isRecord(list)) return undefined;
  if (!list.kind) return typeInSelfLink(list);
  const kind = typeof list.kind === "string" ? /^(.+)List$/.exec(list.kind)?.[1] : undefined;
  return kind === undefined ? undefined : { kind, apiVersion: list.apiVersion };
}

/** The API group, or undefined if the object has no apiVersion. */
export function groupOf({ apiVersion }: ObjectType): string | undefined {
  return typeof apiVersion === "string" ? apiVersion.slice(0, Math.max(0, apiVersion.indexOf("/"))) : undefined;
}

/** The group of a custom resource has a dot. Any other wrong group, as in `core/v1`, is a slip that hides no other kind. */
export function resourceInUse(type: ObjectType): Resource | undefined {
  const group = groupOf(type);
  const exact = resourceOfType(type.kind, group);
  return exact ?? (group?.includes(".") ? undefined : resourceOfType(type.kind, undefined));
}

/** The resource that a hand-edited kind such as `pod` was meant to be. Passing over it would leave the object out. */
export function misspeltResource(type: ObjectType): Resource | undefined {
  const letters = type.kind.normalize("NFKC").replace(/\W/g, "").toLowerCase();
  const { kind } = RESOURCES.find((each) => each.kind.toLowerCase() === letters) ?? {};
  return kind === undefined ? undefined : resourceInUse({ ...type, kind });
}

/** Go's clients leave out the kind of what they read, so many tools save objects without one. */
export function inferredType(raw: Raw, byPath: Resource | undefined): ObjectType | undefined {
  if (!isRecord(raw.metadata) || typeof raw.metadata.name !== "string") return undefined;
  return typeInSelfLink(raw) ?? typeByShape(raw) ?? (byPath && typeOf(byPath));
}

const SELF_LINK = /^\/(?:api|apis\/(?<group>[^/]+))\/[^/]+\/(?:namespaces\/[^/]+\/)?(?<resource>[^/]+)/;

/** Up to Kubernetes 1.19, each object and list had its own URL in `metadata.selfLink`. */
function typeInSelfLink({ metadata }: Raw): ObjectType | undefined {
  const link = isRecord(metadata) && typeof metadata.selfLink === "string" ? metadata.selfLink : "";
  const parts = SELF_LINK.exec(link)?.groups;
  if (!parts) return undefined;
  const resource = resourceOfAPIName(parts.resource, parts.group ?? "");
  return resource ? typeOf(resource) : UNUSED;
}

/** Fields that only objects of one kind have together. Without a resource, no rule uses the kind. */
const TELLING_FIELDS: readonly (readonly [paths: readonly string[], resource?: Resource])[] = [
  [["spec.containers", "status.phase"], Pod],
  [["status.nodeInfo"], Node],
  [["spec.clusterIP"], Service],
  [["spec.externalName"], Service],
  [["addressType"], EndpointSlice],
  [["subsets"], Endpoints],
  [["involvedObject"], Event],
  [["regarding"], Event],
  [["spec.template"]],
  [["spec.jobTemplate"]],
];

function typeByShape(raw: Raw): ObjectType | undefined {
  const match = TELLING_FIELDS.find(([paths]) => paths.every((path) => hasField(raw, path)));
  if (!match) return undefined;
  const [, resource] = match;
  return resource ? { kind: resource.kind, apiVersion: raw.apiVersion || resource.apiVersion } : UNUSED;
}

function hasField(raw: Raw, path: string): boolean {
  let value: unknown = raw;
  for (const key of path.split(".")) value = isRecord(value) ? value[key] : undefined;
  return value !== undefined;
}
