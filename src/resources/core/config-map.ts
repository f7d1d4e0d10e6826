import type { V1ConfigMap } from "@kubernetes/client-node";
import { parseIP } from "../../address/ip.ts";
import { parseYAML, SyntaxFault } from "../../util/syntax.ts";
import { briefMetadata, identity, namespaceOf } from "../metadata.ts";
import { qualifiedName } from "../reference.ts";
import { type ObjectOf, resource } from "../resource.ts";
import { fieldsOf } from "../shapes/api-type.ts";
import { lenient, notSaved } from "../shapes/modifiers.ts";
import { flag, requiredText, text } from "../shapes/scalars.ts";
import { type Shape, tryParse } from "../shapes/shape.ts";
import { type Labels, list, object, stringMap } from "../shapes/structures.ts";
import { corefilesIn, savedCorefiles } from "./corefile.ts";
import { networkData } from "./network-settings.ts";

/** The settings that rules use. The rest of a ConfigMap's data can hold secrets, and is never kept. */
interface Settings {
  readonly serviceSubnet?: string;
  readonly podSubnet?: string;
  /** Set if kubeadm's `controlPlaneEndpoint` is an IP rather than a name. */
  readonly controlPlaneIP?: string;
  readonly proxyMode?: string;
  readonly proxyClusterCIDR?: string;
  readonly proxyDetectLocalMode?: string;
  readonly proxyNodePortAddresses?: readonly string[];
  /** Set if `masqueradeAll` is on in the section that kube-proxy's mode reads. */
  readonly proxyMasqueradesAll?: true;
  readonly ciliumIPAM?: string;
  readonly clusterDNS?: readonly string[];
  readonly clusterDomain?: string;
}

export type ConfigMap = ObjectOf<typeof ConfigMap>;
export const ConfigMap = resource({
  group: "",
  versions: ["v1"],
  kind: "ConfigMap",
  apiName: "configmaps",
  isNamespaced: true,
  isOnlyEvidence: true,
  singular: "ConfigMap",
  plural: "ConfigMaps",
  shape: fieldsOf<V1ConfigMap>()(object({ metadata: briefMetadata, data: notSaved(stringMap) })),

  slim: ({ metadata, data }) => ({
    kind: "ConfigMap",
    ...identity(metadata),
    namespace: namespaceOf(metadata),
    settings: settingsInUse(qualifiedName(metadata), data),
    /** Set on the ConfigMap of a CNI or a load balancer. */
    networkData: networkData(metadata.name, data),
    /** Set on the ConfigMaps of CoreDNS. */
    corefiles: corefilesIn(metadata, data),
  }),

  amendSaved: (saved, kept) => ({
    ...saved,
    data: { ...dataWithOnly(kept.settings), ...kept.networkData, ...savedCorefiles(kept.corefiles) },
  }),
});

const clusterConfiguration = object({
  controlPlaneEndpoint: lenient(text),
  networking: object({ serviceSubnet: text, podSubnet: text }),
});
const proxyBackend = lenient(object({ masqueradeAll: flag }));
const proxyConfiguration = object({
  mode: text,
  clusterCIDR: lenient(text),
  detectLocalMode: lenient(text),
  nodePortAddresses: lenient(list(requiredText)),
  iptables: proxyBackend,
  nftables: proxyBackend,
});
const kubeletConfiguration = object({ clusterDNS: list(requiredText), clusterDomain: lenient(text) });

/** Before 1.24, kubeadm put the release into the name. */
const KUBELET_CONFIG = /^kube-system\/kubelet-config(-1\.\d+)?$/;

function settingsInUse(name: string, data: Labels): Settings {
  if (name === "kube-system/kubeadm-config") {
    const { networking, controlPlaneEndpoint = "" } =
      embeddedFile(clusterConfiguration, data.ClusterConfiguration) ?? {};
    const host = controlPlaneEndpoint.replace(/^\[(.*)\](:\d+)?$|^([\d.]+):\d+$/, "$1$3");
    return { ...networking, controlPlaneIP: parseIP(host)?.text };
  }
  if (name === "kube-system/kube-proxy" && data["config.conf"] !== undefined) {
    const configuration = embeddedFile(proxyConfiguration, data["config.conf"]);
    if (!configuration) return {};
    const { mode = "iptables", clusterCIDR, detectLocalMode, nodePortAddresses } = configuration;
    return {
      proxyMode: mode,
      proxyClusterCIDR: clusterCIDR,
      proxyDetectLocalMode: detectLocalMode,
      ...(nodePortAddresses.length > 0 ? { proxyNodePortAddresses: nodePortAddresses } : {}),
      ...(configuration[masqueradeSection(mode)].masqueradeAll ? { proxyMasqueradesAll: true } : {}),
    };
  }
  if (KUBELET_CONFIG.test(name)) return embeddedFile(kubeletConfiguration, data.kubelet) ?? {};
  // Cilium may be installed in any namespace.
  return name.endsWith("/cilium-config") ? { ciliumIPAM: data.ipam } : {};
}

/** In IPVS mode too, kube-proxy takes `masqueradeAll` from the section of iptables. */
function masqueradeSection(proxyMode: string | undefined): "iptables" | "nftables" {
  return proxyMode === "nftables" ? proxyMode : "iptables";
}

/** The data from which `settingsInUse` reads these settings again. */
function dataWithOnly(settings: Settings): Labels {
  const { serviceSubnet, podSubnet, controlPlaneIP, proxyMode, ciliumIPAM, clusterDNS, clusterDomain } = settings;
  const proxy = {
    mode: proxyMode,
    clusterCIDR: settings.proxyClusterCIDR,
    detectLocalMode: settings.proxyDetectLocalMode,
    nodePortAddresses: settings.proxyNodePortAddresses,
    [masqueradeSection(proxyMode)]: settings.proxyMasqueradesAll && { masqueradeAll: true },
  };
  return {
    ClusterConfiguration:
      (serviceSubnet ?? podSubnet ?? controlPlaneIP) &&
      JSON.stringify({ controlPlaneEndpoint: controlPlaneIP, networking: { serviceSubnet, podSubnet } }),
    "config.conf": proxyMode && JSON.stringify(proxy),
    ipam: ciliumIPAM,
    kubelet: clusterDNS && JSON.stringify({ clusterDNS, clusterDomain }),
  };
}

/** A configuration file inside a ConfigMap is only evidence, so a broken one is passed over rather than refused. */
function embeddedFile<T>(shape: Shape<T>, yaml: string = ""): T | undefined {
  try {
    return tryParse(shape, parseYAML(yaml)[0]);
  } catch (error) {
    if (error instanceof SyntaxFault) return undefined;
    throw error;
  }
}
