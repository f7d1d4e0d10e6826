// A node's route to some pods or Services leads nowhere, is missing, or leads to something that is no part of the cluster.
import { type CIDR, contains } from "../../address/cidr.ts";
import { holdsIP, type IP, texts } from "../../address/ip.ts";
import { isWithin } from "../../address/span.ts";
import { oncePerObject } from "../../facts/fact.ts";
import { nodesListing } from "../../facts/ip-holders.ts";
import { cniOn } from "../../facts/nodes/agents.ts";
import {
  isOfCNI,
  linkTowards,
  type Machine,
  machineOf,
  ownRanges,
  podRanges,
  underlayAddress,
} from "../../facts/nodes/transport.ts";
import { clusterCIDRs } from "../../facts/ranges/cluster-cidrs.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import type { Choice } from "../../replay/kernel/routes.ts";
import type { Node } from "../../resources/core/node.ts";
import { type Pod } from "../../resources/core/pod.ts";
import type { KernelRoute, Link } from "../../resources/node-state/network.ts";
import { present } from "../../util/collections.ts";
import type { Fault } from "../fault.ts";

/** Where a node has to send packets. */
export interface Destination {
  readonly ip: IP;
  /** Such as "the pods of n2". */
  readonly what: string;
  /** The node that has the address, itself or in a pod. It is absent for a Service, and for something outside. */
  readonly owner?: Node;
  readonly isPod: boolean;
  /** Set if it is one pod in particular. */
  readonly pod?: Pod;
  readonly isService?: boolean;
  readonly source?: IP;
}

export interface RouteFault extends Fault, Pick<Destination, "what" | "owner" | "pod"> {
  readonly kind: Trouble;
  /** The rule that leads to its table, if that is not the main one. */
  readonly policyRule?: string;
  /** The node's route, as `ip route` would print it. */
  readonly reported: string;
  readonly computed: string;
}

type Trouble = "leads nowhere" | "missing" | "foreign" | "other machine" | "unseen";

interface Judged {
  readonly choice: Choice;
  readonly trouble: Trouble;
  /** Set if such a route is right in some networks. */
  readonly isDoubtful?: boolean;
}

const OTHER_DEFAULT: Gap = {
  code: "unknown-fact",
  reason:
    "another routing table has a default route, and only ip, which the agents' images lack, shows when that is used",
};

const HIDDEN_RULES: Gap = {
  code: "not-applicable",
  reason: "policy routing may be in use, and the agents' images have no ip to show it",
};

/** It `blocks` if every route that the packet can take is at fault, and `threatens` if only some are. */
export function routeFault(machine: Machine, to: Destination, cluster: Snapshot): RouteFault | Gap | undefined {
  const { usual, others } = machine.tables.search(to.ip, to.source);
  const all = [usual, ...others].map((choice) => judge(choice, machine, to, cluster));
  const faulty = present(all);
  const first = faulty.find(({ choice, trouble }) => trouble !== "unseen" || choice.route?.cidr.length !== 0);
  if (!first && faulty.length > 0) return OTHER_DEFAULT;
  if (!first) return machine.network.mayHideRules && to.ip.family === "IPv4" ? HIDDEN_RULES : undefined;
  const mayBeOtherTable = machine.network.mayMixIPv6Tables && to.ip.family === "IPv6";
  const isSure = faulty.length === all.length && !faulty.some(({ isDoubtful }) => isDoubtful) && !mayBeOtherTable;
  return worded(first, isSure, machine, to, cluster);
}

function judge(choice: Choice, machine: Machine, to: Destination, cluster: Snapshot): Judged | undefined {
  const { route } = choice;
  if (!route) return { choice, trouble: choice.rule ? "leads nowhere" : "missing" };
  if (route.type !== "forward") return { choice, trouble: "leads nowhere" };
  // Any interface may lead to a machine.
  if (!to.isPod && !to.isService) return undefined;
  const link = machine.links.get(route.link);
  if (!link) return route.table === undefined ? undefined : { choice, trouble: "unseen", isDoubtful: true };
  const trouble =
    to.owner?.name === machine.node.name
      ? toOwnPod(route, link, machine, to, cluster)
      : toOthers(route, link, machine, to, cluster);
  return trouble && { choice, ...trouble };
}

