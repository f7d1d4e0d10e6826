import type { CIDR } from "../../address/cidr.ts";
import type { ObjectRef } from "../../model/report.ts";
import type { Gap } from "../../model/source.ts";
import type { Time } from "../../util/time.ts";
import type { Answer, Range } from "../answers.ts";

/** One address or range to look for. */
export interface Wanted {
  /** Its canonical spelling. */
  readonly query: string;
  /** A single IP is a /32 or a /128. */
  readonly cidr: CIDR;
  readonly ports: readonly number[];
  /** Whether it was also given without a port, so that no port narrows the answer. */
  readonly isBare: boolean;
}

/** One object that has an address, and the role in which it has it, such as "pod IP" or "ClusterIP". */
export interface Sighting {
  readonly address: string;
  readonly object: ObjectRef;
  readonly role: string;
  readonly detail?: string;
  /** Set for a pod whose `detail` also names its node. It is the rest of that. */
  readonly state?: string;
  /** For a pod, such as `Deployment/web`. */
  readonly workload?: string;
  readonly node?: string;
  readonly tenure?: Tenure;
  /** Those of the wanted ports that it has at this address. */
  readonly ports?: readonly PortUse[];
}

/** When an object has had an address. */
export interface Tenure {
  readonly since: Time;
  /** False if it may have got the address later. */
  readonly isExact: boolean;
  /** Set for a finished pod. */
  readonly until?: Time;
}

export interface PortUse {
  readonly port: number;
  readonly protocol: string;
  /** What the Service or the container calls it. */
  readonly name?: string;
  readonly container?: string;
  /** Where it leads: from a node port to the Service's port, and otherwise to a port of a pod. */
  readonly target?: string;
}

export interface Lookup extends Answer {
  readonly query: string;
  readonly ports: readonly number[];
  readonly namespace?: string;
  readonly holders: readonly Sighting[];
  readonly formerHolders: readonly Sighting[];
  readonly endpoints: readonly Sighting[];
  readonly ranges: readonly Range[];
  readonly unread: readonly Gap[];
  readonly notes: readonly string[];
}

/** What one cluster says of all that was wanted. */
export interface Lookups extends Answer {
  readonly lookups: readonly Lookup[];
  /** Each lookup repeats this, as it is a document of its own. */
  readonly unread: readonly Gap[];
}
