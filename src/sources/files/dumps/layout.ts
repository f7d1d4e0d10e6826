import { resourceOfAPIName } from "../../../resources/index.ts";
import type { Resource } from "../../../resources/resource.ts";

/** What a file's place in a dump says of it. */
export interface DumpPlace {
  /** Absent for a resource that no rule uses. */
  readonly resource?: Resource;
  readonly namespace?: string;
  /** A list holds all of its kind in its namespace, an object is on its own, and errors tell of failed reads. */
  readonly holds: "list" | "object" | "errors" | "version";
}

const FILE = String.raw`\.(?:json|ya?ml)(?:\.gz)?$`;
const GROUP = String.raw`(?<group>core|apps|batch|policy|autoscaling|[^/]+\.[^/]+)`;
const RESOURCE = "(?<resource>[^/]+?)";
const NAMESPACE = "(?<namespace>[^/.]+)";

/** The first that matches applies. */
const LAYOUTS = (
  [
    // A troubleshoot.sh support bundle.
    ["/cluster-info/cluster_version", "version"],
    [`/cluster-resources/${RESOURCE}-errors`, "errors"],
    [`/cluster-resources/${RESOURCE}`, "list"],
    [`/cluster-resources/${RESOURCE}/${NAMESPACE}`, "list"],
    // OpenShift's must-gather.
    [`/namespaces/${NAMESPACE}/(?<resource>pods)/[^/]+/[^/]+`, "object"],
    [`/namespaces/${NAMESPACE}/${GROUP}/${RESOURCE}`, "list"],
    [`/namespaces/${NAMESPACE}/${GROUP}/${RESOURCE}/[^/]+`, "object"],
    [`/cluster-scoped-resources/${GROUP}/${RESOURCE}(?:/[^/]+)?`, "list"],
  ] as const
).map(([pattern, holds]) => ({ pattern: new RegExp(pattern + FILE), holds }));

/** `kubectl cluster-info dump` and many scripts name a file after the resource that it holds. */
const NAMED_AFTER_RESOURCE = new RegExp(`/(?<resource>nodes|pods|services)${FILE}`);

export function placeInDump(path: string): DumpPlace | undefined {
  for (const { pattern, holds } of LAYOUTS) {
    const match = pattern.exec(path);
    if (!match) continue;
    const { resource, group, namespace } = match.groups ?? {};
    return { resource: resourceOfAPIName(resource, group === "core" ? "" : group), namespace, holds };
  }
  return undefined;
}

export function resourceByFileName(path: string): Resource | undefined {
  return resourceOfAPIName(NAMED_AFTER_RESOURCE.exec(path)?.groups?.resource, "");
}

const MENTIONS_RESOURCE = new RegExp(`[/_.-](nodes|pods|services|svc|endpointslices)([_.-][^/]*)?${FILE}`);

/** Whether the name mentions a resource that rules use, as `pods-shop.json` does. */
export function suggestsObjects(path: string): boolean {
  return MENTIONS_RESOURCE.test(path);
}

/** Logs are told by their names, because their text can quote objects. */
export function isLog(path: string): boolean {
  return /\.log(\.gz|[.-]\d[\d-]*)*$/.test(path);
}

/** The logs in a dump's own places for them, and the hidden files that macOS adds to archives. */
export function isAlwaysSkipped(path: string): boolean {
  return /\/logs\/(current|previous)[^/]*\.log$|\/logs\.txt$|\/cluster-resources\/pods\/logs\/|\/\.[^/]*$/.test(path);
}
