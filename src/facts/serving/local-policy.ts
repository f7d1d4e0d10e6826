import type { Snapshot } from "../../model/snapshot.ts";
import { isReadyMachine, Node } from "../../resources/core/node.ts";
import { oncePerSnapshot } from "../fact.ts";
import type { PortRoute } from "./routes.ts";

/** The nodes on which clients can run. */
export const readyNodes = oncePerSnapshot((cluster) => cluster.all(Node).filter(isReadyMachine));

/** The Ready nodes that have no backend of their own on some route. A route without any backend is another fault. */
export function nodesWithoutBackend(routes: readonly PortRoute[], cluster: Snapshot): Node[] {
  const nodeSets = routes
    .filter(({ targets }) => targets.length > 0)
    .map(({ targets }) => new Set(targets.map(({ nodeName }) => nodeName)));
  return readyNodes(cluster).filter(({ name }) => nodeSets.some((withBackend) => !withBackend.has(name)));
}
