import * as v from "valibot";
import { parseCIDR } from "../../address/cidr.ts";
import { toAddress } from "../../address/ip.ts";
import { unique } from "../../util/collections.ts";
import { type CIDRText, type Node, NODE_IP_ANNOTATION } from "../../model/objects.ts";
import { flagValues } from "./command-line.ts";
import { checked, list, part, text, textOrNumber } from "./fields.ts";
import { condition, conditions, identity, metadata } from "./metadata.ts";

const schema = part({
  metadata,
  spec: part({
    providerID: text,
    podCIDR: text,
    podCIDRs: list(v.string()),
    taints: list(part({ key: text, effect: text })),
  }),
  status: part({
    addresses: list(part({ type: text, address: text })),
    conditions,
    capacity: part({ pods: textOrNumber }),
    nodeInfo: part({ kubeletVersion: text, operatingSystem: text }),
  }),
});

export function decodeNode(raw: unknown): Node {
  const { metadata: meta, spec, status } = checked(schema, raw);
  const { labels, annotations } = meta;
  return {
    kind: "Node",
    ...identity(meta),
    addresses: status.addresses.map(({ type = "", address = "" }) => ({ type, ...toAddress(address) })),
    ready: condition(status.conditions, "Ready"),
    networkUnavailable: condition(status.conditions, "NetworkUnavailable"),
    taints: spec.taints.map(({ key = "", effect = "" }) => ({ key, effect })),
    podCIDR: spec.podCIDR === undefined ? undefined : toCIDRText(spec.podCIDR),
    podCIDRs: spec.podCIDRs.map(toCIDRText),
    podCapacity: status.capacity.pods?.toString(),
    annotationDomains: unique(Object.keys(annotations).map((key) => key.replace(/\/.*/, ""))),
    isVirtual: labels.type === "virtual-kubelet" || annotations["kwok.x-k8s.io/node"] !== undefined,
    isWindows: [labels["kubernetes.io/os"], status.nodeInfo.operatingSystem].includes("windows"),
    isUninitialized: spec.taints.some(({ key }) => key === "node.cloudprovider.kubernetes.io/uninitialized"),
    isTerminating: meta.deletionTimestamp !== undefined,
    providerID: spec.providerID,
    kubeletVersion: status.nodeInfo.kubeletVersion,
    providedNodeIP: annotations[NODE_IP_ANNOTATION],
    k3s: k3sSettings(annotations["k3s.io/node-args"]),
  };
}

function toCIDRText(text: string): CIDRText {
  return { text, cidr: parseCIDR(text) };
}

const argumentList = v.pipe(v.string(), v.parseJson(), v.array(v.string()));

function k3sSettings(annotation: string | undefined): Node["k3s"] {
  const { success, output: words } = v.safeParse(argumentList, annotation);
  if (!success) return undefined;
  // A flag that lacks its value must not take the next one, which could be a token.
  const joined = (...spellings: string[]): string | undefined =>
    flagValues(words, ...spellings)
      .filter((value) => !value.startsWith("-"))
      .join(",") || undefined;
  const passedOn = (through: string, flag: string): string | undefined =>
    flagValues(flagValues(words, through), flag, `--${flag}`).at(-1);
  return {
    isServer: words[0] === "server",
    clusterCIDR: passedOn("--kube-controller-manager-arg", "cluster-cidr") ?? joined("--cluster-cidr"),
    kubeletNodeIP: passedOn("--kubelet-arg", "node-ip"),
    nodeIP: joined("--node-ip", "-i"),
  };
}
