import { kubeletMinor } from "../../model/release.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { namedPortOn, SLICES_READ_SIDECARS_FROM } from "../../replay/controllers/endpoints.ts";
import { ENDPOINTS_READ_SIDECARS_FROM } from "../../replay/controllers/legacy-endpoints.ts";
import type { EndpointSlice } from "../../resources/core/endpoint-slice.ts";
import { Node } from "../../resources/core/node.ts";
import { Pod } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { serverReleases } from "../control-plane.ts";
import { type Evidenced, oncePerSnapshot } from "../fact.ts";
import { whyNodeIsNotLive } from "../pods/liveness.ts";
import { isMirrored, slicesOf } from "./slices.ts";

/** Whether a controller finds a named target port on a sidecar. */
export interface SidecarSupport extends Evidenced {
  readonly isRead: boolean;
}

/** By Kubernetes' skew policy, a kubelet is never ahead of the control plane, and at most this many releases behind. */
const MAX_KUBELET_LAG = 3;

export const sidecarPortsInSlices = oncePerSnapshot(
  (cluster): SidecarSupport | undefined =>
    fromServers(SLICES_READ_SIDECARS_FROM, cluster) ??
    fromSlices(cluster) ??
    fromKubelets(SLICES_READ_SIDECARS_FROM, cluster),
);

export const sidecarPortsInEndpoints = oncePerSnapshot(
  (cluster): SidecarSupport | undefined =>
    fromServers(ENDPOINTS_READ_SIDECARS_FROM, cluster) ?? fromKubelets(ENDPOINTS_READ_SIDECARS_FROM, cluster),
);

/** Where it is unknown, a sidecar's port is taken to work, so that a healthy cluster raises no alarm. */
export function mayServeFromSidecars(cluster: Snapshot): boolean {
  return sidecarPortsInSlices(cluster)?.isRead ?? true;
}

/** During an upgrade the servers differ, and any of their controller managers may be the leader. */
function fromServers(firstMinor: number, cluster: Snapshot): SidecarSupport | undefined {
  const [first, ...others] = serverReleases(cluster).map(({ minor, certainty, source }) => ({
    isRead: minor >= firstMinor,
    certainty,
    source,
  }));
  return others.every(({ isRead }) => isRead === first?.isRead) ? first : undefined;
}

/** Files seldom give the release, but the slices show what the controller did. */
function fromSlices(cluster: Snapshot): SidecarSupport | undefined {
  const signs = cluster.all(Service).flatMap((service) => {
    const slices = slicesOf(service, cluster).filter((slice) => !isMirrored(slice));
    return slices.flatMap((slice) => signsIn(slice, service, cluster));
  });
  return signs.find(({ isRead }) => isRead) ?? signs[0];
}

function signsIn(slice: EndpointSlice, service: Service, cluster: Snapshot): SidecarSupport[] {
  // All pods of one slice have the same ports.
  const podName = slice.endpoints[0]?.podName;
  const pod = podName === undefined ? undefined : cluster.get(Pod, podName, slice.namespace);
  const { ports } = slice;
  if (!pod || !ports) return [];
  return service.ports.flatMap((port) => {
    const named = namedPortOn(pod, port);
    if (!named?.isOfSidecar) return [];
    const isRead = ports.some(({ number }) => number === named.number);
    const source = `EndpointSlice ${slice.name} lists pod ${pod.name} ${isRead ? "with" : "without"} its sidecar's port`;
    return { isRead, certainty: "inferred", source };
  });
}

function fromKubelets(firstMinor: number, cluster: Snapshot): SidecarSupport | undefined {
  const nodes = cluster.all(Node).filter((node) => !whyNodeIsNotLive(node) && Number.isFinite(kubeletMinor(node)));
  const recent = nodes.find((node) => kubeletMinor(node) >= firstMinor);
  const node = recent ?? nodes.find((each) => kubeletMinor(each) + MAX_KUBELET_LAG < firstMinor);
  if (!node) return undefined;
  const source = `the kubelet of node ${node.name} is 1.${kubeletMinor(node)}`;
  return { isRead: node === recent, certainty: "inferred", source };
}
