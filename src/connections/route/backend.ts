// Finds the Service and the ports that a route's backend names, or says why there are none.
import { kubectl } from "../../advice/kubectl.ts";
import { oncePerSnapshot } from "../../facts/fact.ts";
import { attachmentsOf, currently, hasListeners, isGatewayRoute } from "../../facts/routes/attachment.ts";
import { servicesByName, servicesByNamespace } from "../../facts/services/by-name.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Gap, isReadFailure } from "../../model/source.ts";
import { isExternalName } from "../../replay/apiserver/service-families.ts";
import { isGranted } from "../../replay/routes/gateway.ts";
import type { PortMeaning } from "../../replay/routes/model.ts";
import { Service, type ServicePort } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import type { Resource } from "../../resources/resource.ts";
import { GATEWAY_GROUP, ReferenceGrant } from "../../resources/routes/gateway.ts";
import { type BackendRef, isServiceRef, type Route } from "../../resources/routes/route.ts";
import { indexBy } from "../../util/collections.ts";
import { nearestWord } from "../../util/nearest-word.ts";
import { listed, quoted } from "../../util/words.ts";
import { blocks, type Fault, type FaultWording, undecided, type Unknown } from "../fault.ts";
import { objectNames } from "../object-names.ts";
import { targetNumbers } from "../service/dialled-port.ts";

export interface Resolved {
  readonly service: Service;
  /** Empty for an ExternalName Service, whose port is dialled as the route names it. */
  readonly ports: readonly ServicePort[];
}

/** Why an object that was not read may exist. Plain files are no reason: a fault then says what it rests on. */
export function whyUnread(kind: Resource, namespace: string | undefined, cluster: Snapshot): Gap | undefined {
  const gap = cluster.gap(kind, namespace);
  if (!gap || gap.code === "not-applicable") return undefined;
  return isReadFailure(gap) || !cluster.mayLackSome(kind) ? gap : undefined;
}

const grantsByNamespace = oncePerSnapshot((cluster) =>
  indexBy(cluster.all(ReferenceGrant), ({ namespace }) => [namespace]),
);

export function grantsIn(namespace: string, cluster: Snapshot): readonly ReferenceGrant[] {
  return grantsByNamespace(cluster).get(namespace) ?? [];
}

/** `lead` is followed by the target, as in "HTTPRoute shop/web leads to". */
export function missingGrant(
  from: { readonly kind: string; readonly namespace: string },
  to: Omit<BackendRef, "weight">,
  lead: string,
  cluster: Snapshot,
): Fault | Unknown {
  const { group, kind, namespace, name } = to;
  const target = `${kind} ${qualifiedName(to)}`;
  const unread = whyUnread(ReferenceGrant, namespace, cluster);
  if (unread) return undecided("backends", `it is unknown whether a ReferenceGrant allows ${target}: ${unread.reason}`);
  return blocks("backends", {
    because: `${lead} ${target}, and no ReferenceGrant in namespace ${namespace} allows that`,
    remedy: `If the owner of namespace ${namespace} agrees, apply this ReferenceGrant.`,
    manifest: {
      apiVersion: `${GATEWAY_GROUP}/v1beta1`,
      kind: ReferenceGrant.kind,
      metadata: { namespace, name: `${from.namespace}-to-${name}` },
      spec: {
        from: [{ group: GATEWAY_GROUP, kind: from.kind, namespace: from.namespace }],
        to: [{ group, kind, name }],
      },
    },
    restsOn: { absenceOf: ReferenceGrant, what: `a ReferenceGrant for ${target}` },
  });
}

/** Kinds that some controllers take as backends. */
const OF_CONTROLLERS =
  /(^|\.)(x-k8s\.io|k8s\.io|envoyproxy\.io|traefik\.io|istio\.io|kgateway\.dev|agentgateway\.dev|solo\.io|gke\.io|linkerd\.io)$/;

export function resolveBackend(
  route: Route,
  backend: BackendRef,
  handling: PortMeaning,
  cluster: Snapshot,
): Resolved | Fault | Unknown {
  const found = lookUp(route, backend, handling, cluster);
  return "effect" in found && found.effect === "blocks"
    ? { kubectl: [kubectl("edit", route)], ...found, rule: "route-backend-missing" }
    : found;
}

