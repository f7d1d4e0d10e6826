// To which listeners the routes of the Gateway API attach. A current status decides that, and otherwise the replay does.
import type { Snapshot } from "../../model/snapshot.ts";
import { allowsKind, allowsNamespace, sharedHosts, type Socket } from "../../replay/routes/gateway.ts";
import type { Maybe } from "../../replay/routes/match.ts";
import { Namespace } from "../../resources/core/namespace.ts";
import { compareAge, qualifiedName } from "../../resources/reference.ts";
import { GATEWAY_ROUTES, type GatewayRoute, type ParentRef } from "../../resources/routes/gateway-route.ts";
import {
  type AllowedNamespaces,
  Gateway,
  GATEWAY_GROUP,
  GatewayClass,
  ListenerSet,
} from "../../resources/routes/gateway.ts";
import type { StatusCondition } from "../../resources/routes/route.ts";
import { flatMap, indexBy, unique } from "../../util/collections.ts";
import { lastingPart, oncePerObject, oncePerSnapshot } from "../fact.ts";
import { namespaceLabels } from "../networks/selectors.ts";
import { TRAEFIK_OF_GATEWAYS } from "./controllers.ts";

export function conditionIn(conditions: readonly StatusCondition[], type: string): StatusCondition | undefined {
  return conditions.find((each) => each.type === type);
}

/** The condition, if it is about the object as it is now and has this status. */
export function currently(
  conditions: readonly StatusCondition[],
  type: string,
  status: "True" | "False",
): StatusCondition | undefined {
  const found = conditionIn(conditions, type);
  return found?.status === status && !found.isStale ? found : undefined;
}

/** Why the replay attaches a route to no listener of a parent. */
export type Refusal = "no parent" | "no listener" | "kind" | "namespace" | "hostname";

export interface Attachment {
  readonly parent: ParentRef;
  /** The listeners that the reference names. */
  readonly named: readonly Socket[];
  /** Those to which the route attaches. */
  readonly sockets: readonly Socket[];
  readonly refusal?: Refusal;
  /** Set if that depends on labels of a namespace that was not read. */
  readonly isUnsure: boolean;
  /** What the controller has written for this parent. */
  readonly conditions: readonly StatusCondition[];
}

function allows(allowed: AllowedNamespaces, namespace: string, own: string, cluster: Snapshot): Maybe {
  return allowsNamespace(
    allowed,
    namespace === own,
    allowed.from === "Selector" ? namespaceLabels(namespace, cluster) : undefined,
  );
}

/** The listeners of every Gateway, and then those of its ListenerSets, oldest first. They have no routes yet. */
const socketsByOwner = oncePerSnapshot((cluster) => {
  const socketsOf = (owner: Gateway | ListenerSet, gateway: Gateway): Socket[] =>
    owner.listeners.map((listener) => ({ listener, owner, gateway, routes: [] }));
  const ofSets = cluster
    .all(ListenerSet)
    .sort(compareAge)
    .flatMap((set) => {
      const gateway = cluster.get(Gateway, set.gateway.name, set.gateway.namespace);
      return gateway && allows(gateway.listenerSetsFrom, set.namespace, gateway.namespace, cluster)
        ? socketsOf(set, gateway)
        : [];
    });
  const all = [...flatMap(cluster.all(Gateway), (gateway) => socketsOf(gateway, gateway)), ...ofSets];
  return indexBy(all, ({ owner }) => [`${owner.kind} ${qualifiedName(owner)}`]);
});

/** A parent of another kind, such as a mesh's Service, is judged only by its status. */
export function hasListeners({ group, kind }: ParentRef): boolean {
  return group === GATEWAY_GROUP && (kind === Gateway.kind || kind === ListenerSet.kind);
}

function isSameParent(a: ParentRef, b: ParentRef): boolean {
  return (
    a.kind === b.kind &&
    a.namespace === b.namespace &&
    a.name === b.name &&
    a.sectionName === b.sectionName &&
    a.port === b.port
  );
}

/** Whether the labels of namespaces have a say in what attaches. */
export function selectsNamespaces(cluster: Snapshot): boolean {
  const gateways = cluster.all(Gateway);
  const listeners = [...gateways, ...cluster.all(ListenerSet)].flatMap((owner) => owner.listeners);
  const allowed = [...listeners.map(({ namespaces }) => namespaces), ...gateways.map((each) => each.listenerSetsFrom)];
  return allowed.some(({ from }) => from === "Selector");
}

const gatewayObjects = lastingPart((cluster) => [
  ...[GatewayClass, Gateway, ListenerSet, ...GATEWAY_ROUTES],
  ...(selectsNamespaces(cluster) ? [Namespace] : []),
]);

