// Who serves an Ingress, a Gateway or a route, and what its controller has written of it.
import { texts } from "../../address/ip.ts";
import { asFarAsProven, type Fault, type Unknown } from "../../connections/fault.ts";
import { objectNames } from "../../connections/object-names.ts";
import { whyRoutesMayBeUnread } from "../../connections/route/unread.ts";
import { whyListenerFails, whyUnattached, whyUnserved } from "../../connections/route/unserved.ts";
import { conditionText, staleRemark } from "../../connections/route/wording.ts";
import { workloadNames } from "../../connections/wording.ts";
import {
  type Attachment,
  attachmentsOf,
  hasListeners,
  isGatewayRoute,
  socketsOf,
} from "../../facts/routes/attachment.ts";
import { claimsOn } from "../../facts/routes/controllers.ts";
import { entriesServing, type Entry, runsInCloud } from "../../facts/routes/entries.ts";
import { routeDetails } from "../../inputs/details.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isReadFailure } from "../../model/source.ts";
import { clusterIPs } from "../../replay/apiserver/service-families.ts";
import type { Socket } from "../../replay/routes/gateway.ts";
import { Pod, podAddresses } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { OpenShiftRoute } from "../../resources/openshift/route.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { isOfResource } from "../../resources/resource.ts";
import { CLASS_ANNOTATION, isReplayedAnnotation } from "../../resources/routes/annotations.ts";
import type { GatewayRoute, ParentRef } from "../../resources/routes/gateway-route.ts";
import { Gateway } from "../../resources/routes/gateway.ts";
import { Ingress } from "../../resources/routes/ingress.ts";
import type { Route, StatusCondition } from "../../resources/routes/route.ts";
import { present, unique } from "../../util/collections.ts";
import { counted, listed, quotedMessage } from "../../util/words.ts";
import { rulesOf } from "./route-rules.ts";
import { type Content, known, step, unknown } from "./steps.ts";
import type { Explanation, Step } from "./types.ts";

export function routeParts(route: Route, cluster: Snapshot): Pick<Explanation, "steps" | "rules" | "notExamined"> {
  const whyUnreadable = route.isMalformed ? "a part of it is malformed" : routeDetails.gap(cluster)?.reason;
  if (whyUnreadable) return { steps: [step("controller", "Controller", unknown(whyUnreadable))] };
  const entries = entriesServing(route, cluster);
  const isGateway = isOfResource(route, Gateway);
  return {
    steps: [
      ...placementSteps(route, cluster),
      step("controller", "Controller", controllerOf(route, entries, cluster)),
      ...proxySteps(entries, cluster),
      step("status", "Status", statusOf(route)),
      ...(isGateway ? [step("listeners", "Listeners", listenersOf(route, entries, cluster))] : []),
      ...(isOfResource(route, Ingress) ? annotationSteps(route) : []),
    ],
    rules: isGateway ? undefined : rulesOf(route, cluster),
    notExamined: [...(isGateway ? ["its routes' backends"] : []), "network policies", "certificates", "DNS"],
  };
}

function phrases(values: readonly string[], because: string): Content {
  return { ...known(values, because), hasPhrases: true };
}

/** Where the object asks to be served. */
function placementSteps(route: Route, cluster: Snapshot): Step[] {
  if (isOfResource(route, Ingress)) return [step("class", "Class", classOf(route))];
  if (isOfResource(route, Gateway))
    return [step("class", "Class", known([route.className], "from spec.gatewayClassName"))];
  if (!isGatewayRoute(route)) return [];
  const parents = attachmentsOf(route, cluster).map((attachment) => attachmentText(route, attachment, cluster));
  return [
    step(
      "parents",
      "Parents",
      phrases(parents, "a current status decides who takes it, and otherwise the listeners do"),
    ),
  ];
}

function classOf({ className, classAnnotation }: Ingress): Content {
  if (className !== undefined) return known([className], "from spec.ingressClassName");
  if (classAnnotation !== undefined) return known([classAnnotation], `from the annotation ${CLASS_ANNOTATION}`);
  return known([], "only a controller that takes Ingresses without a class serves it");
}

function parentText(parent: ParentRef): string {
  const narrowed = present([parent.sectionName, parent.port === undefined ? undefined : `port ${parent.port}`]);
  return `${parent.kind} ${qualifiedName(parent)}${narrowed.length > 0 ? ` (${narrowed.join(", ")})` : ""}`;
}

