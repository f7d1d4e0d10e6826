import { parseCIDRList } from "../../address/cidr.ts";
import { texts } from "../../address/ip.ts";
import { flagValues } from "../../resources/command-line.ts";
import { Node } from "../../resources/core/node.ts";
import { Pod } from "../../resources/core/pod.ts";
import { type RangeSource, statedRangesObject } from "../../resources/core/stated-range.ts";
import { resourceOfAPIName } from "../../resources/index.ts";
import { Network } from "../../resources/openshift/network.ts";
import type { Named } from "../../resources/reference.ts";
import type { Resource } from "../../resources/resource.ts";

type Tool = "Cilium" | "Insights" | "must-gather" | "Rancher" | "Sonobuoy" | "troubleshoot";

type Holding =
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
  [
    "troubleshoot",
    String.raw`/cluster-resources/custom-resources/(?<resource>\w+)\.(?<group>[^/]+?)(?:/${NAMESPACE})?${FILE}`,
    "list",
  ],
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
  ["Cilium", `/(?<resource>cilium[a-z]+|ingresses)-${TIME}${FILE}`, "list of all namespaces"],
  ["Cilium", `/gatewayapi-${RESOURCE}-${TIME}${FILE}`, "list of all namespaces"],
];

/** troubleshoot has names of its own for these. */
const API_NAMES = new Map([
  ["ingress", "ingresses"],
  ["network-policy", "networkpolicies"],
]);

const PATTERNS = LAYOUTS.map(([tool, path, holds, resource]) => ({ tool, pattern: new RegExp(path), holds, resource }));

export function placeInDump(path: string): DumpPlace | undefined {
  for (const { tool, pattern, holds, resource } of PATTERNS) {
    const match = pattern.exec(path);
    if (!match) continue;
    const { resource: name = "", group, namespace } = match.groups ?? {};
    const named = resourceOfAPIName(API_NAMES.get(name) ?? name.toLowerCase(), group === "core" ? "" : group);
    return { tool, holds, resource: resource ?? named, namespace };
  }
  return undefined;
}

const STRUCTURED_NAME = new RegExp(FILE);

export function isNamedAsJSONOrYAML(path: string): boolean {
  return STRUCTURED_NAME.test(path);
}

/** `kubectl cluster-info dump` writes `nodes.json` and `NAMESPACE/pods.json`, and many scripts use such names too. */
const NAMED_AFTER_RESOURCE = new RegExp(
  `(?:/(?<folder>[^/]+))?/(?<resource>nodes|pods|services|events|daemonsets|deployments|replicasets)${FILE}`,
);

export function namedAfterResource(path: string): { resource?: Resource; folder?: string } {
  const { resource, folder } = NAMED_AFTER_RESOURCE.exec(path)?.groups ?? {};
  return { resource: resourceOfAPIName(resource, undefined), folder };
}

const KIND_IN_USE = "nodes|pods|services|svc|endpointslices|endpoints|events";
const OTHER_KIND = "(?:configmap|secret|(?:cluster)?role(?:binding)?|serviceaccount|deployment|daemonset|statefulset)";
const FOLDER_OF_KIND = new RegExp(`^${OTHER_KIND}s$`, "i");
const MENTIONS_KIND = new RegExp(`(?:^|[_.-])(${KIND_IN_USE}|${OTHER_KIND}s?)(?:[_.-]|$)`, "i");

/**
 * The kind that a path promises: by its place in a dump or, as in `pods-shop.json`, by the first kind in its name. A
 * later one, as in `configmap_dashboard-nodes.yaml`, is a part of the object's own name.
 */
export function resourceByPath(path: string): Resource | undefined {
  const place = placeInDump(path);
  if (place) return place.resource;
  const [name = "", folder = ""] = path.split("/").reverse();
  const isInFolderOfKind = FOLDER_OF_KIND.test(folder) && !NAMED_AFTER_RESOURCE.test(path);
  const word = (isInFolderOfKind ? folder : MENTIONS_KIND.exec(name)?.[1])?.toLowerCase().replace(/^configmap$/, "$&s");
  return resourceOfAPIName(word === "svc" ? "services" : word, undefined);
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

const DNS_POD = "(?<name>[^/]*coredns[^/]*|dns-default-[^/]+)";
/** Where troubleshoot, must-gather and `kubectl cluster-info dump` keep the log of a container's latest run. */
const DNS_LOGS = [
  String.raw`/cluster-resources/pods/logs/${NAMESPACE}/${DNS_POD}/${NAME}(?<!-previous)\.log$`,
  String.raw`/namespaces/${NAMESPACE}/pods/${DNS_POD}/${NAME}/${NAME}/logs/current\.log$`,
  String.raw`/${NAMESPACE}/${DNS_POD}/logs\.txt$`,
].map((path) => new RegExp(path));

/** The pod whose log a file is, if its name is that of a DNS pod. */
export function dnsPodOfLog(path: string): Named | undefined {
  const { namespace, name } = DNS_LOGS.map((pattern) => pattern.exec(path)).find(Boolean)?.groups ?? {};
  return name === undefined ? undefined : { namespace, name };
}

const FOLDER_OF_DNS_LOGS = new RegExp(`/cluster-resources/pods/logs/${NAMESPACE}(?:/${DNS_POD})?$`);

/** Whether a path is such a log, or a folder of logs on the way to one. */
export function leadsToDNSLog(path: string): boolean {
  return dnsPodOfLog(path) !== undefined || FOLDER_OF_DNS_LOGS.test(path);
}

/** The logs in a dump's own places for them, and hidden files, such as those that macOS adds to archives. */
export function isSkipped(path: string): boolean {
  return /\/logs\/(current|previous)[^/]*\.log$|\/logs\.txt$|\/cluster-resources\/pods\/logs\/|\/\.[^/]*$/.test(path);
}

/** The files in which `microk8s inspect` saves a program's flags, and the flag in each that names a range. */
const RANGE_FLAGS: readonly (readonly [path: string, flag: string, source: RangeSource])[] = [
  ["/args/kube-apiserver", "--service-cluster-ip-range", "MicroK8s apiserver"],
  ["/args/kube-proxy", "--cluster-cidr", "MicroK8s proxy"],
];

/** The object for the ranges that such a file states. Its other flags can hold secrets, and are not kept. */
export function rangesInFlags(path: string, flags: string): object | undefined {
  const [, flag, source] = RANGE_FLAGS.find(([ending]) => path.endsWith(ending)) ?? [];
  if (flag === undefined || source === undefined) return undefined;
  const words = flags.replace(/^\s*#.*|["']/gm, "").split(/\s+/);
  const cidrs = parseCIDRList(flagValues(words, flag).at(-1) ?? "");
  return cidrs && statedRangesObject(source, texts(cidrs));
}
