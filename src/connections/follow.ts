import type { Snapshot } from "../model/snapshot.ts";
import type { Connection, Delivery, Hop } from "./connection.ts";
import { asFarAsProven, type Fault, type Unknown } from "./fault.ts";
import { nodesHop } from "./nodes/index.ts";
import { portHop } from "./port/index.ts";
import { serviceHop, throughService } from "./service/index.ts";

/** A backend that gets the connection, and what keeps it from answering, if anything does. */
export interface Attempt extends Delivery {
  readonly fault?: Fault | Unknown;
}

export interface Passage {
  /** What stops the connection, for some clients or for all, before it is sent to any backend. */
  readonly faults: readonly (Fault | Unknown)[];
  readonly attempts: readonly Attempt[];
}

/** Takes a connection through its Service, and from there through the further hops to each backend that can get it. */
export function follow(connection: Connection, cluster: Snapshot): Passage {
  const { faults, deliveries } = throughService(connection, cluster);
  return {
    faults: faults.map((fault) => asFarAsProven(fault, cluster)),
    attempts: deliveries.map((delivery) => {
      const fault = faultOnTheWay(delivery, cluster);
      return { ...delivery, fault: fault && asFarAsProven(fault, cluster) };
    }),
  };
}

const HOPS_IN_ORDER: readonly Hop[] = [serviceHop, nodesHop, portHop];

/** The first fault that surely stops the connection or, if none does, the first that may. */
export function faultOnTheWay(delivery: Delivery, cluster: Snapshot): Fault | Unknown | undefined {
  const faults = HOPS_IN_ORDER.flat().flatMap((check) => check(delivery, cluster) ?? []);
  return faults.find(({ effect }) => effect === "blocks") ?? faults[0];
}
