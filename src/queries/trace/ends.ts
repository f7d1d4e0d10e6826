// Finds the clients and the target that a question's operands stand for.
import { podAt } from "../../connections/address.ts";
import { apiServerClients } from "../../connections/apiserver.ts";
import type { Target } from "../../connections/dial.ts";
import { undecided } from "../../connections/fault.ts";
import type { Client } from "../../connections/leg.ts";
import { whyMachinesAreUnread } from "../../connections/vacant-address.ts";
import { oncePerObject, oncePerSnapshot } from "../../facts/fact.ts";
import { nodesListing } from "../../facts/ip-holders.ts";
import { nodeOf } from "../../facts/pods/liveness.ts";
import { routeObjects } from "../../facts/routes/objects.ts";
import { servicesByName } from "../../facts/services/by-name.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { AddressOperand, ClientOperand, ObjectOperand, TargetOperand } from "../../model/trace.ts";
import { Node } from "../../resources/core/node.ts";
import { isFinished, Pod, podAddresses, revisionOf } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { type Named, objectKey } from "../../resources/reference.ts";
import type { Route } from "../../resources/routes/route.ts";
import { getOrMake, indexBy, unique } from "../../util/collections.ts";

/** An operand that names no object, or objects in several namespaces. */
export interface Unfound {
  readonly unfound: ObjectOperand;
  readonly namespaces: readonly string[];
}

/** The workloads by which a pod can be asked for: its own, and the ReplicaSet between them. */
function workloadsOf(pod: Pod): string[] {
  const { owner } = pod;
  if (owner === undefined) return [];
  const revision = revisionOf(pod);
  const isRevisioned = revision !== undefined && /^(Deployment|Rollout)\//.test(owner);
  return [owner, ...(isRevisioned ? [`ReplicaSet/${owner.replace(/^\w+\//, "")}-${revision}`] : [])];
}

const podsByName = oncePerSnapshot((cluster) => indexBy(cluster.all(Pod), ({ name }) => [name]));
const podsByOwner = oncePerSnapshot((cluster) => indexBy(cluster.all(Pod), ({ owner }) => (owner ? [owner] : [])));
const podsByWorkload = oncePerSnapshot((cluster) => indexBy(cluster.all(Pod), workloadsOf));

/** Each index takes a pass over all pods, so only those are built that a question needs. */
function podsNamed({ kind, name, namespace }: ObjectOperand, cluster: Snapshot): Pod[] | undefined {
  if (kind !== Pod.kind) return (kind === "ReplicaSet" ? podsByWorkload : podsByOwner)(cluster).get(`${kind}/${name}`);
  const pod = cluster.get(Pod, name, namespace);
  return pod ? [pod] : podsByName(cluster).get(name);
}

function inOneNamespace<T extends Named>(operand: ObjectOperand, named: readonly T[] = []): T[] | Unfound {
  const found = named.filter(({ namespace }) => namespace === (operand.namespace ?? namespace));
  const namespaces = unique(found.map(({ namespace = "" }) => namespace));
  return namespaces.length === 1 ? found : { unfound: operand, namespaces };
}

const podsByOperand = oncePerSnapshot(() => new Map<string, Pod[] | Unfound>());

/** Checks that name one object get the very same list, and so share the work on it. */
function podsOf(operand: ObjectOperand, cluster: Snapshot): Pod[] | Unfound {
  return getOrMake(podsByOperand(cluster), objectKey(operand), () => findPods(operand, cluster));
}

/** A workload stands for its pods that run. If none does, it stands for those that it has. */
function findPods(operand: ObjectOperand, cluster: Snapshot): Pod[] | Unfound {
  const pods = inOneNamespace(operand, podsNamed(operand, cluster));
  if ("unfound" in pods) return pods;
  const current = pods.filter((pod) => !isFinished(pod) && !pod.isTerminating);
  const running = current.filter((pod) => podAddresses(pod).some(({ ip }) => ip));
  return [running, current].find((some) => some.length > 0) ?? pods;
}

function clientIn(pod: Pod, cluster: Snapshot): Client {
  return { pod, node: nodeOf(pod, cluster) };
}

const clientsIn = oncePerObject((pods: readonly Pod[], cluster) => pods.map((pod) => clientIn(pod, cluster)));

export function clientsOf(operand: ClientOperand, cluster: Snapshot): readonly Client[] | Unfound {
  if (operand.type === "address") return [holderOf(operand, cluster)];
  if (operand.type !== "object") return operand.type === "outside" ? [{ isOutside: true }] : apiServerClients(cluster);
  if (operand.kind === Node.kind) {
    const node = cluster.get(Node, operand.name);
    return node ? [{ node }] : { unfound: operand, namespaces: [] };
  }
  const pods = podsOf(operand, cluster);
  return "unfound" in pods ? pods : clientsIn(pods, cluster);
}

function holderOf({ ip }: AddressOperand, cluster: Snapshot): Client {
  const [node] = nodesListing(ip, cluster);
  if (node) return { node };
  const pod = podAt(ip, cluster);
  if (pod) return clientIn(pod, cluster);
  const reason = whyMachinesAreUnread(cluster);
  if (reason === undefined) return { ip, isOutside: true };
  return { ip, doubt: undecided("addresses", `it is unknown who has ${ip.text}: ${reason}`) };
}

/** The Ingress, Gateway or Route of `--via`. */
export function viaOf(operand: ObjectOperand, cluster: Snapshot): Route | Unfound {
  const named = routeObjects(cluster).filter(({ kind, name }) => kind === operand.kind && name === operand.name);
  const found = inOneNamespace(operand, named);
  return "unfound" in found ? found : (found[0] ?? { unfound: operand, namespaces: [] });
}

export function targetOf(operand: TargetOperand, cluster: Snapshot): Target | Unfound {
  if (operand.type !== "object") return operand;
  if (operand.kind === Node.kind) {
    const node = cluster.get(Node, operand.name);
    return node ? { type: "node", node } : { unfound: operand, namespaces: [] };
  }
  if (operand.kind === Service.kind) {
    const services = inOneNamespace(operand, servicesByName(cluster).get(operand.name));
    if ("unfound" in services) return services;
    const [service] = services;
    return service ? { type: "service", service } : { unfound: operand, namespaces: [] };
  }
  const pods = podsOf(operand, cluster);
  return "unfound" in pods ? pods : { type: "pods", pods };
}
