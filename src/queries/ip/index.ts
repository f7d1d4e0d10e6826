import { type CIDR, contains, overlaps } from "../../address/cidr.ts";
import { parsedIPs, toNumber } from "../../address/ip.ts";
import { REDACTED } from "../../facts/redaction.ts";
import { compareObjects, refTo } from "../../model/report.ts";
import type { Source, Supplied } from "../../model/source.ts";
import { isFinished, Pod } from "../../resources/core/pod.ts";
import { isRedacted } from "../../resources/redacted.ts";
import { groupBy } from "../../util/collections.ts";
import type { Answer } from "../answers.ts";
import { knownRanges, planGaps, rangeNotes } from "../known-ranges.ts";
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
import type { Lookup, Sighting } from "./types.ts";

export interface LookupOptions {
  /** The addresses to look for. A single IP is given as a /32 or a /128. */
  readonly wanted: CIDR;
  readonly query: string;
  readonly namespace?: string;
  readonly supplied: Supplied;
}

/** Finds the objects that have an address, or any address of a range. */
export async function lookUp(source: Source, options: LookupOptions): Promise<Lookup> {
  const surveyed = await survey(source, options.namespace, options.supplied, true);
  return { source: source.origin, asOf: source.now(), ...findHolders(surveyed, options) };
}

function findHolders(
  { cluster, unread }: Survey,
  { wanted, query, namespace }: LookupOptions,
): Omit<Lookup, keyof Answer> {
  const inScope = (mentions: readonly Mention[]): Mention[] =>
    mentions.filter(({ object }) => namespace === undefined || (object.namespace ?? namespace) === namespace);
  const podMentions = (pods: readonly Pod[]): Mention[] => pods.map((pod) => podMention(pod, cluster));
  const unfinishedPods = cluster.all(Pod).filter((pod) => !isFinished(pod));

  const current = inScope([
    ...nodeMentions(cluster),
    ...podMentions(unfinishedPods),
    ...serviceMentions(cluster),
    ...networkMentions(unfinishedPods, cluster),
  ]);
  const former = inScope(podMentions(cluster.all(Pod).filter(isFinished)));
  const allocations = inScope(allocationMentions(cluster, namespace));
  const endpoints = inScope(endpointMentions(cluster));
  const hasRedacted = [current, former, allocations, endpoints].some((mentions) => mentions.some(isPartlyRedacted));

  // An IPAddress object is only worth showing if no Service was found with its address.
  const holders = sightingsIn(wanted, current);
  const clusterIPs = new Set(holders.filter(({ role }) => role === "ClusterIP").map(({ address }) => address));
  const otherAllocations = sightingsIn(wanted, allocations).filter(({ address }) => !clusterIPs.has(address));

  const records = sightingsIn(wanted, [
    ...ledgerMentions(wanted, holders, namespace, cluster),
    ...reservationMentions(wanted, cluster),
  ]);
  const ranges = knownRanges(cluster)
    .filter(({ span }) => overlaps(span, wanted))
    .map(({ range }) => range);
  // Once the address is found in a range, only the notes about that range matter.
  const notes = rangeNotes(cluster).filter(
    (note) => ranges.length === 0 || ranges.some(({ because }) => because === note),
  );
  // A record that could not be read may hold the address.
  const unreadPlans = holders.length > 0 ? [] : planGaps(cluster).filter((note) => !notes.includes(note));
  return {
    query,
    namespace,
    holders: [...holders, ...otherAllocations, ...records],
    formerHolders: sightingsIn(wanted, former),
    endpoints: withoutRepeats(sightingsIn(wanted, endpoints)),
    ranges,
    unread: hasRedacted ? [...unread, REDACTED] : unread,
    notes: [...notes, ...unreadPlans],
  };
}

function isPartlyRedacted({ addresses }: Mention): boolean {
  return addresses.some(({ text }) => isRedacted(text));
}

/** The mentioned addresses that lie in the range, in numeric order. */
function sightingsIn(wanted: CIDR, mentions: readonly Mention[]): Sighting[] {
  const found = mentions.flatMap(({ object, addresses, role, detail }) =>
    parsedIPs(addresses)
      .filter((ip) => contains(wanted, ip))
      .map((ip) => ({ order: toNumber(ip), sighting: { address: ip.text, object: refTo(object), role, detail } })),
  );
  found.sort((a, b) => Number(a.order - b.order) || compareObjects(a.sighting.object, b.sighting.object));
  return found.map(({ sighting }) => sighting);
}

/** Several slices of one Service can list the same endpoint. */
function withoutRepeats(sightings: readonly Sighting[]): Sighting[] {
  return groupBy(sightings, (each) => JSON.stringify(each)).map(([first]) => first);
}
