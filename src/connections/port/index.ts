// The hop `port`: whether a backend takes connections at the port that they are sent to.
import { sidecarPortsInSlices } from "../../facts/services/sidecar-ports.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isOnlyOnSidecar } from "../../replay/controllers/endpoints.ts";
import type { Delivery, HopCheck } from "../connection.ts";
import { undecided, type Unknown } from "../fault.ts";
import { foreignBackendAt, undeclaredPortAt } from "./declared-ports.ts";
import { closedPortAt } from "./listening.ts";
import { loopbackPortAt } from "./loopback.ts";

export const PORT_CHECKS: readonly HopCheck[] = [
  sidecarPort,
  closedPortAt,
  foreignBackendAt,
  loopbackPortAt,
  undeclaredPortAt,
];

/** Without EndpointSlices, only the release shows whether the controller finds a port's name on a sidecar. */
function sidecarPort(
  { forwarding: { port, isReplayed }, target: { pod } }: Delivery,
  cluster: Snapshot,
): Unknown | undefined {
  const isInDoubt = isReplayed && pod && port && isOnlyOnSidecar(pod, port) && !sidecarPortsInSlices(cluster);
  if (!isInDoubt) return undefined;
  return undecided(
    "target-ports",
    "only a sidecar names its target port, which works from Kubernetes 1.33, and the release is unknown; pass --server-version",
  );
}
