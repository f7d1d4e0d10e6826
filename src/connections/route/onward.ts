// The hop `route`, and from there the proxy's own connections to the backends.
import { kubectl } from "../../advice/kubectl.ts";
import { nodeOf } from "../../facts/pods/liveness.ts";
import { currently, isGatewayRoute, socketsOf } from "../../facts/routes/attachment.ts";
import { claimsOn } from "../../facts/routes/controllers.ts";
import { type Entry, runsInCloud } from "../../facts/routes/entries.ts";
import { hasOwnKinds } from "../../facts/routes/proxies.ts";
import { listenerFor, listenersAt } from "../../facts/routes/tables.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isExternalName, isHeadless } from "../../replay/apiserver/service-families.ts";
import { isOfHTTP, socketFor } from "../../replay/routes/gateway.ts";
import type { Handling, Request, Rule } from "../../replay/routes/model.ts";
import type { Pod } from "../../resources/core/pod.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { isOfResource } from "../../resources/resource.ts";
import { Ingress } from "../../resources/routes/ingress.ts";
import type { StatusCondition } from "../../resources/routes/route.ts";
import { flatMap, present, unique } from "../../util/collections.ts";
import { listed, quotedMessage } from "../../util/words.ts";
import type { Dial } from "../dial.ts";
import { asFarAsProven, blocks, type Fault, undecided, type Unknown } from "../fault.ts";
import { type Client, type Leg, type Onward, startOf, type Step, stops, threatening, withStep } from "../leg.ts";
import { objectNames } from "../object-names.ts";
import { stoppedAt, throughDoors } from "../service/dialled-port.ts";
import { toEndpoints } from "../service/for-client.ts";
import { workloadNames } from "../wording.ts";
import { resolveBackend, type Resolved } from "./backend.ts";
import { decide, type Decision, type Share } from "./decide.ts";
import { straysFor, whyNoRule } from "./no-match.ts";
import { whyRoutesMayBeUnread } from "./unread.ts";
import { whyListenerFails, whyUnserved } from "./unserved.ts";
import { answering, backendsText, conditionsAt, conditionsText, conditionText, ruleText } from "./wording.ts";

/** How a connection starts, and how it goes to a target. dial.ts has both, and itself depends on this hop. */
export interface Dialler {
  readonly start: (client: Client) => Leg;
  readonly follow: (leg: Leg, dial: Dial) => Leg[];
}

/** The pods that run the proxy or, if none is known, whoever does. */
export function proxiesAsClients(entry: Entry, pods: readonly Pod[], cluster: Snapshot): Client[] {
  if (pods.length > 0) return pods.map((pod) => ({ pod, node: nodeOf(pod, cluster) }));
  return [runsInCloud(entry) ? { isOutside: true, place: "load balancer" } : { place: "proxy" }];
}

/** For a request that goes no further than the hop `route`. */
export function endingAtRoute(step: Step, summary?: string): Onward {
  return { legs: [withStep(startOf({}), "route", step)], summary, isTaken: summary !== undefined };
}

