// When one pod of a workload can be followed in place of its replicas. It then fares exactly as each of them would.
import { holdsIP } from "../address/ip.ts";
import { oncePerObject } from "../facts/fact.ts";
import { enforcerOn } from "../facts/policies/enforcer.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { clusterIPs, isHeadless } from "../replay/apiserver/service-families.ts";
import { hostnameOf, type Pod, podAddresses } from "../resources/core/pod.ts";
import { sameLabels } from "../resources/metadata.ts";
import { sameList } from "../util/collections.ts";
import { type Dial, legsOf } from "./dial.ts";
import { type Client, isOnPodNetwork, type Leg } from "./leg.ts";
import { meshName } from "./mesh.ts";
import { clientOf } from "./name/client.ts";
import { mayTurnOnClient } from "./network-policy/index.ts";
import { type End, isSound } from "./nodes/crossing.ts";

/** The legs of these clients, but only of the first of those that fare alike. */
export function distinctLegs(clients: readonly Client[], dial: Dial, cluster: Snapshot): Leg[] {
  if (clients.length === 1) return clients.flatMap((client) => legsOf(client, dial, cluster));
  return replicasAmong(clients, cluster).flatMap(({ first, others, hostnames }) => {
    const legs = legsOf(first, dial, cluster);
    const dialsOwnName = dial.target.type === "host" && hostnames.has(firstLabel(dial.target.host));
    const standsForAll = !dialsOwnName && legs.every((leg) => holdsAnywhere(leg, cluster));
    return standsForAll ? legs : [...legs, ...others.flatMap((client) => legsOf(client, dial, cluster))];
  });
}

/** Clients that differ only in their names, their addresses and their nodes, with nothing wrong at any of those. */
interface Replicas {
  readonly first: Client;
  readonly others: Client[];
  /** Each pod finds its own in /etc/hosts. */
  readonly hostnames: Set<string>;
}

/** Only neighbours are compared, which keeps the clients in order. The pods of one revision follow each other. */
const replicasAmong = oncePerObject((clients: readonly Client[], cluster): Replicas[] => {
  const all: Replicas[] = [];
  for (const client of clients) {
    const last = all.at(-1);
    if (last && areAlike(last.first, client, cluster)) last.others.push(client);
    else all.push({ first: client, others: [], hostnames: new Set() });
    if (client.pod) all.at(-1)?.hostnames.add(firstLabel(hostnameOf(client.pod)));
  }
  return all;
});

function firstLabel(host: string): string {
  const dot = host.indexOf(".");
  return (dot < 0 ? host : host.slice(0, dot)).toLowerCase();
}

function areAlike(one: Client, other: Client, cluster: Snapshot): boolean {
  const [a, b] = [one.pod, other.pod];
  if (!a || !b || !isSoundPod(one, cluster) || !isSoundPod(other, cluster)) return false;
  return (
    isOfSameWorkload(a, b) &&
    hasSameFamilies(a, b) &&
    meshName(a) === meshName(b) &&
    a.networks?.attachments.length === b.networks?.attachments.length &&
    clientOf(a, cluster) === clientOf(b, cluster) &&
    a.serviceAccount === b.serviceAccount &&
    enforcerOn(one.node, cluster) === enforcerOn(other.node, cluster) &&
    sameLabels(a.labels, b.labels)
  );
}

function isSoundPod(end: End, cluster: Snapshot): boolean {
  return isOnPodNetwork(end) && isSound(end, cluster);
}

function isOfSameWorkload(a: Pod, b: Pod | undefined): boolean {
  return a.owner === b?.owner && a.namespace === b?.namespace;
}

function hasSameFamilies(a: Pod, b: Pod): boolean {
  const familiesOf = (pod: Pod): unknown[] => podAddresses(pod).map(({ ip }) => ip?.family);
  return podAddresses(a)[0]?.ip !== undefined && sameList(familiesOf(a), familiesOf(b));
}

/** Whether the leg would be the same from any other node and address. Only the plain ways to a pod or outside are. */
function holdsAnywhere(leg: Leg, cluster: Snapshot): boolean {
  const { client, backends, steps, lookups = [] } = leg;
  // A query that is not followed, or that starts from the node, may go to a cache there.
  const asksAlike = !steps.name || (lookups.length > 0 && lookups.every((each) => holdsAnywhere(each, cluster)));
  if (!client.pod || !backends || !asksAlike) return false;
  if (leg.mayEndAtCache || mayTurnOnClient(leg, cluster)) return false;
  if (leg.leavesCluster && !leg.service) return true;
  return (
    isSentAlike(leg) &&
    areSoundPods(backends, cluster) &&
    !backends.some(({ pod }) => pod && isOfSameWorkload(pod, client.pod))
  );
}

/** By a ClusterIP whose backends are the same on every node, or to the pods' own addresses. */
function isSentAlike({ service, address, backends = [] }: Leg): boolean {
  if (!address) return false;
  if (service && !isHeadless(service)) {
    return !service.isInternallyLocal && clusterIPs(service).some(({ text }) => text === address.text);
  }
  return backends.some(({ pod }) => pod && holdsIP(podAddresses(pod), address));
}

function areSoundPods(ends: readonly End[], cluster: Snapshot): boolean {
  return ends.every((end) => isSoundPod(end, cluster));
}
