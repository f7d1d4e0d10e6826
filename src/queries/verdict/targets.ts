import { nodesListing } from "../../facts/ip-holders.ts";
import { isLivePod } from "../../facts/pods/liveness.ts";
import { selectedPodsGap } from "../../facts/services/selection.ts";
import { sidecarPortsInSlices } from "../../facts/services/sidecar-ports.ts";
import { strayAPIServers } from "../../facts/serving/apiserver-endpoints.ts";
import { foreignBackends, undeclaredTargets } from "../../facts/serving/declared-ports.ts";
import { unheldEndpoints } from "../../facts/serving/hand-written.ts";
import { excuseFor, listeningSurvey } from "../../facts/serving/listening.ts";
import { type PortRoute, type RouteTarget, routingOf } from "../../facts/serving/routes.ts";
import { isOnDeadNode } from "../../facts/services/backends.ts";
import { compareEndpoints } from "../../facts/services/endpoint-drift.ts";
import { servicesHolding } from "../../facts/services/service-allocations.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isHeadless } from "../../replay/apiserver/service-families.ts";
import { isOnlyOnSidecar } from "../../replay/controllers/endpoints.ts";
import { Pod } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import { absentBackends, staleAdvice } from "../../rules/wording/endpoint-drift.ts";
import { strayAPIServer, unheldEndpoint, virtualEndpoint } from "../../rules/wording/serving/endpoints.ts";
import { closedPort, closureKey, foreignBackend, undeclaredTarget } from "../../rules/wording/serving/ports.ts";
import { whyNotReady } from "../../rules/wording/serving/readiness.ts";
import { groupBy } from "../../util/collections.ts";
import { troubleOfFindings } from "./bearing.ts";
import { blocks, type Trouble, undecided } from "./trouble.ts";

/** Says what keeps a target from answering, if anything does. */
type Check = (target: RouteTarget, route: PortRoute) => Trouble | undefined;

/** The checks come in the order of the path, so each target is given the first thing that stops it. */
export function targetCheck(service: Service, cluster: Snapshot): Check {
  const checks = [
    deadAddresses,
    virtualAddresses,
    unsoundPods,
    sidecarPorts,
    closedPorts,
    foreignPods,
    undeclaredPorts,
  ].map((make) => make(service, cluster));
  return (target, route) => {
    const troubles = checks.flatMap((check) => check(target, route) ?? []);
    return troubles.find(({ effect }) => effect === "blocks") ?? troubles[0];
  };
}

/** Addresses that are listed although no pod is there. */
function deadAddresses(service: Service, cluster: Snapshot): Check {
  const byAddress = new Map<string | undefined, Trouble>();
  const hasPods = !selectedPodsGap(service, cluster);
  const { stale = [], ofAbsentPods = [] } = hasPods ? compareEndpoints(service, cluster) : {};
  const unproven = ofAbsentPods.length > 0 ? absentBackends(ofAbsentPods, service) : undefined;
  const shown = new Set(stale);
  for (const offer of [...ofAbsentPods, ...stale]) {
    const diagnosis = {
      because: `it still sends traffic to ${offer.address}, a stale endpoint that none of its pods has`,
      ...staleAdvice([offer], service, cluster),
      restsOn: shown.has(offer) ? undefined : unproven,
    };
    byAddress.set(offer.address, blocks("backends", diagnosis, "service-endpoint-stale"));
  }

  const unheld = unheldEndpoints(service, cluster);
  for (const alike of groupBy("code" in unheld ? [] : unheld, ({ isInGap, wasHeld }) => [isInGap, wasHeld].join())) {
    const [{ isInGap }] = alike;
    const trouble = blocks("backends", unheldEndpoint(alike, service), isInGap ? undefined : "service-endpoint-unheld");
    for (const { ip } of alike) byAddress.set(ip.text, { ...trouble, isInferred: isInGap });
  }

  const servers = strayAPIServers(service, cluster);
  if (servers) {
    const trouble = { ...blocks("backends", strayAPIServer(servers), "service-apiserver-endpoint"), isInferred: true };
    for (const { text } of servers.strays) byAddress.set(text, trouble);
  }
  // A node may still answer for a hostNetwork pod that has gone.
  return ({ pod, address: { ip } }) =>
    !pod && ip && nodesListing(ip, cluster).length === 0 ? byAddress.get(ip.text) : undefined;
}

