import type { ClusterIdentity } from "../../model/contexts.ts";
import type { Listing } from "../../model/source.ts";
import { Node } from "../../resources/core/node.ts";
import { Service } from "../../resources/core/service.ts";
import { isOlder } from "../../resources/reference.ts";
import type { Target } from "../kubeconfig/target.ts";

/** What is known of a cluster before anything has been read. */
export function identityOf({ server, cluster }: Target): ClusterIdentity {
  return { address: [server.origin + server.pathname, cluster["tls-server-name"], cluster["proxy-url"]].join(" ") };
}

/** Adds what a listing shows of its cluster. */
export function withSignsIn({ resource, objects, covers }: Listing, identity: ClusterIdentity): ClusterIdentity {
  if (resource === Service) {
    const landmark = objects.find(({ namespace, name }) => namespace === "default" && name === "kubernetes");
    return { ...identity, serviceUID: landmark?.uid ?? identity.serviceUID };
  }
  if (resource !== Node || covers !== "all" || objects.length === 0) return identity;
  const oldest = objects.reduce((older, node) => (isOlder(node, older) ? node : older));
  return { ...identity, oldestNodeUID: oldest.uid };
}