export function onwardFrom(
  entry: Entry,
  proxies: readonly Client[],
  request: Request,
  dialler: Dialler,
  cluster: Snapshot,
): Onward {
  const doors = atListener(entry, request, cluster);
  const unread = whyRoutesMayBeUnread(entry, cluster);
  if (doors.faults?.some((fault) => fault?.effect === "blocks")) return endingAtRoute(doors);

  const decision = decide(entry, request, cluster);
  const { rule, shares, table } = decision;
  const atEntry: Step = { ...doors, faults: [...(doors.faults ?? []), unread, doubtAbout(decision, entry)] };
  if (!rule) {
    const found = asFarAsProven(whyNoRule(entry, decision, request, cluster), cluster);
    const open = unread?.because ?? table.whyIncomplete ?? whyOwnKinds(entry) ?? doubtAbout(decision, entry)?.because;
    const isHTTP = listenersAt(entry, request, cluster).every(({ listener }) => isOfHTTP(listener));
    const fault =
      open === undefined
        ? answering(isHTTP ? table.withoutMatch : 0, found)
        : { ...found, ...undecided("addresses", `${found.because}, but ${open}`) };
    const objects = [...(doors.objects ?? []), ...decision.dropped.map(({ rule }) => rule.route)];
    const services = present(decision.dropped.map(({ share }) => share.resolved?.service));
    return { ...endingAtRoute({ ...doors, objects, faults: [fault] }), alsoRead: services };
  }

  const step = ruleStep(atEntry, rule, decision, entry, request, cluster);
  const name = objectNames([rule.route]);
  if (rule.redirect) {
    const { status, scheme, host } = rule.redirect;
    const where =
      scheme === undefined && host === undefined
        ? "another path"
        : `${scheme ? `${scheme}://` : ""}${host ?? request.host}`;
    return endingAtRoute(step, `${name} answers with a redirect (${status}) to ${where}, which was not followed`);
  }
  const isSure = !step.faults?.some((fault) => fault?.effect === "undecided");
  if (shares.length === 0) {
    const because = `the rule of ${name} has no backend${rule.backends.length > 0 ? " with a weight above 0" : ""}`;
    const fault = blocks("backends", {
      because,
      remedy: "Give the rule a backend.",
      kubectl: [kubectl("edit", rule.route)],
    });
    const status = rule.handling.withoutBackends ?? rule.handling.withoutService;
    return {
      ...endingAtRoute({
        ...step,
        faults: [...(step.faults ?? []), isSure ? answering(Number(status) || 0, fault) : undefined],
      }),
      isTaken: true,
    };
  }
  const legs = flatMap(shares, (share) => {
    const own = { ...step, objects: [...(step.objects ?? []), ...present([share.resolved?.service])] };
    return toShare(own, share, rule.handling, proxies, dialler, cluster);
  });
  const services = objectNames(unique(present(shares.map(({ resolved }) => resolved?.service))));
  return {
    // What is wrong behind a rule that may not take the request need not stop it.
    legs: isSure ? legs : legs.map(withoutSureFaults),
    summary: `${name} sends it to ${services}`,
    isTaken: true,
    isProxyUnseen: !hasSignOfProxy(entry, rule, cluster),
    alsoRead: present(decision.dropped.map(({ share }) => share.resolved?.service)),
  };
}

function withoutSureFaults(leg: Leg): Leg {
  const steps = Object.entries(leg.steps).map(([id, step]: [string, Step | undefined]) => {
    const faults = step?.faults?.map((fault) => (fault && stops(fault) ? threatening(fault) : fault));
    return [id, step && { ...step, faults }];
  });
  return { ...leg, steps: Object.fromEntries(steps) as Leg["steps"] };
}

