import { type CIDR, parseCIDRList } from "../../address/cidr.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { Network } from "../../resources/openshift/network.ts";
import { podsOfComponent } from "../control-plane.ts";
import { type Evidenced, oncePerSnapshot } from "../fact.ts";
import { k3sClusterCIDRs, serverSetting } from "./k3s.ts";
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
    k3sClusterCIDRs(cluster) ??
    serverSetting("clusterCIDR", cluster) ??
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

function fromOpenShift(cluster: Snapshot): Setting | undefined {
  const ranges = parseCIDRList(cluster.get(Network, "cluster")?.clusterCIDRs.join() ?? "");
  return setting("status.clusterNetwork of OpenShift's Network", "known", [ranges]);
}