/** A packet's destination is rewritten only once. The clients of a headless Service go to the ClusterIP themselves. */
function virtualAddresses(service: Service, cluster: Snapshot): Check {
  return ({ pod, address: { ip } }) => {
    const [holder] = ip && !pod && !isHeadless(service) ? servicesHolding(ip, cluster) : [];
    return ip && holder && { ...blocks("backends", virtualEndpoint(ip.text, holder)), isInferred: true };
  };
}

/** Pods that are listed as ready, but that do not run or may not get what is sent to their address. */
function unsoundPods(_: Service, cluster: Snapshot): Check {
  return ({ pod, address: { ip } }) => {
    if (!pod || !ip) return undefined;
    if (isOnDeadNode(pod, cluster)) {
      const { because, remedy } = whyNotReady(pod, cluster);
      return {
        link: "backends",
        effect: "threatens",
        because: `it still sends traffic to a pod although ${because}`,
        remedy,
      };
    }
    if (!isLivePod(pod, cluster)) return undefined;
    if (!pod.isReady && !pod.hasRunningContainer) {
      const reason = whyNotReady(pod, cluster);
      return blocks("backends", {
        ...reason,
        because: `it sends traffic to a pod that does not run: ${reason.because}`,
      });
    }
    return troubleOfFindings(pod, ip, cluster);
  };
}

/** Without EndpointSlices, only the release shows whether the controller finds a port's name on a sidecar. */
function sidecarPorts(service: Service, cluster: Snapshot): Check {
  const routing = routingOf(service, cluster);
  const isReplayed = "routes" in routing && routing.isReplayed;
  const because =
    "only a sidecar names its target port, which works from Kubernetes 1.33, and the release is unknown; pass --server-version";
  return ({ pod }, { port }) => {
    const isInDoubt = isReplayed && pod && port && isOnlyOnSidecar(pod, port) && !sidecarPortsInSlices(cluster);
    return isInDoubt ? undecided("target-ports", because) : undefined;
  };
}

/** What `--exec` has shown. */
function closedPorts(service: Service, cluster: Snapshot): Check {
  const byTarget = new Map<RouteTarget, Trouble>();
  const { closed } = listeningSurvey(service, cluster);
  for (const alike of groupBy(closed, (each) => `${closureKey(each)} ${excuseFor(each, service) ?? ""}`)) {
    const isInferred = alike.some(({ pod, listening }) => listening.seenIn !== pod);
    const sure = { ...blocks("target-ports", closedPort(alike, service), "service-target-port"), isInferred };
    const excuse = excuseFor(alike[0], service);
    const trouble: Trouble = excuse ? { ...sure, effect: "doubt", because: `${sure.because}, though ${excuse}` } : sure;
    for (const { target } of alike) byTarget.set(target, trouble);
  }
  return (target) => byTarget.get(target);
}

function foreignPods(service: Service, cluster: Snapshot): Check {
  const all = foreignBackends(service, cluster).map((foreign) => ({
    port: foreign.port,
    pods: new Set<Pod | undefined>(foreign.pods),
    trouble: { ...blocks("selector", foreignBackend(foreign, service), "service-backend-foreign"), isInferred: true },
  }));
  return ({ pod }, route) => all.find(({ port, pods }) => port === route.port && pods.has(pod))?.trouble;
}

function undeclaredPorts(service: Service, cluster: Snapshot): Check {
  const targets = undeclaredTargets(service, cluster);
  if (targets.length === 0) return () => undefined;
  const trouble = blocks("target-ports", undeclaredTarget(targets, service, cluster), "service-target-port");
  const doubt: Trouble = { ...trouble, effect: "doubt" };
  const { listeningPods } = listeningSurvey(service, cluster);
  return ({ pod }, route) =>
    pod && !listeningPods.has(pod) && targets.some(({ port }) => port === route.port) ? doubt : undefined;
}
