// The last hops of a leg: across the nodes, past what guards the backend, and to its port.
import { type IP, parsedIPs } from "../address/ip.ts";
import { oncePerObject, oncePerSnapshot } from "../facts/fact.ts";
import { wereNodesRead } from "../facts/nodes/state.ts";
import { nodeOf } from "../facts/pods/liveness.ts";
import { viewOf, werePodsEntered } from "../facts/pods/views.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Node } from "../resources/core/node.ts";
import { type Pod, podAddresses } from "../resources/core/pod.ts";
import { qualifiedName } from "../resources/reference.ts";
import { flatMap, getOrMake, groupBy, type NonEmpty, present, sameList } from "../util/collections.ts";
import { blocks, type Fault, undecided, type Unknown } from "./fault.ts";
import {
  addressesOf,
  type Client,
  familiesOf,
  hasFault,
  isOnPodNetwork,
  joined,
  type Leg,
  type Port,
  type Step,
} from "./leg.ts";
import { addressKeyFor, isAtOwnAddress, keyOfBackend, lookAlike, pastPolicies } from "./network-policy/index.ts";
import { crossingFaults, type End, isSound } from "./nodes/crossing.ts";
import { throughNodes } from "./nodes/inside.ts";
import { directPortFault, portEvidence } from "./port/direct.ts";
import { whyNotReady } from "./service/readiness.ts";

/** Where a connection is delivered, with all that is the same there for every client. */
export interface Backend extends End {
  /** Absent if it is the port that was dialled. */
  readonly port?: Port;
  readonly atService?: Step;
  readonly atPort: Step & { readonly isListening?: boolean };
}

/** Most pods have nothing wrong at their port, and share one of a few steps. */
const plainPortSteps = oncePerSnapshot(() => new Map<string, Backend["atPort"]>());

/** What a pod shows of a port, beside the faults that were found there. */
export function portStep(
  pod: Pod,
  ip: IP,
  port: Port,
  faults: readonly (Fault | Unknown | undefined)[],
  cluster: Snapshot,
): Backend["atPort"] {
  const { text, isSeen } = portEvidence({ pod, ip, port: port.number, protocol: port.protocol }, cluster);
  const found = present(faults);
  if (found.length === 0 && !werePodsEntered(cluster))
    return getOrMake(plainPortSteps(cluster), text, () => ({ values: [text], isListening: false }));
  const notSeen = werePodsEntered(cluster) && !isSeen && found.length === 0 ? whyNotSeen(pod, cluster) : undefined;
  return { values: [text], faults: [...found, notSeen], isListening: isSeen };
}

/** Whoever passes `--exec` takes `reaches` to mean that the port is open. */
function whyNotSeen(pod: Pod, cluster: Snapshot): Unknown {
  const listeners = viewOf(pod, cluster)?.listeners;
  const reason = listeners && "code" in listeners ? `: ${listeners.reason}` : "";
  return undecided("target-ports", `--exec did not show whether the backend listens${reason}`);
}

/** A pod that is dialled at its own address, or at a host port. */
export function podAsBackend(pod: Pod, ip: IP, port: Port | undefined, cluster: Snapshot): Backend {
  return { pod, node: nodeOf(pod, cluster), ip, port, atPort: atOwnPort(pod, ip, port, cluster) };
}

function atOwnPort(pod: Pod, ip: IP, port: Port | undefined, cluster: Snapshot): Backend["atPort"] {
  const stopped = notRunning(pod, cluster);
  if (stopped) return { values: ["nothing runs"], faults: [stopped] };
  if (!port) return { values: ["none was given, and the pod declares none"], isUnseen: true };
  const fault = directPortFault({ pod, ip, port: port.number, protocol: port.protocol }, cluster);
  const step = portStep(pod, ip, port, [fault], cluster);
  // Sockets that were seen say more than the pod's status.
  const doubt = step.isListening ? undefined : unreadyAtPort(pod, port, cluster);
  return doubt ? { ...step, faults: [...(step.faults ?? []), doubt] } : step;
}

