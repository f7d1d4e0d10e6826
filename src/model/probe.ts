// The test traffic of `trace --probe`, and what can come of it.
import type { IP } from "../address/ip.ts";
import type { Gap } from "./source.ts";

/** A running container from which a probe can be sent. */
export interface Sender {
  readonly namespace: string;
  readonly pod: string;
  readonly container: string;
}

interface FromContainer {
  /** They share one network, so the first that has a tool for the probe sends it. */
  readonly from: readonly Sender[];
}

/** Asks the container's own resolver. */
export interface Lookup extends FromContainer {
  readonly type: "lookup";
  readonly name: string;
  /** What the search list makes of the name, for a tool that would not apply that list as programs do. */
  readonly fullNames: readonly string[];
}

/** Opens a TCP connection, and closes it again. */
export interface Handshake extends FromContainer {
  readonly type: "handshake";
  readonly ip: IP;
  readonly port: number;
  /** Whether a tool may be used that cannot connect without sending a request. */
  readonly speaksHTTP: boolean;
}

/** Sends `HEAD /`. A large one is padded to fill a packet. */
export interface HeadRequest extends FromContainer {
  readonly type: "request";
  readonly ip: IP;
  readonly port: number;
  readonly isLarge: boolean;
}

/** Sends one ICMP echo. A large one fills a packet, and so does its reply. */
export interface Ping extends FromContainer {
  readonly type: "ping";
  readonly ip: IP;
  readonly isLarge: boolean;
  /** By how many bytes the container's routes may allow less than its interface does. */
  readonly headroom: number;
}

/** Has the apiserver send `GET /` to a pod's first IP. */
export interface Relay {
  readonly type: "relay";
  readonly namespace: string;
  readonly pod: string;
  readonly port: number;
  /** The apiserver does not check the pod's certificate on this way. */
  readonly usesTLS?: boolean;
}

export type Probe = Lookup | Handshake | HeadRequest | Ping | Relay;

/** `no-address` is for a lookup that ends in time, but without an address. */
export type ProbeOutcome = "answered" | "refused" | "timed-out" | "unreachable" | "no-address";

export interface ProbeResult {
  readonly outcome: ProbeOutcome;
  /** The program that sent it. */
  readonly tool: string;
  /** What a lookup gave, in its order. */
  readonly addresses?: readonly IP[];
  /** The size of a large probe's packet. */
  readonly bytes?: number;
}

export const NO_TOOL: Gap = { code: "not-applicable", reason: "the image has no tool for it" };

/** Equal probes with one outcome. */
export interface SentProbe extends Omit<ProbeResult, "addresses"> {
  readonly type: Probe["type"];
  /** A pod as `NAMESPACE/NAME`, or "apiserver". */
  readonly from: string;
  /** A name, an IP, or an IP or a pod with a port. */
  readonly to: string;
  readonly count: number;
}
