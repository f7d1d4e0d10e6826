// The hops `egress-policy` and `ingress-policy`: what the policies at the two ends do with a connection.
import { type IP, localScope } from "../../address/ip.ts";
import { oncePerObject } from "../../facts/fact.ts";
import { addressKey, type Guard, guardOf } from "../../facts/policies/guard.ts";
import { policyObjects } from "../../facts/policies/objects.ts";
import { likenessOf } from "../../facts/policies/policies.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Endpoint, Port } from "../../replay/policy/model.ts";
import type { Pod } from "../../resources/core/pod.ts";
import type { Direction } from "../../resources/policies/policy.ts";
import { getOrMake } from "../../util/collections.ts";
import type { Fault, Unknown } from "../fault.ts";
import { addressesOf, type Client, isOnPodNetwork, type Leg, type Step } from "../leg.ts";
import { meshOf } from "../mesh.ts";
import type { End } from "../nodes/crossing.ts";
import type { AsMeant } from "./closest-rule.ts";
import { judgedSide, type Question, unjudgedSide } from "./side.ts";
import { type Arrival, egressSights, ingressSights, mayMasqueradePods, ownAddressOf, type Sight } from "./sights.ts";
import { guardsForwarding, whyHostPolicyDecides } from "./unseen.ts";
import { endName } from "./wording.ts";

/** What can be said of a pod's side before it is known where the connection goes. */
export function guardsOf(pod: Pod, direction: Direction, cluster: Snapshot): Step {
  return withFaults(unjudgedSide(pod, guardOf(pod, direction, cluster), cluster), [meshOf(pod)]);
}

function withFaults(step: Step, faults: readonly (Fault | Unknown | undefined)[]): Step {
  return faults.some(Boolean) ? { ...step, faults: [...(step.faults ?? []), ...faults] } : step;
}

/** It is equal for backends that policies can tell apart at most by their addresses and their nodes. */
export function keyOfBackend({ pod, node, ip, port }: Arrival["backend"], cluster: Snapshot): string {
  if (pod && !pod.hostNetwork) {
    const guard = guardOf(pod, "ingress", cluster);
    const isMoot = guard.isOpen && policyObjects(cluster).length === 0;
    return `${isMoot ? "" : podKey(pod, cluster)} ${guard.enforcer.because} ${String(port?.number)} ${meshOf(pod)?.because ?? ""}`;
  }
  return policyObjects(cluster).length === 0 ? "" : `${node?.name ?? ""} ${ip?.text ?? ""} ${String(port?.number)}`;
}

/** The same for what a backend's address means to the policies on this leg. */
export function keyOfAddress({ leg: { client }, backend }: Arrival, cluster: Snapshot): string {
  const sides = [
    client.pod && guardOf(client.pod, "egress", cluster),
    backend.pod && guardOf(backend.pod, "ingress", cluster),
  ];
  return sides.map((guard) => guard && addressKey(guard, backend.ip, backend.port)).join();
}

/** Whether policies could treat a replica of the client otherwise, for its address or its node. */
export function mayTurnOnClient({ client, backends = [] }: Leg, cluster: Snapshot): boolean {
  if (policyObjects(cluster).length === 0) return false;
  const ingress = backends[0]?.pod && guardOf(backends[0].pod, "ingress", cluster);
  const egress = client.pod && guardOf(client.pod, "egress", cluster);
  const seesNodes = ingress?.isOpen === false && mayMasqueradePods(cluster);
  return (
    seesNodes ||
    Boolean(ingress?.addressConditions.length) ||
    egress?.looksAtOwnPod === true ||
    guardsForwarding(cluster)
  );
}

const podKey = oncePerObject((pod: Pod, cluster): string => {
  const names = pod.ports.declared.map(({ name = "", number, protocol }) => `${name}:${String(number)}/${protocol}`);
  return `${likenessOf(pod, cluster).id} ${endName({ pod })} ${names.join()}`;
});