/** What happens before any rule is tried. Only a Gateway has listeners. */
function atListener(entry: Entry, request: Request, cluster: Snapshot): Step {
  const sockets = listenersAt(entry, request, cluster);
  const socket = listenerFor(sockets, request);
  if (entry.product !== "gateway") return { values: [entry.name] };
  const [gateway] = entry.gateways;
  const step = (fault: Fault | Unknown | undefined): Step => ({
    values: [socket ? `${entry.name}, listener ${socket.listener.name}` : entry.name],
    objects: entry.gateways,
    faults: [fault && asFarAsProven(fault, cluster)],
  });
  const unserved = gateway && whyUnserved(gateway, cluster);
  if (!gateway || unserved) return step(unserved);
  const refused = (because: string, remedy: string): Fault =>
    blocks("addresses", { because, remedy, kubectl: [kubectl("get", gateway, "-o", "yaml")] });
  if (sockets.length === 0) {
    const ports = unique(
      socketsOf(gateway, cluster).map(({ listener }) => `${String(listener.port)} (${listener.protocol})`),
    );
    return step(
      refused(
        `${entry.name} has no listener on port ${request.port}, only on ${listed(ports) || "none"}`,
        "Dial a port that it has, or add a listener.",
      ),
    );
  }
  if (!socket) {
    const hosts = listed(unique(sockets.flatMap(({ listener }) => listener.hostname ?? [])));
    const fault = refused(
      `the listeners of ${entry.name} on port ${request.port} are only for ${hosts}`,
      "Correct the host, or add a listener for it.",
    );
    return step(answering(request.isTLS ? 0 : 404, fault));
  }
  const { name, protocol, port } = socket.listener;
  // A load balancer that changes the port may also have ended the TLS.
  if (protocol === (request.isTLS ? "HTTP" : "HTTPS") && port === request.port) {
    return step({
      ...refused(
        `listener ${name} of ${entry.name} speaks ${protocol} on port ${port}`,
        `Dial ${protocol.toLowerCase()}://.`,
      ),
      isInferred: true,
    });
  }
  const ofHost = socketFor(sockets, request.host);
  if (protocol === "HTTPS" && ofHost !== socket) {
    const because = `the connection is for listener ${name} of ${entry.name}, and the header Host is not`;
    return step(
      answering(ofHost ? 421 : 404, {
        ...refused(because, "Put the same host in the URL and in the header."),
        isInferred: true,
      }),
    );
  }
  return step(whyListenerFails(socket, cluster));
}

function doubtAbout({ rule, isUnsure, rival, otherwise }: Decision, { name }: Entry): Unknown | undefined {
  const because = [
    rule &&
      isUnsure &&
      (rule.doubt ??
        `the rule of ${ruleText(rule)} may match, which depends on the controller or on a pattern that is not replayed`),
    rule && rival && `the rules of ${ruleText(rule)} and ${ruleText(rival)} both match, and either may win`,
    rule?.unreplayed,
    otherwise &&
      `the settings of ${name} are not known, and with some ${otherwise.rule ? `the rule of ${ruleText(otherwise.rule)}` : "no rule"} takes the request`,
  ].find((each) => typeof each === "string");
  return because === undefined ? undefined : undecided("addresses", because);
}

export function whyOwnKinds({ pods }: Pick<Entry, "pods">): string | undefined {
  const proxies = pods.filter(hasOwnKinds);
  return proxies.length > 0
    ? `${workloadNames(proxies)} is a proxy with its own kinds of route, which are not read`
    : undefined;
}

function ruleStep(
  atEntry: Step,
  rule: Rule,
  { shares, dropped }: Decision,
  entry: Entry,
  request: Request,
  cluster: Snapshot,
): Step {
  const { route, redirect, notes = [] } = rule;
  const conditions = conditionsAt(route, entry, cluster);
  const target = redirect
    ? `redirect ${redirect.status}`
    : backendsText(
        shares.map(({ backend }) => backend),
        route,
      );
  const passedOver = [
    ...dropped.map(({ rule, share }) => `left out: ${ruleText(rule)}, as ${share.fault?.because ?? ""}`),
    ...straysFor(request, entry, cluster).flatMap(({ route, fault }) =>
      route.hosts.includes(request.host) ? `left out: ${fault.because}` : [],
    ),
  ];
  const ofStatus = conditions.length > 0 ? [`status: ${conditionsText(conditions)}`] : [];
  const ofDefaults =
    entry.product === "traefik" && !entry.flags ? ["its pods were not found, so its defaults are assumed"] : [];
  return {
    values: [
      ...(atEntry.values ?? []),
      `${ruleText(rule)} -> ${target}`,
      ...ofStatus,
      ...notes,
      ...ofDefaults,
      ...passedOver,
    ],
    objects: [route, ...(atEntry.objects ?? [])],
    faults: [
      ...(atEntry.faults ?? []),
      unsureClaim(rule, entry, cluster),
      unexplainedStatus(rule, conditions, cluster),
    ],
  };
}

