import { localScope } from "../../../address/ip.ts";
import { kubectl } from "../../../advice/kubectl.ts";
import { allEndpoints } from "../../../facts/services/offers.ts";
import { readyReplicas } from "../../../facts/services/replicas.ts";
import {
  declaredPortTexts,
  type ForeignBackends,
  type NumericTarget,
  portText,
} from "../../../facts/serving/declared-ports.ts";
import { usablePorts } from "../../../facts/serving/hand-written.ts";
import type { ClosedTarget } from "../../../facts/serving/listening.ts";
import type { Listener } from "../../../model/pod-view.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import type { Service, ServicePort } from "../../../resources/core/service.ts";
import { type NonEmpty, unique } from "../../../util/collections.ts";
import { listed, quoted } from "../../../util/words.ts";
import { type Diagnosis, workloadNames } from "./diagnosis.ts";

export function targetText({ number, port }: NumericTarget): string {
  return portText(number, port.protocol);
}

/** The ports that a Service's ready pods declare. */
export function backendPortTexts(service: Service, cluster: Snapshot): string[] {
  return declaredPortTexts(readyReplicas(service, cluster).map(({ sample }) => sample));
}

export function undeclaredTarget(targets: readonly NumericTarget[], service: Service, cluster: Snapshot): Diagnosis {
  const declared = listed(backendPortTexts(service, cluster));
  const howToTell = cluster.views
    ? "--exec could not see whether they listen there."
    : "Declared ports are only notes, so pass --exec to see whether the pods listen there.";
  return {
    because: `it sends traffic to port ${listed(unique(targets.map(targetText)))}, but its pods declare only ${declared}`,
    remedy: `${howToTell} If they do not, correct the targetPort.`,
  };
}

export function foreignBackend(foreign: ForeignBackends, service: Service): Diagnosis {
  const { pods, rightful } = foreign;
  const label = tellingLabel(foreign);
  return {
    because: `it also selects ${workloadNames(pods)}, whose pods do not declare port ${targetText(foreign)} as those of ${workloadNames(rightful)} do`,
    remedy: label
      ? `Add ${label} to the selector, which only the pods with that port have.`
      : "Give the pods with that port a label of their own, and then add it to the selector.",
    kubectl: [kubectl("edit", service)],
  };
}

/** A label that all the rightful pods have, and none of the others. Those that change with each rollout will not do. */
function tellingLabel({ pods, rightful }: ForeignBackends): string | undefined {
  const candidates = Object.entries(rightful[0]?.labels ?? {}).filter(
    ([key]) => !/hash|generation|version|chart|pod-name|pod-index|controller-uid|job-name/.test(key),
  );
  const telling = candidates.find(
    ([key, value]) =>
      rightful.every(({ labels }) => labels[key] === value) && pods.every(({ labels }) => labels[key] !== value),
  );
  return telling?.join("=");
}

export function listenerText({ ip, port }: Listener): string {
  return ip.family === "IPv6" ? `[${ip.text}]:${port}` : `${ip.text}:${port}`;
}

/** Targets with the same key are closed in the same way. */
export function closureKey({ route, target, listening }: ClosedTarget): string {
  return `${listening.result} ${portText(target.port, route.port?.protocol ?? "")}`;
}

/** For targets that share a `closureKey`. */
export function closedPort(closed: NonEmpty<ClosedTarget>, service: Service): Diagnosis {
  const [{ route, target, listening }] = closed;
  const port = portText(target.port, route.port?.protocol ?? "");
  const who = workloadNames(closed.map(({ pod }) => pod));
  const bound = listed(unique(listening.listeners.filter((each) => each.port === target.port).map(listenerText)));
  const anyAddress = route.family === "IPv4" ? "0.0.0.0 or ::" : "::";
  if (listening.result === "loopback" || listening.result === "elsewhere") {
    const reach = listening.result === "loopback" ? "which only the pod itself can reach" : "which is not the pod's IP";
    return {
      because: `in ${who}, port ${port} is bound only to ${bound}, ${reach}`,
      remedy: `Make the application listen on ${anyAddress}.`,
    };
  }
  if (listening.result === "other family") {
    return {
      because: `in ${who}, port ${port} is bound only to ${bound}, which takes no ${route.family} connections`,
      remedy: `Make the application listen on ::, or recreate the Service without ${route.family}.`,
    };
  }
  if (listening.otherProtocol) {
    return {
      because: `in ${who}, port ${String(target.port)} is open only for ${listening.otherProtocol}, and not for ${route.port?.protocol ?? ""}`,
      remedy: `Set the protocol of the Service's port to ${listening.otherProtocol}.`,
      kubectl: [kubectl("edit", service)],
    };
  }
  // A hostNetwork pod shows all of its node's sockets, which say nothing of the application.
  const own = listening.seenIn.hostNetwork ? [] : listening.listeners;
  const open = unique(own.filter(({ ip }) => localScope(ip) !== "loopback").map((each) => String(each.port)));
  if (open.length === 0) {
    return {
      because: `in ${who}, nothing listens on port ${port}`,
      remedy: "Check the targetPort, and see in the pod's log where the application listens.",
    };
  }
  return {
    because: `in ${who}, nothing listens on port ${port}, only on ${listed(open)}`,
    remedy: "Set the targetPort to the port that the application listens on.",
    kubectl: [kubectl("edit", service)],
  };
}

function pairingText({ name, protocol }: Pick<ServicePort, "name" | "protocol">): string {
  return name ? `a ${protocol} port named ${quoted(name)}` : `a ${protocol} port without a name`;
}

/** For the ports of a Service without a selector that its endpoints lack. */
export function unpairedPort(ports: readonly ServicePort[], service: Service, cluster: Snapshot): Diagnosis {
  const offered = unique(usablePorts(allEndpoints(service, cluster)).map(pairingText));
  const theirs = offered.length > 0 ? `only ${listed(offered)}` : "no port with a number";
  return {
    because: `it has ${listed(ports.map(pairingText))}, but its endpoints have ${theirs}`,
    remedy:
      "kube-proxy pairs ports by name and protocol, and not by number. Make those the same in the Service and in its EndpointSlices or Endpoints.",
  };
}
