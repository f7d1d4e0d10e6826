import { parseCIDRList } from "../../address/cidr.ts";
import { ConfigMap } from "../../resources/core/config-map.ts";
import { podsOfComponent } from "../control-plane.ts";
import { oncePerSnapshot } from "../fact.ts";
import { type Setting, setting } from "./range-settings.ts";

export interface ProxyCIDRs extends Setting {
  /** Whether kube-proxy tells by these ranges which traffic comes from pods. */
  readonly decidesMasquerading: boolean;
}

/** kube-proxy's `clusterCIDR`. Its ConfigMap stays behind where a CNI has replaced it, so a pod of it has to run. */
export const proxyCIDRs = oncePerSnapshot((cluster): ProxyCIDRs | undefined => {
  const pods = podsOfComponent("kube-proxy", cluster);
  const flags = pods.find(({ hasRunningContainer }) => hasRunningContainer)?.component?.flags;
  if (!flags) return undefined;
  const configured = cluster.get(ConfigMap, "kube-proxy", "kube-system")?.settings;
  // With `--config`, kube-proxy ignores the flags.
  const usesFlags = flags.config === "";
  const written = usesFlags ? flags["cluster-cidr"] : configured?.proxyClusterCIDR;
  const mode = usesFlags ? flags["detect-local-mode"] : configured?.proxyDetectLocalMode;
  const name = usesFlags ? "--cluster-cidr of the kube-proxy pod" : "clusterCIDR in ConfigMap kube-system/kube-proxy";
  const found = setting(name, "inferred", [parseCIDRList(written ?? "")]);
  return found && { ...found, decidesMasquerading: !mode || mode === "ClusterCIDR" };
});
