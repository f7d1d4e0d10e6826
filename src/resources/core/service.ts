import type { V1Service } from "@kubernetes/client-node";
import { type Address, toAddress } from "../../address/ip.ts";
import { unique } from "../../util/collections.ts";
import { pluralOrSingular } from "../dual-stack.ts";
import { identity, type Metadata, metadata, namespaceOf } from "../metadata.ts";
import { type ObjectOf, resource } from "../resource.ts";
import { fieldsOf } from "../shapes/api-type.ts";
import { lenient, unchecked } from "../shapes/modifiers.ts";
import { asText, text } from "../shapes/scalars.ts";
import { object } from "../shapes/structures.ts";
import { loadBalancerOf, POOL_ANNOTATIONS, saveWish, serviceStatus } from "./service-load-balancer.ts";
import { specFields } from "./service-spec.ts";
import { harmlessLastApplied, LAST_APPLIED, SOURCE_RANGES, VALIDATED_ANNOTATIONS } from "./stored-service.ts";

const TOLERATE_UNREADY_ANNOTATION = "service.alpha.kubernetes.io/tolerate-unready-endpoints";
const GLOBAL_ANNOTATIONS = ["service.cilium.io/global", "io.cilium/global-service"] as const;
/** With these, Cilium gives a Service only some of its frontends, or gives it none on some nodes. */
const NARROWING_ANNOTATIONS = [
  "service.cilium.io/node",
  "service.cilium.io/node-selector",
  "service.cilium.io/type",
] as const;
/** Linkerd puts the first on a mirror as a label, and both on a federated Service as annotations. */
const LINKERD_DISCOVERY = [
  "multicluster.linkerd.io/remote-discovery",
  "multicluster.linkerd.io/local-discovery",
] as const;
export const PROXY_NAME_LABEL = "service.kubernetes.io/service-proxy-name";

/** No rule reads these annotations, but they decide what `kubectl apply` does. */
function saveForPreflight(key: string, value: unknown): string | undefined {
  if (key === LAST_APPLIED) return harmlessLastApplied(value);
  return VALIDATED_ANNOTATIONS.includes(key) ? asText(value ?? "") : undefined;
}

export interface ServicePort {
  /** Empty for a port without a name. */
  readonly name: string;
  readonly port?: number;
  readonly protocol: string;
  /** Set if `targetPort` is a name rather than a number. */
  readonly targetName?: string;
  readonly targetNumber?: number;
  readonly nodePort?: number;
}

export type Service = ObjectOf<typeof Service>;
export const Service = resource({
  group: "",
  versions: ["v1"],
  kind: "Service",
  apiName: "services",
  isNamespaced: true,
  singular: "Service",
  plural: "Services",
  shape: fieldsOf<V1Service>()(
    object({
      metadata: metadata(
        [
          TOLERATE_UNREADY_ANNOTATION,
          SOURCE_RANGES,
          ...POOL_ANNOTATIONS,
          ...GLOBAL_ANNOTATIONS,
          ...NARROWING_ANNOTATIONS,
          ...LINKERD_DISCOVERY,
        ],
        (key, value) => saveForPreflight(key, value) ?? saveWish(key, value),
      ),
      spec: object({
        ...specFields,
        internalTrafficPolicy: lenient(text),
        // Rules can do without these, so a wrong value stops only `preflight`, which checks them itself.
        externalTrafficPolicy: lenient(specFields.externalTrafficPolicy),
        allocateLoadBalancerNodePorts: unchecked(specFields.allocateLoadBalancerNodePorts),
        loadBalancerClass: lenient(specFields.loadBalancerClass),
        loadBalancerIP: unchecked(specFields.loadBalancerIP),
        loadBalancerSourceRanges: lenient(specFields.loadBalancerSourceRanges),
      }),
      status: serviceStatus,
    }),
  ),

  slim({ metadata, spec, status }) {
    const nodePorts = [...spec.ports.map(({ nodePort }) => nodePort), spec.healthCheckNodePort];
    return {
      kind: "Service",
      ...identity(metadata),
      namespace: namespaceOf(metadata),
      labels: metadata.labels,
      type: spec.type ?? "ClusterIP",
      isTerminating: metadata.deletionTimestamp !== undefined,
      /** Undefined where it is empty. */
      selector: Object.keys(spec.selector).length > 0 ? spec.selector : undefined,
      publishesNotReady: spec.publishNotReadyAddresses,
      /** Older Endpoints controllers let an annotation override `publishNotReadyAddresses`. */
      hasUnreadyAnnotation: metadata.annotations[TOLERATE_UNREADY_ANNOTATION] !== undefined,
      /** The program that adds the backends which other clusters have for it. No EndpointSlice here lists those. */
      clusterMesh: clusterMeshOf(metadata),
      isNarrowedByCilium: NARROWING_ANNOTATIONS.some((key) => metadata.annotations[key] !== undefined),
      /** Whether a label of any value tells kube-proxy to leave it to another proxy. A headless Service has no proxy. */
      hasOtherProxy: metadata.labels[PROXY_NAME_LABEL] !== undefined && spec.clusterIP !== "None",
      ports: spec.ports.map(({ name = "", port, protocol = "TCP", targetPort, nodePort }): ServicePort => ({
        name,
        port,
        protocol,
        targetName: typeof targetPort === "string" && /\D/.test(targetPort) ? targetPort : undefined,
        targetNumber: Number(targetPort) || undefined,
        nodePort,
      })),
      /** These include the health check's port, which comes from the same pool. */
      nodePorts: unique(nodePorts).filter((port) => port !== undefined),
      externalIPs: spec.externalIPs.map(toAddress),
      /** The IPs of its load balancer. */
      ingressIPs: status.loadBalancer.ingress.flatMap(({ ip }) => (ip === undefined ? [] : toAddress(ip))),
      /** Set if its type is LoadBalancer. */
      loadBalancer: spec.type === "LoadBalancer" ? loadBalancerOf(metadata, spec, status) : undefined,
      /** Whether clients inside the cluster are sent only to the backends on their own node. */
      isInternallyLocal: spec.internalTrafficPolicy === "Local",
      /** The same for clients that come to a node from outside. */
      isExternallyLocal: spec.externalTrafficPolicy === "Local",
      externalName: spec.externalName,
      clusterIP: spec.clusterIP === undefined ? undefined : toAddress(spec.clusterIP),
      clusterIPs: spec.clusterIPs.map(toAddress),
      ipFamilies: spec.ipFamilies,
      ipFamilyPolicy: spec.ipFamilyPolicy || undefined,
    };
  },
});

type MeshKey = (typeof GLOBAL_ANNOTATIONS | typeof LINKERD_DISCOVERY)[number];

function clusterMeshOf({ labels, annotations }: Metadata<MeshKey>): "Cilium" | "Linkerd" | undefined {
  if (GLOBAL_ANNOTATIONS.some((key) => annotations[key]?.toLowerCase() === "true")) return "Cilium";
  return LINKERD_DISCOVERY.some((key) => labels[key] ?? annotations[key]) ? "Linkerd" : undefined;
}

export function serviceAddresses(service: Service): readonly Address[] {
  return pluralOrSingular(service.clusterIPs, service.clusterIP);
}
