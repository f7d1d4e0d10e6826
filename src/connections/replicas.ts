// When one pod of a workload can be followed in place of its replicas. It then fares exactly as each of them would.
import { holdsIP } from "../address/ip.ts";
import { oncePerObject, oncePerSnapshot } from "../facts/fact.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { clusterIPs, isHeadless } from "../replay/apiserver/service-families.ts";
import { hostnameOf, type Pod, podAddresses } from "../resources/core/pod.ts";
import { getOrMake, sameList } from "../util/collections.ts";
import { type Dial, legsOf } from "./dial.ts";
import { type Client, isOnPodNetwork, type Leg } from "./leg.ts";
import { clientOf } from "./name/client.ts";
import { lookAlike, mayTurnOnClient } from "./network-policy/index.ts";
import { type End, isSound } from "./nodes/crossing.ts";

/** The legs of these clients, where one pod of a workload stands in for all that fare alike. */
export function distinctLegs(clients: readonly Client[], dial: Dial, cluster: Snapshot): Leg[] {
  return replicasAmong(clients, cluster).flatMap(({ standIn, members, hostnames }) => {
    const legs = legsOf(standIn, dial, cluster);
    const dialsOwnName = dial.target.type === "host" && hostnames.includes(firstLabel(dial.target.host));
    if (!dialsOwnName && legs.every((leg) => holdsAnywhere(leg, cluster))) return legs;
    return members.flatMap((client) => (client === standIn ? legs : legsOf(client, dial, cluster)));
  });
}

/** Clients that differ only in their names, their addresses and their nodes, with nothing wrong at any of those. */
interface Replicas {
  /** It need not be one of the members. */
  readonly standIn: Client;
  readonly members: Client[];
  /** Each pod finds its own in /etc/hosts. */
  readonly hostnames: string[];
}

/** Only neighbours are put together, which keeps the clients in order. The pods of one revision follow each other. */
const replicasAmong = oncePerObject((clients: readonly Client[], cluster): Replicas[] => {
  const all: Replicas[] = [];
  for (const client of clients) {
    let last = all.at(-1);
    if (!last || !areAlike(last.standIn, client, cluster)) {
      const standIn = standInFor(client, cluster);
      all.push((last = { standIn, members: [], hostnames: [hostnameIn(standIn)] }));
    }
    last.members.push(client);
    last.hostnames.push(hostnameIn(client));
  }
  return all;
});

const firstOfWorkloads = oncePerSnapshot(() => new Map<string, Client>());

/** Checks from different pods of a workload then share all that is worked out for a client. */
function standInFor(client: Client, cluster: Snapshot): Client {
  const { namespace, owner } = client.pod ?? {};
  const first = getOrMake(firstOfWorkloads(cluster), `${namespace ?? ""} ${owner ?? ""}`, () => client);
  return areAlike(first, client, cluster) ? first : client;
}

function hostnameIn({ pod }: Client): string {
  return pod ? firstLabel(hostnameOf(pod)) : "";
}

function firstLabel(host: string): string {
  const dot = host.indexOf(".");
  return (dot < 0 ? host : host.slice(0, dot)).toLowerCase();
}

function areAlike(one: Client, other: Client, cluster: Snapshot): boolean {
  const [a, b] = [one.pod, other.pod];
  if (!a || !b || !lookAlike(one, other, cluster) || !isSound(one, cluster) || !isSound(other, cluster)) return false;
  return (
    hasSameFamilies(a, b) &&
    a.networks?.attachments.length === b.networks?.attachments.length &&
    clientOf(a, cluster) === clientOf(b, cluster)
  );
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

const areSoundPods = oncePerObject((ends: readonly End[], cluster) =>
  ends.every((end) => isOnPodNetwork(end) && isSound(end, cluster)),
);
