// What `ip` prints of routes, of the rules that choose their table, and of tunnels.
import { type Family, parseIP } from "../../../address/ip.ts";
import { parseCIDROrIP } from "../../../address/span.ts";
import type { KernelRoute, PolicyRule } from "../../../resources/node-state/network.ts";

/** A route before it is decoded. */
export interface RawRoute extends Partial<Omit<KernelRoute, "cidr" | "gateway">> {
  readonly cidr: string;
  readonly gateway?: string;
}

const EVERYTHING: Record<Family, string> = { IPv4: "0.0.0.0/0", IPv6: "::/0" };
const TYPES = new Map<string, KernelRoute["type"]>([
  ["unicast", "forward"],
  ["blackhole", "discard"],
  ["unreachable", "refuse"],
  ["prohibit", "refuse"],
  ["throw", "throw"],
]);

/** A line of `ip -o route`. Of several next hops, the first counts. It gives nothing for a node's own addresses. */
export function routeLine(line: string, family: Family): RawRoute | undefined {
  const words = line.trim().split(/[\s\\]+/);
  const type = TYPES.get(words[0] ?? "");
  const destination = words[type ? 1 : 0] ?? "";
  const cidr = parseCIDROrIP(destination === "default" ? EVERYTHING[family] : destination);
  // A route that depends on the source or on the type of service is for other packets than the pods'.
  if (cidr?.family !== family || words.includes("from") || words.includes("tos")) return undefined;
  const after = (keyword: string): string | undefined => {
    const place = words.indexOf(keyword);
    // A word can stand between, as in "mtu lock 1400" and "via inet6 fe80::1".
    return place < 0 ? undefined : words.slice(place + 1, place + 3).find((word) => !/^(lock|inet6?)$/.test(word));
  };
  const leads = (type ?? "forward") === "forward";
  return {
    cidr: cidr.text,
    type: type ?? "forward",
    table: after("table") === "main" ? undefined : after("table"),
    link: leads ? after("dev") : undefined,
    gateway: parseIP(after("via") ?? "")?.text,
    metric: Number(after("metric")) || undefined,
    mtu: Number(after("mtu")) || undefined,
  };
}

/** A line of `ip rule`. */
export function ruleLine(line: string): PolicyRule | undefined {
  const [, priority, text] = /^(\d{1,10}):\s+(\S.{0,300})$/.exec(line.trimEnd()) ?? [];
  return text === undefined ? undefined : { priority: Number(priority), text: text.replace(/\s+/g, " ") };
}

/** A line of `ip -o -d link`, if it shows a tunnel's UDP port. */
export function tunnelPortLine(line: string): { name: string; port: number } | undefined {
  const name = /^\d+: ([^\s:@]+)/.exec(line)?.[1];
  const port = Number(/ dstport (\d{1,5})\b/.exec(line)?.[1]);
  return name !== undefined && port > 0 ? { name, port } : undefined;
}
