// Every field that a Service can have, with the JSON type of its value. kubectl apply refuses any other.

export type Scalar = "text" | "integer" | "boolean" | "text or integer" | "time" | "text map" | "anything";
export type FieldType = Scalar | readonly [item: FieldType] | Schema;
export interface Schema {
  readonly [field: string]: FieldType;
}

const metadata: Schema = {
  name: "text",
  namespace: "text",
  labels: "text map",
  annotations: "text map",
  finalizers: ["text"],
  generateName: "text",
  uid: "text",
  resourceVersion: "text",
  generation: "integer",
  selfLink: "text",
  clusterName: "text",
  creationTimestamp: "time",
  deletionTimestamp: "time",
  deletionGracePeriodSeconds: "integer",
  ownerReferences: [
    {
      apiVersion: "text",
      kind: "text",
      name: "text",
      uid: "text",
      controller: "boolean",
      blockOwnerDeletion: "boolean",
    },
  ],
  managedFields: [
    {
      manager: "text",
      operation: "text",
      apiVersion: "text",
      time: "time",
      fieldsType: "text",
      fieldsV1: "anything",
      subresource: "text",
    },
  ],
};

const spec: Schema = {
  type: "text",
  selector: "text map",
  ports: [
    {
      name: "text",
      port: "integer",
      targetPort: "text or integer",
      nodePort: "integer",
      protocol: "text",
      appProtocol: "text",
    },
  ],
  clusterIP: "text",
  clusterIPs: ["text"],
  ipFamilies: ["text"],
  ipFamilyPolicy: "text",
  externalIPs: ["text"],
  externalName: "text",
  externalTrafficPolicy: "text",
  internalTrafficPolicy: "text",
  trafficDistribution: "text",
  topologyKeys: ["text"],
  publishNotReadyAddresses: "boolean",
  sessionAffinity: "text",
  sessionAffinityConfig: { clientIP: { timeoutSeconds: "integer" } },
  healthCheckNodePort: "integer",
  allocateLoadBalancerNodePorts: "boolean",
  loadBalancerClass: "text",
  loadBalancerIP: "text",
  loadBalancerSourceRanges: ["text"],
};

const status: Schema = {
  loadBalancer: {
    ingress: [
      { ip: "text", hostname: "text", ipMode: "text", ports: [{ port: "integer", protocol: "text", error: "text" }] },
    ],
  },
  conditions: [
    {
      type: "text",
      status: "text",
      reason: "text",
      message: "text",
      lastTransitionTime: "time",
      observedGeneration: "integer",
    },
  ],
};

export const SERVICE_SCHEMA: Schema = { apiVersion: "text", kind: "text", metadata, spec, status };

/** The first and last minor release that has a field, for the fields that not all releases from 1.20 on have. */
export const FIELD_RELEASES: ReadonlyMap<string, { readonly first?: number; readonly last?: number }> = new Map([
  ["clusterName", { last: 24 }],
  ["topologyKeys", { last: 21 }],
  ["internalTrafficPolicy", { first: 21 }],
  ["loadBalancerClass", { first: 21 }],
  ["subresource", { first: 22 }],
  ["ipMode", { first: 29 }],
  ["trafficDistribution", { first: 30 }],
]);

export function isListType(type: FieldType): type is readonly [FieldType] {
  return Array.isArray(type);
}