/** For a pod that has no address, or no container that could answer at one. */
export function notRunning(pod: Pod, cluster: Snapshot): Fault | Unknown | undefined {
  const hidden = hiddenAddress(pod);
  if (hidden) return hidden;
  if (podAddresses(pod).length > 0 && (pod.isReady || pod.hasRunningContainer)) return undefined;
  const { because, remedy, kubectl } = whyNotReady(pod, cluster);
  return blocks("backends", { because: `pod ${qualifiedName(pod)} does not run: ${because}`, remedy, kubectl });
}

/** A support bundle redacts addresses, and a backup leaves out the whole status. */
function hiddenAddress(pod: Pod): Unknown | undefined {
  const addresses = podAddresses(pod);
  const mayHaveOne = addresses.length > 0 || pod.phase === undefined || pod.hasRunningContainer;
  if (!mayHaveOne || parsedIPs(addresses).length > 0) return undefined;
  return undecided("backends", `the input does not show the address of pod ${qualifiedName(pod)}`);
}

/** A pod that is not ready takes connections all the same, unless what is wrong with it concerns this port. */
function unreadyAtPort(pod: Pod, { number }: Port, cluster: Snapshot): Fault | undefined {
  const { obstacle, ports, containers } = pod;
  const owner = ports.declared.find((each) => each.number === number)?.container;
  const isOwnerRunning = containers.some(({ name, isRunning }) => name === owner && isRunning);
  const mayBeStopped = (obstacle?.type === "stopped" || obstacle?.type === "init") && !isOwnerRunning;
  const failsProbeThere = obstacle?.type.endsWith("probe") && ports.probed.includes(number);
  if (!mayBeStopped && !failsProbeThere) return undefined;
  const { because, remedy, kubectl } = whyNotReady(pod, cluster);
  return { link: "backends", effect: "doubt", because: `in pod ${qualifiedName(pod)}, ${because}`, remedy, kubectl };
}

/** Backends that fare alike are followed once. A DaemonSet's pods may otherwise meet as many backends each. */
const groupsAmong = oncePerObject((backends: readonly Backend[], cluster): NonEmpty<Backend>[] => {
  const runs = runsOfReplicas(backends, cluster);
  if (runs.length === 1) return runs;
  return groupBy(runs, ([first]) => keyOf(first, cluster)).map((alike) => alike.flat() as NonEmpty<Backend>);
});

/** Nearly every backend is a sound replica of the one before it, and so needs no key of its own. */
function runsOfReplicas(backends: readonly Backend[], cluster: Snapshot): NonEmpty<Backend>[] {
  const runs: NonEmpty<Backend>[] = [];
  let open: NonEmpty<Backend> | undefined;
  for (const backend of backends) {
    const hasNoFault = !hasFault(backend.atService) && !hasFault(backend.atPort);
    const isPlain = hasNoFault && isAtOwnAddress(backend) && isSound(backend, cluster);
    if (open && isPlain && areReplicas(open[0], backend, cluster)) {
      open.push(backend);
      continue;
    }
    const run: NonEmpty<Backend> = [backend];
    runs.push(run);
    open = isPlain ? run : undefined;
  }
  return runs;
}

function keyOf(backend: Backend, cluster: Snapshot): string {
  const fromAfar = { faults: crossingFaults({ from: {}, to: backend }, cluster) };
  const steps: (Step | undefined)[] = [backend.atService, fromAfar, backend.atPort];
  const key = steps.map((step) => [step?.values, step?.faults?.map((fault) => fault?.because)]);
  const { pod, node } = backend;
  return JSON.stringify([key, keyOfBackend(backend, cluster), pod?.namespace, pod?.hostNetwork, node === undefined]);
}