type Finding = Omit<Judged, "choice"> | undefined;

/** A CNI gives each of its node's pods a route, or one to all of them, and never a wider one. */
function toOwnPod(route: KernelRoute, link: Link, { node }: Machine, { ip }: Destination, cluster: Snapshot): Finding {
  const range = ownRanges(node, cluster).find((cidr) => contains(cidr, ip));
  if (!range || isOfCNI(link) || (link.type === "bridge" && link.name !== "docker0")) return undefined;
  if (isWithin(route.cidr, range)) return isVPN(link) ? { trouble: "foreign" } : undefined;
  return { trouble: route.cidr.length === 0 ? "missing" : "foreign" };
}

function toOthers(route: KernelRoute, link: Link, machine: Machine, to: Destination, cluster: Snapshot): Finding {
  const { owner, ip } = to;
  const range = owner && ownRanges(owner, cluster).find((cidr) => contains(cidr, ip));
  const isOwnRoute = range !== undefined && isWithin(route.cidr, range);
  const detour = isOwnRoute && owner ? byOtherMachine(route, machine, owner, cluster) : undefined;
  if (detour) return detour;
  // Flannel's tunnel knows each node by the first address of its range.
  const isToOtherRange =
    isOwnRoute && /^flannel(-v6)?\.\d+$/.test(link.name) && route.gateway && !contains(range, route.gateway);
  if (isToOtherRange) return { trouble: "other machine" };
  const isIntoBridge = link.type === "bridge" && !route.gateway && range !== undefined;
  if (isOfCNI(link) && !isIntoBridge) return undefined;
  // The nodes' bridges can be joined to one network, but not under a CNI that routes between them.
  if (isOfCNI(link) && !isOwnRoute && owner)
    return installsRoutes(machine, owner, ip, cluster) ? { trouble: "missing" } : undefined;
  if (!leadsToNodes(link, machine, to, cluster)) {
    if (!route.gateway || isVPN(link)) return { trouble: "foreign" };
    // A second network can carry the pods, but then its route is no wider than their range.
    if (route.cidr.length > 0 && isWiderThanPods(route.cidr, cluster)) return { trouble: "foreign", isDoubtful: true };
  }
  if (!range) return undefined;
  if (!isOwnRoute && installsRoutes(machine, owner, ip, cluster)) return { trouble: "missing" };
  // The node asks its own network for that address, which only a proxy for ARP would answer.
  return !route.gateway && route.cidr.length > 0 && !isVPN(link) ? { trouble: "foreign", isDoubtful: true } : undefined;
}

function isVPN({ type }: Link): boolean {
  return type === "tun" || type === "wireguard";
}

/** Whether it is the way to the owner itself, or to the node's usual router. Nodes can be joined by a VPN too. */
function leadsToNodes(link: Link, machine: Machine, { owner, ip }: Destination, cluster: Snapshot): boolean {
  const peer =
    owner ?? podRanges(cluster).find((range) => range.owner.name !== machine.node.name)?.owner ?? machine.node;
  const leadsToRouter = !isVPN(link) && defaultRoutes(machine, cluster).some((route) => route.link === link.name);
  return leadsToRouter || linkTowards(machine, underlayAddress(peer, ip.family)) === link;
}

const defaultRoutes = oncePerObject(({ network }: Machine) =>
  network.routes.filter(({ cidr, table, gateway }) => cidr.length === 0 && table === undefined && gateway),
);

/** The usual sizes of a cluster's range, for when that is unknown. */
const USUAL_LENGTHS = { IPv4: 16, IPv6: 48 };