export function attachmentsOf(route: GatewayRoute, cluster: Snapshot): readonly Attachment[] {
  return attachmentsIn(route, gatewayObjects(cluster));
}

const attachmentsIn = oncePerObject((route: GatewayRoute, cluster): Attachment[] =>
  route.parents.map((parent) => {
    const written = route.statuses
      .filter((status) => isSameParent(status.parent, parent))
      .map(({ conditions }) => conditions);
    // A controller can write an entry for each listener, and one that accepts the route is enough.
    const conditions = written.find((each) => currently(each, "Accepted", "True")) ?? written[0] ?? [];
    if (!hasListeners(parent)) return { parent, named: [], sockets: [], isUnsure: false, conditions };
    const { named, sockets, refusal, isUnsure } = replay(route, parent, cluster);
    const replayed = { parent, named, sockets, refusal, isUnsure, conditions };
    if (currently(conditions, "Accepted", "False")) return { ...replayed, sockets: [], isUnsure: false };
    if (!currently(conditions, "Accepted", "True") || (!refusal && !isUnsure)) return replayed;
    // A status outlives a parent that has been deleted, but it knows the labels of the namespace.
    const isOverruled = replayed.refusal === "namespace" || replayed.refusal === "kind";
    return { ...replayed, isUnsure: false, ...(isOverruled && { sockets: replayed.named, refusal: undefined }) };
  }),
);

/** Traefik holds each reference against the listeners of all of its Gateways that the route names. */
function socketsFor(route: GatewayRoute, parent: ParentRef, cluster: Snapshot): readonly Socket[] {
  const socketsOfParent = (each: ParentRef): readonly Socket[] =>
    socketsByOwner(cluster).get(`${each.kind} ${qualifiedName(each)}`) ?? [];
  const isOfTraefik = ({ gateway }: Socket): boolean =>
    cluster.get(GatewayClass, gateway.className)?.controller === TRAEFIK_OF_GATEWAYS;
  const pooled = route.parents.length > 1 ? unique(flatMap(route.parents, socketsOfParent)).filter(isOfTraefik) : [];
  const own = socketsOfParent(parent);
  return pooled.length > 0 && own.every(isOfTraefik) ? unique([...own, ...pooled]) : own;
}

function replay(route: GatewayRoute, parent: ParentRef, cluster: Snapshot): Omit<Attachment, "parent" | "conditions"> {
  const all = socketsFor(route, parent, cluster);
  const { sectionName, port } = parent;
  const named = all.filter(
    ({ listener }) => listener.name === (sectionName ?? listener.name) && listener.port === (port ?? listener.port),
  );
  const ofKind = named.filter(({ listener }) => allowsKind(listener, route.kind));
  const allowsRoute = ({ listener, owner }: Socket): Maybe =>
    allows(listener.namespaces, route.namespace, owner.namespace, cluster);
  const allowing = ofKind.filter(allowsRoute);
  const sockets = allowing.filter(({ listener }) => sharedHosts(route, listener).length > 0);
  const stages: [Refusal, readonly Socket[]][] = [
    ["no parent", all],
    ["no listener", named],
    ["kind", ofKind],
    ["namespace", allowing],
    ["hostname", sockets],
  ];
  const refusal = stages.find(([, left]) => left.length === 0)?.[0];
  return { named, sockets, refusal, isUnsure: sockets.some((socket) => allowsRoute(socket) === "maybe") };
}

const socketsByGateway = oncePerSnapshot((cluster) => {
  for (const route of flatMap(GATEWAY_ROUTES, (kind) => cluster.all(kind)).sort(compareAge)) {
    for (const { sockets, isUnsure } of attachmentsIn(route, cluster)) {
      const doubt = isUnsure
        ? `the labels of namespace ${route.namespace} decide whether the listener allows its routes, and are unread`
        : undefined;
      for (const { routes } of sockets) if (routes.at(-1)?.route !== route) routes.push({ route, doubt });
    }
  }
  return indexBy([...socketsByOwner(cluster).values()].flat(), ({ gateway }) => [qualifiedName(gateway)]);
});

/** The listeners of a Gateway, with their routes. */
export function socketsOf(gateway: Gateway, cluster: Snapshot): readonly Socket[] {
  return socketsByGateway(gatewayObjects(cluster)).get(qualifiedName(gateway)) ?? [];
}

export function isGatewayRoute(object: { readonly kind: string; readonly group?: string }): object is GatewayRoute {
  return object.group === GATEWAY_GROUP && GATEWAY_ROUTES.some(({ kind }) => kind === object.kind);
}
