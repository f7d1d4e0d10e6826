import { flagValues, lastValue, switchValue } from "../command-line.ts";
import { json, requiredList } from "../shapes/modifiers.ts";
import { requiredText } from "../shapes/scalars.ts";
import { tryParse } from "../shapes/shape.ts";

/** k3s writes its whole command line into this annotation of its node, as a JSON list. */
export const NODE_ARGS_ANNOTATION = "k3s.io/node-args";
/** RKE2 is built on k3s, and does the same. */
export const RKE2_ARGS_ANNOTATION = "rke2.io/node-args";

export interface K3sSettings {
  readonly isServer?: boolean;
  /** The `node-ip` that k3s is told to pass on to the kubelet. */
  readonly kubeletNodeIP?: string;
  /** The `--node-ip` of k3s itself. */
  readonly nodeIP?: string;
  readonly clusterCIDR?: string;
  readonly serviceCIDR?: string;
  /** Where a server tells clients to reach its apiserver, if that is not the node's IP. */
  readonly advertiseAddress?: string;
  /** Set if a server turns off the engine of policies that is built into each node. */
  readonly disablesPolicies?: true;
  /** Set if a server leaves the pods' network to another CNI. */
  readonly disablesFlannel?: true;
}

const argumentList = json(requiredList(requiredText));

/** Undefined if the annotation is absent or malformed. */
export function k3sSettings(annotation: unknown): K3sSettings | undefined {
  const words = annotation === undefined ? undefined : tryParse(argumentList, annotation);
  if (!words) return undefined;
  // A flag that lacks its value must not take the next flag for it, as that one could hold a token.
  const joined = (...spellings: string[]): string | undefined =>
    flagValues(words, ...spellings)
      .filter((value) => !value.startsWith("-"))
      .join(",") || undefined;
  const passedOn = (through: string, flag: string): string | undefined =>
    flagValues(flagValues(words, through), flag, `--${flag}`).at(-1);
  const disabling = lastValue(words, "disable-network-policy");
  return {
    isServer: words[0] === "server",
    clusterCIDR: passedOn("--kube-controller-manager-arg", "cluster-cidr") ?? joined("--cluster-cidr"),
    serviceCIDR: passedOn("--kube-apiserver-arg", "service-cluster-ip-range") ?? joined("--service-cidr"),
    kubeletNodeIP: passedOn("--kubelet-arg", "node-ip"),
    nodeIP: joined("--node-ip", "-i"),
    advertiseAddress: passedOn("--kube-apiserver-arg", "advertise-address") ?? joined("--advertise-address"),
    ...(disabling !== undefined && switchValue(disabling) !== false && { disablesPolicies: true }),
    ...(lastValue(words, "flannel-backend") === "none" && { disablesFlannel: true }),
  };
}

/** The annotation for a snapshot: a command line that holds these settings and nothing else. */
export function savedNodeArgs(settings: K3sSettings): string {
  const { isServer, nodeIP, clusterCIDR, serviceCIDR, kubeletNodeIP, advertiseAddress } = settings;
  const words = [isServer ? "server" : "agent"];
  if (nodeIP) words.push("--node-ip", nodeIP);
  if (clusterCIDR) words.push("--cluster-cidr", clusterCIDR);
  if (serviceCIDR) words.push("--service-cidr", serviceCIDR);
  if (kubeletNodeIP) words.push("--kubelet-arg", `node-ip=${kubeletNodeIP}`);
  if (advertiseAddress) words.push("--advertise-address", advertiseAddress);
  if (settings.disablesPolicies) words.push("--disable-network-policy");
  if (settings.disablesFlannel) words.push("--flannel-backend", "none");
  return JSON.stringify(words);
}
