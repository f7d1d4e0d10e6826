// The address records of CoreDNS's kubernetes plugin (plugin/kubernetes/kubernetes.go and parse.go).
import { type IP, parsedIPs, parseIP } from "../../address/ip.ts";
import type { Gap } from "../../model/source.ts";
import type { Directive } from "../../resources/core/corefile.ts";
import type { Endpoint } from "../../resources/core/endpoint-slice.ts";
import type { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { uniqueBy } from "../../util/collections.ts";
import { clusterIPs, isExternalName, isHeadless } from "../apiserver/service-families.ts";
import { labelsBefore } from "./names.ts";
import { none, type Reply, unknown } from "./reply.ts";

/** The objects that the plugin watches. A gap says why they are unknown. */
export interface Directory {
  service(namespace: string, name: string): Service | Gap | undefined;
  endpoints(service: Service): readonly Endpoint[] | Gap;
  /** False if the input does not show the namespace, which may exist all the same. */
  showsNamespace(namespace: string): boolean;
  hasPodAt(ip: IP, namespace: string): boolean | Gap;
}

/** An ExternalName Service, whose target is then looked up. */
export interface Alias {
  readonly type: "alias";
  readonly service: Service;
}

export function optionOf({ body }: Directive, name: string): Directive | undefined {
  return body.find((option) => option.name === name);
}

export function recordOf(name: string, zone: string, plugin: Directive, directory: Directory): Reply | Alias {
  const [kind, namespace, owner, ...prefix] = labelsBefore(zone, name).reverse();
  if (kind === undefined) return none(name, "NODATA");
  if (kind !== "svc" && kind !== "pod") return none(name, "NXDOMAIN");
  if (namespace === undefined) return none(name, "NODATA");
  if (owner === undefined) return none(name, directory.showsNamespace(namespace) ? "NODATA" : "NXDOMAIN");
  if (prefix.length > 2) return none(name, "NXDOMAIN");

  const record =
    kind === "pod"
      ? podRecord(name, owner, namespace, plugin, directory)
      : serviceRecord(name, { namespace, name: owner, prefix }, plugin, directory);
  if (record.type === "none") return record;
  const exposed = plugin.body.filter((option) => option.name === "namespaces").flatMap(({ args }) => args);
  if (exposed.length > 0 && !exposed.includes(namespace)) {
    return none(name, "NXDOMAIN", { type: "Corefile", clause: `leaves out namespace ${namespace}` });
  }
  const selectsByLabel = optionOf(plugin, "labels") ?? optionOf(plugin, "namespace_labels");
  return selectsByLabel ? unknown(name, "the Corefile serves only the names of objects with certain labels") : record;
}

function podRecord(name: string, dashed: string, namespace: string, plugin: Directive, directory: Directory): Reply {
  const isIPv4 = dashed.split("-").length === 4 && !dashed.includes("--");
  const ip = parseIP(dashed.replaceAll("-", isIPv4 ? "." : ":"));
  if (!ip) return none(name, "NXDOMAIN");
  const [mode = "disabled"] = optionOf(plugin, "pods")?.args ?? [];
  if (mode === "disabled") return none(name, "NXDOMAIN", { type: "Corefile", clause: "turns the names of pods off" });
  if (mode === "verified") {
    const isHeld = directory.hasPodAt(ip, namespace);
    if (typeof isHeld === "object") return unknown(name, `${name} needs a pod at that address, and ${isHeld.reason}`);
    if (!isHeld) return none(name, "NXDOMAIN", { type: "Corefile", clause: "names only the addresses that pods have" });
  } else if (!directory.showsNamespace(namespace)) {
    return unknown(name, `${name} resolves only if namespace ${namespace} exists, which the input does not show`);
  }
  return { type: "addresses", name, ips: [ip] };
}

interface ServiceName {
  readonly namespace: string;
  readonly name: string;
  /** Nothing, an endpoint's hostname, or a protocol and a port's name. */
  readonly prefix: readonly string[];
}

function serviceRecord(name: string, wanted: ServiceName, plugin: Directive, directory: Directory): Reply | Alias {
  const { namespace, prefix } = wanted;
  const service = directory.service(namespace, wanted.name);
  if (!service) return none(name, "NXDOMAIN", { type: "no Service", namespace, name: wanted.name });
  if ("code" in service) return unknown(name, `it is unknown whether ${name} exists: ${service.reason}`);
  if (isExternalName(service)) {
    // Releases differ in whether they give the alias for a name below the Service's.
    if (prefix.length > 0) return unknown(name, `only some releases of CoreDNS answer for ${name}`, service);
    const isIP = parseIP(service.externalName ?? "") !== undefined;
    return isIP ? none(name, "NXDOMAIN", { type: "alias of an IP", service }) : { type: "alias", service };
  }
  if (prefix.length === 2 && !hasPort(service, prefix)) return none(name, "NXDOMAIN");

  const hostname = prefix.length === 1 ? prefix[0] : undefined;
  const givesEndpoints = isHeadless(service) || hostname !== undefined;
  const ofService: Reply = { type: "addresses", name, ips: clusterIPs(service), service };
  if (!givesEndpoints && ofService.ips.length === 0) {
    return unknown(name, `the input does not show the ClusterIP of ${qualifiedName(service)}`, service);
  }
  if (!givesEndpoints && !optionOf(plugin, "ignore")?.args.includes("empty_service")) return ofService;
  if (optionOf(plugin, "noendpoints")) {
    return none(name, "NXDOMAIN", { type: "Corefile", clause: "turns the names of endpoints off" });
  }

  const endpoints = directory.endpoints(service);
  if ("code" in endpoints) {
    return unknown(
      name,
      `${name} depends on the endpoints of ${qualifiedName(service)}, and ${endpoints.reason}`,
      service,
    );
  }
  const usesPodNames = optionOf(plugin, "endpoint_pod_names") !== undefined;
  const matching = endpoints.filter(
    (endpoint) => endpoint.isReady && (hostname === undefined || endpointLabel(endpoint, usesPodNames) === hostname),
  );
  if (matching.length === 0) return none(name, "NXDOMAIN", { type: "no endpoint", service, hostname });
  if (!givesEndpoints) return ofService;
  const ips = uniqueBy(parsedIPs(matching.map(({ address }) => address)), ({ text }) => text);
  if (ips.length === 0) return unknown(name, `the endpoints of ${qualifiedName(service)} show no IPs`, service);
  return { type: "addresses", name, ips, service };
}

function hasPort({ ports }: Service, prefix: readonly string[]): boolean {
  const [protocol, portName] = prefix.map((label) => label.replace(/^_/, ""));
  return ports.some((port) => port.name === portName && port.protocol.toLowerCase() === protocol);
}

/** The label that stands for an endpoint below its Service's name. */
export function endpointLabel({ hostname, podName, address }: Endpoint, usesPodNames: boolean = false): string {
  return hostname ?? (usesPodNames ? podName : undefined) ?? address.text.replace(/[.:]/g, "-");
}
