import { type CIDR, contains, overlaps } from "../../address/cidr.ts";
import { type Address, toNumber } from "../../address/ip.ts";
import { whyNodeIsNotLive, whyPodIsNotLive } from "../../facts/pods/liveness.ts";
import { REDACTED } from "../../facts/redaction.ts";
import {
  isFinished,
  isIPType,
  isRedacted,
  type Pod,
  podAddresses,
  qualifiedName,
  serviceAddresses,
} from "../../model/objects.ts";
import { compareObjects, type ObjectRef, refTo } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap, Source, Supplied } from "../../model/source.ts";
import { parentService } from "../../replay/apiserver/service-allocation.ts";
import { groupBy } from "../../util/collections.ts";
import { knownRanges, rangeNotes, survey } from "../survey.ts";
import type { Lookup, Sighting } from "./types.ts";

export interface LookupOptions {
  /** A single IP is a range of one. */
  readonly wanted: CIDR;
  readonly query: string;
  readonly namespace?: string;
  readonly supplied: Supplied;
}

/** Who has an address, or those of a range. */
export async function lookUp(source: Source, { wanted, query, namespace, supplied }: LookupOptions): Promise<Lookup> {
  const { cluster, unread } = await survey(source, namespace, supplied, true);
  const hidden = new Set<Gap>();
  const sightings = (mentions: readonly Mention[]): Sighting[] =>
    mentions
      .flatMap(({ object, addresses, ...rest }) => {
        if (namespace !== undefined && (object.namespace ?? namespace) !== namespace) return [];
        if (addresses.some(({ text }) => isRedacted(text))) hidden.add(REDACTED);
        return addresses.flatMap(({ ip }) =>
          ip && contains(wanted, ip) ? { order: toNumber(ip), address: ip.text, object: refTo(object), ...rest } : [],
        );
      })
      .sort((a, b) => Number(a.order - b.order) || compareObjects(a.object, b.object))
      .map(({ address, object, role, detail }) => ({ address, object, role, detail }));

  const pods = (finished: boolean): Mention[] =>
    cluster
      .all("Pod")
      .filter((pod) => isFinished(pod) === finished)
      .map((pod) => ofPod(pod, cluster));
  const held = sightings([...ofNodes(cluster), ...pods(false), ...ofServices(cluster)]);
  const heldByServices = new Set(held.filter(({ role }) => role === "ClusterIP").map(({ address }) => address));
  const ranges = knownRanges(cluster).filter(({ cidr }) => overlaps(cidr, wanted));
  return {
    source: source.origin,
    asOf: source.now(),
    query,
    namespace,
    holders: [
      ...held,
      ...sightings(ofAllocations(cluster, namespace)).filter(({ address }) => !heldByServices.has(address)),
    ],
    formerHolders: sightings(pods(true)),
    endpoints: groupBy(sightings(ofSlices(cluster)), (each) => JSON.stringify(each)).map(([first]) => first),
    ranges: ranges.map(({ range }) => range),
    unread: [...unread, ...hidden],
    notes: rangeNotes(cluster).filter(
      (note) => ranges.length === 0 || ranges.some(({ range }) => range.because === note),
    ),
  };
}

interface Mention extends Pick<Sighting, "role" | "detail"> {
  readonly object: ObjectRef;
  readonly addresses: readonly Address[];
}

function ofPod(pod: Pod, cluster: Snapshot): Mention {
  const state = isFinished(pod)
    ? pod.phase
    : (whyPodIsNotLive(pod, cluster) ?? (pod.hasRunningContainer ? undefined : "not running"));
  const detail = [pod.nodeName && `on ${pod.nodeName}`, state].filter(Boolean).join(", ");
  return { object: pod, addresses: podAddresses(pod), role: pod.hostNetwork ? "hostNetwork" : "pod IP", detail };
}

function ofNodes(cluster: Snapshot): Mention[] {
  return cluster
    .all("Node")
    .flatMap((node) =>
      node.addresses
        .filter(isIPType)
        .map((address) => ({ object: node, addresses: [address], role: address.type, detail: whyNodeIsNotLive(node) })),
    );
}

function ofServices(cluster: Snapshot): Mention[] {
  return cluster.all("Service").flatMap((object) => [
    { object, addresses: serviceAddresses(object), role: "ClusterIP" },
    { object, addresses: object.externalIPs, role: "external IP" },
    { object, addresses: object.ingressIPs, role: "load balancer" },
  ]);
}

function ofAllocations(cluster: Snapshot, namespace: string | undefined): Mention[] {
  return cluster
    .all("IPAddress")
    .filter((record) => namespace === undefined || parentService(record)?.namespace === namespace)
    .map((object) => ({
      object,
      addresses: [object.address],
      role: "allocation",
      detail: object.parent && `for ${qualifiedName(object.parent)}`,
    }));
}

function ofSlices(cluster: Snapshot): Mention[] {
  return cluster.all("EndpointSlice").flatMap((slice) =>
    slice.endpoints.map(({ address, isReady, podName }) => ({
      object:
        slice.serviceName === undefined
          ? slice
          : { kind: "Service" as const, namespace: slice.namespace, name: slice.serviceName },
      addresses: [address],
      role: isReady ? "ready" : "not ready",
      detail: podName && `for pod ${podName}`,
    })),
  );
}
