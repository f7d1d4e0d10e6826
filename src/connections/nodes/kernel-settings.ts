// A node's sysctls or MTUs keep it from passing on the packets of pods.
import type { Family } from "../../address/ip.ts";
import { cniOn } from "../../facts/nodes/agents.ts";
import type { Carriage, Machine } from "../../facts/nodes/transport.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Link } from "../../resources/node-state/network.ts";
import { grouped, quoted } from "../../util/words.ts";
import type { Fault } from "../fault.ts";
import { fragmentationNeededFault } from "./firewall.ts";

export interface SettingFault extends Fault {
  readonly field: string;
  /** What was read, as a clause. */
  readonly evidence: string;
  readonly reported: string;
  readonly computed?: string;
}

function wrongSysctl({ node }: Machine, name: string, reported: string, computed: string, harm: string): SettingFault {
  const shortName = name.slice(name.lastIndexOf(".") + 1);
  return {
    link: "backends",
    effect: "blocks",
    rule: "node-forwarding",
    because: `node ${node.name} ${harm}, as ${name} is ${reported}`,
    remedy: `On ${node.name}, run "sysctl -w ${name}=${computed}", and correct the file in /etc/sysctl.d that sets it.`,
    field: "sysctls",
    reported: `${shortName}=${reported}`,
    computed: `${shortName}=${computed}`,
    evidence: `/proc/sys/${name.replace(/[./]/g, (mark) => (mark === "." ? "/" : "."))} is ${reported}`,
    disputed: [`${node.name} ${name}`],
  };
}

/** A dot in an interface's name is written as a slash. */
function sysctlOf({ name }: Link, setting: string): string {
  return `net.ipv4.conf.${name.replaceAll(".", "/")}.${setting}`;
}

/** `inLinks` are the interfaces by which the packets come in. In IPv4, each of them has a switch of its own. */
export function forwardingOff(machine: Machine, family: Family, inLinks: readonly Link[]): SettingFault | undefined {
  const { ipForward, ipv6Forwarding } = machine.network.sysctls;
  const off = (name: string, harm: string): SettingFault => wrongSysctl(machine, name, "0", "1", harm);
  if (family === "IPv6") {
    return ipv6Forwarding === 0 ? off("net.ipv6.conf.all.forwarding", "forwards no IPv6 packets") : undefined;
  }
  const closed = inLinks.find(({ forwarding = ipForward }) => forwarding === 0);
  if (ipForward === 0 && (closed || inLinks.length === 0))
    return off("net.ipv4.ip_forward", "forwards no IPv4 packets");
  return closed && off(sysctlOf(closed, "forwarding"), `forwards nothing that comes in by ${closed.name}`);
}

export function bridgeCallsNetfilter({ network: { sysctls } }: Machine, bridge: Link, family: Family): boolean {
  const setting = family === "IPv4" ? sysctls.bridgeCallsIPTables : sysctls.bridgeCallsIP6Tables;
  return setting === 1 || (setting === 0 && family === "IPv4" && bridge.callsIPTables);
}

/** A backend's reply then goes straight to a client on the same bridge, and is not translated back. */
export function bridgeBypass(machine: Machine, door: Link, family: Family): SettingFault | undefined {
  if (door.type !== "bridge" || bridgeCallsNetfilter(machine, door, family)) return undefined;
  const name = `net.bridge.bridge-nf-call-${family === "IPv4" ? "iptables" : "ip6tables"}`;
  const isLoaded = machine.network.sysctls.bridgeCallsIPTables !== undefined;
  const harm = `does not translate a Service's replies between the pods on its bridge ${door.name}`;
  const fault = wrongSysctl(machine, name, isLoaded ? "0" : "absent", "1", harm);
  const load = `On ${machine.node.name}, run "modprobe br_netfilter", and list that module in /etc/modules-load.d.`;
  return isLoaded ? fault : { ...fault, remedy: load };
}

