import { parseCIDRList } from "../../address/cidr.ts";
import { holdsIP } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { firstServiceIP } from "../../replay/apiserver/service-allocation.ts";
import { NodeNetworkConfig } from "../../resources/azure/node-network-config.ts";
import { Service, serviceAddresses } from "../../resources/core/service.ts";
import { oncePerSnapshot } from "../fact.ts";
import { ovnConfigMap } from "../networks/ovn/pools.ts";
import { agentSetting } from "../networks/presence.ts";
import { type ClusterCIDRs, clusterCIDRs } from "./cluster-cidrs.ts";
import { k3sDefaultServiceRange } from "./k3s.ts";
import { proxyCIDRs } from "./kube-proxy.ts";
import { type Setting, setting, statedSetting } from "./range-settings.ts";
import { serviceRanges } from "./service-ranges.ts";

// A hint can be incomplete or out of date. It is enough to show a range and how full it is, but never to say that an
// address lies outside it.

export const likelyServiceRanges = oncePerSnapshot(
  (cluster): Setting | undefined =>
    serviceRanges(cluster) ??
    statedSetting("apiserver metrics", "a label in the apiserver's metrics", cluster) ??
    ifItFits(fromOVN(cluster), cluster) ??
    unlessItMisfits(fromAzure("SERVICE_CIDRs", cluster), cluster) ??
    ifItFits(k3sDefaultServiceRange(cluster), cluster),
);

export const likelyClusterCIDRs = oncePerSnapshot(
  (cluster): ClusterCIDRs | undefined =>
    clusterCIDRs(cluster) ??
    proxyCIDRs(cluster) ??
    statedSetting("MicroK8s proxy", "--cluster-cidr of MicroK8s's kube-proxy", cluster) ??
    // NodeNetworkConfigs show the same range, and how it is used.
    (cluster.holdsAny(NodeNetworkConfig) ? undefined : fromAzure("POD_CIDRs", cluster)),
);

function fromOVN(cluster: Snapshot): Setting | undefined {
  const written = ovnConfigMap(cluster)?.networkData?.svc_cidr;
  return setting("svc_cidr in ConfigMap ovn-config", "inferred", [parseCIDRList(written ?? "")]);
}

function fromAzure(variable: "POD_CIDRs" | "SERVICE_CIDRs", cluster: Snapshot): Setting | undefined {
  const written = agentSetting("azure-cns", variable, cluster);
  return setting(`${variable} of azure-cns`, "inferred", [parseCIDRList(written ?? "")]);
}

/** For a hint that the cloud itself keeps up to date, and that so needs no confirmation. */
function unlessItMisfits(hint: Setting | undefined, cluster: Snapshot): Setting | undefined {
  return cluster.get(Service, "kubernetes", "default") ? ifItFits(hint, cluster) : hint;
}

/** `default/kubernetes` has the first address of the real range. */
function ifItFits(guess: Setting | undefined, cluster: Snapshot): Setting | undefined {
  const service = cluster.get(Service, "kubernetes", "default");
  const fits = service && guess?.ranges.some((range) => holdsIP(serviceAddresses(service), firstServiceIP(range)));
  return fits ? guess : undefined;
}
