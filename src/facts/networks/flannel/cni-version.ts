import type { Snapshot } from "../../../model/snapshot.ts";
import type { ConfigMap } from "../../../resources/core/config-map.ts";
import { CNI_CONFIG_KEYS, cniVersionIn } from "../../../resources/core/network-settings.ts";
import { Node } from "../../../resources/core/node.ts";
import { planOf } from "../index.ts";
import { configMapInUse, flannel } from "./index.ts";

/** The `cniVersion` of the file that a CNI's pods copy from a ConfigMap to /etc/cni/net.d. */
export interface StatedCNIVersion {
  readonly configMap: ConfigMap;
  readonly key: string;
  /** Empty if the file has none. */
  readonly version: string;
}

/** Undefined unless Flannel or Canal runs, and its ConfigMap was read with that file. */
export function statedCNIVersion(cluster: Snapshot): StatedCNIVersion | undefined {
  // k3s writes the file itself.
  if (!planOf(flannel, cluster) || cluster.all(Node).some(({ k3s }) => k3s)) return undefined;
  const configMap = configMapInUse(cluster);
  if (!configMap) return undefined;
  for (const key of CNI_CONFIG_KEYS) {
    const version = cniVersionIn(configMap.networkData?.[key]);
    if (version !== undefined) return { configMap, key, version };
  }
  return undefined;
}
