// What `--exec` shows of the sockets in a Service's backends, and the faults that follow from it.
import { type IP, localScope, parsedIPs } from "../../address/ip.ts";
import { kubectl } from "../../advice/kubectl.ts";
import { oncePerObject } from "../../facts/fact.ts";
import { isLivePod } from "../../facts/pods/liveness.ts";
import { type BackendTarget, type Forwarding, knownForwardings } from "../../facts/services/forwarding.ts";
import type { Listener } from "../../model/pod-view.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import { isExternalName, isHeadless } from "../../replay/apiserver/service-families.ts";
import { type Pod, podAddresses, revisionOf } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { groupBy, indexBy, type NonEmpty, unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import type { Delivery } from "../connection.ts";
import { blocks, type Fault, type FaultWording } from "../fault.ts";
import { portText, workloadNames } from "../wording.ts";

const PODS_PER_WORKLOAD = 3;

/** Whether a pod takes connections at its own address and a port. */
export interface Listening {
  /** `elsewhere` is another address of the pod, such as that of a second interface. */
  readonly result: "listens" | "nothing" | "loopback" | "other family" | "elsewhere";
  /** Set if only a socket on `::` takes an IPv4 target. It can opt out of IPv4, which the kernel's tables do not show. */
  readonly isAssumed: boolean;
  /** The pod that was looked into. It may be another of the same workload. */
  readonly seenIn: Pod;
  /** All of that pod's listeners in the port's protocol. */
  readonly listeners: readonly Listener[];
  /** Set if the pod has the same port number open in another protocol. */
  readonly otherProtocol?: string;
}

/** Pods with the same key run the same program in the same state. A pod without an owner is like no other. */
function likenessKey(pod: Pod): string {
  return JSON.stringify([pod.namespace, pod.owner ?? pod.name, revisionOf(pod), pod.isReady]);
}

/** The pods that `--exec` looks into for a Service: a few of each workload behind it. */
export const backendSample = oncePerObject((service: Service, cluster): Pod[] => {
  const forwardings = isExternalName(service) ? [] : knownForwardings(service, cluster);
  const pods = unique(forwardings.flatMap(({ targets }) => targets.flatMap(({ pod }) => pod ?? [])));
  // Services that share pods then share their samples too.
  const byName = pods
    .filter((pod) => pod.hasRunningContainer && isLivePod(pod, cluster))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  return groupBy(byName, likenessKey).flatMap((alike) => alike.slice(0, PODS_PER_WORKLOAD));
});

const samplesByLikeness = oncePerObject((service: Service, cluster) =>
  indexBy(backendSample(service, cluster), (pod) => [likenessKey(pod)]),
);

const SAMPLES_DIFFER: Gap = { code: "unknown-fact", reason: "the pods that were looked into differ from each other" };

/** What `--exec` showed of a target, in its own pod or else in those like it. Undefined if nothing was looked into. */
export function listeningAt(
  { service, forwarding, target: { pod, port } }: Delivery,
  cluster: Snapshot,
): Listening | Gap | undefined {
  if (!cluster.views || !pod || port === undefined) return undefined;
  const lookInto = (each: Pod): Listening | Gap | undefined => listeningIn(each, forwarding, port, cluster);
  const own = lookInto(pod);
  if (own && !("code" in own)) return own;

  const others = samplesByLikeness(service, cluster).get(likenessKey(pod))?.map(lookInto) ?? [];
  const seen = others.filter((each): each is Listening => each !== undefined && !("code" in each));
  const [first] = seen;
  if (!first) return own ?? others.find(Boolean);
  return seen.every(({ result }) => result === first.result) ? first : SAMPLES_DIFFER;
}

function listeningIn(pod: Pod, forwarding: Forwarding, port: number, cluster: Snapshot): Listening | Gap | undefined {
  const all = cluster.views?.get(qualifiedName(pod))?.listeners;
  const own = parsedIPs(podAddresses(pod)).find(({ family }) => family === forwarding.family);
  if (!all || !own) return undefined;
  if ("code" in all) return all;
  const protocol = forwarding.port?.protocol;
  if (protocol === "SCTP") return { code: "not-applicable", reason: "--exec does not read SCTP sockets" };
  if (pod.virtualMachine) return { code: "not-applicable", reason: "a virtual machine's sockets are not in its pod" };
  // A sandbox such as gVisor or Kata has a network stack of its own, and may show none of its sockets.
  if (pod.hasRuntimeClass && all.length === 0) {
    return { code: "not-applicable", reason: "the pod has a runtime class, which may hide its sockets" };
  }
  const listeners = all.filter((each) => each.protocol === protocol);
  const bound = listeners.filter((each) => each.port === port).map(({ ip }) => ip);
  const otherProtocol = all.find((each) => each.port === port && each.protocol !== protocol)?.protocol;
  const inOwnFamily = bound.filter(({ family }) => family === own.family);
  const result = resultFor(own, bound);
  const isAssumed = result === "listens" && resultFor(own, inOwnFamily) !== "listens";
  return { result, isAssumed, seenIn: pod, listeners, otherProtocol };
}

function resultFor(own: IP, bound: readonly IP[]): Listening["result"] {
  if (bound.length === 0) return "nothing";
  const takes = ({ text }: IP): boolean =>
    text === own.text || text === "::" || (text === "0.0.0.0" && own.family === "IPv4");
  if (bound.some(takes)) return "listens";
  const outward = bound.filter((ip) => localScope(ip) !== "loopback");
  if (outward.length === 0) return "loopback";
  return outward.every(({ family }) => family !== own.family) ? "other family" : "elsewhere";
}

/** A target whose pod does not take the connections that it is sent. */
export interface ClosedTarget {
  readonly forwarding: Forwarding;
  readonly target: BackendTarget;
  readonly pod: Pod;
  readonly listening: Listening;
}

/** Why a closed target may do no harm, as a clause. */
export function excuseFor({ pod, listening }: ClosedTarget, service: Service): string | undefined {
  if (pod.ports.hasMeshProxy) return "a mesh's proxy may pass connections on";
  // Many headless Services exist only to give their pods names, and have a port just as a placeholder.
  const isPlaceholder = isHeadless(service) && listening.result === "nothing";
  return isPlaceholder ? "the clients of a headless Service can use any other port" : undefined;
}

export interface ListeningSurvey {
  readonly closed: readonly ClosedTarget[];
  /** The pods that listen on every port and in every family that they are sent. */
  readonly listeningPods: ReadonlySet<Pod>;
  /** The ports of the Service at which every target was seen, be it open or closed. */
  readonly settledPorts: ReadonlySet<Forwarding["port"]>;
  /** Why some target was not seen. */
  readonly gap?: Gap;
}

/** What `--exec` showed of all of a Service's targets. It is empty without `--exec`. */
export const listeningSurvey = oncePerObject((service: Service, cluster): ListeningSurvey => {
  const forwardings = cluster.views ? knownForwardings(service, cluster).filter(({ port }) => port) : [];
  const closed: ClosedTarget[] = [];
  const listeningPods = new Set<Pod>();
  const settledPorts = new Set(forwardings.map(({ port }) => port));
  let gap: Gap | undefined;
  for (const forwarding of forwardings) {
    for (const target of forwarding.targets) {
      const { pod } = target;
      const listening = listeningAt({ service, forwarding, target }, cluster);
      if (!pod || !listening || "code" in listening) {
        settledPorts.delete(forwarding.port);
        if (listening && "code" in listening) gap ??= listening;
      } else if (listening.result === "listens") listeningPods.add(pod);
      else closed.push({ forwarding, target, pod, listening });
    }
  }
  for (const { pod } of closed) listeningPods.delete(pod);
  return { closed, listeningPods, settledPorts, gap };
});

const faultsByTarget = oncePerObject((service: Service, cluster) => {
  const { closed } = listeningSurvey(service, cluster);
  const faults = new Map<BackendTarget, Fault>();
  for (const alike of groupBy(closed, (each) => `${closureKey(each)} ${excuseFor(each, service) ?? ""}`)) {
    const fault = closedPorts(alike, service);
    for (const { target } of alike) faults.set(target, fault);
  }
  return faults;
});

export function closedPortAt({ service, target }: Delivery, cluster: Snapshot): Fault | undefined {
  return faultsByTarget(service, cluster).get(target);
}

/** A pod that is not Ready may be published all the same, and need not listen yet. */
export function isExpectedToListen({ pod }: ClosedTarget): boolean {
  return pod.isReady;
}

/** One fault for these targets. It is only a doubt if each of them has an excuse. */
export function closedPorts(closed: NonEmpty<ClosedTarget>, service: Service): Fault {
  const closures = groupBy(closed, closureKey).map((alike) => closureOf(alike, service));
  const because = closures.map((closure) => closure.because).join("; ");
  const fault = blocks("target-ports", {
    rule: closed.some(isExpectedToListen) ? "service-target-port" : undefined,
    because,
    remedy: unique(closures.map(({ remedy }) => remedy)).join(" "),
    kubectl: closures[0]?.kubectl,
    isInferred: closed.some(({ pod, listening }) => listening.seenIn !== pod),
  });
  const excuse = closed.every((each) => excuseFor(each, service)) && excuseFor(closed[0], service);
  return excuse ? { ...fault, effect: "doubt", because: `${because}, though ${excuse}` } : fault;
}

export function listenerText({ ip, port }: Listener): string {
  return ip.family === "IPv6" ? `[${ip.text}]:${port}` : `${ip.text}:${port}`;
}

/** Targets with the same key are closed in the same way. */
function closureKey({ forwarding, target, listening }: ClosedTarget): string {
  return `${listening.result} ${portText(target.port, forwarding.port?.protocol ?? "")}`;
}

/** For targets that share a `closureKey`. */
function closureOf(closed: NonEmpty<ClosedTarget>, service: Service): FaultWording {
  const [{ forwarding, target, listening }] = closed;
  const port = portText(target.port, forwarding.port?.protocol ?? "");
  const who = workloadNames(closed.map(({ pod }) => pod));
  const bound = listed(unique(listening.listeners.filter((each) => each.port === target.port).map(listenerText)));
  const anyAddress = forwarding.family === "IPv4" ? "0.0.0.0 or ::" : "::";
  if (listening.result === "loopback" || listening.result === "elsewhere") {
    const reach = listening.result === "loopback" ? "which only the pod itself can reach" : "which is not the pod's IP";
    return {
      because: `in ${who}, port ${port} is bound only to ${bound}, ${reach}`,
      remedy: `Make the application listen on ${anyAddress}.`,
    };
  }
  if (listening.result === "other family") {
    return {
      because: `in ${who}, port ${port} is bound only to ${bound}, which takes no ${forwarding.family} connections`,
      remedy: `Make the application listen on ::, or recreate the Service without ${forwarding.family}.`,
    };
  }
  if (listening.otherProtocol) {
    return {
      because: `in ${who}, port ${String(target.port)} is open only for ${listening.otherProtocol}, and not for ${forwarding.port?.protocol ?? ""}`,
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
