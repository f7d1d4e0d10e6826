// A service mesh takes over a pod's connections, and routes and admits them by rules that are not replayed.
import type { Pod } from "../resources/core/pod.ts";
import { undecided, type Unknown } from "./fault.ts";
import { workloadNames } from "./wording.ts";

/** By a container that the mesh adds to a pod. App Mesh and Open Service Mesh are told by their init containers. */
const MESHES = new Map([
  ["istio-proxy", "Istio"],
  ["linkerd-proxy", "Linkerd"],
  ["consul-dataplane", "Consul"],
  ["envoy-sidecar", "Consul"],
  ["kuma-sidecar", "Kuma"],
  ["proxyinit", "App Mesh"],
  ["osm-init", "Open Service Mesh"],
]);

/** The pod alone shows its mesh, so nothing has to be read for this. */
export function meshOf(pod: Pod): Unknown | undefined {
  const mesh = meshName(pod);
  if (mesh === undefined) return undefined;
  return undecided(
    "backends",
    `${mesh} carries the traffic of ${workloadNames([pod])}, and its rules are not evaluated`,
  );
}

export function meshName({ isInAmbientMesh, ports, containers }: Pod): string | undefined {
  if (isInAmbientMesh) return "Istio's ambient mesh";
  if (!ports.hasMeshProxy) return undefined;
  return containers.map(({ name }) => MESHES.get(name)).find(Boolean) ?? "a service mesh";
}