function isWiderThanPods(cidr: CIDR, cluster: Snapshot): boolean {
  const known = clusterCIDRs(cluster)?.ranges.filter(({ family }) => family === cidr.family) ?? [];
  return known.length > 0 ? !known.some((range) => isWithin(cidr, range)) : cidr.length < USUAL_LENGTHS[cidr.family];
}

/** These route each node's range to that node itself, unless they use a tunnel or a cloud's routes. */
const DIRECT_ROUTERS = ["canal", "flannel", "kindnet"];

function routesDirectly({ node }: Machine, cluster: Snapshot): boolean {
  return cniOn(node, cluster).names.some((name) => DIRECT_ROUTERS.includes(name));
}

/** The route to a node's own range names a machine that is neither that node nor the usual router. */
function byOtherMachine({ gateway, link }: KernelRoute, machine: Machine, owner: Node, cluster: Snapshot): Finding {
  const held = machineOf(owner, cluster)?.network.addresses ?? [];
  if (!gateway || holdsIP(owner.addresses, gateway) || texts(held).includes(gateway.text)) return undefined;
  if (routesDirectly(machine, cluster) && nodesListing(gateway, cluster).length > 0)
    return { trouble: "other machine" };
  // Only for a neighbour is no machine needed in between. Kilo leads all traffic of a site through one of its nodes.
  const peer = underlayAddress(owner, gateway.family);
  const toOwner = peer && machine.tables.search(peer).usual.route;
  const isNeighbour = toOwner?.link === link && !toOwner?.gateway && !owner.annotationDomains.includes("kilo.squat.ai");
  const isRouter = defaultRoutes(machine, cluster).some((route) => route.gateway?.text === gateway.text);
  return isNeighbour && !isRouter && held.length > 0 ? { trouble: "other machine", isDoubtful: true } : undefined;
}

/** The tunnels that get a route for each other node, by the family that they carry. */
const ROUTED_TUNNELS = {
  IPv4: /^(flannel\.(\d+|ipip)|flannel-wg|vxlan\.calico|cilium_(vxlan|geneve))$/,
  IPv6: /^(flannel-v6\.\d+|flannel-wg-v6|vxlan-v6\.calico|cilium_(vxlan|geneve))$/,
};

/** Where no CNI does, a node rightly leaves the pods of others to its router. */
function installsRoutes(machine: Machine, owner: Node, { family }: IP, cluster: Snapshot): boolean {
  const agents = cniOn(machine.node, cluster).names;
  // A CNI that was removed leaves its tunnel behind.
  const isRunning = (link: string): boolean =>
    agents.some(
      (name) => link.includes(name.replace(/-node$/, "")) || (name === "canal" && link.startsWith("flannel")),
    );
  const hasTunnel = machine.network.links.some(({ name, isDown }) =>
    name === "tunl0"
      ? !isDown && family === "IPv4" && agents.includes("calico-node")
      : ROUTED_TUNNELS[family].test(name) && isRunning(name),
  );
  if (hasTunnel || !routesDirectly(machine, cluster)) return hasTunnel;
  return present([machine, machineOf(owner, cluster)]).some((each) => familiesRoutedToNodes(each, cluster).has(family));
}

const familiesRoutedToNodes = oncePerObject(({ network, node }: Machine, cluster) => {
  const ofOthers = new Set(
    podRanges(cluster).flatMap(({ owner, cidr }) => (owner.name === node.name ? [] : cidr.text)),
  );
  return new Set(
    network.routes.filter(({ cidr, gateway }) => gateway && ofOthers.has(cidr.text)).map(({ cidr }) => cidr.family),
  );
});

/** As `ip route` prints it, and as `ip route del` takes it. */
export function routeText({ type, cidr, gateway, link, table }: KernelRoute): string {
  const lead = { forward: [], discard: ["blackhole"], refuse: ["unreachable"], throw: ["throw"] }[type];
  const parts = Object.entries({ via: gateway?.text, dev: link, table }).filter(([, value]) => value !== undefined);
  return [...lead, cidr.length === 0 ? "default" : cidr.text, ...parts.flat()].join(" ");
}

