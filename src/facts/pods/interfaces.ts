import { type IP, localScope, parsedIPs, texts } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import { type Pod, podAddresses } from "../../resources/core/pod.ts";
import { secondaryIPsOf } from "../networks/multus/attachments.ts";
import { viewOf } from "./views.ts";

/** The interface whose IPs a container runtime returns to the kubelet, wherever the default route leads. */
export const DEFAULT_INTERFACE = "eth0";

/** The routable addresses that `--exec` saw in a pod. */
export interface PodInterfaces {
  readonly all: readonly IP[];
  readonly ofDefault: readonly IP[];
}

export function interfacesOf(pod: Pod, cluster: Snapshot): PodInterfaces | Gap | undefined {
  const seen = viewOf(pod, cluster)?.interfaceIPs;
  if (!seen || "code" in seen) return seen;
  if (pod.virtualMachine !== undefined) {
    return { code: "not-applicable", reason: "a virtual machine's interfaces are not in its pod" };
  }
  const routable = seen.filter(({ ip }) => !localScope(ip));
  if (pod.hasRuntimeClass && routable.length === 0) {
    return { code: "not-applicable", reason: "the pod has a runtime class, which may hide its interfaces" };
  }
  // An IPv4 address's interface is only worked out from the routes, so what Multus has recorded comes first.
  const secondary = new Set(secondaryIPsOf(pod, cluster).map(({ ip }) => ip.text));
  const ofDefault = routable.filter((each) => each.interface === DEFAULT_INTERFACE && !secondary.has(each.ip.text));
  return { all: routable.map(({ ip }) => ip), ofDefault: ofDefault.map(({ ip }) => ip) };
}

/** The IPs of the pod's status that none of its interfaces has. */
export function missingFromInterfaces(pod: Pod, cluster: Snapshot): IP[] {
  const seen = interfacesOf(pod, cluster);
  if (!seen || "code" in seen) return [];
  return parsedIPs(podAddresses(pod)).filter((ip) => !localScope(ip) && !texts(seen.all).includes(ip.text));
}
