import { type CIDR, parseCIDR } from "../../address/cidr.ts";
import { texts } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { ClosedRange } from "../../replay/apiserver/service-write/server.ts";
import { ServiceCIDR } from "../../resources/core/service-cidr.ts";
import { Network } from "../../resources/openshift/network.ts";
import { isRedacted } from "../../resources/redacted.ts";
import { oncePerSnapshot } from "../fact.ts";
import { serverSetting } from "./k3s.ts";
import { componentSetting, kubeadmSetting, type Setting, setting, statedSetting } from "./range-settings.ts";

/** `primaries` is empty where the primary range is not visible. */
export type ServiceRanges = Setting;

export const serviceRanges = oncePerSnapshot(
  (cluster): ServiceRanges | undefined =>
    // The order of the --service-cidr values does not show which is primary, so each counts as a possible primary.
    setting("--service-cidr", "known", cluster.supplied.serviceCIDRs?.map((range) => [range]) ?? []) ??
    fromServiceCIDRs(cluster) ??
    componentSetting("kube-apiserver", "service-cluster-ip-range", cluster) ??
    componentSetting("kube-controller-manager", "service-cluster-ip-range", cluster) ??
    kubeadmSetting("serviceSubnet", cluster) ??
    setting("status.serviceNetwork of OpenShift's Network", "known", [
      parsed(cluster.get(Network, "cluster")?.serviceCIDRs),
    ]) ??
    serverSetting("serviceCIDR", cluster) ??
    statedSetting("MicroK8s apiserver", "--service-cluster-ip-range of MicroK8s's apiserver", cluster),
);

/** The ranges that only ServiceCIDRs which are being deleted, or are not ready, provide. --service-cidr overrides those. */
export const closedServiceRanges = oncePerSnapshot((cluster): ClosedRange[] => {
  if (cluster.supplied.serviceCIDRs) return [];
  const all = cluster.all(ServiceCIDR);
  const open = all.filter(({ isReady, isTerminating }) => isReady && !isTerminating);
  const openTexts = new Set(open.flatMap(({ cidrs }) => texts(parsed(cidrs))));
  return all.flatMap(({ name, cidrs, isTerminating }) => {
    const because = `ServiceCIDR ${name} is ${isTerminating ? "being deleted" : "not ready"}`;
    return parsed(cidrs).flatMap((cidr) => (openTexts.has(cidr.text) ? [] : { cidr, because }));
  });
});

function parsed(cidrs: readonly string[] = []): CIDR[] {
  return cidrs.flatMap((text) => parseCIDR(text) ?? []);
}

function fromServiceCIDRs(cluster: Snapshot): ServiceRanges | undefined {
  if (cluster.all(ServiceCIDR).some(({ cidrs }) => cidrs.some(isRedacted))) return undefined;
  const found = setting(
    "the list of ServiceCIDRs",
    "known",
    cluster.all(ServiceCIDR).map(({ cidrs }) => parsed(cidrs)),
  );
  return found && { ...found, primaries: parsed(cluster.get(ServiceCIDR, "kubernetes")?.cidrs.slice(0, 1)) };
}
