import type { V1ConfigMap } from "@kubernetes/client-node";
import { parseYAML, SyntaxFault } from "../../util/syntax.ts";
import { briefMetadata, identity, namespaceOf } from "../metadata.ts";
import { qualifiedName } from "../reference.ts";
import { type ObjectOf, resource } from "../resource.ts";
import { fieldsOf } from "../shapes/api-type.ts";
import { notSaved } from "../shapes/modifiers.ts";
import { requiredText, text } from "../shapes/scalars.ts";
import { type Shape, tryParse } from "../shapes/shape.ts";
import { type Labels, list, object, stringMap } from "../shapes/structures.ts";

/** The settings that rules use. The rest of a ConfigMap's data can hold secrets, and is never kept. */
interface Settings {
  readonly serviceSubnet?: string;
  readonly podSubnet?: string;
  readonly proxyMode?: string;
  readonly ciliumIPAM?: string;
  readonly clusterDNS?: readonly string[];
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
  }),

  amendSaved: (saved, { settings }) => ({ ...saved, data: dataWithOnly(settings) }),
});

const clusterConfiguration = object({ networking: object({ serviceSubnet: text, podSubnet: text }) });
const proxyConfiguration = object({ mode: text });
const kubeletConfiguration = object({ clusterDNS: list(requiredText) });

/** Before 1.24, kubeadm put the release into the name. */
const KUBELET_CONFIG = /^kube-system\/kubelet-config(-1\.\d+)?$/;

function settingsInUse(name: string, data: Labels): Settings {
  if (name === "kube-system/kubeadm-config") {
    return embeddedFile(clusterConfiguration, data.ClusterConfiguration)?.networking ?? {};
  }
  if (name === "kube-system/kube-proxy" && data["config.conf"] !== undefined) {
    const configuration = embeddedFile(proxyConfiguration, data["config.conf"]);
    return { proxyMode: configuration && (configuration.mode ?? "iptables") };
  }
  if (KUBELET_CONFIG.test(name)) return embeddedFile(kubeletConfiguration, data.kubelet) ?? {};
  // Cilium may be installed in any namespace.
  return name.endsWith("/cilium-config") ? { ciliumIPAM: data.ipam } : {};
}

/** The data from which `settingsInUse` reads these settings again. */
function dataWithOnly({ serviceSubnet, podSubnet, proxyMode, ciliumIPAM, clusterDNS }: Settings): Labels {
  return {
    ClusterConfiguration: (serviceSubnet ?? podSubnet) && JSON.stringify({ networking: { serviceSubnet, podSubnet } }),
    "config.conf": proxyMode && JSON.stringify({ mode: proxyMode }),
    ipam: ciliumIPAM,
    kubelet: clusterDNS && JSON.stringify({ clusterDNS }),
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
