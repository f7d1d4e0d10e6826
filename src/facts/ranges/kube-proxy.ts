import { parseCIDRList } from "../../address/cidr.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { switchValue } from "../../resources/command-line.ts";
import { ConfigMap } from "../../resources/core/config-map.ts";
import type { Component } from "../../resources/core/pod-component.ts";
import { podsOfComponent } from "../control-plane.ts";
import { oncePerSnapshot } from "../fact.ts";
import { type Setting, setting } from "./range-settings.ts";

export interface ProxyCIDRs extends Setting {
  /** Whether kube-proxy tells by these ranges which traffic comes from pods. */
  readonly decidesMasquerading: boolean;
}

interface RunningProxy {
  readonly flags: Component["flags"];
  readonly configured: ConfigMap["settings"] | undefined;
  /** With `--config`, kube-proxy ignores the flags. */
  readonly usesFlags: boolean;
}

/** kube-proxy's ConfigMap stays behind where a CNI has replaced it, so a pod of it has to run. */
function runningProxy(cluster: Snapshot): RunningProxy | undefined {
  const pods = podsOfComponent("kube-proxy", cluster);
  const flags = pods.find(({ hasRunningContainer }) => hasRunningContainer)?.component?.flags;
  const configured = cluster.get(ConfigMap, "kube-proxy", "kube-system")?.settings;
  return flags && { flags, configured, usesFlags: flags.config === "" };
}

/** kube-proxy's `clusterCIDR`. */
export const proxyCIDRs = oncePerSnapshot((cluster): ProxyCIDRs | undefined => {
  const proxy = runningProxy(cluster);
  if (!proxy) return undefined;
  const { flags, configured, usesFlags } = proxy;
  const written = usesFlags ? flags["cluster-cidr"] : configured?.proxyClusterCIDR;
  const mode = usesFlags ? flags["detect-local-mode"] : configured?.proxyDetectLocalMode;
  const name = usesFlags ? "--cluster-cidr of the kube-proxy pod" : "clusterCIDR in ConfigMap kube-system/kube-proxy";
  const found = setting(name, "inferred", [parseCIDRList(written ?? "")]);
  return found && { ...found, decidesMasquerading: !mode || mode === "ClusterCIDR" };
});

/** Whether kube-proxy is seen to replace the source address of every connection to a Service, even a pod's. */
export const masqueradesAll = oncePerSnapshot((cluster): boolean => {
  const proxy = runningProxy(cluster);
  if (!proxy) return false;
  return proxy.usesFlags
    ? switchValue(proxy.flags["masquerade-all"]) === true
    : proxy.configured?.proxyMasqueradesAll === true;
});
