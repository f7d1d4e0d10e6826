import type { CIDRIndex } from "../../address/cidr-index.ts";
import { type IP, parsedIPs, toNumber } from "../../address/ip.ts";
import { compareObjects, refTo } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { indexBy } from "../../util/collections.ts";
import type { Mention } from "./mentions.ts";
import { isIngressOrGateway } from "./routes.ts";
import { circumstancesOf } from "./tenure.ts";
import type { Sighting, Wanted } from "./types.ts";

/** One address of a mention. */
export interface Hit {
  readonly mention: Mention;
  readonly ip: IP;
  readonly value: bigint;
}

/** Goes through the mentions once, however many addresses are wanted, and files each hit under its queries. */
export function hitsByQuery(mentions: readonly Mention[], wanted: CIDRIndex<Wanted>): Map<string, Hit[]> {
  return indexBy(hitsOf(mentions), ({ ip, value }) => wanted.containing(ip.family, value).map(({ query }) => query));
}

export function* hitsOf(mentions: readonly Mention[]): Generator<Hit> {
  for (const mention of mentions) {
    for (const ip of parsedIPs(mention.addresses)) yield { mention, ip, value: toNumber(ip) };
  }
}

/** In numeric order. Many Ingresses can share an address, so they come after its other holders. */
export function sightingsOf(hits: Iterable<Hit>, cluster: Snapshot): Sighting[] {
  const rank = ({ mention }: Hit): number => Number(isIngressOrGateway(mention.object));
  const sorted = [...hits].sort(
    (a, b) => Number(a.value - b.value) || rank(a) - rank(b) || compareObjects(a.mention.object, b.mention.object),
  );
  return sorted.map(({ mention, ip }) => {
    const { object, role, detail, state, ports } = mention;
    return {
      address: ip.text,
      object: refTo(object),
      role,
      detail,
      state,
      ports,
      ...circumstancesOf(mention, ip, cluster),
    };
  });
}
