import { type CIDR, parseCIDRList } from "../../address/cidr.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { hostIPs } from "../../replay/kubelet/host-ips.ts";
import { Node } from "../../resources/core/node.ts";
import { Network } from "../../resources/openshift/network.ts";
import { podsOfComponent } from "../control-plane.ts";
import { type Evidenced, oncePerSnapshot } from "../fact.ts";
import { componentSetting, kubeadmSetting, type Setting, setting } from "./range-settings.ts";

export interface ClusterCIDRs extends Evidenced {
  readonly ranges: readonly CIDR[];
  /** Whether they are those of a controller manager that checks every node against them as it starts. */
  readonly guardStartUp?: boolean;
}

/** The ranges that podCIDRs are cut from. kube-proxy's `clusterCIDR` is not used, as it has no effect on them. */
export const clusterCIDRs = oncePerSnapshot(
  (cluster): ClusterCIDRs | undefined =>
    setting("--cluster-cidr", "known", [cluster.supplied.clusterCIDRs]) ??
    fromControllerManager(cluster) ??
    kubeadmSetting("podSubnet", cluster) ??
    fromK3s(cluster) ??
    fromOpenShift(cluster),
);

function fromControllerManager(cluster: Snapshot): ClusterCIDRs | undefined {
  const found = componentSetting("kube-controller-manager", "cluster-cidr", cluster);
  const guardStartUp = podsOfComponent("kube-controller-manager", cluster).some(({ component }) => {
    const { "allocate-node-cidrs": allocates, "cidr-allocator-type": type = "RangeAllocator" } = component?.flags ?? {};
    return allocates === "true" && type === "RangeAllocator";
  });
  return found && { ...found, certainty: "known", guardStartUp };
}

function fromK3s(cluster: Snapshot): Setting | undefined {
  const servers = cluster.all(Node).filter(({ k3s }) => k3s?.isServer);
  const stated = servers.flatMap(({ k3s }) => k3s?.clusterCIDR ?? []);
  if (stated.length > 0) return setting("the k3s server's --cluster-cidr", "known", stated.map(parseCIDRList));
  const byDefault = (server: Node): string =>
    hostIPs(server.addresses)[0]?.family === "IPv6" ? "10.42.0.0/16,fd00:42::/56" : "10.42.0.0/16";
  return setting("k3s's default", "inferred", servers.map(byDefault).map(parseCIDRList));
}

function fromOpenShift(cluster: Snapshot): Setting | undefined {
  const ranges = parseCIDRList(cluster.get(Network, "cluster")?.clusterCIDRs.join() ?? "");
  return setting("status.clusterNetwork of OpenShift's Network", "known", [ranges]);
}