function areReplicas(a: Backend, b: Backend, cluster: Snapshot): boolean {
  return (
    a.port?.number === b.port?.number &&
    a.ip?.family === b.ip?.family &&
    sameList(a.atPort.values ?? [], b.atPort.values ?? []) &&
    lookAlike(a, b, cluster)
  );
}

/** Some faults spare a connection that stays on one node or within one pod, and a policy can name addresses. */
function partsOf(
  alike: NonEmpty<Backend>,
  client: Client,
  proxyNode: Node | undefined,
  cluster: Snapshot,
): NonEmpty<Backend>[] {
  const addressKey = addressKeyFor(client, alike[0], cluster);
  const isNear = ({ pod, node }: Backend): boolean => node === client.node || node === proxyNode || pod === client.pod;
  if (!addressKey && !alike.some(isNear)) return [alike];
  return groupBy(alike, (backend) => {
    const { pod, node } = backend;
    return [node === client.node, node === proxyNode, pod === client.pod, addressKey?.(backend)].join();
  });
}

/** Takes a leg on to these backends. `proxyNode` is the node that translates a Service's address on the way. */
export function toBackends(leg: Leg, backends: readonly Backend[], cluster: Snapshot, proxyNode?: Node): Leg[] {
  const { client, address, steps: earlier } = leg;
  const ip = addressesOf(client).find(({ family }) => family === (address?.family ?? family));
  const from = { pod: client.pod, node: client.node, ip };
  const lack = ip ? undefined : lackOfAddress(leg, cluster);
  const arrive = (ends: NonEmpty<Backend>): Leg => {
    const [first] = ends;
    const faults = [...crossingFaults({ from, to: first, proxyNode }, cluster), lack];
    const policies = pastPolicies({ leg, backend: first, proxyNode }, cluster);
    const steps = {
      ...earlier,
      service: first.atService ? joined(earlier.service, first.atService) : earlier.service,
      "egress-policy": policies["egress-policy"],
      nodes: joined(earlier.nodes, { objects: proxyNode && [proxyNode], faults, isUnseen: true }),
      "ingress-policy": policies["ingress-policy"],
      port: joined(earlier.port, first.atPort),
    };
    const leavesCluster = (first.pod ?? first.node) ? leg.leavesCluster : true;
    return { ...leg, steps, proxyNode, backends: ends, isListening: first.atPort.isListening, leavesCluster };
  };
  const parts = flatMap(groupsAmong(backends, cluster), (alike) => partsOf(alike, client, proxyNode, cluster));
  return wereNodesRead(cluster)
    ? flatMap(parts, (ends) => throughNodes(arrive(ends), ends, cluster))
    : parts.map(arrive);
}

/** A pod's status lists all its addresses, whereas a node's often lists only one family of two. */
function lackOfAddress({ client, address }: Leg, cluster: Snapshot): Fault | Unknown | undefined {
  const families = familiesOf(client);
  if (client.pod && families.length === 0 && (isOnPodNetwork(client) || !client.pod.nodeName)) {
    const hidden = hiddenAddress(client.pod);
    if (hidden) return hidden;
    const { because, remedy, kubectl } = whyNotReady(client.pod, cluster);
    return { ...undecided("addresses", `the client has no address to connect from: ${because}`), remedy, kubectl };
  }
  if (!address || families.length === 0 || families.includes(address.family)) return undefined;
  const because = `${address.text} is an ${address.family} address, and the client shows none of that family`;
  if (!isOnPodNetwork(client) || client.pod?.networks?.attachments.length) return undecided("addresses", because);
  return blocks("addresses", {
    because: `${address.text} is an ${address.family} address, and the client has none of that family`,
    remedy: `Dial an ${families.join()} address, or give the pods both families.`,
  });
}

const OUTSIDE: readonly Backend[] = [{ atPort: { values: ["outside the cluster, and so unseen"], isUnseen: true } }];

export function outOfCluster(leg: Leg, cluster: Snapshot): Leg[] {
  return toBackends(leg, OUTSIDE, cluster);
}
