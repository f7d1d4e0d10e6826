import { json } from "../shapes/modifiers.ts";
import { flag, optionalFlag, text } from "../shapes/scalars.ts";
import { tryParse, type Value } from "../shapes/shape.ts";
import { type Labels, object } from "../shapes/structures.ts";

const CILIUM_ADDRESS_KEYS =
  /^(enable-ipv[46]|cluster-pool-ipv[46]-(cidr|mask-size)|cni-chaining-mode|default-lb-service-ipam)$/;

/** These change what policies do. */
const CILIUM_POLICY_KEYS = [
  "enable-policy",
  "policy-audit-mode",
  "enable-k8s-networkpolicy",
  "enable-k8s-cluster-network-policy",
  "policy-cidr-match-mode",
  "allow-localhost",
  "enable-host-firewall",
  "enable-node-selector-labels",
  "enable-non-default-deny-policies",
  "labels",
  "cluster-name",
  "kube-proxy-replacement",
];

/** The keys in use of the ConfigMaps that CNIs and load balancers keep, by the ConfigMap's name. */
const KEYS_IN_USE = new Map<string, (key: string) => boolean>([
  ["cilium-config", (key) => CILIUM_ADDRESS_KEYS.test(key) || CILIUM_POLICY_KEYS.includes(key)],
  ["ovn-config", (key) => key === "net_cidr" || key === "svc_cidr"],
  ["kubevip", (key) => /^(cidr|range|allow-share)-|^skip-end-ips-in-cidr$/.test(key)],
]);

export const FLANNEL_CONFIG_NAMES = ["kube-flannel-cfg", "canal-config"];
export const FLANNEL_KEY = "net-conf.json";

const flannelFields = object({ Network: text, IPv6Network: text, EnableIPv4: optionalFlag, EnableIPv6: flag });

/** Undefined if the text is malformed. */
export function flannelSettingsIn(source: string): Value<typeof flannelFields> | undefined {
  return tryParse(json(flannelFields), source);
}

/** Where Flannel and Canal keep the file for /etc/cni/net.d. */
export const CNI_CONFIG_KEYS = ["cni-conf.json", "cni_network_config"];

/** Empty if the file names no version, and undefined if it is unclear. Canal's is a template, so it is not parsed. */
export function cniVersionIn(source: string | undefined): string | undefined {
  if (!source?.trimStart().startsWith("{") || /"cniVersions"/i.test(source)) return undefined;
  return /"cniVersion"/i.test(source) ? /"cniVersion"\s*:\s*"(v?[\d.]{0,12})"/i.exec(source)?.[1] : "";
}

/** Of that file only the version is kept, as Canal's can hold a token. */
function cniConfigIn(data: Labels): Labels {
  const entries = CNI_CONFIG_KEYS.flatMap((key) => {
    const cniVersion = cniVersionIn(data[key]);
    return cniVersion === undefined ? [] : [[key, JSON.stringify({ cniVersion })] as const];
  });
  return Object.fromEntries(entries);
}

/** The part of a ConfigMap's data that tells of a network's addresses and policies. Undefined for any other ConfigMap. */
export function networkData(name: string, data: Labels): Labels | undefined {
  const flannelText = FLANNEL_CONFIG_NAMES.includes(name) ? data[FLANNEL_KEY] : undefined;
  if (flannelText !== undefined) {
    // The rest of it can hold the key of an encrypted backend.
    const settings = flannelSettingsIn(flannelText);
    return { [FLANNEL_KEY]: settings ? JSON.stringify(settings) : "malformed", ...cniConfigIn(data) };
  }
  const isInUse = KEYS_IN_USE.get(name);
  return isInUse && Object.fromEntries(Object.entries(data).filter(([key]) => isInUse(key)));
}
