import { isPending, tellingEvent } from "../facts/load-balancers/pending.ts";
import { isAboutAnnouncing } from "../facts/networks/metallb/announcing.ts";
import { isAuthoritative, podCIDRAuthority } from "../facts/nodes/pod-cidr-authority.ts";
import { newestNodeEvent, podProgress, serviceEvents, showsNoSandbox } from "../facts/pods/events.ts";
import { isLivePod } from "../facts/pods/liveness.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Query } from "../model/source.ts";
import { Event } from "../resources/core/event.ts";
import { hasPodCIDR, Node } from "../resources/core/node.ts";
import { Pod } from "../resources/core/pod.ts";
import { Service } from "../resources/core/service.ts";
import { MetalLBPool } from "../resources/metallb/pools.ts";
import type { Named } from "../resources/reference.ts";
import { unique } from "../util/collections.ts";
import { fieldIs } from "../util/selectors.ts";
import { listInput, MAX_NARROW_READS } from "./input.ts";
import { allNodes } from "./nodes.ts";
import { servicesOfAllNamespaces } from "./services.ts";

/** Asks for each object's events while the objects are few, then for their namespaces', and then for all. */
export function eventsAbout(kind: string, objects: readonly Named[]): Query[] {
  const query = { resource: Event, fieldSelector: `involvedObject.kind=${kind}` };
  if (objects.length <= MAX_NARROW_READS) {
    return objects.map(({ namespace, name }) => ({
      ...query,
      namespace,
      fieldSelector: `${query.fieldSelector},${fieldIs("involvedObject.name", name)}`,
    }));
  }
  const namespaces = unique(objects.map(({ namespace }) => namespace));
  return namespaces.length <= MAX_NARROW_READS ? namespaces.map((namespace) => ({ ...query, namespace })) : [query];
}

export const podEvents = listInput({
  description: "events of pods without a sandbox",
  resource: Event,
  after: [allNodes],
  queries({ cluster, subjects }) {
    const pods = subjects(Pod).filter((pod) => showsNoSandbox(pod) && isLivePod(pod, cluster));
    return eventsAbout(Pod.kind, pods);
  },
  keeps: (cluster) =>
    cluster
      .all(Pod)
      .filter(showsNoSandbox)
      .flatMap((pod) => podProgress(pod, cluster)?.event ?? []),
});

export const pendingServiceEvents = listInput({
  description: "events of load balancers without an address",
  resource: Event,
  after: [servicesOfAllNamespaces],
  queries: ({ subjects }) => eventsAbout(Service.kind, subjects(Service).filter(isPending)),
  keeps: (cluster) =>
    cluster
      .all(Service)
      .filter(isPending)
      .flatMap((service) => tellingEvent(service, cluster) ?? []),
});

/** Files do not show whether MetalLB's advertisements were saved, but these events do. A cluster shows them itself. */
export const announcementEvents = listInput({
  description: "MetalLB's events in files",
  resource: Event,
  queries: () => [],
  keeps: (cluster) =>
    cluster.holdsAny(MetalLBPool)
      ? cluster.all(Service).flatMap((service) => serviceEvents(service, cluster).filter(isAboutAnnouncing))
      : [],
});

export const nodeEvents = listInput({
  description: "events of nodes without a podCIDR or route",
  resource: Event,
  after: [allNodes],
  queries({ cluster, subjects }) {
    if (!subjects(Node).some((node) => mayLackNetwork(node, cluster))) return [];
    // The events of objects without a namespace are kept in "default".
    return [{ resource: Event, namespace: "default", fieldSelector: "involvedObject.kind=Node" }];
  },
  keeps: (cluster) =>
    cluster
      .all(Node)
      .flatMap((node) => [newestNodeEvent(node, "podCIDR", cluster), newestNodeEvent(node, "route", cluster)])
      .filter((event) => event !== undefined),
});

function mayLackNetwork(node: Node, cluster: Snapshot): boolean {
  if (node.networkUnavailable?.status === "True") return true;
  if (hasPodCIDR(node) || node.isVirtual) return false;
  const authority = podCIDRAuthority(node, cluster);
  return isAuthoritative(authority) || authority.code === "unknown-fact";
}
