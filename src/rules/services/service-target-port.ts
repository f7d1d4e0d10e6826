import { targetText, undeclaredPorts } from "../../connections/port/declared-ports.ts";
import {
  closedPorts,
  type ClosedTarget,
  excuseFor,
  isExpectedToListen,
  listenerText,
  listeningSurvey,
} from "../../connections/port/listening.ts";
import { type LoopbackTarget, loopbackTargets } from "../../connections/port/loopback.ts";
import { portText } from "../../connections/wording.ts";
import { knownForwardings } from "../../facts/services/forwarding.ts";
import { firstPods, readyReplicas } from "../../facts/services/replicas.ts";
import { selectedPodsGap } from "../../facts/services/selection.ts";
import { PODS_OF_SERVICES } from "../../inputs/backends.ts";
import { endpointDetails, podDetails } from "../../inputs/details.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { endpointSlices } from "../../inputs/services.ts";
import { MAX_RELATED, type Severity } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isHeadless } from "../../replay/apiserver/service-families.ts";
import { Service } from "../../resources/core/service.ts";
import { groupBy, type NonEmpty, unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { sinceBackendsChanged, sinceChangeOf } from "../grace.ts";
import { type Discrepancy, rule } from "../rule.ts";
import { asFinding } from "../wording/finding.ts";

const FIELD = "spec.ports[].targetPort";

export const serviceTargetPort = rule({
  id: "service-target-port",
  subject: Service,
  summary: "A Service's pods may not listen on its target port.",
  docs: {
    fires:
      "Without `--exec`: its ready backends declare ports, but neither declare nor probe a numeric target port, or " +
      "their arguments, variables or probes show that the target port is bound to loopback. " +
      "With `--exec`: a Ready backend does not listen on the target port, listens only on loopback or on another " +
      "address, or does not listen in one of the Service's families.",
    severity:
      "Without `--exec`, warning if an argument or variable binds the port to loopback and the Service is not " +
      "headless. Otherwise info, because declared ports and a probe's host are only hints. " +
      "With `--exec`, error if no port of the Service is " +
      "served, and otherwise warning. Info behind a mesh's proxy, which can pass connections on to any address. " +
      "Info too if nothing listens on the port of a headless Service, as that is often only a placeholder.",
    quietOn:
      "Pods that declare no port at all, a port that stands in their arguments or variables and, with `--exec`, pods that listen whatever they declare.",
    fix: "Correct the `targetPort`, or the address that the application listens on.",
  },
  needs: [podDetails, endpointDetails],
  consults: [...PODS_OF_SERVICES, allNodes, endpointSlices],
  looksInside: "listeners",
  grace: sinceBackendsChanged,
  check(service, cluster) {
    const podGap = service.selector && selectedPodsGap(service, cluster);
    if (podGap) return podGap;
    const { closed, gap } = listeningSurvey(service, cluster);
    const [first, ...rest] = closed.filter(isExpectedToListen);
    const found = first
      ? notListening([first, ...rest], service, cluster)
      : (onLoopback(service, cluster) ?? notDeclared(service, cluster));
    return found ? [found, gap] : gap;
  },
});

function onLoopback(service: Service, cluster: Snapshot): Discrepancy | undefined {
  const all = loopbackTargets(service, cluster);
  const first = all.find(({ fault }) => fault.effect === "blocks") ?? all[0];
  if (!first) return undefined;
  const isClosed = first.fault.effect === "blocks";
  const pods = unique(all.map(({ pod }) => pod));
  return {
    ...asFinding(service, isClosed ? "refuses connections" : EFFECTS.info, first.fault),
    // Operators give their StatefulSets a headless Service that lists every port, also those behind a proxy.
    severity: isClosed && !isHeadless(service) ? "warning" : "info",
    field: FIELD,
    reported: unique(all.map(({ socket }) => portText(socket.port, socket.protocol))),
    computed: [],
    evidence: unique(all.map(loopbackEvidence)).slice(0, 3),
    related: pods.slice(0, MAX_RELATED),
    since: sinceChangeOf(service, pods),
  };
}

function loopbackEvidence({ bound }: LoopbackTarget): string {
  const where = bound.shownBy === "probe" ? "a probe" : "an argument or variable";
  return `${where} of container ${bound.container} names ${bound.host} for port ${bound.port}`;
}

function notDeclared(service: Service, cluster: Snapshot): Discrepancy | undefined {
  const fault = undeclaredPorts(service, cluster);
  if (!fault) return undefined;
  return {
    ...asFinding(service, "may have the wrong target port", fault),
    severity: "info",
    field: FIELD,
    reported: unique(fault.targets.map(targetText)),
    computed: [],
    evidence: [`its ready backends declare ${fault.declared.join(", ")}`],
    related: firstPods(readyReplicas(service, cluster), MAX_RELATED),
  };
}

function notListening(closed: NonEmpty<ClosedTarget>, service: Service, cluster: Snapshot): Discrepancy {
  const severity = severityOf(closed, service, cluster);
  const pods = unique(closed.map(({ pod }) => pod));
  return {
    ...asFinding(service, EFFECTS[severity], closedPorts(closed, service)),
    severity,
    field: FIELD,
    reported: unique(closed.map(({ forwarding, target }) => portText(target.port, forwarding.port?.protocol ?? ""))),
    computed: [],
    evidence: listenerEvidence(closed),
    related: pods,
    since: sinceChangeOf(service, pods),
  };
}

/** Pods that listen alike share one line. */
function listenerEvidence(closed: readonly ClosedTarget[]): string[] {
  const seen = closed.map((each) => ({ name: each.listening.seenIn.name, sockets: socketsText(each) }));
  return groupBy(seen, ({ sockets }) => sockets)
    .slice(0, 3)
    .map((alike) => `--exec shows ${alike[0].sockets} in ${listed(unique(alike.map(({ name }) => name)))}`);
}

function socketsText({ target, listening: { seenIn, listeners } }: ClosedTarget): string {
  // A hostNetwork pod shows all of its node's sockets, and those on other ports say nothing of the application.
  const telling = seenIn.hostNetwork ? listeners.filter(({ port }) => port === target.port) : listeners;
  if (telling.length > 0) return `listeners on ${listed(unique(telling.map(listenerText)))}`;
  return seenIn.hostNetwork ? "no listener on that port" : "no listener";
}

const EFFECTS: Record<Severity, string> = {
  error: "refuses every connection",
  warning: "refuses some connections",
  info: "may refuse connections",
};

function severityOf(closed: readonly ClosedTarget[], service: Service, cluster: Snapshot): Severity {
  const surelyClosed = new Set(closed.filter((each) => !excuseFor(each, service)).map(({ target }) => target));
  if (surelyClosed.size === 0) return "info";
  const isServed = knownForwardings(service, cluster).some(
    ({ port, targets }) => port && targets.some((target) => !surelyClosed.has(target)),
  );
  return isServed ? "warning" : "error";
}
