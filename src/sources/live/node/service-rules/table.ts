// What the parsers of all rulesets have in common.
import { type Family, parseIP, socketText } from "../../../../address/ip.ts";
import { type Cut, type Frontend, type Outcome } from "../../../../resources/node-state/service-rules.ts";
import type { LineSink } from "../lines.ts";

export type ReadOutcome = Pick<Outcome, "to"> & Partial<Outcome>;
export type ReadFrontend = Pick<Frontend, "at"> & ReadOutcome & { readonly inside?: ReadOutcome };

export interface ReadTable {
  readonly family: Family;
  readonly cuts: readonly Cut[];
  readonly frontends: readonly ReadFrontend[];
}

export interface Parser extends LineSink {
  /** What the output holds or, as a clause, why that is unknown. It is asked only after a command that has succeeded. */
  tables(): readonly ReadTable[] | string;
}

export const UNKNOWN: ReadOutcome = { to: [], rest: "unknown" };

const PROTOCOLS = new Map([
  ["tcp", "TCP"],
  ["udp", "UDP"],
  ["sctp", "SCTP"],
  // An image without /etc/protocols prints numbers.
  ["6", "TCP"],
  ["17", "UDP"],
  ["132", "SCTP"],
]);

export function protocolNamed(written: string | undefined): string | undefined {
  return PROTOCOLS.get(written?.toLowerCase() ?? "");
}

/** Undefined if either part is malformed. */
export function backendAt(address: string | undefined, port: string | number | undefined): string | undefined {
  const ip = parseIP(address ?? "");
  return ip && Number.isInteger(Number(port)) ? socketText(ip, Number(port)) : undefined;
}

const SOCKET = /^\[?([\da-f.:]+?)\]?:(\d+)$/;

/** Reads `IP:PORT` or `[IP]:PORT`. */
export function backendIn(socket: string): string | undefined {
  const [, address, port] = SOCKET.exec(socket) ?? [];
  return backendAt(address, port);
}

/** For the rulesets that list both families together, and that no chain has to lead to. */
export function tablesByFamily(frontends: Readonly<Record<Family, readonly ReadFrontend[]>>): ReadTable[] {
  return (["IPv4", "IPv6"] as const)
    .map((family) => ({ family, cuts: [], frontends: frontends[family] }))
    .filter((table) => table.frontends.length > 0);
}