/** Both hops of a leg that has come to a backend. An end that is no pod has one only if a host policy guards it. */
export function pastPolicies(arrival: Arrival, cluster: Snapshot): Leg["steps"] {
  const { leg, backend } = arrival;
  const { client } = leg;
  const isSamePod = client.pod !== undefined && client.pod === backend.pod;
  if (isSamePod && !leg.way) return { "egress-policy": WITHIN_POD, "ingress-policy": WITHIN_POD };

  const sideOf = (end: End, direction: Direction): Step | undefined => {
    const { pod, node } = end;
    const isForwarded = isOnPodNetwork(end);
    const staysOnNode = isForwarded && client.node === backend.node;
    const ofHost = node && !staysOnNode ? whyHostPolicyDecides(node, isForwarded, cluster) : undefined;
    if (!pod) return ofHost && { values: ["a host policy"], faults: [ofHost] };
    const guard = guardOf(pod, direction, cluster);
    const step = guard.isOpen
      ? unjudgedSide(pod, guard, cluster)
      : stepFor({ ...questionAt(arrival, pod, guard, cluster), isHairpin: isSamePod }, cluster);
    return withFaults(step, [ofHost, meshOf(pod)]);
  };
  return { "egress-policy": sideOf(client, "egress"), "ingress-policy": sideOf(backend, "ingress") };
}

const WITHIN_POD: Step = { values: ["none applies within a pod"] };

function questionAt(arrival: Arrival, pod: Pod, guard: Guard, cluster: Snapshot): Question {
  const { leg, backend } = arrival;
  const isEgress = guard.direction === "egress";
  const sights = (isEgress ? egressSights : ingressSights)(arrival, guard, cluster);
  const subject = { pod, ip: isEgress ? ownAddressOf(arrival) : backend.ip };
  return { guard, subject, sights, meant: { port: leg.port, ...peerAsMeant(arrival, isEgress, sights[0]) } };
}

function peerAsMeant(arrival: Arrival, isEgress: boolean, seen: Sight): AsMeant {
  const { leg, backend } = arrival;
  const end = isEgress ? backend : { ...leg.client, ip: ownAddressOf(arrival) };
  if (end.pod?.hostNetwork) {
    const because = `${endName(end)} has hostNetwork, so policies see only its node`;
    return { peer: { pod: { ...end.pod, hostNetwork: false } }, because };
  }
  if (seen.because !== undefined) return { peer: { pod: end.pod, node: end.node, ip: end.ip }, because: seen.because };
  if (!isEgress || !leg.way || !leg.address) return {};
  return { peer: { ip: leg.address }, because: "policies see the backend's address, and not the Service's" };
}

const stepsOfGuard = oncePerObject<Guard, Map<string, Step>>(() => new Map());

/** Replicas put the same question, which is answered once. */
function stepFor(question: Question, cluster: Snapshot): Step {
  const { guard, subject, sights, meant, isHairpin } = question;
  const keyOf = (end: Endpoint, port?: Port): string => {
    if (end.pod && !end.pod.hostNetwork) return `${podKey(end.pod, cluster)} ${addressKey(guard, end.ip, port)}`;
    const isOwnNode = (end.node?.name ?? end.pod?.nodeName) === subject.pod.nodeName;
    return [endName(end), end.node?.name, end.ip?.text, end.family, end.isPublic, isOwnNode].join();
  };
  const parts = sights.flatMap(({ peer, port, because }) => [keyOf(peer, port), port?.number, port?.protocol, because]);
  const key = [keyOf(subject, sights[0].port), ...parts, meant.port?.number, meant.peer?.ip?.text, isHairpin].join(
    "\n",
  );
  return getOrMake(stepsOfGuard(guard, cluster), key, () => judgedSide(question, cluster));
}

/** The client's side of a query to a DNS server that is no pod. Without an address, the server can be anywhere. */
export function egressToServer(client: Client, server: IP | undefined, cluster: Snapshot): Step {
  const { pod, node } = client;
  const guard = pod && guardOf(pod, "egress", cluster);
  if (!pod || !guard || guard.isOpen) return {};
  const port = { number: 53, protocol: "UDP" };
  const outside = { peer: server ? { ip: server } : { name: "its DNS server", isAnyone: true as const }, port };
  const isOnNode = server !== undefined && localScope(server) === "link-local" && node !== undefined;
  const onNode = isOnNode ? [{ peer: { node, ip: server }, port, because: "the server may be on the node" }] : [];
  const subject = { pod, ip: addressesOf(client).find(({ family }) => family === (server?.family ?? family)) };
  return stepFor({ guard, subject, sights: [outside, ...onNode], meant: {} }, cluster);
}
