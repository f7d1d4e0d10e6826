import { texts } from "../../address/ip.ts";
import { kubeletMinor } from "../../model/release.ts";
import type { Node } from "../../resources/core/node.ts";
import type { AddressField } from "../../resources/core/pod-containers.ts";

type Addresses = readonly { readonly text: string }[];

/** What each field gives a container's variable: a list's first entry, or all of it joined by commas. */
export function downwardValues(podIPs: Addresses, hostIPs: Addresses): Record<AddressField, string> {
  return {
    "status.podIP": podIPs[0]?.text ?? "",
    "status.podIPs": texts(podIPs).join(),
    "status.hostIP": hostIPs[0]?.text ?? "",
    "status.hostIPs": texts(hostIPs).join(),
  };
}

export function sortsStatusIPs(node: Node): boolean {
  return kubeletMinor(node) >= 21;
}

/** The kubelet began to sort a container's variables one release after the status (kubernetes/kubernetes#103263). */
export function sortsDownwardIPs(node: Node): boolean {
  return kubeletMinor(node) >= 22;
}

/** Whether the Downward API has `status.hostIPs` by default. In 1.28 it needs a feature gate. */
export function offersHostIPs(node: Node): boolean {
  return kubeletMinor(node) >= 29;
}
