import type { V1Node } from "@kubernetes/client-node";
import { type CIDR, parseCIDR } from "../../address/cidr.ts";
import { type Address, toAddress } from "../../address/ip.ts";
import { unique } from "../../util/collections.ts";
import { CALICO_PEER_ANNOTATIONS, CALICO_TUNNEL_ANNOTATIONS } from "../calico/annotations.ts";
import { conditionFields, findCondition } from "../conditions.ts";
import { pluralOrSingular } from "../dual-stack.ts";
import { FLANNEL_PEER_ANNOTATIONS } from "../flannel/annotations.ts";
import { k3sSettings, NODE_ARGS_ANNOTATION, RKE2_ARGS_ANNOTATION, savedNodeArgs } from "../k3s/node-args.ts";
import { type Annotations, domainOf, identity, metadata } from "../metadata.ts";
import { OVN_NODE_ANNOTATIONS } from "../ovn/annotations.ts";
import { type ObjectOf, resource } from "../resource.ts";
import { fieldsOf } from "../shapes/api-type.ts";
import { freeText, looseText, quantity, requiredText, text } from "../shapes/scalars.ts";
import { type Labels, list, mapWithKeys, message } from "../shapes/structures.ts";
import { isVirtualNode } from "./virtual-node.ts";

export const KUBELET_PORT = 10250;
export const NODE_IP_ANNOTATION = "alpha.kubernetes.io/provided-node-ip";

/** The annotations in which CNIs record a node's addresses. */
const CNI_ANNOTATIONS = [
  ...CALICO_PEER_ANNOTATIONS,
  ...CALICO_TUNNEL_ANNOTATIONS,
  ...FLANNEL_PEER_ANNOTATIONS.flatMap(({ address, overwrite, choice }) => [address, overwrite, choice]),
  ...Object.values(OVN_NODE_ANNOTATIONS),
];

export type CNIAnnotation = (typeof CNI_ANNOTATIONS)[number];

export interface NodeAddress extends Address {
  readonly type: string;
}

/** Text from a field that should hold a CIDR. */
export interface CIDRText {
  readonly text: string;
  readonly cidr: CIDR | undefined;
}

/** The keys of a node's annotations show which CNI it runs, so a snapshot keeps them, with empty values. */
function saveOtherAnnotation(key: string, value: unknown): string | undefined {
  if (key.startsWith("kubectl.")) return undefined;
  const settings = key === NODE_ARGS_ANNOTATION || key === RKE2_ARGS_ANNOTATION ? k3sSettings(value) : undefined;
  return settings ? savedNodeArgs(settings) : "";
}

const spec = message({
  providerID: [3, text],
  podCIDR: [1, text],
  podCIDRs: [7, list(requiredText)],
  taints: [5, list(message({ key: [1, text], value: [2, looseText], effect: [3, text] }))],
});

const status = message({
  addresses: [5, list(message({ type: [1, text], address: [2, text] }))],
  conditions: [4, list(message({ ...conditionFields, reason: [5, freeText], message: [6, freeText] }))],
  capacity: [1, mapWithKeys(["pods"], quantity)],
  nodeInfo: [7, message({ kubeletVersion: [7, text], operatingSystem: [9, text] })],
});

export type Node = ObjectOf<typeof Node>;
export const Node = resource({
  group: "",
  versions: ["v1"],
  kind: "Node",
  apiName: "nodes",
  isNamespaced: false,
  singular: "node",
  plural: "nodes",
  shape: fieldsOf<V1Node>()(
    message({
      metadata: [1, metadata([NODE_IP_ANNOTATION, ...CNI_ANNOTATIONS], saveOtherAnnotation)],
      spec: [2, spec],
      status: [3, status],
    }),
  ),

  slim({ metadata, spec, status }) {
    const { labels } = metadata;
    const allAnnotations: Labels = metadata.annotations;
    const annotationKeys = Object.keys(allAnnotations);
    return {
      kind: "Node",
      ...identity(metadata),
      labels,
      addresses: status.addresses.map(({ type = "", address = "" }): NodeAddress => ({ type, ...toAddress(address) })),
      ready: findCondition(status.conditions, "Ready"),
      networkUnavailable: findCondition(status.conditions, "NetworkUnavailable"),
      taints: spec.taints.map(({ key = "", value = "", effect = "" }) => ({ key, value, effect })),
      podCIDR: spec.podCIDR === undefined ? undefined : toCIDRText(spec.podCIDR),
      podCIDRs: spec.podCIDRs.map(toCIDRText),
      /** The most pods that it runs, as a quantity. */
      podCapacity: status.capacity.pods?.toString(),
      /** The part of each annotation's key before the slash, which shows the CNI. */
      annotationDomains: unique(annotationKeys.flatMap((key) => domainOf(key) ?? [])),
      isVirtual: isVirtualNode({
        labels,
        annotationKeys,
        taintKeys: spec.taints.map(({ key }) => key),
        hostnames: status.addresses.filter(({ type }) => type === "Hostname").map(({ address }) => address),
        providerID: spec.providerID,
      }),
      isWindows: [labels["kubernetes.io/os"], status.nodeInfo.operatingSystem].includes("windows"),
      isUninitialized: spec.taints.some(({ key }) => key === "node.cloudprovider.kubernetes.io/uninitialized"),
      isTerminating: metadata.deletionTimestamp !== undefined,
      providerID: spec.providerID,
      kubeletVersion: status.nodeInfo.kubeletVersion,
      /** The `provided-node-ip` annotation, as written. */
      providedNodeIP: metadata.annotations[NODE_IP_ANNOTATION],
      k3s: k3sSettings(allAnnotations[NODE_ARGS_ANNOTATION]),
      rke2: k3sSettings(allAnnotations[RKE2_ARGS_ANNOTATION]),
      cniAnnotations: cniAnnotationsAmong(allAnnotations),
    };
  },
});

/** An empty value counts as unset, as it does for the CNIs. */
function cniAnnotationsAmong(all: Labels): Annotations<CNIAnnotation> {
  return Object.fromEntries(CNI_ANNOTATIONS.filter((key) => all[key]).map((key) => [key, all[key]]));
}

export function toCIDRText(text: string): CIDRText {
  return { text, cidr: parseCIDR(text) };
}

/** Where `podCIDR` and `podCIDRs` disagree, `podCIDR` wins in its family, as it does on an apiserver. */
export function podCIDRTexts({ podCIDR, podCIDRs }: Node): readonly CIDRText[] {
  const singular = podCIDR?.cidr;
  const first = podCIDRs[0]?.cidr;
  if (!podCIDR || !singular || !first || singular.text === first.text) return pluralOrSingular(podCIDRs, podCIDR);
  return [podCIDR, ...podCIDRs.filter(({ cidr }) => cidr?.family !== singular.family)];
}

export function podCIDRsOf(node: Node): CIDR[] {
  return podCIDRTexts(node)
    .map(({ cidr }) => cidr)
    .filter((cidr) => cidr !== undefined);
}

/** A virtual node can be Ready too, but it has no machine and no kubelet. */
export function isReadyMachine({ ready, isVirtual }: Node): boolean {
  return ready?.status === "True" && !isVirtual;
}

export function isIPType({ type }: NodeAddress): boolean {
  return type === "InternalIP" || type === "ExternalIP";
}

export function hasPodCIDR(node: Node): boolean {
  return podCIDRTexts(node).length > 0;
}
