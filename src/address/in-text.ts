import ipaddr from "ipaddr.js";
import { type CIDR, parseCIDR } from "./cidr.ts";
import { type IP, parseIP, toNumber } from "./ip.ts";

/** An address as some text gives it. */
export interface Occurrence {
  readonly ip: IP;
  readonly port?: number;
  /** Set if the text names a whole network, of which `ip` is the first address. */
  readonly network?: CIDR;
}

/** An address, and where it stands in its line. */
interface Candidate {
  readonly ip: IP;
  readonly start: number;
  readonly end: number;
}

const MAX_PORT = 65_535;
/** How much of the text around an address is looked at. */
const MARGIN = 40;
/** An IPv6 address with a label and a port is shorter than this. */
const MAX_IPV6_WORD = 120;

/** Colour codes, and the escapes of a JSON log, would otherwise stick to the start of an address. */
// eslint-disable-next-line no-control-regex
const ESCAPES = /(?:\u001b|\\u001b)\[[\d;]{0,20}[mK]|\\[nrt]|\\u00[\da-f]{2}/g;
const WORD = /[a-z\d:.]{3,}/gi;
const DOTTED_QUAD = /(?<![a-z\d]|[a-z\d]\.)\d{1,3}(?:\.\d{1,3}){3}(?![a-z\d]|\.[a-z\d])/gi;
const PERCENT_ENCODED = /%(?:2[0CF]|3[AD]|5[BD])/gi;
/** tcpdump and BSD's netstat put a dot before the port or its name. In other lines, that is a long version number. */
const LINE_WITH_DOTTED_PORTS = /\S > \S{1,300}:|^(?:tcp|udp)[46]/;
const DOTTED_PORT = /(?<![\w:.])([\da-f:.]{3,45})\.([\w-]{1,20})(?![\w.-])/gi;

/** `:80`, `]:80` after an optional zone, and what BIND, sshd and curl write. */
const PORT_AFTER = /^(?::|(?:%[\w.-]{1,20})?\]:|#| port )(\d{1,5})(?![a-z\d]|\.\d)/i;
/** The fields in which iptables, conntrack and FortiGate give an address, and later in the line its port. */
const ADDRESS_FIELD = /\b(src|dst)(?:ip)?=$/i;
/** An ICMP error quotes another packet, whose ports are not its own. So the search ends at the next such address. */
const PORT_FIELDS: Partial<Record<string, RegExp>> = {
  src: /\bsrc=|\b(?:spt|sport|srcport)=(\d{1,5})\b/i,
  dst: /\bdst=|\b(?:dpt|dport|dstport)=(\d{1,5})\b/i,
};
const PORT_FIELD_REACH = 200;

/** The names that ipaddr.js has for the IPv4 ranges that are not used on the internet. */
const PRIVATE_RANGES = ["private", "carrierGradeNat", "reserved"];

/** Finds the IP addresses in a log or any other text, in their order and with repeats. */
export function* addressesIn(text: string): Generator<Occurrence> {
  for (const [rawLine] of text.matchAll(/[^\r\n]+/g)) {
    const line = inPlainSpelling(rawLine);
    for (const { 0: word, index } of line.matchAll(WORD)) {
      const ipv6 = ipv6In(word, index, line);
      for (const candidate of ipv6 ? [ipv6] : ipv4In(word, index)) {
        const occurrence = withSuffix(candidate, line);
        if (ipv6 || !isVersion(candidate, occurrence, line)) yield occurrence;
      }
    }
  }
}

function inPlainSpelling(rawLine: string): string {
  const line = rawLine.replace(ESCAPES, " ").replace(PERCENT_ENCODED, decodeURIComponent);
  if (!LINE_WITH_DOTTED_PORTS.test(line)) return line;
  return line.replace(DOTTED_PORT, (whole, host: string, port: string) =>
    parseIP(host) ? `[${host}]:${port} ` : whole,
  );
}

function ipv4In(word: string, offset: number): Candidate[] {
  // Most words of a log have no dot, and this is much quicker than a search.
  if (!word.includes(".")) return [];
  return [...word.matchAll(DOTTED_QUAD)].flatMap(({ 0: text, index }) => {
    const ip = parseIP(text);
    return ip ? { ip, start: offset + index, end: offset + index + text.length } : [];
  });
}

/** A time and a MAC address have colons too, but neither has eight groups or a `::`. */
function ipv6In(word: string, offset: number, line: string): Candidate | undefined {
  if (word.length > MAX_IPV6_WORD || word.indexOf(":") === word.lastIndexOf(":")) return undefined;
  // A label as in `addr:fd00::1`, and the punctuation of a sentence, are no part of the address.
  const label = /^(?:[a-z\d.]*[g-z][a-z\d.]*:|\.+|:(?!:))/i.exec(word)?.[0] ?? "";
  const text = word.slice(label.length).replace(/(?:\.+|(?<=[^:]|::):)$/, "");
  // Without brackets, a last group is a port only if it cannot be part of the address.
  const spelling = parseIP(text) ? text : text.replace(/(?<!:):\d{1,5}$/, "");
  const ip = parseIP(spelling);
  if (!ip || /^(?:[\da-f]{2}:){7}[\da-f]{2}(?::\d\d)?$/i.test(text)) return undefined;

  const start = offset + label.length;
  // Names in code, such as `Feed::add`, are told from an address by having no digit.
  const isPlain =
    /\d/.test(spelling) || line[start - 1] === "[" || (line.length < MAX_IPV6_WORD && line.trim() === spelling);
  return isPlain ? { ip, start, end: start + spelling.length } : undefined;
}

function withSuffix({ ip, start, end }: Candidate, line: string): Occurrence {
  const before = line.slice(Math.max(0, start - MARGIN), start);
  const after = line.slice(end, end + MARGIN);
  // In a URL, what follows the slash is a path.
  const afterSlash = before.endsWith("//") ? undefined : /^\/(\d{1,5})(?!\w|\.\d)/.exec(after)?.[1];
  const network = afterSlash === undefined ? undefined : parseCIDR(`${line.slice(start, end)}/${afterSlash}`);
  // With host bits, it is an interface's address and the length of its subnet.
  if (network?.first === toNumber(ip) && network.last > network.first) return { ip, network };

  const portField = PORT_FIELDS[ADDRESS_FIELD.exec(before)?.[1]?.toLowerCase() ?? ""];
  const inField = portField?.exec(line.slice(end, end + PORT_FIELD_REACH))?.[1];
  // A number that is too large for a prefix length is a port, as Cisco's and Juniper's firewalls write it.
  const port = Number(PORT_AFTER.exec(after)?.[1] ?? inField ?? (network ? undefined : afterSlash));
  return port > 0 && port <= MAX_PORT ? { ip, port } : { ip };
}

/** Four numbers can be a version, and only the text around them tells. */
function isVersion({ ip, start, end }: Candidate, { port, network }: Occurrence, line: string): boolean {
  if (port !== undefined || network) return false;
  const before = line.slice(Math.max(0, start - MARGIN), start);
  const after = line.slice(end, end + MARGIN);
  if (/(?:(?:(?<![a-z])v|V)ersion|VERSION|\b[Vv]er|\b[Ff]irmware)["':= ]{1,4}$/.test(before)) return true;
  if (/\b(?:node|host|pod|peer|client|server|ip|lb|addr|tcp|udp)[-/_]$/i.test(before)) return false;
  // These are as in `Chrome/120.0.0.0`, `app-1.2.3.4`, `library/app:1.2.3.4`, `image: app:1.2.3.4` and `5.15.0.1-generic`.
  const isInName = /[a-z][-/_]$|(?:[^/]\/|image\W{1,4})[\w.-]+:$/i.test(before) || /^[-+~_][a-z]/i.test(after);
  // With only a space after them, these words are as likely to be verbs, as in "failed to release".
  const isInField = /\b(?:release|build)["']?[:=]["' ]{0,2}$/i.test(before);
  // Logs also write `web/10.244.1.2`, and hardly any version looks like a private address.
  return (isInName || isInField) && !PRIVATE_RANGES.includes(ipaddr.parse(ip.text).range());
}
