import type { Address } from "../../address/ip.ts";
import { whyNodeIsNotLive, whyPodIsNotLive } from "../../facts/pods/liveness.ts";
import type { ObjectRef } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { parentService } from "../../replay/apiserver/service-allocation.ts";
import { EndpointSlice } from "../../resources/core/endpoint-slice.ts";
import { IPAddress } from "../../resources/core/ip-address.ts";
import { isIPType, Node } from "../../resources/core/node.ts";
import { isFinished, type Pod, podAddresses } from "../../resources/core/pod.ts";
import { Service, serviceAddresses } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import type { Time } from "../../util/time.ts";
import type { Sighting } from "./types.ts";

/** A place where an object names addresses. It becomes a `Sighting` for each address that the user asked about. */
export interface Mention extends Pick<Sighting, "role" | "detail" | "state" | "ports"> {
  readonly object: ObjectRef;
  readonly addresses: readonly Address[];
  /**
   * When the object got the addresses: at its creation, with its sandbox, or at a time on record. An endpoint never has
   * them. If this is unset, it is only known that the object did not have them before it existed.
   */
  readonly since?: "creation" | "sandbox" | Time | "never";
  /** For an endpoint, the ports to which it leads. */
  readonly endpointPorts?: readonly (number | undefined)[];
}

export function podMention(pod: Pod, cluster: Snapshot): Mention {
  const state = podState(pod, cluster);
  const detail = [pod.nodeName && `on ${pod.nodeName}`, state].filter(Boolean).join(", ");
  return {
    object: pod,
    addresses: podAddresses(pod),
    role: pod.hostNetwork ? "hostNetwork" : "pod IP",
    detail,
    state: state ?? "",
    since: pod.hostNetwork ? undefined : "sandbox",
  };
}

/** Undefined for a pod that is simply running. */
function podState(pod: Pod, cluster: Snapshot): string | undefined {
  if (isFinished(pod)) return pod.phase;
  return whyPodIsNotLive(pod, cluster) ?? (pod.hasRunningContainer ? undefined : "not running");
}

export function nodeMentions(cluster: Snapshot): Mention[] {
  return cluster
    .all(Node)
    .flatMap((node) =>
      node.addresses
        .filter(isIPType)
        .map((address) => ({ object: node, addresses: [address], role: address.type, detail: whyNodeIsNotLive(node) })),
    );
}

export function serviceMentions(cluster: Snapshot): Mention[] {
  return cluster.all(Service).flatMap((object) => [
    { object, addresses: serviceAddresses(object), role: "ClusterIP", since: "creation" },
    { object, addresses: object.externalIPs, role: "external IP" },
    { object, addresses: object.ingressIPs, role: "load balancer" },
  ]);
}

export function allocationMentions(cluster: Snapshot, namespace: string | undefined): Mention[] {
  return cluster
    .all(IPAddress)
    .filter((record) => namespace === undefined || parentService(record)?.namespace === namespace)
    .map((object) => ({
      object,
      addresses: [object.address],
      role: "allocation",
      since: "creation",
      detail: object.parent && `for ${qualifiedName(object.parent)}`,
    }));
}

export function endpointMentions(cluster: Snapshot): Mention[] {
  return cluster.all(EndpointSlice).flatMap((slice) => {
    const endpointPorts = slice.ports?.map(({ number }) => number);
    return slice.endpoints.map(({ address, isReady, podName }) => ({
      object:
        slice.serviceName === undefined
          ? slice
          : { kind: "Service" as const, namespace: slice.namespace, name: slice.serviceName },
      addresses: [address],
      role: isReady ? "ready" : "not ready",
      detail: podName && `for pod ${podName}`,
      since: "never",
      endpointPorts,
    }));
  });
}
