import { oncePerSnapshot } from "../facts/fact.ts";
import type { BackendTarget } from "../facts/services/forwarding.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { getOrMake } from "../util/collections.ts";
import type { Connection, Delivery, HopCheck } from "./connection.ts";
import { asFarAsProven, type Fault, type Unknown } from "./fault.ts";
import { NODE_CHECKS } from "./nodes/index.ts";
import { PORT_CHECKS } from "./port/index.ts";
import { ENDPOINT_CHECKS, throughService } from "./service/index.ts";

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
    attempts: deliveries.map((delivery) => attemptAt(delivery, cluster)),
  };
}

const attemptsByTarget = oncePerSnapshot(() => new Map<BackendTarget, Attempt>());

/** Connections by several entrances meet at one target, and get the very same attempt. */
function attemptAt(delivery: Delivery, cluster: Snapshot): Attempt {
  return getOrMake(attemptsByTarget(cluster), delivery.target, () => {
    const fault = faultOnTheWay(delivery, cluster);
    return { ...delivery, fault: fault && asFarAsProven(fault, cluster) };
  });
}

const CHECKS_IN_ORDER: readonly HopCheck[] = [...ENDPOINT_CHECKS, ...NODE_CHECKS, ...PORT_CHECKS];

/** The first fault that surely stops the connection or, if none does, the first that may. */
export function faultOnTheWay(delivery: Delivery, cluster: Snapshot): Fault | Unknown | undefined {
  const faults = CHECKS_IN_ORDER.flatMap((check) => check(delivery, cluster) ?? []);
  return faults.find(({ effect }) => effect === "blocks") ?? faults[0];
}
