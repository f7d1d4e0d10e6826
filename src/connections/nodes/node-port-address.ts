// kube-proxy can be told to open node ports at only some of a node's addresses.
import { contains, parseCIDRList } from "../../address/cidr.ts";
import { holdsIP, type IP, parsedIPs, texts } from "../../address/ip.ts";
import { kubectl } from "../../advice/kubectl.ts";
import { podsOfComponent } from "../../facts/control-plane.ts";
import { oncePerSnapshot } from "../../facts/fact.ts";
import { cniOn, KUBE_PROXY } from "../../facts/nodes/agents.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { ConfigMap } from "../../resources/core/config-map.ts";
import type { Node } from "../../resources/core/node.ts";
import { listed } from "../../util/words.ts";
import type { Fault } from "../fault.ts";

/** The ConfigMap stays behind where a CNI has replaced kube-proxy, and only a pod with `--config` reads it. */
const configInUse = oncePerSnapshot((cluster): ConfigMap | undefined => {
  const configMap = cluster.get(ConfigMap, KUBE_PROXY, "kube-system");
  if (!configMap?.settings.proxyNodePortAddresses) return undefined;
  const isRead = podsOfComponent(KUBE_PROXY, cluster).some(
    ({ hasRunningContainer, component }) => hasRunningContainer && component?.flags.config,
  );
  return isRead ? configMap : undefined;
});

/** It only threatens, as kube-proxy may not have been restarted since its ConfigMap was changed. */
export function closedNodePortAddress(node: Node, dialled: IP, cluster: Snapshot): Fault | undefined {
  const configMap = configInUse(cluster);
  // Cilium can take node ports beside kube-proxy, and Windows nodes have a configuration of their own.
  if (!configMap || node.isWindows || cniOn(node, cluster).names.includes("cilium")) return undefined;
  const all = parseCIDRList(configMap.settings.proxyNodePortAddresses?.join() ?? "") ?? [];
  const ranges = all.filter(({ family }) => family === dialled.family);
  const isOpen = (ip: IP): boolean => ranges.some((range) => contains(range, ip));
  // A family without a range is not restricted.
  if (ranges.length === 0 || isOpen(dialled)) return undefined;
  // A cloud translates a node's external address to an internal one.
  const internal = node.addresses.filter(({ type }) => type === "InternalIP");
  if (!holdsIP(internal, dialled) && parsedIPs(internal).some(isOpen)) return undefined;
  return {
    link: "addresses",
    effect: "threatens",
    because: `kube-proxy opens node ports only in ${listed(texts(ranges))}, which leaves out ${dialled.text} of node ${node.name}`,
    remedy: "Dial an address in that range, or widen nodePortAddresses in kube-proxy's ConfigMap and restart its pods.",
    kubectl: [kubectl("edit", configMap)],
  };
}
