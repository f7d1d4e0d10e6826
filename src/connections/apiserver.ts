// What is different when the apiserver is the client.
import type { Snapshot } from "../model/snapshot.ts";
import type { Dial } from "./dial.ts";
import type { Leg } from "./leg.ts";

/** `follow` takes a leg to a target as any other client's would go. */
export function fromAPIServer(
  start: Leg,
  dial: Dial,
  _cluster: Snapshot,
  follow: (leg: Leg, dial: Dial) => Leg[],
): Leg[] {
  return follow(start, dial);
}