function attachmentText(route: GatewayRoute, attachment: Attachment, cluster: Snapshot): string {
  const { parent, sockets, isUnsure } = attachment;
  const fault = whyUnattached(route, attachment, cluster);
  if (fault) return asFarAsProven(fault, cluster).because;
  const name = parentText(parent);
  if (!hasListeners(parent)) return `${name} is no Gateway, so only the status tells whether it takes it`;
  if (sockets.length === 0) return `${name} is not in the input`;
  const listeners = sockets.map(({ listener }) => `${listener.name} (port ${listener.port ?? "unset"})`);
  const troubles = present(sockets.map((socket) => troubleAt(socket, cluster)));
  const where = `${sockets.length === 1 ? "listener" : "listeners"} ${listed(listeners)}`;
  const taking = isUnsure ? `may take it at ${where}, by its namespace's unread labels` : `takes it at ${where}`;
  return [`${name} ${taking}`, ...troubles].join(", but ");
}

function troubleAt(socket: Socket, cluster: Snapshot): string | undefined {
  const fault = whyListenerFails(socket, cluster);
  return fault && asFarAsProven(fault, cluster).because;
}

function controllerOf(route: Route, entries: readonly Entry[], cluster: Snapshot): Content {
  const fault = whyUnserved(route, cluster);
  if (fault) return withoutController(asFarAsProven(fault, cluster));
  if (entries.length === 0) return unknown("the input shows no Gateway that takes it");
  const names = unique(entries.map(controllerName));
  if (isOfResource(route, Ingress)) {
    return claimsOn(route, cluster).every(({ isSure }) => isSure)
      ? known(names, "by its class, the controller's settings and its status")
      : {
          ...known(names, "neither a controller's settings nor the status show that it is taken"),
          certainty: "inferred",
        };
  }
  if (isOfResource(route, OpenShiftRoute)) {
    return route.routers.length > 0
      ? known(names, "from status.ingress")
      : { ...known(names, "no router has written a status, so the default one is assumed"), certainty: "inferred" };
  }
  const gateways = isGatewayRoute(route) ? attachmentsOf(route, cluster).flatMap(({ sockets }) => sockets) : [];
  const refusals = unique(gateways.map(({ gateway }) => gateway)).map((gateway) => whyUnserved(gateway, cluster));
  // A listener can take a route although no controller takes its Gateway.
  const [refusal] = refusals;
  if (refusal && !refusals.includes(undefined)) return withoutController(asFarAsProven(refusal, cluster));
  return entries.some(({ id }) => id !== "")
    ? known(names, "the Gateway's class names it")
    : unknown("the Gateway's class was not read");
}

function withoutController({ effect, because }: Fault | Unknown): Content {
  return effect === "blocks" ? known([], because) : unknown(because);
}

function controllerName({ product, id, name }: Entry): string {
  return product === "gateway" ? id || `that of ${name}` : name;
}

function proxySteps(entries: readonly Entry[], cluster: Snapshot): Step[] {
  if (entries.length === 0) return [];
  if (entries.every(runsInCloud)) return [step("proxy-pods", "Proxy's pods", known([], "it runs outside the cluster"))];
  const pods = unique(entries.flatMap((entry) => entry.pods));
  const services = unique(entries.flatMap((entry) => entry.services));
  const addresses = [
    ...services.map(serviceText),
    ...pods.filter(({ hostNetwork }) => hostNetwork).map(hostAddressText),
  ];
  const failure = [Pod, Service].map((kind) => cluster.failureOf(kind)).find((gap) => gap && isReadFailure(gap));
  const ofPods = unknown(failure?.reason ?? "no pod of it was found; it may be down, or run outside the cluster");
  return [
    step("proxy-pods", "Proxy's pods", pods.length > 0 ? podsOfProxy(pods) : ofPods),
    step(
      "proxy-addresses",
      "Proxy's addresses",
      addresses.length > 0
        ? phrases(addresses, "where clients reach the proxy")
        : unknown(failure?.reason ?? "no Service of it was found"),
    ),
  ];
}

