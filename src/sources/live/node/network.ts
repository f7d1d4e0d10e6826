// Reads a node's interfaces, routes and sysctls with one script. It uses `ip` if the image has it, and /proc otherwise.
import type { Family } from "../../../address/ip.ts";
import type { Gap } from "../../../model/source.ts";
import type { KernelRoute, Link, NodeNetwork, PolicyRule } from "../../../resources/node-state/network.ts";
import { ipv6AddressRow, ipv6RouteRow, ownAddressIn, routeRow, type RouteRow, trieReader } from "../exec/proc-net.ts";
import { type RawRoute, routeLine, ruleLine, tunnelPortLine } from "./ip-output.ts";
import type { LineSink } from "./lines.ts";
import type { NodeShell } from "./shell.ts";

/** By their paths under /proc/sys/net. */
const SYSCTLS = new Map<string, keyof NodeNetwork["sysctls"]>([
  ["ipv4/ip_forward", "ipForward"],
  ["ipv6/conf/all/forwarding", "ipv6Forwarding"],
  ["ipv4/conf/all/rp_filter", "rpFilter"],
  ["bridge/bridge-nf-call-iptables", "bridgeCallsIPTables"],
  ["bridge/bridge-nf-call-ip6tables", "bridgeCallsIP6Tables"],
  ["netfilter/nf_conntrack_count", "conntrackCount"],
  ["netfilter/nf_conntrack_max", "conntrackMax"],
]);

/**
 * An interface can go while this runs, so a file that is missing prints as a dash. The last heading shows that all came.
 * A shell's own `read` saves a process for each value, but gets only the first digit of a sysctl.
 */
const SCRIPT = `value() { v=; read -r v <"$1"; printf ' %s' "\${v:--}"; }
setting() { while read -r line; do case $line in "$2"=*) printf ' %s' "\${line#*=}"; return ;; esac; done <"$1"; printf ' -'; }
exec 2>/dev/null
echo "== sysctls"
for name in ${[...SYSCTLS.keys()].join(" ")}; do echo "$name $(cat /proc/sys/net/$name)"; done
echo "== links"
for link in /sys/class/net/*; do
  name=\${link##*/}
  printf %s "$name"
  for file in type ifindex iflink flags mtu bridge/nf_call_iptables; do value "$link/$file"; done
  for file in forwarding rp_filter; do value "/proc/sys/net/ipv4/conf/$name/$file"; done
  setting "$link/uevent" DEVTYPE
  setting "$link/brport/bridge/uevent" INTERFACE
  echo
done
for table in fib_trie route if_inet6 ipv6_route; do
  [ -r /proc/net/$table ] || continue
  echo "== $table"
  cat /proc/net/$table || exit
done
for family in 4 6; do
  echo "== rules $family"; ip -$family rule show || continue
  echo "== routes $family"; ip -o -$family route show table all && echo "== whole $family"
done
echo "== tunnels"; ip -o -d link show type vxlan; ip -o -d link show type geneve
[ -r /proc/net/ip_vs ] && echo "== ipvs"
echo "== end"`;

export interface NetworkReading {
  /** The `network` of a NodeState, before it is decoded. */
  readonly network?: object;
  readonly networkGap?: Gap;
  /** Whether the node may have rules of IPVS. */
  readonly hasIPVS: boolean;
}

export async function readNetwork(shell: NodeShell, isBigEndian: boolean): Promise<NetworkReading> {
  const reader = new NetworkReader(isBigEndian);
  const networkGap = await shell.run(["sh", "-c", SCRIPT], [reader]);
  return networkGap ? { networkGap, hasIPVS: true } : reader.result();
}

const CUT_OFF: Gap = { code: "failed", reason: "the node's routes came only in part" };
const HIDDEN: Gap = { code: "not-applicable", reason: "the container does not show the node's interfaces and routes" };

/** The kernel's numbers for the hardware of an interface. */
const HARDWARE_TYPES: Partial<Record<string, Link["type"]>> = { 768: "ipip", 772: "loopback", 65534: "tun" };
const DEVICE_TYPES = ["bridge", "vxlan", "geneve", "wireguard"] as const;
const TRIE_TYPES = new Map<string, KernelRoute["type"]>([
  ["UNICAST", "forward"],
  ["BLACKHOLE", "discard"],
  ["UNREACHABLE", "refuse"],
  ["PROHIBIT", "refuse"],
  ["THROW", "throw"],
]);
/** An IPv6 table without a default route shows a rejecting one with this metric. */
const PLACEHOLDER_METRIC = 0xffff_ffff;

/** What one family has. The routes from `ip` count only if that has listed them all. */
class Routes {
  readonly ofProc: RawRoute[] = [];
  readonly ofIP: RawRoute[] = [];
  readonly rules: PolicyRule[] = [];
  isWhole = false;
}

export class NetworkReader implements LineSink {
  readonly #isBigEndian: boolean;
  readonly #sections = new Set<string>();
  readonly #sysctls: Record<string, number | undefined> = {};
  readonly #links = new Map<string, Partial<Link>>();
  readonly #addresses = new Set<string>();
  readonly #routes: Record<Family, Routes> = { IPv4: new Routes(), IPv6: new Routes() };
  /** /proc/net/route shows these like blackholes. */
  readonly #thrown = new Set<string>();
  readonly #trieEntry = trieReader();
  /** The tries that list the node's own addresses. */
  readonly #triesWithAddresses = new Set<string>();
  #ipv6Defaults = 0;
  #section = "";
  #family: Family = "IPv4";

  constructor(isBigEndian: boolean) {
    this.#isBigEndian = isBigEndian;
  }

