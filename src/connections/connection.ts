import type { BackendTarget, Forwarding } from "../facts/services/forwarding.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Service } from "../resources/core/service.ts";
import type { Fault, Unknown } from "./fault.ts";

/** How a client comes to a Service. That decides which traffic policy applies, if any. */
export type Entrance = "headless name" | "ClusterIP" | "node port" | "external IP" | "load balancer";

/** A connection to one port of a Service, in one family, by one entrance. */
export interface Connection {
  readonly service: Service;
  readonly entrance: Entrance;
  readonly forwarding: Forwarding;
}

/** A connection that the Service has sent to one of its backends. From there on, its entrance makes no difference. */
export interface Delivery extends Omit<Connection, "entrance"> {
  readonly target: BackendTarget;
}

/** Looks for one kind of fault on the way to a backend. Each hop lists its checks in its index.ts. */
export type HopCheck = (delivery: Delivery, cluster: Snapshot) => Fault | Unknown | undefined;