function lookUp(
  route: Route,
  backend: BackendRef,
  handling: PortMeaning,
  cluster: Snapshot,
): Resolved | Fault | Unknown {
  const { namespace, name } = backend;
  const lead = (): string => `${objectNames([route])} leads to`;
  const attachments = isGatewayRoute(route) ? attachmentsOf(route, cluster) : undefined;
  const isVouchedFor = attachments?.some(({ conditions }) => currently(conditions, "ResolvedRefs", "True")) ?? true;
  if (!isServiceRef(backend)) return otherKind(lead(), backend, isVouchedFor);

  // A mesh needs no grant, and the status knows of a grant that files lack.
  const needsGrant = namespace !== route.namespace && attachments?.some(({ parent }) => hasListeners(parent));
  const trustsStatus = isVouchedFor && !cluster.provesAbsence(ReferenceGrant, namespace);
  if (needsGrant && !trustsStatus && !isGranted(route, backend, grantsIn(namespace, cluster))) {
    return missingGrant(route, backend, lead(), cluster);
  }
  const service = cluster.get(Service, name, namespace);
  if (!service) return missingService(lead(), backend, cluster);
  if (isExternalName(service)) return { service, ports: [] };
  const ports = portsNamed(service, backend, handling, route.kind === "UDPRoute" ? "UDP" : "TCP", cluster);
  if (handling.dials === "node port" && ports.length > 0 && service.nodePorts.length === 0) {
    const because = `${lead()} Service ${qualifiedName(service)}, which has no node port for the load balancer to dial`;
    const remedy = "Give the Service the type NodePort, or set the Ingress's target-type to ip.";
    return blocks("backends", { because, remedy });
  }
  if (ports.length > 0) return { service, ports };
  if (service.ports.length === 0)
    return undecided("backends", `the input shows no port of Service ${qualifiedName(service)}`);
  return blocks("backends", missingPort(lead(), service, backend, handling, cluster));
}

function otherKind(lead: string, backend: BackendRef, isVouchedFor: boolean): Fault | Unknown {
  const target = `${backend.kind} ${quoted(qualifiedName(backend))}`;
  if (isVouchedFor || OF_CONTROLLERS.test(backend.group))
    return undecided("backends", `${lead} ${target}, which is no Service and is not followed`);
  return blocks("backends", {
    because: `${lead} ${target} of the group ${quoted(backend.group)}, which is no kind of backend`,
    remedy: "Correct the backend's group and kind. A Service needs neither.",
    isInferred: true,
  });
}

function missingService(lead: string, backend: BackendRef, cluster: Snapshot): Fault | Unknown {
  const { namespace, name } = backend;
  const target = `Service ${qualifiedName(backend)}`;
  const unread = whyUnread(Service, namespace, cluster);
  if (unread) return undecided("backends", `${lead} ${target}, but ${unread.reason}`);
  const near = nearestWord(
    name,
    (servicesByNamespace(cluster).get(namespace) ?? []).map((each) => each.name),
  );
  const elsewhere = servicesByName(cluster).get(name)?.[0];
  const hint = elsewhere ? ` Namespace ${elsewhere.namespace} has one of that name.` : "";
  return blocks("backends", {
    because: `${lead} ${target}, which does not exist`,
    remedy:
      near === undefined
        ? `Create that Service, or correct the backend's name.${hint}`
        : `If Service ${near} is meant, correct the backend's name.`,
    restsOn: { absenceOf: Service, what: `${target}, to which a route leads` },
  });
}

function portsNamed(
  service: Service,
  { port: wanted }: BackendRef,
  handling: PortMeaning,
  protocol: string,
  cluster: Snapshot,
): ServicePort[] {
  const all = service.ports.filter((port) => port.protocol === protocol);
  const isTarget = (port: ServicePort): boolean =>
    typeof wanted === "string" ? port.targetName === wanted : targetNumbers(service, port, cluster).includes(wanted);
  if (handling.port === "of endpoints") {
    // The number of a named target port shows only in the endpoints, so it cannot be ruled out while there are none.
    const mayBeTarget = (port: ServicePort): boolean =>
      isTarget(port) || targetNumbers(service, port, cluster).length === 0;
    return all.filter(
      (port) => wanted === undefined || (typeof wanted === "string" ? port.name === wanted : mayBeTarget(port)),
    );
  }
  const own = all.filter(({ name, port }) => name === wanted || port === wanted);
  return own.length > 0 || handling.port === "of Service" ? own : all.filter(isTarget).slice(0, 1);
}

function missingPort(
  lead: string,
  service: Service,
  { port: wanted }: BackendRef,
  handling: PortMeaning,
  cluster: Snapshot,
): FaultWording {
  const isOfEndpoints = handling.port === "of endpoints";
  const asked = wanted === undefined ? "no port" : `port ${typeof wanted === "string" ? quoted(wanted) : wanted}`;
  const numberOf = (port: ServicePort): string =>
    String(isOfEndpoints ? (port.targetName ?? port.targetNumber ?? port.port) : port.port);
  const own = service.ports.map(
    (port) =>
      `${port.name ? `${port.name}=` : ""}${numberOf(port)}${port.protocol === "TCP" ? "" : `/${port.protocol}`}`,
  );
  const mixedUp = service.ports.find((port) =>
    isOfEndpoints
      ? port.port === wanted
      : port.targetName === wanted || targetNumbers(service, port, cluster).some((each) => each === wanted),
  );
  const meant = mixedUp ?? (service.ports.length === 1 ? service.ports[0] : undefined);
  const slip = isOfEndpoints
    ? "A Route names the pods' port, and not the Service's. "
    : "A route names the Service's port, and not the pods'. ";
  const value = meant && (isOfEndpoints && meant.name ? meant.name : numberOf(meant));
  return {
    because: `${lead} ${asked} of Service ${qualifiedName(service)}, ${isOfEndpoints ? "whose endpoints have" : "which has"} only ${listed(own)}`,
    remedy: `${mixedUp ? slip : ""}Set the backend's port to ${value ?? "one of those"}.`,
  };
}
