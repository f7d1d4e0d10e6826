// What is different when the apiserver is the client.
import { type APIServer, apiServers, mayRunAPIServer } from "../facts/apiservers.ts";
import { oncePerSnapshot } from "../facts/fact.ts";
import { knownForwardings } from "../facts/services/forwarding.ts";
import { isAPIServerService } from "../facts/services/offers.ts";
import { callsTo, webhooksGap } from "../facts/webhooks.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { isReadFailure } from "../model/source.ts";
import type { AskedPort } from "../model/trace.ts";
import { clusterIPs, isExternalName, isHeadless } from "../replay/apiserver/service-families.ts";
import { DEPENDS_ON_PEER } from "../replay/policy/decide.ts";
import type { Service } from "../resources/core/service.ts";
import { qualifiedName } from "../resources/reference.ts";
import { unique } from "../util/collections.ts";
import { listed } from "../util/words.ts";
import { type Backend, podAsBackend, toBackends } from "./arrive.ts";
import type { Delivery } from "./connection.ts";
import type { Dial, Target } from "./dial.ts";
import { type Fault, undecided, type Unknown, unseen } from "./fault.ts";
import { type Client, faultsAt, type Leg, portOf, stops, withStep } from "./leg.ts";
import { portsAsked, stoppedAt } from "./service/dialled-port.ts";
import { atService, bareEndpoint, endpointStep, readiness } from "./service/for-client.ts";
import { whyNoBackend } from "./service/no-backend.ts";
import { absentPort, unusableType } from "./webhooks/called-service.ts";
import { routeStep } from "./webhooks/route-step.ts";

/** Takes a leg to a target as any other client's would go. */
type Follow = (leg: Leg, dial: Dial) => Leg[];

/** One for each apiserver that may fare differently. */
export const apiServerClients = oncePerSnapshot((cluster): (Client & APIServer)[] =>
  apiServers(cluster).map((server) => ({ ...server, isAPIServer: true, place: "the control plane" })),
);

export function fromAPIServer(start: Leg, dial: Dial, cluster: Snapshot, follow: Follow): Leg[] {
  const server: Client & APIServer = start.client;
  const { target } = dial;
  const legs =
    target.type === "service"
      ? toCalledService(start, target.service, dial.port, cluster, follow)
      : follow(start, dial);
  const { whySourceIsUnknown } = server;
  if (whySourceIsUnknown === undefined) return legs;
  // Every apiserver is meant to get to the pods. Where else it can get to depends on the network that it is in.
  const doubt = unseen("addresses", whySourceIsUnknown);
  const isInCluster = (leg: Leg): boolean =>
    target.type === "pods" || (target.type === "service" && !leg.leavesCluster);
  return legs
    .map((leg) => fromUnknownSource(leg, whySourceIsUnknown))
    .map((leg) => (isInCluster(leg) ? leg : withStep(leg, "nodes", { faults: [doubt] })));
}

function toCalledService(start: Leg, service: Service, asked: AskedPort, cluster: Snapshot, follow: Follow): Leg[] {
  const isGiven = asked.number !== undefined || asked.name !== undefined;
  const gap = isGiven ? undefined : webhooksGap(cluster);
  const doubt =
    gap && isReadFailure(gap)
      ? undecided("addresses", `the ports that webhooks call are unknown, as ${gap.reason}`)
      : undefined;
  const called = isGiven ? [] : unique(callsTo(service, cluster).map(({ to }) => to.port));
  const own = portsAsked({ service, entrance: "ClusterIP" }, { ...asked, protocol: asked.protocol ?? "TCP" });
  const numbers = called.length > 0 ? called : own.map(({ port }) => port);
  const ports = numbers.length > 0 ? numbers.map((number): AskedPort => ({ ...asked, number })) : [asked];
  return ports.flatMap((port) =>
    atPort(start, service, port, cluster, follow).map((leg) => {
      const routed = withStep(leg, "route", routeStep(leg, service, port.number, cluster));
      return withStep(routed, "route", { faults: [doubt] });
    }),
  );
}

