import type { Address } from "../address/ip.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Gap } from "../model/source.ts";
import { parentService } from "../replay/apiserver/service-allocation.ts";
import { IPAddress } from "../resources/core/ip-address.ts";
import { Node } from "../resources/core/node.ts";
import { Pod } from "../resources/core/pod.ts";
import { Service } from "../resources/core/service.ts";
import { isRedacted } from "../resources/redacted.ts";
import { isOfResource, type SlimObject } from "../resources/resource.ts";
import { oncePerObject, oncePerSnapshot } from "./fact.ts";
import { nodeOf } from "./pods/liveness.ts";
import { managedOfferLists } from "./services/offers.ts";
import { type LabelGroup, type Selection, selectionOf } from "./services/selection.ts";

export const REDACTED: Gap = { code: "not-in-input", reason: "the input has redacted addresses" };

/**
 * The values that a support bundle may have hidden. For a pod, a node's values are those of the pod's node. For a
 * Service, "pod IPs" are those of the pods that it selects.
 */
export type Redactable = keyof typeof TESTS;

const anyHidden = (...values: (Pick<Address, "text"> | undefined)[]): boolean =>
  values.some((value) => isRedacted(value?.text));

function hasHiddenIP(pod: Pod): boolean {
  return isRedacted(pod.podIP?.text) || pod.podIPs.some(({ text }) => isRedacted(text));
}

const groupHidesIPs = oncePerObject((group: LabelGroup) => group.pods.some(hasHiddenIP));
const selectionHidesIPs = oncePerObject((selection: Selection, cluster) =>
  selection.some((group) => groupHidesIPs(group, cluster)),
);

function hidesPodIPs(object: SlimObject, cluster: Snapshot): boolean {
  if (isOfResource(object, Pod)) return hasHiddenIP(object);
  return isOfResource(object, Service) && selectionHidesIPs(selectionOf(object, cluster), cluster);
}

function ofNode(isHidden: (node: Node) => boolean): (object: SlimObject, cluster: Snapshot) => boolean {
  return (object, cluster) => {
    const node = isOfResource(object, Pod) ? nodeOf(object, cluster) : object;
    // Nodes whose names are hidden cannot be told apart.
    return node !== undefined && isOfResource(node, Node) && (isRedacted(node.name) || isHidden(node));
  };
}

function serviceOf(object: SlimObject, cluster: Snapshot): Service | undefined {
  const parent = isOfResource(object, IPAddress) ? parentService(object) : undefined;
  return isOfResource(object, Service) ? object : parent && cluster.get(Service, parent.name, parent.namespace);
}

const hasHiddenRecords = oncePerSnapshot((cluster) => cluster.all(IPAddress).some(({ name }) => isRedacted(name)));

const TESTS = {
  "pod IPs": hidesPodIPs,
  "host IPs": (object) => isOfResource(object, Pod) && anyHidden(object.hostIP, ...object.hostIPs),
  bandwidth: (object) => isOfResource(object, Pod) && anyHidden(...object.bandwidth),
  "node addresses": ofNode(({ addresses }) => anyHidden(...addresses.filter(({ type }) => type.endsWith("IP")))),
  "node IP": ofNode(({ providedNodeIP, k3s }) => [providedNodeIP, k3s?.nodeIP, k3s?.kubeletNodeIP].some(isRedacted)),
  podCIDRs: ofNode(({ podCIDR, podCIDRs }) => anyHidden(podCIDR, ...podCIDRs)),
  ClusterIPs: (object, cluster) => {
    const service = serviceOf(object, cluster);
    return anyHidden(service?.clusterIP, ...(service?.clusterIPs ?? []));
  },
  "external IPs": (object) => isOfResource(object, Service) && anyHidden(...object.externalIPs),
  "load balancer IPs": (object) => isOfResource(object, Service) && anyHidden(...object.ingressIPs),
  allocations: (_, cluster) => hasHiddenRecords(cluster),
  endpoints: (object, cluster) =>
    isOfResource(object, Service) &&
    managedOfferLists(object, cluster).some(({ endpoints }) => endpoints.some(({ address }) => anyHidden(address))),
} satisfies Record<string, (object: SlimObject, cluster: Snapshot) => boolean>;

export function isHidden(values: readonly Redactable[], object: SlimObject, cluster: Snapshot): boolean {
  return values.some((value) => TESTS[value](object, cluster));
}