/** Under these CNIs, a packet can come in by another interface than the one that leads back to its source. */
export function strictReversePath(machine: Machine, cluster: Snapshot): SettingFault | undefined {
  const { node, network } = machine;
  const agents = cniOn(node, cluster).names;
  const hasSecondInterface = network.routes.some(({ table, cidr }) => table !== undefined && cidr.length === 0);
  const primary = network.routes.find(({ table, cidr }) => table === undefined && cidr.text === "0.0.0.0/0")?.link;
  const needsLoose = ({ name }: Link): boolean =>
    agents.includes("cilium")
      ? /^(lxc|cilium_(host|net)$)/.test(name)
      : agents.includes("aws-node") && hasSecondInterface && name === primary;
  // The greater of the two values counts, and 1 is the strict one.
  const strict = network.links.find(
    (link) => needsLoose(link) && Math.max(network.sysctls.rpFilter ?? 0, link.rpFilter ?? 0) === 1,
  );
  if (!strict) return undefined;
  const name = strict.rpFilter === 1 ? sysctlOf(strict, "rp_filter") : "net.ipv4.conf.all.rp_filter";
  const harm = `drops the packets that the CNI rightly brings in by ${strict.name}`;
  return { ...wrongSysctl(machine, name, "1", agents.includes("cilium") ? "0" : "2", harm), effect: "threatens" };
}

/** Small packets pass, so a connection opens and then stalls, unless its ends learn of the limit. */
export function oversizedPods(
  machine: Machine,
  door: Link,
  carriage: Carriage,
  family: Family,
  cluster: Snapshot,
): SettingFault | undefined {
  const { node, network } = machine;
  const { uplink, tunnel, overhead } = carriage;
  // Cilium leaves its interfaces as large as the uplink, and puts the limit on the routes.
  const isCilium = /^(lxc|cilium_)/.test(door.name);
  const podMTU = isCilium ? network.routes.find(({ link, mtu }) => link === "cilium_host" && mtu)?.mtu : door.mtu;
  if (!uplink || podMTU === undefined || podMTU + overhead <= uplink.mtu) return undefined;
  const withTunnel = tunnel ? `, ${tunnel.link.name} adds ${overhead} bytes,` : "";
  const silence = fragmentationNeededFault(node, family, cluster);
  return {
    link: "backends",
    effect: "threatens",
    rule: "node-mtu",
    because: `large packets do not fit at node ${node.name}, where the pods have an MTU of ${podMTU}${withTunnel} and ${uplink.name} has ${uplink.mtu}`,
    details: silence
      ? [`No sender learns of that, as ${silence.place} drops the ICMP message, by ${quoted(silence.quote)}.`]
      : undefined,
    remedy: `Raise the MTU of ${uplink.name} to ${podMTU + overhead} if its network carries that. Otherwise set the CNI's MTU to ${uplink.mtu - overhead}, and recreate the pods.`,
    field: "mtu",
    evidence: `the pods' MTU is that of ${isCilium ? "the routes by cilium_host" : door.name}`,
    reported: String(podMTU),
    computed: String(uplink.mtu - overhead),
    disputed: [`${node.name} mtu`],
  };
}

/** `share` is the part of the table from which on it counts as full. */
export function fullConntrack({ node, network }: Machine, share: number): SettingFault | undefined {
  const { conntrackCount: count, conntrackMax: max } = network.sysctls;
  if (count === undefined || !max || count <= max * share) return undefined;
  return {
    link: "backends",
    effect: "threatens",
    rule: "node-conntrack",
    because: `the conntrack table of node ${node.name} holds ${grouped(count)} of ${grouped(max)} entries, and a full one drops new connections`,
    remedy:
      "Find the pod that opens so many connections, or raise kube-proxy's conntrack.maxPerCore, by which it sets nf_conntrack_max.",
    field: "conntrack",
    reported: `over ${share * 100}% full`,
    evidence: `nf_conntrack_count is ${count}, and nf_conntrack_max is ${max}`,
    disputed: [`${node.name} conntrack`],
  };
}
