// The hops `egress-policy` and `ingress-policy`: what the policies at the two ends do with a connection.
import { holdsIP, type IP, localScope } from "../../address/ip.ts";
import { oncePerObject, oncePerSnapshot } from "../../facts/fact.ts";
import { enforcerOn } from "../../facts/policies/enforcer.ts";
import { addressKey, type Guard, guardOf, tellsPodsApart } from "../../facts/policies/guard.ts";
import { policyObjects } from "../../facts/policies/objects.ts";
import { likenessOf } from "../../facts/policies/policies.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Endpoint, Port } from "../../replay/policy/model.ts";
import { type Pod, podAddresses } from "../../resources/core/pod.ts";
import { sameLabels } from "../../resources/metadata.ts";
import type { Direction } from "../../resources/policies/policy.ts";
import { getOrMake } from "../../util/collections.ts";
import { addressesOf, type Client, familiesOf, isOnPodNetwork, joined, type Leg, type Step } from "../leg.ts";
import { meshName, meshOf } from "../mesh.ts";
import type { End } from "../nodes/crossing.ts";
import type { AsMeant } from "./closest-rule.ts";
import { DNS_PORT } from "./dns-denials.ts";
import { judgedSide, type Question, unjudgedSide } from "./side.ts";
import { type Arrival, egressSights, ingressSights, mayMasqueradePods, ownAddressOf, type Sight } from "./sights.ts";
import { guardsForwarding, whyHostPolicyDecides } from "./unseen.ts";
import { endName } from "./wording.ts";

/** What can be said of a pod's side before it is known where the connection goes. */
export function guardsOf(pod: Pod, direction: Direction, cluster: Snapshot): Step {
  return joined(unjudgedSide(pod, guardOf(pod, direction, cluster), cluster), { faults: [meshOf(pod)] });
}

/** It is equal for backends that policies can tell apart at most by their addresses and their nodes. */
export function keyOfBackend({ pod, node, ip, port }: Arrival["backend"], cluster: Snapshot): string {
  if (pod && !pod.hostNetwork) {
    const guard = guardOf(pod, "ingress", cluster);
    const isMoot = guard.isOpen && policyObjects(cluster).length === 0;
    const ofPolicies = isMoot
      ? ""
      : `${podKey(pod, cluster)} ${ip?.family ?? ""} ${String(isAtOwnAddress({ pod, ip }))}`;
    return `${ofPolicies} ${guard.enforcer.because} ${String(port?.number)} ${meshOf(pod)?.because ?? ""}`;
  }
  return policyObjects(cluster).length === 0 ? "" : `${node?.name ?? ""} ${ip?.text ?? ""} ${String(port?.number)}`;
}

/** Whether no policy can tell two pods apart, other than by their addresses. It is cheaper than comparing their keys. */
export function lookAlike(one: End, other: End, cluster: Snapshot): boolean {
  const [a, b] = [one.pod, other.pod];
  if (!a || !b || a.hostNetwork || b.hostNetwork || !one.node || !other.node) return false;
  return (
    a.owner !== undefined &&
    a.owner === b.owner &&
    a.namespace === b.namespace &&
    a.serviceAccount === b.serviceAccount &&
    a.ports.declared === b.ports.declared &&
    meshName(a) === meshName(b) &&
    sameLabels(a.labels, b.labels) &&
    enforcerOn(one.node, cluster) === enforcerOn(other.node, cluster)
  );
}

/** For backends with one key, it tells what their addresses mean to the policies. Undefined if that is nothing. */
export function addressKeyFor(
  { pod }: Client,
  first: Arrival["backend"],
  cluster: Snapshot,
): ((backend: Arrival["backend"]) => string) | undefined {
  const sides = [pod && guardOf(pod, "egress", cluster), first.pod && guardOf(first.pod, "ingress", cluster)];
  const telling = sides.filter((guard) => guard !== undefined).filter((guard) => heedsAddress(guard, first, cluster));
  if (telling.length === 0) return undefined;
  return ({ ip, port }) => telling.map((guard) => addressKey(guard, ip, port)).join();
}

/** Whether more of an end's address than its family can matter to the guard. */
function heedsAddress(guard: Guard, end: End, cluster: Snapshot): boolean {
  if (guard.addressConditions.length === 0) return false;
  return !isAtOwnAddress(end) || tellsPodsApart(guard, cluster);
}

export function isAtOwnAddress({ pod, ip }: End): boolean {
  return pod !== undefined && !pod.hostNetwork && ip !== undefined && holdsIP(podAddresses(pod), ip);
}

/** Whether policies could treat a replica of the client otherwise, for its address or its node. */
export function mayTurnOnClient({ client, backends = [] }: Leg, cluster: Snapshot): boolean {
  if (policyObjects(cluster).length === 0) return false;
  const ingress = backends[0]?.pod && guardOf(backends[0].pod, "ingress", cluster);
  const egress = client.pod && guardOf(client.pod, "egress", cluster);
  const seesNodes = ingress?.isOpen === false && mayMasqueradePods(cluster);
  return (
    seesNodes ||
    (ingress !== undefined && tellsPodsApart(ingress, cluster)) ||
    egress?.looksAtOwnPod === true ||
    guardsForwarding(cluster)
  );
}

