// What `--exec` shows of the sockets in a Service's backends, and the faults that follow from it.
import { type IP, localScope, parsedIPs, socketText } from "../../address/ip.ts";
import { kubectl } from "../../advice/kubectl.ts";
import { oncePerObject } from "../../facts/fact.ts";
import { isLivePod } from "../../facts/pods/liveness.ts";
import { viewOf, werePodsEntered } from "../../facts/pods/views.ts";
import { type BackendTarget, type Forwarding, knownForwardings } from "../../facts/services/forwarding.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import { isExternalName, isHeadless } from "../../replay/apiserver/service-families.ts";
import { type Pod, podAddresses, revisionOf } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import type { Listener } from "../../resources/pod-view.ts";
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

/** The socket that a connection needs in a pod. */
export interface Socket {
  readonly family: string;
  readonly protocol: string;
  readonly port: number;
}

/** Pods with the same key run the same program in the same state. A pod without an owner is like no other. */
export function likenessKey(pod: Pod): string {
  return JSON.stringify([pod.namespace, pod.owner ?? pod.name, revisionOf(pod), pod.isReady]);
}

/** The pods that `--exec` looks into for a Service: a few of each workload behind it. */
export const backendSample = oncePerObject((service: Service, cluster): Pod[] => {
  const forwardings = isExternalName(service) ? [] : knownForwardings(service, cluster);
  return sampleOf(unique(forwardings.flatMap(({ targets }) => targets.flatMap(({ pod }) => pod ?? []))), cluster);
});

/** A few running pods of each workload. They are picked by name, so that questions which share pods share samples too. */
export function sampleOf(pods: readonly Pod[], cluster: Snapshot): Pod[] {
  const byName = pods
    .filter((pod) => pod.hasRunningContainer && isLivePod(pod, cluster))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  return groupBy(byName, likenessKey).flatMap((alike) => alike.slice(0, PODS_PER_WORKLOAD));
}

const samplesByLikeness = oncePerObject((service: Service, cluster) =>
  indexBy(backendSample(service, cluster), (pod) => [likenessKey(pod)]),
);

const SAMPLES_DIFFER: Gap = { code: "unknown-fact", reason: "the pods that were looked into differ from each other" };

/** What `--exec` showed of a target, in its own pod or else in those like it. Undefined if nothing was looked into. */
export function listeningAt(
  { service, forwarding, target: { pod, port } }: Delivery,
  cluster: Snapshot,
): Listening | Gap | undefined {
  if (!werePodsEntered(cluster) || !pod || port === undefined) return undefined;
  const socket = { family: forwarding.family, protocol: forwarding.port?.protocol ?? "", port };
  const own = listeningIn(pod, socket, cluster);
  if (own && !("code" in own)) return own;
  const replicas = samplesByLikeness(service, cluster).get(likenessKey(pod)) ?? [];
  return listeningInReplicas(replicas, socket, cluster, own);
}

/** For a pod that was not looked into. `own` says why it was not. */
export function listeningInReplicas(
  replicas: readonly Pod[],
  socket: Socket,
  cluster: Snapshot,
  own: Gap | undefined,
): Listening | Gap | undefined {
  const others = replicas.map((each) => listeningIn(each, socket, cluster));
  const seen = others.filter((each): each is Listening => each !== undefined && !("code" in each));
  const [first] = seen;
  if (!first) return own ?? others.find(Boolean);
  return seen.every(({ result }) => result === first.result) ? first : SAMPLES_DIFFER;
}

/** `dialled` is for a hostNetwork pod, which can be reached at any address of its node. */
export function listeningIn(pod: Pod, socket: Socket, cluster: Snapshot, dialled?: IP): Listening | Gap | undefined {
  const { protocol, port } = socket;
  const all = viewOf(pod, cluster)?.listeners;
  const own = dialled ?? parsedIPs(podAddresses(pod)).find(({ family }) => family === socket.family);
  if (!all || !own) return undefined;
  if ("code" in all) return all;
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

export const MESH_EXCUSE = "a mesh's proxy may pass connections on";

/** Why a closed target may do no harm, as a clause. */
export function excuseFor({ pod, listening }: ClosedTarget, service: Service): string | undefined {
  if (pod.ports.hasMeshProxy) return MESH_EXCUSE;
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
  const forwardings = werePodsEntered(cluster) ? knownForwardings(service, cluster).filter(({ port }) => port) : [];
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
  return socketText(ip, port);
}

/** Targets with the same key are closed in the same way. */
function closureKey({ forwarding, target, listening }: ClosedTarget): string {
  return `${listening.result} ${portText(target.port, forwarding.port?.protocol ?? "")}`;
}

/** For targets that share a `closureKey`. */
function closureOf(closed: NonEmpty<ClosedTarget>, service: Service): FaultWording {
  const [{ forwarding, target, listening }] = closed;
  const socket = { family: forwarding.family, protocol: forwarding.port?.protocol ?? "", port: target.port ?? 0 };
  const because = whyClosed(workloadNames(closed.map(({ pod }) => pod)), socket, listening);
  if (listening.result === "loopback" || listening.result === "elsewhere") {
    return { because, remedy: listenOnAnyAddress(socket.family) };
  }
  if (listening.result === "other family") {
    return { because, remedy: `Make the application listen on ::, or recreate the Service without ${socket.family}.` };
  }
  const edit = [kubectl("edit", service)];
  if (listening.otherProtocol) {
    return { because, remedy: `Set the protocol of the Service's port to ${listening.otherProtocol}.`, kubectl: edit };
  }
  if (openPorts(listening).length === 0) {
    return { because, remedy: "Check the targetPort, and see in the pod's log where the application listens." };
  }
  return { because, remedy: "Set the targetPort to the port that the application listens on.", kubectl: edit };
}

export function listenOnAnyAddress(family: string): string {
  return `Make the application listen on ${family === "IPv4" ? "0.0.0.0 or ::" : "::"}.`;
}

/** The sockets that have this port, on whichever address. */
export function boundText({ listeners }: Listening, port: number): string {
  return listed(unique(listeners.filter((each) => each.port === port).map(listenerText)));
}

/** Says how a socket is closed in the pods that `who` names. */
export function whyClosed(who: string, socket: Socket, listening: Listening): string {
  const port = portText(socket.port, socket.protocol);
  const onlyBound = `in ${who}, port ${port} is bound only to ${boundText(listening, socket.port)}`;
  if (listening.result === "loopback") return `${onlyBound}, ${loopbackReach(listening.seenIn)}`;
  if (listening.result === "elsewhere") return `${onlyBound}, which is not the pod's IP`;
  if (listening.result === "other family") return `${onlyBound}, which takes no ${socket.family} connections`;
  if (listening.otherProtocol) {
    return `in ${who}, port ${socket.port} is open only for ${listening.otherProtocol}, and not for ${socket.protocol}`;
  }
  const open = openPorts(listening);
  return `in ${who}, nothing listens on port ${port}${open.length > 0 ? `, only on ${listed(open)}` : ""}`;
}

export function loopbackReach({ hostNetwork }: Pod): string {
  return hostNetwork ? "which takes no connections to the node's IP" : "which only the pod itself can reach";
}

export function openPorts({ seenIn, listeners }: Listening): string[] {
  // A hostNetwork pod shows all of its node's sockets, which say nothing of the application.
  const own = seenIn.hostNetwork ? [] : listeners;
  return unique(own.filter(({ ip }) => localScope(ip) !== "loopback").map((each) => String(each.port)));
}
