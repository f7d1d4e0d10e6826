import type { IP } from "../../address/ip.ts";
import type { ObjectRef } from "../../model/report.ts";
import type { Absence, Gap, Place } from "../../model/source.ts";
import type { Service } from "../../resources/core/service.ts";
import type { Pool } from "../networks/types.ts";

/** What a load balancer tells of itself, besides its pools. */
export interface Balancer {
  /** Whether it is the one to give this Service an address. */
  readonly serves: (service: Service) => boolean;
  /** The pools that may admit the Service, where it can tell them without asking each one. */
  readonly poolsFor?: (service: Service) => readonly Pool[];
  /** Whether the Service can get an address without any pool. */
  readonly needsNoPool?: (service: Service) => boolean;
  /** Whether its own settings let the Service share an IP, whatever the Service asks for. */
  readonly letsShare?: (service: Service) => boolean;
  /** Set if it puts a cloud's finalizer on its Services. */
  readonly isCloudProvider?: boolean;
  /** Set if a fault of one pool stops all of them. */
  readonly failsAsWhole?: boolean;
  /** Set if all the addresses of a Service have to come from one object's pools. */
  readonly takesOnePool?: boolean;
  /** Why it would refuse the Service whatever its pools hold, as a clause. */
  readonly objection?: (service: Service) => string | undefined;
  readonly whyUnannounced?: (service: Service) => Unannounced | Gap | undefined;
}

export interface Unannounced {
  readonly ips: readonly IP[];
  /** A clause, in which "it" is the Service. */
  readonly because: string;
  readonly evidence: string;
  readonly remedy: string;
  readonly related: readonly ObjectRef[];
  readonly rereads: readonly Place[];
  /** Set if it follows only from an object not being there. */
  readonly restsOn?: Absence;
}
