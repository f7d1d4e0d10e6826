import type { Address } from "../address/ip.ts";
import { isRedacted, type Node, type Pod, type Service, type Subject } from "../model/objects.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Gap } from "../model/source.ts";
import { parentService } from "../replay/apiserver/service-allocation.ts";
import { selectedPods } from "./services/backends.ts";
import { oncePerSnapshot } from "./fact.ts";
import { nodeOf } from "./pods/liveness.ts";
import { slicesOf } from "./services/slices.ts";

export const REDACTED: Gap = { code: "not-in-input", reason: "the input has redacted addresses" };

/** The values that a support bundle may have hidden. A pod stands for its node too, and a Service for its pods. */
export type Redactable = keyof typeof TESTS;

const anyHidden = (...values: (Pick<Address, "text"> | undefined)[]): boolean =>
  values.some((value) => isRedacted(value?.text));

function podsOf(object: Subject, cluster: Snapshot): Pod[] {
  return object.kind === "Pod" ? [object] : object.kind === "Service" ? selectedPods(object, cluster) : [];
}

function ofNode(isHidden: (node: Node) => boolean): (object: Subject, cluster: Snapshot) => boolean {
  return (object, cluster) => {
    const node = object.kind === "Pod" ? nodeOf(object, cluster) : object;
    // Nodes whose names are hidden cannot be told apart.
    return node?.kind === "Node" && (isRedacted(node.name) || isHidden(node));
  };
}

function serviceOf(object: Subject, cluster: Snapshot): Service | undefined {
  const parent = object.kind === "IPAddress" ? parentService(object) : undefined;
  return object.kind === "Service" ? object : parent && cluster.get("Service", parent.name, parent.namespace);
}

const hasHiddenRecords = oncePerSnapshot((cluster) => cluster.all("IPAddress").some(({ name }) => isRedacted(name)));

const TESTS = {
  "pod IPs": (object, cluster) => podsOf(object, cluster).some((pod) => anyHidden(pod.podIP, ...pod.podIPs)),
  "host IPs": (object) => object.kind === "Pod" && anyHidden(object.hostIP, ...object.hostIPs),
  bandwidth: (object) => object.kind === "Pod" && anyHidden(...object.bandwidth),
  "node addresses": ofNode(({ addresses }) => anyHidden(...addresses.filter(({ type }) => type.endsWith("IP")))),
  "node IP": ofNode(({ providedNodeIP, k3s }) => [providedNodeIP, k3s?.nodeIP, k3s?.kubeletNodeIP].some(isRedacted)),
  podCIDRs: ofNode(({ podCIDR, podCIDRs }) => anyHidden(podCIDR, ...podCIDRs)),
  ClusterIPs: (object, cluster) => {
    const service = serviceOf(object, cluster);
    return anyHidden(service?.clusterIP, ...(service?.clusterIPs ?? []));
  },
  "external IPs": (object) => object.kind === "Service" && anyHidden(...object.externalIPs),
  allocations: (_, cluster) => hasHiddenRecords(cluster),
  endpoints: (object, cluster) =>
    object.kind === "Service" &&
    slicesOf(object, cluster).some(({ endpoints }) => endpoints.some(({ address }) => anyHidden(address))),
} satisfies Record<string, (object: Subject, cluster: Snapshot) => boolean>;

export function isHidden(values: readonly Redactable[], object: Subject, cluster: Snapshot): boolean {
  return values.some((value) => TESTS[value](object, cluster));
}