function unsureClaim({ route }: Rule, entry: Entry, cluster: Snapshot): Unknown | undefined {
  if (!isOfResource(route, Ingress) || claimsOn(route, cluster).some(({ isSure }) => isSure)) return undefined;
  const because = `neither a class nor a status shows that ${entry.name} takes ${objectNames([route])}`;
  return { ...undecided("addresses", because), remedy: "Set its spec.ingressClassName." };
}

/** The controller knows of more than the replay does. Its complaint is settled only if the replay finds a cause. */
function unexplainedStatus(
  { route, handling }: Rule,
  conditions: readonly StatusCondition[],
  cluster: Snapshot,
): Unknown | undefined {
  const complaint = currently(conditions, "ResolvedRefs", "False") ?? currently(conditions, "PartiallyInvalid", "True");
  if (!complaint || !isGatewayRoute(route)) return undefined;
  const backends = route.rules
    .flatMap((rule) => rule.backends)
    .map((backend) => resolveBackend(route, backend, handling, cluster));
  const isExplained =
    complaint.type === "ResolvedRefs" && backends.some((each) => "effect" in each || isExternalName(each.service));
  if (isExplained) return undefined;
  const message = complaint.message ? `: ${quotedMessage(complaint.message)}` : "";
  return undecided("backends", `the status of ${objectNames([route])} says ${conditionText(complaint)}${message}`);
}

function hasSignOfProxy(entry: Entry, { route }: Rule, cluster: Snapshot): boolean {
  const { pods, services, addresses, gateways } = entry;
  const conditions = [...conditionsAt(route, entry, cluster), ...flatMap(gateways, (gateway) => gateway.conditions)];
  return pods.length + services.length + addresses.length > 0 || conditions.some(({ status }) => status === "True");
}

function toShare(
  step: Step,
  share: Share,
  handling: Handling,
  proxies: readonly Client[],
  dialler: Dialler,
  cluster: Snapshot,
): Leg[] {
  const { backend, resolved, fault, answer } = share;
  const answered = fault && answering(Number(answer) || 0, asFarAsProven(fault, cluster));
  if (!resolved || (answered && isExternalName(resolved.service))) {
    return [withStep(startOf({}), "route", { ...step, faults: [...(step.faults ?? []), answered] })];
  }
  const { service } = resolved;
  if (answered) return [stoppedAt(withStep(startOf({}), "route", step), service, answered)];
  return flatMap(proxies, (client) => {
    const start = withStep(dialler.start(client), "route", step);
    if (!isExternalName(service)) return toBackend(start, resolved, handling, dialler, cluster);
    const number =
      typeof backend.port === "number" ? backend.port : service.ports.find(({ name }) => name === backend.port)?.port;
    return dialler.follow(start, {
      target: { type: "host", host: service.externalName ?? "" },
      port: { number },
      isURL: false,
    });
  });
}

/** Takes a proxy's leg to a Service's backends, in the way in which that proxy dials them. */
export function toBackend(
  start: Leg,
  { service, ports }: Resolved,
  { dials }: Pick<Handling, "dials">,
  dialler: Dialler,
  cluster: Snapshot,
): Leg[] {
  return flatMap(ports, ({ port, nodePort, protocol }) => {
    if (dials === "ClusterIP" && !isHeadless(service)) {
      return dialler.follow(start, {
        target: { type: "service", service },
        port: { number: port, protocol },
        isURL: false,
      });
    }
    if (dials === "node port" && nodePort === undefined) {
      const because = `the load balancer sends its requests to node ports, and Service ${qualifiedName(service)} has none`;
      const remedy = "Give the Service the type NodePort, or set the Ingress's target-type to ip.";
      return [stoppedAt(start, service, blocks("addresses", { because, remedy }))];
    }
    const isByNodePort = dials === "node port" || (dials === "either" && nodePort !== undefined);
    if (isByNodePort)
      return throughDoors(start, [{ service, entrance: "node port" }], { number: nodePort, protocol }, cluster);
    return toEndpoints(start, service, { number: port, protocol }, cluster);
  });
}
