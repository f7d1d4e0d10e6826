import { type IP, parsedIPs, texts } from "../../../address/ip.ts";
import { sharesHostNetwork } from "../../../facts/pods/liveness.ts";
import { kubeletMinor } from "../../../model/release.ts";
import { refTo } from "../../../model/report.ts";
import { sortsStatusIPs } from "../../../replay/kubelet/downward-api.ts";
import { hostIPs, hostNetworkIPs } from "../../../replay/kubelet/host-ips.ts";
import { preferredFamily, sortPodIPs } from "../../../replay/kubelet/pod-ips.ts";
import type { Node } from "../../../resources/core/node.ts";
import { type Pod, podAddresses, podHostAddresses } from "../../../resources/core/pod.ts";
import { qualifiedName } from "../../../resources/reference.ts";
import { sameList } from "../../../util/collections.ts";
import { listed } from "../../../util/words.ts";
import type { PodChange } from "../types.ts";

/** A change to a node, as its pods meet it. */
export interface NodeChange {
  readonly node: Node;
  /** The kubelet's `--node-ip`, if it is known. */
  readonly flag?: readonly IP[];
  /** Absent if they cannot be told. */
  readonly newHostIPs?: readonly IP[];
  /** Whether the kubelet restarts and, if so, whether the node has its new addresses by the time that it turns to the pods. */
  readonly restart: "none" | "with new addresses" | "before new addresses";
}

export function podChanges(pod: Pod, nodeChange: NodeChange): PodChange[] {
  const { newHostIPs } = nodeChange;
  const change = (field: PodChange["field"], before: readonly IP[], after: readonly IP[] | undefined): PodChange[] =>
    after && !sameList(texts(before), texts(after))
      ? [{ pod: refTo(pod), field, before: texts(before), after: texts(after) }]
      : [];
  // An older kubelet writes only the singular field.
  const hasList = pod.hostIPs.length > 0;
  const shownHostIPs = hasList ? newHostIPs : newHostIPs?.slice(0, pod.hostIP ? 1 : 0);
  return [
    ...change("status.podIPs", parsedIPs(podAddresses(pod)), newPodIPs(pod, nodeChange)),
    ...change(hasList ? "status.hostIPs" : "status.hostIP", parsedIPs(podHostAddresses(pod)), shownHostIPs),
  ];
}

/** Names the hostNetwork pods that are left with other IPs than the node's. */
export function laggingPodsNote(pods: readonly Pod[], change: NodeChange): string | undefined {
  const { newHostIPs = [], restart } = change;
  if (newHostIPs.length === 0) return undefined;
  const wanted = texts(newHostIPs).sort();
  const lagging = pods.filter((pod) => {
    const ips = pod.hostNetwork ? newPodIPs(pod, change) : undefined;
    return ips !== undefined && !sameList(texts(ips).sort(), wanted);
  });
  if (lagging.length === 0) return undefined;
  const names = listed(lagging.map(qualifiedName));
  const who = lagging.length === 1 ? `The hostNetwork pod ${names} keeps` : `The hostNetwork pods ${names} keep`;
  const again = restart === "none" ? "" : " a second time";
  return `${who} the old podIPs. Once the node shows its new addresses, restart the kubelet${again} to change them to ${listed(texts(newHostIPs))}.`;
}

function newPodIPs(pod: Pod, change: NodeChange): readonly IP[] | undefined {
  const { node, flag } = change;
  const ips = pod.hostNetwork ? newHostNetworkIPs(pod, change) : parsedIPs(podAddresses(pod));
  return ips && flag && sortsStatusIPs(node) ? sortPodIPs(ips, preferredFamily(flag)) : ips;
}

function newHostNetworkIPs(pod: Pod, { node, newHostIPs, restart }: NodeChange): readonly IP[] | undefined {
  if (!sharesHostNetwork(pod, node)) return undefined;
  if (restart === "with new addresses") return newHostIPs;
  // A restart makes the kubelet forget the pod's IPs, and it takes those that the node has at that moment.
  const remembered = restart === "none" ? parsedIPs(podAddresses(pod)) : hostIPs(node.addresses);
  return newHostIPs && hostNetworkIPs(remembered, newHostIPs, kubeletMinor(node));
}
