import type { Sighting } from "../../../queries/ip/types.ts";
import { Gateway } from "../../../resources/routes/gateway.ts";
import { Ingress } from "../../../resources/routes/ingress.ts";
import { groupBy } from "../../../util/collections.ts";
import { grouped } from "../../../util/words.ts";

const MAX_SHARING = 3;

/** All the Ingresses of a controller have its address. Where there are many, the first stands for the others. */
export function withoutRepeatedRoutes(sightings: readonly Sighting[]): Sighting[] {
  const folded = new Set<Sighting>();
  const details = new Map<Sighting, string>();
  for (const { kind, plural } of [Ingress, Gateway]) {
    const ofKind = sightings.filter(({ object }) => object.kind === kind);
    for (const [first, ...others] of groupBy(ofKind, ({ address }) => address)) {
      if (others.length < MAX_SHARING) continue;
      details.set(first, `with ${grouped(others.length)} more ${plural} (-o wide)`);
      for (const other of others) folded.add(other);
    }
  }
  return sightings
    .filter((each) => !folded.has(each))
    .map((each) => ({ ...each, detail: details.get(each) ?? each.detail }));
}
