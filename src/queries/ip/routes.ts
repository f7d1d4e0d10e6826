// The Ingresses and Gateways whose statuses give an address.
import { toAddress } from "../../address/ip.ts";
import type { ObjectRef } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Gap, isCluster, isReadFailure, type Listing, type Source } from "../../model/source.ts";
import type { Resource } from "../../resources/resource.ts";
import { Gateway } from "../../resources/routes/gateway.ts";
import { Ingress } from "../../resources/routes/ingress.ts";
import type { Route } from "../../resources/routes/route.ts";
import { unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import type { Mention } from "./mentions.ts";
import type { PortUse } from "./types.ts";

const KINDS: readonly Resource<Route>[] = [Ingress, Gateway];

const INGRESS_PORTS: readonly PortUse[] = [
  { port: 80, protocol: "TCP" },
  { port: 443, protocol: "TCP" },
];

export function isIngressOrGateway({ kind }: ObjectRef): boolean {
  return kind === Ingress.kind || kind === Gateway.kind;
}

/** For a user who may not read all namespaces, it falls back to the namespace of the kubeconfig's context. */
export async function readRoutes(source: Source, namespace: string | undefined): Promise<Listing[]> {
  const read = async (resource: Resource): Promise<Listing[]> => {
    const listing = await source.read({ resource, namespace });
    const fallsBack = isCluster(source) && namespace === undefined && listing.gap?.code === "forbidden";
    return fallsBack ? [listing, await source.read({ resource, namespace: source.namespace })] : [listing];
  };
  return (await Promise.all(KINDS.map(read))).flat();
}

/** The lists that were forbidden or failed, and the objects that were malformed. */
export function unreadRoutes(listings: readonly Listing[], { omissions = [] }: Source): Gap[] {
  const ofLists = KINDS.flatMap((kind) => listings.find(({ resource }) => resource === kind)?.gap ?? []);
  const ofObjects = omissions.filter(({ resource }) => KINDS.some((kind) => kind === resource));
  return [...ofLists, ...ofObjects].filter(isReadFailure);
}

export function routeMentions(cluster: Snapshot): Mention[] {
  return KINDS.flatMap((kind) => cluster.all(kind)).map((object) => ({
    object,
    addresses: unique(object.addresses).map(toAddress),
    role: "status address",
    detail: object.hosts.length > 0 ? `for ${listed(unique(object.hosts))}` : undefined,
  }));
}

/** The ports at which an Ingress or a Gateway takes requests. Any other object has none. */
export function routePorts({ kind, name, namespace }: ObjectRef, cluster: Snapshot): readonly PortUse[] {
  if (kind === Ingress.kind) return INGRESS_PORTS;
  const listeners = kind === Gateway.kind ? (cluster.get(Gateway, name, namespace)?.listeners ?? []) : [];
  return listeners.map(({ port = 0, protocol, name }) => ({
    port,
    protocol: protocol === "UDP" ? "UDP" : "TCP",
    name,
  }));
}
