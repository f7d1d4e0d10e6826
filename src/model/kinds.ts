import type { Kind } from "./objects.ts";

interface KindInfo {
  /** The API group; empty for the core one. */
  readonly group: string;
  /** The versions that have the fields in use, newest first. */
  readonly versions: readonly string[];
  readonly resource: string;
  readonly isNamespaced: boolean;
  readonly singular: string;
  readonly plural: string;
}

function core(resource: string, singular: string, isNamespaced: boolean): KindInfo {
  return { group: "", versions: ["v1"], resource, isNamespaced, singular, plural: `${singular}s` };
}

function networking(resource: string, singular: string, plural: string): KindInfo {
  const versions = ["v1", "v1beta1", "v1alpha1"];
  return { group: "networking.k8s.io", versions, resource, isNamespaced: false, singular, plural };
}

export const KINDS: Readonly<Record<Kind, KindInfo>> = {
  Pod: core("pods", "pod", true),
  Node: core("nodes", "node", false),
  Service: core("services", "Service", true),
  ConfigMap: core("configmaps", "ConfigMap", true),
  Event: core("events", "event", true),
  Network: {
    group: "config.openshift.io",
    versions: ["v1"],
    resource: "networks",
    isNamespaced: false,
    singular: "Network",
    plural: "Networks",
  },
  EndpointSlice: {
    group: "discovery.k8s.io",
    versions: ["v1", "v1beta1"],
    resource: "endpointslices",
    isNamespaced: true,
    singular: "EndpointSlice",
    plural: "EndpointSlices",
  },
  IPAddress: networking("ipaddresses", "IPAddress", "IPAddresses"),
  ServiceCIDR: networking("servicecidrs", "ServiceCIDR", "ServiceCIDRs"),
};

export function isKind(name: string): name is Kind {
  return Object.hasOwn(KINDS, name);
}

export function countOf(count: number, kind: Kind): string {
  return `${count} ${count === 1 ? KINDS[kind].singular : KINDS[kind].plural}`;
}
