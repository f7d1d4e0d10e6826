import { Node } from "../../../resources/core/node.ts";
import { Pod } from "../../../resources/core/pod.ts";
import { resourceOfAPIName } from "../../../resources/index.ts";
import { Network } from "../../../resources/openshift/network.ts";
import type { Resource } from "../../../resources/resource.ts";

export type Tool = "Cilium" | "Insights" | "must-gather" | "Rancher" | "Sonobuoy" | "troubleshoot";

export type Holding =
  // All objects of its kind, in the namespace that the path names.
  | "list"
  | "list of all namespaces"
  // One object, in a folder that holds all of its kind unless the dump also has lists of that kind.
  | "one of all"
  // One of the objects that the tool found worth keeping.
  | "one of some"
  // The messages of reads that failed.
  | "errors"
  | "version";

/** What a file's place in a dump says of it. */
export interface DumpPlace {
  readonly tool: Tool;
  readonly holds: Holding;
  /** Absent for a resource that no rule uses. */
  readonly resource?: Resource;
  readonly namespace?: string;
}

const FILE = String.raw`\.(?:json|ya?ml)(?:\.gz)?$`;
const GROUP = String.raw`(?<group>core|apps|batch|policy|autoscaling|[^/]+\.[^/]+)`;
const VERSION = String.raw`v\d[a-z\d]*`;
const RESOURCE = "(?<resource>[^/]+?)";
const NAMESPACE = "(?<namespace>[^/.]+)";
const NAME = "[^/]+";
const TIME = String.raw`\d{8}-\d{6}`;
/** Early Insights archives have no extensions. */
const NAME_OF_JSON = String.raw`[^/]+(?<!\.ya?ml)$`;

type Layout = readonly [tool: Tool, path: string, holds: Holding, resource?: Resource];

/** The first row that matches the end of a path applies. A row gives the resource only if its path does not. */
const LAYOUTS: readonly Layout[] = [
  ["troubleshoot", `/cluster-info/cluster_version${FILE}`, "version"],
  ["troubleshoot", `/cluster-resources/${RESOURCE}-errors${FILE}`, "errors"],
  ["troubleshoot", `/cluster-resources/${RESOURCE}${FILE}`, "list"],
  ["troubleshoot", `/cluster-resources/${RESOURCE}/${NAMESPACE}${FILE}`, "list"],

  ["Insights", `/config/node/${NAME_OF_JSON}`, "list", Node],
  ["Insights", `/config/pod/${NAMESPACE}/${NAME_OF_JSON}`, "one of some", Pod],
  ["Insights", `/conditional/namespaces/${NAMESPACE}/pods/${NAME}/${NAME}${FILE}`, "one of some", Pod],
  ["Insights", String.raw`/config/network(?:\.json)?$`, "one of some", Network],

  ["must-gather", `/namespaces/${NAMESPACE}/pods/${NAME}/${NAME}${FILE}`, "one of all", Pod],
  ["must-gather", `/namespaces/${NAMESPACE}/${GROUP}/${RESOURCE}${FILE}`, "list"],
  ["must-gather", `/namespaces/${NAMESPACE}/${GROUP}/${RESOURCE}/${NAME}${FILE}`, "one of all"],
  ["must-gather", `/cluster-scoped-resources/${GROUP}/${RESOURCE}(?:/${NAME})?${FILE}`, "list"],

  // Harvester and Longhorn write their bundles with the same tool.
  ["Rancher", `/namespaced/${NAMESPACE}/(?:${GROUP}/)?${VERSION}/${RESOURCE}${FILE}`, "list"],
  ["Rancher", `/cluster/(?:${GROUP}/)?${VERSION}/${RESOURCE}${FILE}`, "list"],

  // Older releases write Pods.json, and newer ones core_v1_pods.json.
  ["Sonobuoy", `/resources/ns/${NAMESPACE}/(?:${GROUP}_${VERSION}_)?${RESOURCE}${FILE}`, "list"],
  ["Sonobuoy", `/resources/(?:cluster|non-ns)/(?:${GROUP}_${VERSION}_)?${RESOURCE}${FILE}`, "list"],
  ["Sonobuoy", `/serverversion${FILE}`, "version"],

  ["Cilium", String.raw`/k8s-version-${TIME}\.txt$`, "version"],
  ["Cilium", `/k8s-${RESOURCE}-${TIME}${FILE}`, "list of all namespaces"],
];