  /** By the heading of their section. */
  readonly #readers = new Map<string, (line: string) => void>([
    ["sysctls", (line) => this.#sysctl(line)],
    ["links", (line) => this.#link(line)],
    ["fib_trie", (line) => this.#trieLine(line)],
    ["route", (line) => this.#procRoute(routeRow(line, this.#isBigEndian))],
    ["ipv6_route", (line) => this.#procRoute(ipv6RouteRow(line))],
    ["if_inet6", (line) => this.#address(ipv6AddressRow(line)?.ip.text)],
    ["rules", (line) => addTo(this.#routes[this.#family].rules, ruleLine(line))],
    ["routes", (line) => addTo(this.#routes[this.#family].ofIP, routeLine(line, this.#family))],
    ["tunnels", (line) => this.#tunnelPort(line)],
  ]);

  line(line: string): void {
    if (line.startsWith("== ")) this.#start(line);
    else this.#readers.get(this.#section)?.(line);
  }

  result(): NetworkReading {
    const hasIPVS = this.#sections.has("ipvs");
    if (!this.#sections.has("end")) return { networkGap: CUT_OFF, hasIPVS: true };
    if (this.#links.size === 0 || !this.#sections.has("fib_trie")) return { networkGap: HIDDEN, hasIPVS };
    const { IPv4, IPv6 } = this.#routes;
    const hasAll = ({ isWhole, rules }: Routes): boolean => isWhole && rules.length > 0;
    const network = {
      links: [...this.#links.values()],
      addresses: [...this.#addresses],
      routes: [IPv4, IPv6].flatMap((each) => (hasAll(each) ? each.ofIP : each.ofProc)).filter(isOfUse),
      rules: { IPv4: hasAll(IPv4) ? IPv4.rules : [], IPv6: hasAll(IPv6) ? IPv6.rules : [] },
      // The kernel keeps the main and the local table in one trie, until a policy rule is first added or deleted.
      mayHideRules: !hasAll(IPv4) && this.#triesWithAddresses.has("Local") && !this.#triesWithAddresses.has("Main"),
      // The main and the local table each have a default route or its placeholder.
      mayMixIPv6Tables: !hasAll(IPv6) && this.#ipv6Defaults > 2,
      sysctls: this.#sysctls,
    };
    return { network, hasIPVS };
  }

  #start(heading: string): void {
    const [, section = "", family] = heading.split(" ");
    this.#section = section;
    this.#family = family === "6" ? "IPv6" : "IPv4";
    this.#sections.add(section);
    if (section === "whole") this.#routes[this.#family].isWhole = true;
  }

  #sysctl(line: string): void {
    const [path = "", value] = line.split(" ");
    const name = SYSCTLS.get(path);
    if (name) this.#sysctls[name] = numberIn(value);
  }

  #link(line: string): void {
    const [name = "", hardware = "", index, peer, flags, mtu, callsIPTables, forwarding, rpFilter, device, bridge] =
      line.split(" ");
    if (bridge === undefined || numberIn(mtu) === undefined) return;
    // A VLAN also points to another interface, but it has a type of device.
    const isVeth = device === "-" && index !== peer;
    this.#links.set(name, {
      name,
      type: DEVICE_TYPES.find((type) => type === device) ?? HARDWARE_TYPES[hardware] ?? (isVeth ? "veth" : "other"),
      mtu: Number(mtu),
      isDown: (Number(flags) & 1) === 0 || undefined,
      bridge: bridge === "-" ? undefined : bridge,
      callsIPTables: callsIPTables === "1" || undefined,
      forwarding: numberIn(forwarding),
      rpFilter: numberIn(rpFilter),
    });
  }

  #trieLine(line: string): void {
    const entry = this.#trieEntry(line);
    const type = entry && TRIE_TYPES.get(entry.type);
    this.#address(ownAddressIn(entry)?.text);
    if (entry?.type === "LOCAL") this.#triesWithAddresses.add(entry.table);
    if (!entry || !type) return;
    const { table, cidr } = entry;
    if (/^\d+$/.test(table)) this.#routes.IPv4.ofProc.push({ cidr: cidr.text, type, table });
    else if (type === "throw") this.#thrown.add(cidr.text);
  }

  #procRoute(row: RouteRow | undefined): void {
    if (!row) return;
    const { cidr, link, gateway, metric, isRejecting } = row;
    if (cidr.text === "::/0") this.#ipv6Defaults++;
    if (metric === PLACEHOLDER_METRIC && cidr.family === "IPv6") return;
    const withoutLink = this.#thrown.has(cidr.text) ? "throw" : "discard";
    const type = isRejecting ? "refuse" : link === undefined ? withoutLink : "forward";
    this.#routes[cidr.family].ofProc.push({
      cidr: cidr.text,
      type,
      link,
      gateway: gateway?.text,
      metric: metric || undefined,
    });
  }

  #address(text: string | undefined): void {
    if (text !== undefined && !text.startsWith("fe80:")) this.#addresses.add(text);
  }

  #tunnelPort(line: string): void {
    const { name = "", port } = tunnelPortLine(line) ?? {};
    const link = this.#links.get(name);
    if (link) this.#links.set(name, { ...link, port });
  }
}

/** Each interface of a pod has a link-local and a multicast route. */
function isOfUse({ cidr }: RawRoute): boolean {
  return !/^(fe80:|ff00:)/.test(cidr);
}

function addTo<T>(items: T[], item: T | undefined): void {
  if (item !== undefined) items.push(item);
}

function numberIn(text: string | undefined): number | undefined {
  return /^\d{1,15}$/.test(text ?? "") ? Number(text) : undefined;
}
