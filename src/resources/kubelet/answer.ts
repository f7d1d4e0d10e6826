import { type Address, toAddress } from "../../address/ip.ts";
import { briefMetadata, identity } from "../metadata.ts";
import { type ObjectOf, resource } from "../resource.ts";
import { optionalGap } from "../shapes/gap.ts";
import { converted, optional } from "../shapes/modifiers.ts";
import { choice, flag, freeText, requiredText, text } from "../shapes/scalars.ts";
import { list, object } from "../shapes/structures.ts";

export const FLAG_SOURCES = ["command line", "/flagz"] as const;
export const CLOUD_PROVIDERS = ["none", "external", "in-tree"] as const;

const addresses = converted(list(requiredText), (all): Address[] => all.map(toAddress));

/** All that is kept of a kubelet's flags. The others can hold secrets. */
const flags = object({
  readFrom: choice(FLAG_SOURCES, "a source of flags"),
  /** The IPs in `--node-ip`. It is empty if the kubelet runs without that flag. */
  nodeIP: addresses,
  /** Whether `--node-ip` also holds text that is no IP, which the kubelet ignores. */
  hasIgnoredNodeIP: flag,
  cloudProvider: choice(CLOUD_PROVIDERS, "a kind of cloud provider"),
  /** The node that `--hostname-override` names, if that is not the node which was asked. */
  otherNode: text,
});

/**
 * What came of asking one node's kubelet through the apiserver. This is no kind of Kubernetes, but it is read and saved
 * as one, so that a snapshot keeps it. It has the name of its node.
 */
export type KubeletAnswer = ObjectOf<typeof KubeletAnswer>;
export const KubeletAnswer = resource({
  group: "network-inspect",
  versions: ["v1"],
  kind: "KubeletAnswer",
  apiName: "kubeletanswers",
  isNamespaced: false,
  isOnlyEvidence: true,
  isSeldomNeeded: true,
  singular: "kubelet's answer",
  plural: "kubelets' answers",
  shape: object({
    metadata: briefMetadata,
    /** Whether the kubelet answered at all, if only with a refusal. */
    isReached: flag,
    /** What went wrong when the apiserver tried to connect to it. */
    connectionError: freeText,
    /** Any other reason why nothing was learnt. */
    gap: optionalGap,
    flags: optional(flags),
    flagsGap: optionalGap,
    config: optional(object({ clusterDNS: addresses, clusterDomain: text })),
    configGap: optionalGap,
  }),
  slim: ({ metadata, ...learnt }) => ({ kind: "KubeletAnswer", ...identity(metadata), ...learnt }),
});