const podKeys = oncePerSnapshot(() => new Map<string, number>());

/** It is a number, as it goes into the key of each question. */
const podKey = oncePerObject((pod: Pod, cluster): number => {
  const names = pod.ports.declared.map(({ name = "", number, protocol }) => `${name}:${String(number)}/${protocol}`);
  const known = podKeys(cluster);
  return getOrMake(known, `${likenessOf(pod, cluster).id} ${endName({ pod })} ${names.join()}`, () => known.size);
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
      : stepFor(questionAt(arrival, pod, guard, cluster), cluster);
    return joined(step, { faults: [ofHost, meshOf(pod)] });
  };
  return { "egress-policy": sideOf(client, "egress"), "ingress-policy": sideOf(backend, "ingress") };
}

const WITHIN_POD: Step = { values: ["none applies within a pod"] };

function questionAt(arrival: Arrival, pod: Pod, guard: Guard, cluster: Snapshot): Question {
  const { leg, backend } = arrival;
  const isEgress = guard.direction === "egress";
  const sights = (isEgress ? egressSights : ingressSights)(arrival, guard, cluster);
  const subject = { pod, ip: isEgress ? ownAddressOf(arrival) : backend.ip };
  const { peer, because } = peerAsMeant(arrival, isEgress, sights[0]);
  return {
    guard,
    subject,
    sights,
    meant: { port: leg.port, peer, because },
    isHairpin: leg.client.pod === backend.pod,
  };
}

function peerAsMeant(arrival: Arrival, isEgress: boolean, seen: Sight): AsMeant {
  const { leg, backend } = arrival;
  const end = isEgress ? backend : leg.client;
  if (end.pod?.hostNetwork) {
    const because = `${endName(end)} has hostNetwork, so policies see only its node`;
    return { peer: { pod: { ...end.pod, hostNetwork: false } }, because };
  }
  if (seen.because !== undefined) {
    const ip = isEgress ? backend.ip : ownAddressOf(arrival);
    return { peer: { pod: end.pod, node: end.node, ip }, because: seen.because };
  }
  if (!isEgress || !leg.way || !leg.address) return {};
  return { peer: { ip: leg.address }, because: "policies see the backend's address, and not the Service's" };
}

const stepsOfGuard = oncePerObject<Guard, Map<string, Step>>(() => new Map());

/** Replicas put the same question, which is answered once. */
function stepFor(question: Question, cluster: Snapshot): Step {
  const { guard, subject, sights, meant, isHairpin } = question;
  const keyOf = (end: Endpoint, port?: Port): string => {
    if (end.pod && !end.pod.hostNetwork) {
      const ofAddress = heedsAddress(guard, end, cluster) ? addressKey(guard, end.ip, port) : end.ip?.family;
      return `${podKey(end.pod, cluster)} ${ofAddress ?? ""}`;
    }
    const isOwnNode = (end.node?.name ?? end.pod?.nodeName) === subject.pod.nodeName;
    return [endName(end), end.node?.name, end.ip?.text, end.family, end.isPublic, isOwnNode, end.isAnyone].join();
  };
  const parts = sights.map(({ peer, port, because = "" }) => `${keyOf(peer, port)} ${portKey(port)} ${because}`);
  const ofMeant = `${portKey(meant.port)} ${meant.peer?.ip?.text ?? ""}`;
  const key = `${keyOf(subject, sights[0].port)} ${ofMeant} ${isHairpin ? "hairpin" : ""} ${parts.join("\n")}`;
  return getOrMake(stepsOfGuard(guard, cluster), key, () => judgedSide(question, cluster));
}

function portKey(port: Port | undefined): string {
  return port ? `${port.number}/${port.protocol}` : "";
}

/** The client's side of a query to a DNS server that is not known as a pod. Without its address, say where it can be. */
export function egressToServer(client: Client, server: IP | "outside" | "anywhere", cluster: Snapshot): Step {
  const { pod, node } = client;
  const guard = pod && guardOf(pod, "egress", cluster);
  if (!pod || !guard || guard.isOpen) return {};
  const port = DNS_PORT;
  const ip = typeof server === "string" ? undefined : server;
  const family = ip?.family ?? familiesOf(client).toSorted()[0];
  const peer: Endpoint = ip ? { ip } : { name: "its DNS server", family, isAnyone: server === "anywhere" || undefined };
  const mayBeOnNode = ip !== undefined && localScope(ip) === "link-local" && node !== undefined;
  const onNode = mayBeOnNode ? [{ peer: { node, ip }, port, because: "the server may be on the node" }] : [];
  const subject = { pod, ip: addressesOf(client).find((own) => own.family === family) };
  return stepFor({ guard, subject, sights: [{ peer, port }, ...onNode], meant: {} }, cluster);
}
