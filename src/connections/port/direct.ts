// The hop `port` for a connection that no Service forwards: to a pod's IP, a headless name, a host port or a node's IP.
import { holdsIP, type IP, localScope } from "../../address/ip.ts";
import { oncePerSnapshot } from "../../facts/fact.ts";
import { viewOf, werePodsEntered } from "../../facts/pods/views.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { SECURE_PORTS } from "../../resources/core/pod-loopback.ts";
import { isFinished, Pod, podAddresses } from "../../resources/core/pod.ts";
import { indexBy } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { blocks, type Fault, type Unknown } from "../fault.ts";
import { portText, workloadNames } from "../wording.ts";
import { declaredPortTexts, howToTell, mayListen } from "./declared-ports.ts";
import {
  boundText,
  likenessKey,
  type Listening,
  listeningIn,
  listeningInReplicas,
  listenOnAnyAddress,
  MESH_EXCUSE,
  openPorts,
  type Socket,
  whyClosed,
} from "./listening.ts";
import { boundToLoopback, loopbackFault } from "./loopback.ts";

/** Where a connection arrives. Behind a host port, that is the pod's own IP and the container's port. */
export interface PodPort {
  readonly pod: Pod;
  readonly ip: IP;
  readonly port: number;
  /** TCP, UDP or SCTP. */
  readonly protocol: string;
}

const PROXY_METRICS_PORT = 10249;

/** The TCP ports of Kubernetes' own programs, which their pods seldom declare, by the names of their containers. */
const WELL_KNOWN_PORTS = new Map<string, readonly number[]>([
  ...[...SECURE_PORTS].map(([name, port]): [string, number[]] => [name, [port]]),
  ["etcd", [2379, 2380]],
  ["kube-proxy", [PROXY_METRICS_PORT, 10256]],
]);

/** The program in a pod that usually has this port. */
function usualOwner({ pod, port, protocol }: Omit<PodPort, "ip">): string | undefined {
  if (protocol !== "TCP" || !pod.hostNetwork) return undefined;
  const names = [pod.component?.name ?? "", ...pod.containers.map(({ name }) => name)];
  return names.find((name) => WELL_KNOWN_PORTS.get(name)?.includes(port));
}

/**
 * The pods in a node's own network that have this port. Those that have it only on loopback are given if no other has
 * it, as a proxy can take the same port on the node's IP.
 */
export function hostNetworkPodsOn(pods: readonly Pod[], port: number, protocol: string): Pod[] {
  const running = pods.filter((pod) => pod.hostNetwork && !isFinished(pod));
  const onLoopback = running.filter((pod) => boundToLoopback(pod, port, protocol));
  const others = running.filter((pod) => !onLoopback.includes(pod));
  const declaring = others.filter(({ ports }) =>
    ports.declared.some((each) => each.number === port && each.protocol === protocol),
  );
  // The variables of a client name ports too, such as KUBERNETES_SERVICE_PORT, so they are the weakest sign.
  const bestFirst = [
    declaring,
    others.filter((pod) => usualOwner({ pod, port, protocol })),
    others.filter(({ ports }) => protocol === "TCP" && ports.probed.includes(port)),
    others.filter((pod) => mayListen(pod, port, protocol)),
    onLoopback,
  ];
  return bestFirst.find((candidates) => candidates.length > 0) ?? [];
}

function socketOf({ ip, port, protocol }: PodPort): Socket {
  return { family: ip.family, protocol, port };
}

const viewedByLikeness = oncePerSnapshot((cluster) => {
  const viewed = cluster.all(Pod).filter((pod) => viewOf(pod, cluster)?.listeners);
  return indexBy(viewed, (pod) => [likenessKey(pod)]);
});

/** What `--exec` showed in the pod, or else in its replicas. */
function seenAt(at: PodPort, cluster: Snapshot): Listening | undefined {
  if (!werePodsEntered(cluster)) return undefined;
  const { pod, ip } = at;
  const own = listeningIn(pod, socketOf(at), cluster, ip);
  if (own && !("code" in own)) return own;
  // The sockets of another node show only what the replica itself has opened, and any program may have this port here.
  if (pod.hostNetwork && !isNamedInSpec(at)) return undefined;
  const replicas = viewedByLikeness(cluster).get(likenessKey(pod)) ?? [];
  const seen = listeningInReplicas(replicas, socketOf(at), cluster, own);
  return seen && !("code" in seen) ? seen : undefined;
}

