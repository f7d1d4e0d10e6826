import { CIDRIndex } from "../../address/cidr-index.ts";
import { parsedIPs, toAddress } from "../../address/ip.ts";
import { REDACTED } from "../../facts/redaction.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { distinctGaps, type Source, type Supplied } from "../../model/source.ts";
import { isFinished, Pod } from "../../resources/core/pod.ts";
import { isRedacted } from "../../resources/redacted.ts";
import { groupBy, indexBy } from "../../util/collections.ts";
import type { Answer } from "../answers.ts";
import { knownRanges, planGaps, rangeNotes, reservedRanges } from "../known-ranges.ts";
import { type Survey, survey } from "../survey.ts";
import {
  allocationMentions,
  endpointMentions,
  type Mention,
  nodeMentions,
  podMention,
  serviceMentions,
} from "./mentions.ts";
import { ledgerMentions, networkMentions, reservationMentions } from "./network-mentions.ts";
import { forwardedTo, onlyWithPorts, undeclaredPorts, withOwnPorts } from "./ports.ts";
import { isIngressOrGateway, readRoutes, routeMentions, unreadRoutes } from "./routes.ts";
import { type Hit, hitsByQuery, hitsOf, sightingsOf } from "./sightings.ts";
import type { Lookup, Lookups, Sighting, Wanted } from "./types.ts";

export interface LookupOptions {
  readonly wanted: readonly Wanted[];
  readonly namespace?: string;
  readonly supplied: Supplied;
}

/** Reads the cluster once, and finds the objects that have each address, or any address of each range. */
export async function lookUp(source: Source, options: LookupOptions): Promise<Lookups> {
  const ips = parsedIPs(options.wanted.map(({ query }) => toAddress(query)));
  // Only a list of all pods shows who is in a range.
  const addresses = ips.length === options.wanted.length ? ips : undefined;
  const [{ cluster, unread }, routes] = await Promise.all([
    survey(source, { ...options, withSlices: true, addresses }),
    readRoutes(source, options.namespace),
  ]);
  const answer: Answer = { source: source.origin, asOf: source.now() };
  const gaps = distinctGaps([...unread, ...unreadRoutes(routes, source)]);
  return findAll({ cluster: cluster.with(routes), unread: gaps }, options, answer);
}

function findAll({ cluster, unread }: Survey, { wanted, namespace }: LookupOptions, answer: Answer): Lookups {
  const mentions = mentionsIn(cluster, namespace);
  const hasRedacted = Object.values(mentions).some((some) => some.some(isPartlyRedacted));
  const allUnread = hasRedacted ? [...unread, REDACTED] : unread;

  const index = new CIDRIndex(wanted);
  const current = hitsByQuery(mentions.current, index);
  const routes = hitsByQuery(mentions.routes, index);
  const former = hitsByQuery(mentions.former, index);
  const allocations = hitsByQuery(mentions.allocations, index);
  const endpoints = hitsByQuery(mentions.endpoints, index);
  const ledger = hitsByQuery(ledgerMentions(index, [...current.values()].flat(), namespace, cluster), index);
  const placed = [...knownRanges(cluster), ...reservedRanges(cluster)];
  const rangesByQuery = indexBy(placed, ({ span }) => index.overlapping(span).map(({ query }) => query));
  const allNotes = rangeNotes(cluster);
  const gaps = planGaps(cluster);

  const lookups = wanted.map((one): Lookup => {
    const { query, cidr, ports } = one;
    const sighted = (hits: Iterable<Hit> = []): Sighting[] => sightingsOf(hits, cluster);
    const holders = withPorts(
      sighted([...(current.get(query) ?? []), ...(routes.get(query) ?? [])]),
      one,
      namespace,
      cluster,
    );
    // A port that nobody declares may be that of a client, and then any of the holders could be meant.
    // The ports of an Ingress or a Gateway do not show which pod or Service is behind them.
    const owners = holders.filter(({ object }) => !isIngressOrGateway(object));
    const isNarrowed = !one.isBare && undeclaredPorts(ports, owners.length > 0 ? owners : holders).length === 0;
    const leadsToPort = ({ mention }: Hit): boolean => ports.some((port) => mention.endpointPorts?.includes(port));

    // An IPAddress object is only worth showing if no Service was found with its address.
    const clusterIPs = new Set(holders.filter(({ role }) => role === "ClusterIP").map(({ address }) => address));
    const otherAllocations = sighted(allocations.get(query)).filter(({ address }) => !clusterIPs.has(address));
    const records = sighted([...(ledger.get(query) ?? []), ...hitsOf(reservationMentions(cidr, cluster))]);

    const ranges = (rangesByQuery.get(query) ?? []).map(({ range }) => range);
    // Once the address is found in a range, only the notes about that range matter.
    const notes = allNotes.filter((note) => ranges.length === 0 || ranges.some(({ because }) => because === note));
    // A record that could not be read may hold the address.
    const unreadPlans = holders.length > 0 ? [] : gaps.filter((note) => !notes.includes(note));
    return {
      ...answer,
      query,
      ports,
      namespace,
      holders: [...(isNarrowed ? onlyWithPorts(holders) : holders), ...otherAllocations, ...records],
      formerHolders: sighted(former.get(query)),
      endpoints: withoutRepeats(sighted(endpoints.get(query)?.filter((hit) => !isNarrowed || leadsToPort(hit)))),
      ranges,
      unread: allUnread,
      notes: [...notes, ...unreadPlans],
    };
  });
  return { ...answer, lookups, unread: allUnread };
}

function mentionsIn(
  cluster: Snapshot,
  namespace: string | undefined,
): Record<"current" | "routes" | "former" | "allocations" | "endpoints", Mention[]> {
  const podMentions = (pods: readonly Pod[]): Mention[] => pods.map((pod) => podMention(pod, cluster));
  const unfinishedPods = cluster.all(Pod).filter((pod) => !isFinished(pod));
  const current = [
    ...nodeMentions(cluster),
    ...podMentions(unfinishedPods),
    ...serviceMentions(cluster),
    ...networkMentions(unfinishedPods, cluster),
  ];
  return {
    current: inNamespace(current, namespace),
    routes: inNamespace(routeMentions(cluster), namespace),
    former: inNamespace(podMentions(cluster.all(Pod).filter(isFinished)), namespace),
    allocations: inNamespace(allocationMentions(cluster, namespace), namespace),
    endpoints: inNamespace(endpointMentions(cluster), namespace),
  };
}

function inNamespace(mentions: readonly Mention[], namespace: string | undefined): Mention[] {
  return mentions.filter(({ object }) => namespace === undefined || (object.namespace ?? namespace) === namespace);
}

/** Adds what the holders have at the wanted ports, and what a node passes those on to. */
function withPorts(holders: Sighting[], wanted: Wanted, namespace: string | undefined, cluster: Snapshot): Sighting[] {
  if (wanted.ports.length === 0) return holders;
  const ports = new Set(wanted.ports);
  const addresses = [toAddress(wanted.query)];
  const behindNode = forwardedTo(holders, ports, cluster).map((mention) => ({ ...mention, addresses }));
  return [
    ...sightingsOf(hitsOf(inNamespace(behindNode, namespace)), cluster),
    ...holders.map((holder) => withOwnPorts(holder, ports, cluster)),
  ];
}

function isPartlyRedacted({ addresses }: Mention): boolean {
  return addresses.some(({ text }) => isRedacted(text));
}

/** Several slices of one Service can list the same endpoint. */
function withoutRepeats(sightings: readonly Sighting[]): Sighting[] {
  return groupBy(sightings, (each) => JSON.stringify(each)).map(([first]) => first);
}
