import * as v from "valibot";
import { toAddress } from "../../address/ip.ts";
import { unique } from "../../util/collections.ts";
import type { EndpointSlice, Service } from "../../model/objects.ts";
import { parseTime } from "../../util/time.ts";
import { checked, flag, list, number, part, stringMap, text, textOrNumber } from "./fields.ts";
import { metadata, namespacedIdentity } from "./metadata.ts";

const serviceSchema = part({
  metadata,
  spec: part({
    type: text,
    selector: stringMap,
    publishNotReadyAddresses: flag,
    ports: list(part({ port: number, protocol: text, targetPort: textOrNumber, nodePort: number })),
    healthCheckNodePort: number,
    externalIPs: list(v.string()),
    clusterIP: text,
    clusterIPs: list(v.string()),
    ipFamilies: list(v.string()),
    ipFamilyPolicy: text,
    externalName: text,
  }),
  status: part({ loadBalancer: part({ ingress: list(part({ ip: text })) }) }),
});

export function decodeService(raw: unknown): Service {
  const { metadata: meta, spec, status } = checked(serviceSchema, raw);
  return {
    kind: "Service",
    ...namespacedIdentity(meta),
    type: spec.type ?? "ClusterIP",
    isTerminating: meta.deletionTimestamp !== undefined,
    selector: Object.keys(spec.selector).length > 0 ? spec.selector : undefined,
    publishesNotReady: spec.publishNotReadyAddresses,
    ports: spec.ports.map(({ port, protocol = "TCP", targetPort, nodePort }) => ({
      port,
      protocol,
      targetName: typeof targetPort === "string" && /\D/.test(targetPort) ? targetPort : undefined,
      targetNumber: Number(targetPort) || undefined,
      nodePort,
    })),
    nodePorts: unique([...spec.ports.map(({ nodePort }) => nodePort), spec.healthCheckNodePort]).filter(
      (port) => port !== undefined,
    ),
    externalIPs: spec.externalIPs.map(toAddress),
    ingressIPs: status.loadBalancer.ingress.flatMap(({ ip }) => (ip === undefined ? [] : toAddress(ip))),
    externalName: spec.externalName,
    clusterIP: spec.clusterIP === undefined ? undefined : toAddress(spec.clusterIP),
    clusterIPs: spec.clusterIPs.map(toAddress),
    ipFamilies: spec.ipFamilies,
    ipFamilyPolicy: spec.ipFamilyPolicy,
  };
}

const sliceSchema = part({
  metadata,
  endpoints: list(
    part({
      addresses: list(v.string()),
      conditions: part({ ready: v.nullish(v.boolean(), true) }),
      targetRef: part({ kind: text, name: text, uid: text }),
    }),
  ),
});

export function decodeEndpointSlice(raw: unknown): EndpointSlice {
  const { metadata: meta, endpoints } = checked(sliceSchema, raw);
  return {
    kind: "EndpointSlice",
    ...namespacedIdentity(meta),
    serviceName: meta.labels["kubernetes.io/service-name"],
    serviceUID: meta.ownerReferences.find((owner) => owner.kind === "Service")?.uid,
    managedBy: meta.labels["endpointslice.kubernetes.io/managed-by"],
    lastTriggered: parseTime(meta.annotations["endpoints.kubernetes.io/last-change-trigger-time"] ?? ""),
    endpoints: endpoints.flatMap(({ addresses, conditions, targetRef }) => {
      const podName = targetRef.kind === "Pod" ? targetRef.name : undefined;
      return addresses.map((address) => ({
        address: toAddress(address),
        isReady: conditions.ready,
        podName,
        podUID: targetRef.uid,
      }));
    }),
  };
}
