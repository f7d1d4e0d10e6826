// The client cannot connect to a backend. Others try too, which shows how far the connection gets.
import { parsedIPs } from "../../../address/ip.ts";
import { legsOf } from "../../../connections/dial.ts";
import { faultsAt, familiesOf, type Leg, stops } from "../../../connections/leg.ts";
import { isLoopback } from "../../../connections/machine.ts";
import { meshName } from "../../../connections/mesh.ts";
import { guardOf } from "../../../facts/policies/guard.ts";
import type { ProbeOutcome } from "../../../model/probe.ts";
import type { Node } from "../../../resources/core/node.ts";
import { type Pod, podAddresses } from "../../../resources/core/pod.ts";
import { qualifiedName } from "../../../resources/reference.ts";
import { canSend, sendingPodsOn } from "./clients.ts";
import { broken, isSettledByHandshake, observed, passed } from "./evidence.ts";
import { type Failure, onTheWay, type Witnesses } from "./places.ts";
import { destinationText, isAnswered, outcomeOf, type Prober, type Tried } from "./prober.ts";
import type { Direct } from "./ways.ts";
import { attemptsText, endText } from "./wording.ts";

/** Some images have no tool, so more than one pod is tried. */
const MAX_PODS_TRIED = 3;

export async function narrowed(start: Leg, backend: Direct, failure: Failure, prober: Prober): Promise<Leg> {
  // A policy that denies the connection leaves nothing to find out, and a check may well expect it.
  const isDenied = [...faultsAt(start, "egress-policy"), ...faultsAt(start, "ingress-policy")].some(stops);
  const { leg, witnesses } = isDenied ? { leg: start, witnesses: {} } : await witnessed(start, backend, prober, true);
  const listens = Object.values(witnesses).includes("answered");
  const open = listens ? passed(leg, ["port"], isSettledByHandshake) : leg;
  return broken(open, onTheWay(open, backend, failure, witnesses, prober));
}

/** Has the backend connect to itself, and a neighbour connect to it. With `mayRelay`, the apiserver tries too. */
export async function witnessed(
  start: Leg,
  backend: Direct,
  prober: Prober,
  mayRelay: boolean,
): Promise<{ leg: Leg; witnesses: Witnesses }> {
  const { pod, node } = backend;
  const { cluster } = prober;
  // At a loopback address, each of the others would connect to itself.
  if (!pod || meshName(pod) !== undefined || isLoopback(backend.ip)) return { leg: start, witnesses: {} };
  const [itself, neighbour, relayed] = await Promise.all([
    canSend(pod, cluster) ? prober.connect(pod, backend) : undefined,
    node && fromAnotherPod(node, backend, prober),
    mayRelay ? fromAPIServer(pod, backend, prober) : undefined,
  ]);
  const line = (who: string, tried: Tried | undefined): string[] =>
    tried && "outcome" in tried ? [`from ${who}, ${attemptsText(destinationText(backend), [tried])}`] : [];
  const ofNeighbour = neighbour ? line(`${endText(neighbour)} on ${node?.name ?? ""}`, neighbour.tried) : [];
  const leg = observed(
    observed(start, "port", ...line("the pod itself", itself)),
    "nodes",
    ...ofNeighbour,
    ...line("the apiserver", relayed),
  );
  if (relayed && "code" in relayed) prober.notes.add(`the apiserver did not try the backend: ${relayed.reason}`);

  // A policy may rightly turn the others away, so then only their success counts.
  const isOpen = pod.hostNetwork || guardOf(pod, "ingress", cluster).isOpen;
  const telling = (tried: Tried | undefined, isAllowed: boolean): ProbeOutcome | undefined =>
    isAllowed || isAnswered(tried) ? outcomeOf(tried) : undefined;
  const witnesses = {
    itself: outcomeOf(itself),
    neighbour: telling(neighbour?.tried, neighbour?.isAllowed === true),
    apiserver: telling(relayed, isOpen),
  };
  return { leg, witnesses };
}

interface Attempt {
  readonly pod: Pod;
  readonly tried: Tried;
  /** Whether the policies at both ends are known to let it connect. */
  readonly isAllowed: boolean;
}

/** Connects from a pod of that node which is neither the client nor the backend. */
export async function fromAnotherPod(node: Node, to: Direct, prober: Prober): Promise<Attempt | undefined> {
  const ends = [to.pod, to.leg.client.pod].flatMap((pod) => pod ?? []);
  // What a node itself sends to its pods is not forwarded, and so passes other rules.
  const candidates = (await sendingPodsOn(node, prober))
    .filter((pod) => !pod.hostNetwork && meshName(pod) === undefined && familiesOf({ pod }).includes(to.ip.family))
    .filter((pod) => !ends.some((end) => qualifiedName(end) === qualifiedName(pod)));
  // Whoever may enter the ends can probably enter their namespaces' other pods, whose policies have also been read.
  const isNear = (pod: Pod): boolean => ends.some(({ namespace }) => namespace === pod.namespace);
  const near = candidates.filter(isNear).slice(0, 10 * MAX_PODS_TRIED);
  const allowed = near.filter((pod) => isAllowed(pod, node, to, prober));
  const inOrder = [...allowed, ...candidates.filter((pod) => !isNear(pod))];
  for (const pod of inOrder.slice(0, MAX_PODS_TRIED)) {
    const tried = await prober.connect(pod, to);
    if ("outcome" in tried) return { pod, tried, isAllowed: allowed.includes(pod) };
    if (tried.code === "failed") break;
  }
  return undefined;
}

function isAllowed(pod: Pod, node: Node, { ip, port }: Direct, { cluster }: Prober): boolean {
  const legs = legsOf(
    { pod, node },
    { target: { type: "address", ip }, port: { number: port }, isURL: false },
    cluster,
  );
  return legs.every((leg) => faultsAt(leg, "egress-policy").length + faultsAt(leg, "ingress-policy").length === 0);
}

/** The first request can go over a connection that the apiserver has kept from before the fault. */
async function fromAPIServer(pod: Pod, { ip, port, speaksHTTP }: Direct, prober: Prober): Promise<Tried | undefined> {
  const isFirstIP = parsedIPs(podAddresses(pod))[0]?.text === ip.text;
  // A server of another protocol could take a request amiss, and its silence would look like a drop.
  if (!isFirstIP || !speaksHTTP) return undefined;
  const send = (): Promise<Tried> => prober.send({ type: "relay", namespace: pod.namespace, pod: pod.name, port });
  const first = await send();
  return "code" in first ? first : send();
}
