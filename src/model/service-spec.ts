import type { Labels } from "./objects.ts";

export interface PortSpec {
  readonly port: number;
  readonly name?: string;
  readonly protocol?: string;
  readonly targetPort?: string | number;
  readonly nodePort?: number;
}

/** The part of a Service's spec that decides its addresses and ports, under the API's own names. */
export interface ServiceSpec {
  readonly type?: string;
  readonly clusterIP?: string;
  readonly clusterIPs?: readonly string[];
  readonly ipFamilies?: readonly string[];
  readonly ipFamilyPolicy?: string;
  readonly ports?: readonly PortSpec[];
  readonly selector?: Labels;
  readonly externalName?: string;
  readonly externalIPs?: readonly string[];
  readonly externalTrafficPolicy?: string;
  readonly healthCheckNodePort?: number;
  readonly allocateLoadBalancerNodePorts?: boolean;
  readonly loadBalancerClass?: string;
  readonly loadBalancerIP?: string;
  readonly loadBalancerSourceRanges?: readonly string[];
}

// In a manifest, a key that is present but undefined clears the field, and an absent one leaves it to the merge.

export interface ServiceManifest {
  readonly namespace?: string;
  readonly name: string;
  readonly spec: ServiceSpec;
  /** A field that is spelt almost like a real one. */
  readonly misspelt?: { readonly given: string; readonly meant: string };
  /** A label, annotation or selector entry whose value is a number or a boolean. */
  readonly unquoted?: string;
}

export interface StoredService {
  readonly spec: ServiceSpec;
  /** From the annotation of `kubectl apply`, if it has one. */
  readonly lastApplied?: ServiceSpec;
}

/** Stand in for what the allocator has yet to pick. */
export const NEW_NODE_PORT = -1;
export const newIP = (family: string): string => `new ${family}`;