function podsOfProxy(pods: readonly Pod[]): Content {
  // Those that are not ready come first, as a long list is cut short.
  const sorted = pods.toSorted((a, b) => Number(a.isReady) - Number(b.isReady) || a.name.localeCompare(b.name));
  const names = sorted.map((pod) => `${qualifiedName(pod)}${pod.isReady ? "" : " (not ready)"}`);
  const ready = pods.filter(({ isReady }) => isReady).length;
  return known(names, `${ready} of ${counted(pods.length, "pod")} ready, of ${workloadNames(pods)}`);
}

function serviceText(service: Service): string {
  const { loadBalancer, externalIPs, ports } = service;
  const nodePorts = unique(ports.flatMap(({ nodePort }) => nodePort ?? []));
  const ways = [
    ...(loadBalancer ? [`load balancer ${loadBalancer.addresses.join(", ") || "without an address"}`] : []),
    ...texts(externalIPs).map((ip) => `external IP ${ip}`),
    ...nodePorts.map((port) => `node port ${port}`),
    ...texts(clusterIPs(service)).map((ip) => `ClusterIP ${ip}`),
  ];
  return `Service ${qualifiedName(service)}: ${ways.join(", ") || "headless"}`;
}

function hostAddressText(pod: Pod): string {
  return `node ${pod.nodeName ?? "not yet chosen"}: ${texts(podAddresses(pod)).join(", ") || "no address"} (hostNetwork)`;
}

function statusOf(route: Route): Content {
  const values = statusTexts(route);
  return phrases(values, values.length > 0 ? "as its controller wrote it" : "no controller has written one");
}

function statusTexts(route: Route): string[] {
  if (isGatewayRoute(route))
    return route.statuses.flatMap(({ parent, conditions }) => conditionLine(`${parentText(parent)}: `, conditions));
  if (isOfResource(route, OpenShiftRoute))
    return route.routers.flatMap(({ name, address, conditions }) =>
      conditionLine(`router ${name}${address === undefined ? "" : ` at ${address}`}: `, conditions),
    );
  const addresses = route.addresses.map((address) => `address ${address}`);
  if (!isOfResource(route, Gateway)) return addresses;
  return [
    ...addresses,
    ...conditionLine("", route.conditions),
    ...route.listeners.flatMap(({ name, conditions }) => conditionLine(`listener ${name}: `, conditions)),
  ];
}

/** These say that something is wrong by being true. */
const NEGATIVE_CONDITIONS = ["Conflicted", "PartiallyInvalid", "OverlappingTLSConfig"];

/** Gives a message only where a condition says that something is wrong. */
function conditionLine(lead: string, conditions: readonly StatusCondition[]): string[] {
  if (conditions.length === 0) return [];
  const unwell = conditions.filter(
    ({ type = "", status }) => (status === "True") === NEGATIVE_CONDITIONS.includes(type),
  );
  const messages = unique(unwell.flatMap(({ message }) => (message ? quotedMessage(message) : [])));
  const said = messages.length > 0 ? `: ${messages.join(", ")}` : "";
  return [lead + conditions.map(conditionText).join(", ") + said + staleRemark(conditions)];
}

function listenersOf(gateway: Gateway, [entry]: readonly Entry[], cluster: Snapshot): Content {
  const values = socketsOf(gateway, cluster).map((socket) => {
    const { name, protocol, port, hostname } = socket.listener;
    const routes = objectNames(socket.routes.map(({ route }) => route)) || "no route";
    const text = `${name} (${protocol}, port ${port ?? "unset"}, ${hostname ?? "any host"}) has ${routes}`;
    return present([text, troubleAt(socket, cluster)]).join(", but ");
  });
  const unread = whyRoutesMayBeUnread(entry, cluster);
  if (unread) return { ...phrases(values, unread.because), certainty: "unknown" };
  return phrases(values, "those of the Gateway and of its ListenerSets, with the routes that attach");
}

/** Any annotation that is not replayed can hold a password, so it is only named. */
function annotationSteps({ annotations }: Ingress): Step[] {
  const values = Object.entries(annotations)
    .filter(([key]) => key !== CLASS_ANNOTATION)
    .map(([key, value]) => (isReplayedAnnotation(key) ? `${key}=${value}` : key));
  if (values.length === 0) return [];
  return [
    step(
      "annotations",
      "Annotations",
      phrases(values.sort(), "they can change what the controller does with the rules"),
    ),
  ];
}
