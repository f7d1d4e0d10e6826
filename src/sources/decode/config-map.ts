import * as v from "valibot";
import { type ConfigMap, type Labels, qualifiedName } from "../../model/objects.ts";
import { parseYAML, SyntaxFault } from "../../util/syntax.ts";
import { checked, part, stringMap, text } from "./fields.ts";
import { metadata, namespacedIdentity } from "./metadata.ts";

const schema = part({ metadata, data: stringMap });
const clusterConfiguration = part({ networking: part({ serviceSubnet: text, podSubnet: text }) });
const proxyConfiguration = part({ mode: text });

export function decodeConfigMap(raw: unknown): ConfigMap {
  const { metadata: meta, data } = checked(schema, raw);
  return { kind: "ConfigMap", ...namespacedIdentity(meta), settings: settingsInUse(qualifiedName(meta), data) };
}

function settingsInUse(name: string, data: Labels): ConfigMap["settings"] {
  if (name === "kube-system/kubeadm-config")
    return embedded(clusterConfiguration, data.ClusterConfiguration)?.networking ?? {};
  if (name === "kube-system/kube-proxy" && data["config.conf"] !== undefined) {
    const config = embedded(proxyConfiguration, data["config.conf"]);
    return { proxyMode: config && (config.mode ?? "iptables") };
  }
  // Cilium may be installed in any namespace.
  return name.endsWith("/cilium-config") ? { ciliumIPAM: data.ipam } : {};
}

/** A configuration file inside a ConfigMap is only evidence, so a broken one is no evidence rather than an error. */
function embedded<S extends v.GenericSchema>(shape: S, yaml: string = ""): v.InferOutput<S> | undefined {
  try {
    const result = v.safeParse(shape, parseYAML(yaml)[0]);
    return result.success ? result.output : undefined;
  } catch (error) {
    if (error instanceof SyntaxFault) return undefined;
    throw error;
  }
}
