// When one pod of a workload can be followed in place of its replicas. It then fares exactly as each of them would.
import { holdsIP } from "../address/ip.ts";
import { oncePerObject, oncePerSnapshot } from "../facts/fact.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { clusterIPs, isHeadless } from "../replay/apiserver/service-families.ts";
import { hostnameOf, type Pod, podAddresses } from "../resources/core/pod.ts";
import { flatMap, getOrMake, present, sameList } from "../util/collections.ts";
import { type Dial, legsOf } from "./dial.ts";
import { type Client, isOnPodNetwork, type Leg } from "./leg.ts";
import { clientOf } from "./name/client.ts";
import { lookAlike, mayTurnOnClient } from "./network-policy/index.ts";
import { type End, isSound } from "./nodes/crossing.ts";

/** The legs of these clients, where one pod of a workload stands in for all that fare alike. */
export function distinctLegs(clients: readonly Client[], dial: Dial, cluster: Snapshot): Leg[] {
  return flatMap(replicasAmong(clients, cluster), ({ standIn, members, hostnames }) => {
    const legs = legsOf(standIn, dial, cluster);
    const dialsOwnName = dial.target.type === "host" && hostnames.includes(firstLabel(dial.target.host));
    if (!dialsOwnName && legs.every((leg) => holdsAnywhere(leg, cluster))) return legs;
    return flatMap(members, (client) => (client === standIn ? legs : legsOf(client, dial, cluster)));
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
  let exemplar: Exemplar | undefined;
  for (const client of clients) {
    let last = all.at(-1);
    if (!last || !exemplar || !faresLike(exemplar, client, cluster)) {
      exemplar = exemplarFor(client, cluster);
      const standIn = exemplar?.client ?? client;
      all.push((last = { standIn, members: [], hostnames: [hostnameIn(standIn)] }));
    }
    last.members.push(client);
    last.hostnames.push(hostnameIn(client));
  }
  return all;
});

/** A pod with nothing wrong at its addresses or its node, to which its replicas are compared. */
interface Exemplar {
  readonly client: Client;
  readonly pod: Pod;
  readonly resolver: ReturnType<typeof clientOf>;
}

const exemplarsByWorkload = oncePerSnapshot(() => new Map<string, Exemplar>());

/** Checks from different pods of a workload get one exemplar, and then share all that is worked out for a client. */
function exemplarFor(client: Client, cluster: Snapshot): Exemplar | undefined {
  const { pod } = client;
  if (!pod || !isSound(client, cluster)) return undefined;
  const own = (): Exemplar => ({ client, pod, resolver: clientOf(pod, cluster) });
  const first = getOrMake(exemplarsByWorkload(cluster), `${pod.namespace} ${pod.owner ?? ""}`, own);
  return first.client === client || faresLike(first, client, cluster) ? first : own();
}

function faresLike(exemplar: Exemplar, client: Client, cluster: Snapshot): boolean {
  const { pod } = client;
  return (
    pod !== undefined &&
    lookAlike(exemplar.client, client, cluster) &&
    isSound(client, cluster) &&
    hasSameFamilies(exemplar.pod, pod) &&
    exemplar.pod.networks?.attachments.length === pod.networks?.attachments.length &&
    exemplar.resolver === clientOf(pod, cluster)
  );
}

function hostnameIn({ pod }: Client): string {
  return pod ? firstLabel(hostnameOf(pod)) : "";
}

function firstLabel(host: string): string {
  const dot = host.indexOf(".");
  return (dot < 0 ? host : host.slice(0, dot)).toLowerCase();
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
  const asksAlike = !steps.name || (lookups.length > 0 && lookups.every((each) => queryHoldsAnywhere(each, cluster)));
  if (!client.pod || !backends || !asksAlike) return false;
  if (leg.mayEndAtCache || mayTurnOnClient(leg, cluster)) return false;
  if (leg.leavesCluster && !leg.service) return true;
  if (!isSentAlike(leg)) return false;
  const workloads = soundWorkloadsOf(backends, cluster);
  return workloads !== undefined && !workloads.some((pod) => isOfSameWorkload(pod, client.pod));
}

/** All checks of a client share the legs of its queries. */
const queryHoldsAnywhere = oncePerObject(holdsAnywhere);

/** By a ClusterIP whose backends are the same on every node, or to the pods' own addresses. */
function isSentAlike({ service, address, backends = [] }: Leg): boolean {
  if (!address) return false;
  if (service && !isHeadless(service)) {
    return !service.isInternallyLocal && clusterIPs(service).some(({ text }) => text === address.text);
  }
  return backends.some(({ pod }) => pod && holdsIP(podAddresses(pod), address));
}

/** At least one pod of each workload among the ends. Undefined unless they are all sound pods of the pod network. */
const soundWorkloadsOf = oncePerObject((ends: readonly End[], cluster): Pod[] | undefined => {
  if (!ends.every((end) => isOnPodNetwork(end) && isSound(end, cluster))) return undefined;
  const pods = present(ends.map(({ pod }) => pod));
  return pods.filter((pod, index) => index === 0 || !isOfSameWorkload(pod, pods[index - 1]));
});
