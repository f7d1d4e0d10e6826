import { type CIDR, parseCIDR } from "../../address/cidr.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { ServiceCIDR } from "../../resources/core/service-cidr.ts";
import { isRedacted } from "../../resources/redacted.ts";
import { oncePerSnapshot } from "../fact.ts";
import { componentSetting, kubeadmSetting, setting, type Setting } from "./range-settings.ts";

/** `primaries` is empty where the primary range is not visible. */
export type ServiceRanges = Setting;

export const serviceRanges = oncePerSnapshot(
  (cluster): ServiceRanges | undefined =>
    // The order of the --service-cidr values does not show which is primary, so each counts as a possible primary.
    setting("--service-cidr", "known", cluster.supplied.serviceCIDRs?.map((range) => [range]) ?? []) ??
    fromServiceCIDRs(cluster) ??
    componentSetting("kube-apiserver", "service-cluster-ip-range", cluster) ??
    componentSetting("kube-controller-manager", "service-cluster-ip-range", cluster) ??
    kubeadmSetting("serviceSubnet", cluster),
);

function fromServiceCIDRs(cluster: Snapshot): ServiceRanges | undefined {
  if (cluster.all(ServiceCIDR).some(({ cidrs }) => cidrs.some(isRedacted))) return undefined;
  const parsed = (cidrs: readonly string[] = []): CIDR[] => cidrs.flatMap((text) => parseCIDR(text) ?? []);
  const found = setting(
    "the list of ServiceCIDRs",
    "known",
    cluster.all(ServiceCIDR).map(({ cidrs }) => parsed(cidrs)),
  );
  return found && { ...found, primaries: parsed(cluster.get(ServiceCIDR, "kubernetes")?.cidrs.slice(0, 1)) };
}
