import { fromNumber, type IP } from "../../../address/ip.ts";
import type { Listener } from "../../../resources/pod-view.ts";

/** The files under /proc/net that list a network namespace's sockets. */
export const SOCKET_TABLES = ["tcp", "tcp6", "udp", "udp6"] as const;
export type SocketTable = (typeof SOCKET_TABLES)[number];

/** A TCP socket that listens, and a UDP socket that is bound but not connected. */
export const OPEN_STATES = { TCP: "0A", UDP: "07" } as const;

/** The start of a row: its number, the local address and port, the remote ones, and the state. */
const ROW = /^\s*\d+: ([\dA-F]{8}|[\dA-F]{32}):([\dA-F]{4}) \S+ ([\dA-F]{2})\b/;

export interface TableContents {
  readonly listeners: Listener[];
  /** Linux lists the listening TCP sockets first, so a connection shows that none of them is still to come. */
  readonly hasPassedListeners: boolean;
}

export function readSocketTable(table: SocketTable, text: string, isBigEndian: boolean): TableContents {
  const protocol = table.startsWith("tcp") ? "TCP" : "UDP";
  const listeners: Listener[] = [];
  let hasConnection = false;
  for (const line of text.split("\n")) {
    const [, address, port = "", state] = ROW.exec(line) ?? [];
    if (address === undefined) continue;
    if (state !== OPEN_STATES[protocol]) hasConnection = true;
    else listeners.push({ protocol, ip: toIP(address, isBigEndian), port: parseInt(port, 16) });
  }
  return { listeners, hasPassedListeners: protocol === "TCP" && hasConnection };
}

/** The kernel prints an address as 32-bit words, each in the machine's own byte order. */
export function toIP(hex: string, isBigEndian: boolean): IP {
  const bytes = Buffer.from(hex, "hex");
  if (!isBigEndian) bytes.swap32();
  return fromNumber(bytes.length === 4 ? "IPv4" : "IPv6", BigInt(`0x${bytes.toString("hex")}`));
}