function atPort(start: Leg, service: Service, port: AskedPort, cluster: Snapshot, follow: Follow): Leg[] {
  const server: Client & APIServer = start.client;
  const leg = { ...start, service, port: portOf(port) };
  const to = (target: Target, from: Leg = leg): Leg[] => follow(from, { target, port, isURL: false });
  const ofType = unusableType(service, server);
  const ofPort = port.number === undefined ? undefined : absentPort(service, port.number, cluster);
  const fault = ofPort ?? (ofType && stops(ofType) ? ofType : undefined);
  if (fault) return [stoppedAt(leg, service, fault)];
  if (isAPIServerService(service)) {
    return [withStep(leg, "service", { values: ["the apiserver calls itself over loopback"], objects: [service] })];
  }
  if (isExternalName(service)) return to({ type: "host", host: service.externalName ?? "" });

  // Which endpoints kube-proxy picks under a Local policy depends on the node, whereas the apiserver picks any.
  const mayMissBackends = service.isInternallyLocal && !server.node && server.dials !== "endpoints";
  if (server.dials === "endpoints" || isHeadless(service) || mayMissBackends) {
    const doubt = ofType ?? (mayMissBackends ? underLocalPolicy(service, server) : undefined);
    const legs = toEndpoints(withStep(leg, "service", { faults: [doubt] }), service, port, cluster);
    if (legs.length > 0) return legs;
  }
  // The apiserver never tries the second family of a dual-stack Service.
  const [ip] = clusterIPs(service);
  return to(ip ? { type: "address", ip } : { type: "service", service });
}

function underLocalPolicy(service: Service, { whySourceIsUnknown = "" }: APIServer): Unknown {
  const because = `Service ${qualifiedName(service)} has the internalTrafficPolicy Local, and ${whySourceIsUnknown}`;
  return undecided("policies", because);
}

/** The apiserver picks an endpoint itself, so no kube-proxy is on the way. It is empty if the endpoints are unknown. */
function toEndpoints(start: Leg, service: Service, asked: AskedPort, cluster: Snapshot): Leg[] {
  const [port] = portsAsked({ service, entrance: "ClusterIP" }, asked);
  const forwarding = port && knownForwardings(service, cluster).find((each) => each.port === port);
  if (!forwarding) return [];
  const { targets } = forwarding;
  if (targets.length === 0) {
    return [stoppedAt(start, service, atService(service, whyNoBackend(forwarding, service, cluster), cluster))];
  }
  const targetPorts = listed(unique(targets.map((target) => String(target.port))));
  const value = `${qualifiedName(service)} ${String(port.port)} -> ${targetPorts}, ${readiness(service, targets, cluster)}`;
  const leg = withStep(start, "service", { values: [value, "the apiserver dials an endpoint"], objects: [service] });
  const backends = targets.map((target) => endpointAsBackend({ service, forwarding, target }, cluster));
  return toBackends(leg, backends, cluster);
}

function endpointAsBackend(delivery: Delivery, cluster: Snapshot): Backend {
  const { pod, address, port } = delivery.target;
  if (!pod || !address.ip) return bareEndpoint(delivery, cluster);
  return {
    ...podAsBackend(pod, address.ip, portOf({ number: port }), cluster),
    atService: endpointStep(delivery, cluster),
  };
}

/** The policies have judged the connection for any client at all, and their words have to say why. */
function fromUnknownSource(leg: Leg, why: string): Leg {
  const step = leg.steps["ingress-policy"];
  const backends: readonly Partial<Backend>[] = leg.backends ?? [];
  if (!step) return leg;
  const home = backends.find(({ node }) => node && mayRunAPIServer(node))?.node;
  const remedy =
    `Add a policy that allows TCP port ${String((backends[0]?.port ?? leg.port)?.number ?? "of the call")} of these pods ` +
    "from the control plane's addresses or, behind a tunnel, from its agents' pods.";
  const reworded = (fault: Fault | Unknown): Fault | Unknown => {
    if (!stops(fault))
      return {
        ...fault,
        because: fault.because.replace(DEPENDS_ON_PEER.because, `it depends on the source, and ${why}`),
      };
    // A pod's own node is always let in.
    if (home) return undecided(fault.link, `${fault.because}, unless the apiserver runs on its node ${home.name}`);
    return { ...fault, remedy, isInferred: true };
  };
  return {
    ...leg,
    steps: { ...leg.steps, "ingress-policy": { ...step, faults: faultsAt(leg, "ingress-policy").map(reworded) } },
  };
}