function worded(
  { choice, trouble }: Judged,
  isSure: boolean,
  machine: Machine,
  to: Destination,
  cluster: Snapshot,
): RouteFault {
  const { route, rule } = choice;
  const { name } = machine.node;
  const ruleText = rule && `${rule.priority}: ${rule.text}`;
  const reported = route ? routeText(route) : (ruleText ?? "no route");
  const { because, remedy } = wordsFor(trouble, choice, name, to, `"${reported}"`, isSure);
  const byRule = route?.table !== undefined && ruleText !== undefined;
  const computed = computedRoute(machine, to, cluster);
  return {
    link: "backends",
    effect: isSure ? "blocks" : "threatens",
    rule: "node-route",
    kind: trouble,
    what: to.what,
    owner: to.owner,
    pod: to.pod,
    policyRule: byRule ? ruleText : undefined,
    because,
    details: [
      ...(byRule ? [`The policy rule "${ruleText}" chooses that table.`] : []),
      `The computed route is ${computed}.`,
    ],
    remedy,
    reported,
    computed,
    disputed: [`${name} ${reported} ${to.what}`],
  };
}

function wordsFor(
  trouble: Trouble,
  { route }: Choice,
  name: string,
  to: Destination,
  quote: string,
  isSure: boolean,
): Pick<Fault, "because" | "remedy"> {
  const { what } = to;
  const sends = isSure ? "sends" : "may send";
  const restore = "Restart the CNI's pod there, which writes its routes again, and see in its log why it had not.";
  switch (trouble) {
    case "leads nowhere":
      return {
        because: `node ${name} ${isSure ? "discards" : "may discard"} the packets for ${what}, by its ${route ? "route" : "policy rule"} ${quote}`,
        remedy:
          to.owner?.name === name && to.isPod
            ? "Recreate the pod, as its own route is gone."
            : `On ${name}, delete that ${route ? "route" : "rule"}, and find out what has added it.`,
      };
    case "missing":
      return {
        because: `node ${name} has no route to ${what}${route ? ` but ${quote}` : ""}`,
        remedy: !to.isPod
          ? `Give ${name} a default route, or one for that address.`
          : to.owner?.name === name
            ? "Recreate the pod, as its own route is gone."
            : restore,
      };
    case "other machine":
      return {
        because: `node ${name} ${sends} the packets for ${what} to another machine, by its route ${quote}`,
        remedy: isSure
          ? restore
          : `On ${name}, delete that route unless the machine passes them on to ${to.owner?.name ?? ""}.`,
      };
    case "foreign":
      return {
        because: `node ${name} ${sends} the packets for ${what} into ${route?.link ?? ""}, by its route ${quote}`,
        remedy: `On ${name}, narrow or delete that route, or have the VPN or program that adds it leave out the cluster's ranges.`,
      };
    case "unseen":
      return {
        because: `node ${name} may send the packets for ${what} astray, as its routing table ${route?.table ?? ""} has a route for ${route?.cidr.text ?? ""}`,
        remedy: `On ${name}, see whether "ip rule" leads to that table and where "ip route get ${to.ip.text}" ends. If a VPN has added it, have that leave out the cluster's ranges.`,
      };
  }
}

function computedRoute(machine: Machine, { owner, ip, isPod }: Destination, cluster: Snapshot): string {
  if (!owner) return "by the node's own network";
  const range = (isPod ? ownRanges(owner, cluster).find((cidr) => contains(cidr, ip)) : undefined) ?? ip;
  if (owner.name === machine.node.name) return `${ip.text} to the pod's own interface`;
  return `${range.text} to ${owner.name} at ${underlayAddress(owner, ip.family)?.text ?? "its address"}`;
}
