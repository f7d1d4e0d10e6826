// One model of a proxy's rules, into which Ingresses, the Gateway API and OpenShift's Routes are translated.
import type { Redirect, ValueMatch } from "../../resources/routes/gateway-route.ts";
import type { BackendRef, Route } from "../../resources/routes/route.ts";

/** A request as it arrives at a proxy. */
export interface Request {
  readonly protocol: string;
  readonly isTLS: boolean;
  /** That of the header `Host`, in lower case and without a port. */
  readonly host: string;
  /** The name that a client of TLS asks for. Absent if it has dialled an IP. */
  readonly serverName?: string;
  readonly path: string;
  readonly method: string;
  /** By their names in lower case. */
  readonly headers: ReadonlyMap<string, string>;
  readonly query: ReadonlyMap<string, string>;
  /** The port of the proxy's Service or, if there is none, the one that was dialled. */
  readonly port: number;
  /** The port of the proxy's pods, if it is known. */
  readonly podPort?: number;
}

export interface PathMatch {
  /**
   * - `segments`: a prefix of whole segments.
   * - `characters`: any prefix.
   * - `regex`: a regular expression that has to match all of the path.
   * - `loose regex`: one that some controllers let match a part of the path.
   * - `unspecified`: a path of which only the controller knows the meaning.
   */
  readonly type: "exact" | "segments" | "characters" | "regex" | "loose regex" | "unspecified";
  readonly value: string;
  /** The path as its object has it, if that is not the value. */
  readonly written?: string;
}

/** How a proxy treats the backends of a rule. A status code is what the client gets, and 0 one that is not known. */
export interface Handling {
  /** `dropped` means that the proxy acts as if the rule were not there. */
  readonly withoutService: number | "dropped";
  readonly withoutEndpoints: number | "dropped";
  /** For a rule that names no backend, if that differs from one whose Service is missing. */
  readonly withoutBackends?: number;
  /** A cloud's load balancer that may dial either takes the node port if there is one. */
  readonly dials: "pods" | "ClusterIP" | "node port" | "either";
  /** Which port a backend names. */
  readonly port: "of Service" | "of Service or target" | "of endpoints";
  /** Unset if that depends on a controller that is not known. */
  readonly takesExternalName?: boolean;
  /** Set if the share of a backend that cannot serve goes to the others. */
  readonly skipsBroken?: boolean;
}

/** What it takes to tell whether a backend's port exists. */
export type PortMeaning = Pick<Handling, "port"> & Partial<Pick<Handling, "dials">>;

/** One way in which a request can match a route. */
export interface Rule {
  readonly route: Route;
  /** Absent for any host. */
  readonly host?: string;
  readonly path: PathMatch;
  readonly method?: string;
  readonly headers?: readonly ValueMatch[];
  readonly query?: readonly ValueMatch[];
  /** The higher one wins, by the first number in which they differ. Absent if the order is not specified. */
  readonly rank?: readonly number[];
  readonly isDefault?: boolean;
  readonly backends: readonly BackendRef[];
  /** Set beside a canary. If this backend cannot serve, none does. */
  readonly primary?: BackendRef;
  readonly redirect?: Redirect;
  readonly handling: Handling;
  /** Why it is not known whether the proxy has this rule for the request, as a clause. */
  readonly doubt?: string;
  /** Why it is not known what the proxy does if the rule matches, as a clause. */
  readonly unreplayed?: string;
  /** What a trace shows beside it. */
  readonly notes?: readonly string[];
}

/** The rules that a proxy has for the host and the port of one request. */
export interface Table {
  readonly rules: readonly Rule[];
  /** Whether the first of several rules with one rank wins. Otherwise any of them may. */
  readonly breaksTies: boolean;
  /** The status code for a request that no rule matches. */
  readonly withoutMatch: number;
  /** Why the proxy may have more rules than these, as a clause. */
  readonly whyIncomplete?: string;
}
