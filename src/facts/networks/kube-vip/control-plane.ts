import type { IP } from "../../../address/ip.ts";
import { parseInterfaceIP } from "../../../address/span.ts";
import type { Pod } from "../../../resources/core/pod.ts";
import { uniqueBy } from "../../../util/collections.ts";
import { oncePerSnapshot } from "../../fact.ts";
import { nodesListing } from "../../ip-holders.ts";
import { agentPods } from "../presence.ts";

/** An address that moves between the control plane's nodes. */
export interface VirtualIP {
  readonly ip: IP;
  /** A pod that is configured with it. */
  readonly pod: Pod;
}

export const controlPlaneVIPs = oncePerSnapshot((cluster): VirtualIP[] => {
  const all = agentPods("kube-vip", cluster).flatMap((pod) => {
    const { cp_enable, address, vip_address } = pod.agent?.settings ?? {};
    const ip = cp_enable === "true" ? parseInterfaceIP(address ?? vip_address ?? "") : undefined;
    return ip ? { ip, pod } : [];
  });
  // The pod that matters most is the one whose node has the address now.
  const isServing = ({ ip, pod }: VirtualIP): boolean =>
    nodesListing(ip, cluster).some(({ name }) => name === pod.nodeName);
  return uniqueBy([...all.filter(isServing), ...all], ({ ip }) => ip.text);
});
