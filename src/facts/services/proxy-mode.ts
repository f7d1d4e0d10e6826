import type { Snapshot } from "../../model/snapshot.ts";
import { ConfigMap } from "../../resources/core/config-map.ts";
import type { Pod } from "../../resources/core/pod.ts";
import { podsOfComponent } from "../control-plane.ts";
import { type Evidenced, oncePerSnapshot } from "../fact.ts";

export interface ProxyMode extends Evidenced {
  readonly mode: string;
}

/**
 * kube-proxy's mode. If its pods differ, IPVS wins, because it matters even on one node. Windows pods (mode
 * `kernelspace`) are ignored, as they say nothing about the other nodes.
 */
export const proxyMode = oncePerSnapshot((cluster): ProxyMode | undefined => {
  const configured = configuredMode(cluster);
  const pods = podsOfComponent("kube-proxy", cluster).filter((pod) => modeFlag(pod) !== "kernelspace");
  if (pods.length === 0) return configured;
  const modes = pods.map((pod) => modeOf(pod, configured, cluster));
  const ipvs = modes.find((each) => each?.mode === "ipvs");
  return ipvs ?? (modes.includes(undefined) ? undefined : modes[0]);
});

function configuredMode(cluster: Snapshot): ProxyMode | undefined {
  const mode = cluster.get(ConfigMap, "kube-proxy", "kube-system")?.settings.proxyMode;
  return mode
    ? { mode, certainty: "inferred", source: `ConfigMap kube-system/kube-proxy has mode ${mode}` }
    : undefined;
}

function modeFlag({ component }: Pod): string | undefined {
  return component?.flags["proxy-mode"];
}

/** With `--config`, kube-proxy ignores `--proxy-mode`, even if the file names no mode. Without it, it reads no file. */
function modeOf(pod: Pod, configured: ProxyMode | undefined, { supplied }: Snapshot): ProxyMode | undefined {
  const configFile = pod.component?.flags.config;
  if (configFile) return configured;
  const flagged = flaggedMode(pod);
  if (configFile === "" && !supplied.lacks?.["proxy-flags"]) return flagged;
  // It is unknown whether the pod has `--config`, so a flag counts only if the ConfigMap does not contradict it.
  if (!modeFlag(pod)) return configured;
  return configured && configured.mode !== flagged?.mode ? undefined : flagged;
}

function flaggedMode(pod: Pod): ProxyMode | undefined {
  const mode = modeFlag(pod);
  if (!mode) return { mode: "iptables", certainty: "known", source: "kube-proxy runs in its default mode" };
  // The value can come from a variable, and those are never read.
  if (mode.includes("$")) return undefined;
  return { mode, certainty: "known", source: `kube-proxy runs with --proxy-mode=${mode}` };
}