function isNamedInSpec(at: PodPort): boolean {
  const { pod, port, protocol } = at;
  return mayListen(pod, port, protocol) || Boolean(usualOwner(at) ?? boundToLoopback(pod, port, protocol));
}

export function directPortFault(at: PodPort, cluster: Snapshot): Fault | Unknown | undefined {
  const seen = seenAt(at, cluster);
  if (seen) return seen.result === "listens" ? undefined : closedFault(at, seen);
  if (localScope(at.ip) === "loopback") return undefined;
  const bound = boundToLoopback(at.pod, at.port, at.protocol);
  if (bound) return loopbackFault([at.pod], socketOf(at), bound);
  return proxyMetricsDoubt(at) ?? undeclaredDoubt(at, cluster);
}

function closedFault(at: PodPort, seen: Listening): Fault {
  const { pod } = at;
  const because = whyClosed(workloadNames([pod]), socketOf(at), seen);
  const fault = blocks("target-ports", { because, remedy: remedyFor(at, seen), isInferred: seen.seenIn !== pod });
  const excuse = excuseOf(at, seen);
  return excuse ? { ...fault, effect: "doubt", because: `${because}, though ${excuse}` } : fault;
}

function excuseOf({ pod, ip }: PodPort, { result }: Listening): string | undefined {
  if (pod.ports.hasMeshProxy) return MESH_EXCUSE;
  // A cloud translates a node's public address into its private one.
  const mayBeTranslated = result === "elsewhere" && !holdsIP(podAddresses(pod), ip);
  return mayBeTranslated ? `${ip.text} may be translated into that address` : undefined;
}

function remedyFor({ ip }: PodPort, seen: Listening): string {
  if (seen.result === "other family") return "Make the application listen on ::, or dial the pod's other address.";
  if (seen.result !== "nothing") return listenOnAnyAddress(ip.family);
  if (seen.otherProtocol) return `Connect over ${seen.otherProtocol}.`;
  return openPorts(seen).length > 0
    ? "Dial the port that the application listens on."
    : "Check the port, and see in the pod's log where the application listens.";
}

function proxyMetricsDoubt(at: PodPort): Fault | undefined {
  const { pod, port } = at;
  if (port !== PROXY_METRICS_PORT || usualOwner(at) === undefined || mayListen(pod, port, "TCP")) return undefined;
  return {
    link: "target-ports",
    effect: "doubt",
    because: `in ${workloadNames([pod])}, port ${port} listens only on 127.0.0.1, unless metricsBindAddress says otherwise`,
    remedy: "See with --exec where it listens, or look for metricsBindAddress in kube-proxy's configuration.",
  };
}

function undeclaredDoubt(at: PodPort, cluster: Snapshot): Fault | undefined {
  const declared = isNamedInSpec(at) ? [] : declaredPortTexts([at.pod]);
  if (declared.length === 0) return undefined;
  return {
    link: "target-ports",
    effect: "doubt",
    because: `${workloadNames([at.pod])} declares only ${listed(declared)}, and not port ${portText(at.port, at.protocol)}`,
    remedy: `${howToTell(cluster)} If they do not, dial a declared port.`,
  };
}

export interface PortEvidence {
  readonly text: string;
  /** Whether `--exec` saw the sockets. */
  readonly isSeen: boolean;
}

/** What is known of the port, in a few words, whether or not it has a fault. */
export function portEvidence(at: PodPort, cluster: Snapshot): PortEvidence {
  const seen = seenAt(at, cluster);
  if (!seen) return { text: evidenceInSpec(at), isSeen: false };
  const where = seen.seenIn === at.pod ? "" : ` in its replica ${seen.seenIn.name}`;
  const sockets = boundText(seen, at.port);
  const text = sockets ? `listens on ${sockets}` : `nothing listens on ${portText(at.port, at.protocol)}`;
  return { text: text + where, isSeen: true };
}

function evidenceInSpec(at: PodPort): string {
  const { pod, port, protocol } = at;
  const bound = boundToLoopback(pod, port, protocol);
  if (bound) return `container ${bound.container} names ${bound.host} for port ${port}`;
  const declared = pod.ports.declared.find((each) => each.number === port && each.protocol === protocol);
  if (declared) return `declared by container ${declared.container ?? ""}`;
  if (protocol === "TCP" && pod.ports.probed.includes(port)) return "the port of one of the pod's probes";
  if (mayListen(pod, port, protocol)) return "named in the pod's arguments or variables";
  const owner = usualOwner(at);
  if (owner) return `the usual port of ${owner}`;
  return `the pod declares ${listed(declaredPortTexts([pod])) || "no port"}`;
}