const PATTERNS = LAYOUTS.map(([tool, path, holds, resource]) => ({ tool, pattern: new RegExp(path), holds, resource }));

export function placeInDump(path: string): DumpPlace | undefined {
  for (const { tool, pattern, holds, resource } of PATTERNS) {
    const match = pattern.exec(path);
    if (!match) continue;
    const { resource: name, group, namespace } = match.groups ?? {};
    const named = resourceOfAPIName(name?.toLowerCase(), group === "core" ? "" : group);
    return { tool, holds, resource: resource ?? named, namespace };
  }
  return undefined;
}

const STRUCTURED_NAME = new RegExp(FILE);

export function isNamedAsJSONOrYAML(path: string): boolean {
  return STRUCTURED_NAME.test(path);
}

/** `kubectl cluster-info dump` and many scripts name a file after the resource that it holds. */
const NAMED_AFTER_RESOURCE = new RegExp(`/(?<resource>nodes|pods|services)${FILE}`);

export function resourceByFileName(path: string): Resource | undefined {
  return resourceOfAPIName(NAMED_AFTER_RESOURCE.exec(path)?.groups?.resource, "");
}

const RESOURCE_WORDS = "nodes|pods|services|svc|endpointslices";
const mentioning = (words: string, end: string = FILE): RegExp =>
  new RegExp(`[/_.-](${words})([_.-][^/]*)?${end}`, "i");
const MENTIONS_RESOURCE = mentioning(RESOURCE_WORDS);
const MENTIONS_RESOURCE_IN_ANY_FILE = mentioning(RESOURCE_WORDS, "$");
const MENTIONS_EVIDENCE = new RegExp(`${mentioning("events|configmaps?|endpoints").source}|_events$`);

/** Whether the name mentions a resource that rules use, as `pods-shop.json` does. */
export function suggestsObjects(path: string): boolean {
  return MENTIONS_RESOURCE.test(path);
}

/** The same for a file of any type, such as one in which a script has saved kubectl's output. */
export function mentionsObjects(path: string): boolean {
  return MENTIONS_RESOURCE_IN_ANY_FILE.test(path);
}

/** Whether the name mentions a resource that only adds evidence, as `events.json` does. */
export function suggestsEvidence(path: string): boolean {
  return MENTIONS_EVIDENCE.test(path);
}

const LOG_NAME = /\.(log|journal)([.-]\d[\d-]*|\.(gz|xz|zst|bz2))*$/;
/** Harvester's bundles hold this archive of each node's logs and settings. */
const SUPPORTCONFIG = /\/scc_[^/]*\.txz$/;
/** Where Sonobuoy, must-gather and sos keep logs under other names. */
const LOG_FOLDER = /\/(podlogs|systemd_logs|audit_logs|host_service_logs|var\/log)\//;
const OBJECTS_OR_ARCHIVE = /\.(json|ya?ml|tar|t[gx]z|zip|7z|rar)(\.\w+)?$/;

/**
 * Logs are told by their paths, because their text can quote objects. `innerPath` starts below the directory or archive
 * that the user named, as a dump may well be kept in a folder for logs.
 */
export function isLog(innerPath: string): boolean {
  if (LOG_NAME.test(innerPath) || SUPPORTCONFIG.test(innerPath)) return true;
  return LOG_FOLDER.test(innerPath) && !OBJECTS_OR_ARCHIVE.test(innerPath);
}

/** The logs in a dump's own places for them, and hidden files, such as those that macOS adds to archives. */
export function isAlwaysSkipped(path: string): boolean {
  return /\/logs\/(current|previous)[^/]*\.log$|\/logs\.txt$|\/cluster-resources\/pods\/logs\/|\/\.[^/]*$/.test(path);
}
