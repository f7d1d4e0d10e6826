// The smallest policy that would allow one connection. It is a new object, as a rule that is added to an existing policy
// would open the way for all the pods which that one selects.
import { cidrOf } from "../../address/cidr.ts";
import { kubectl } from "../../advice/kubectl.ts";
import type { Guard, Ruling } from "../../facts/policies/guard.ts";
import { familyOf } from "../../facts/policies/objects.ts";
import { CILIUM_LABELS } from "../../facts/policies/parties.ts";
import { policiesIn } from "../../facts/policies/policies.ts";
import { appliedIn } from "../../facts/policies/tiers.ts";
import { ADMIN_TIER, DEFAULT_TIER, policyName } from "../../facts/policies/translation.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Ending, isOwnNode } from "../../replay/policy/decide.ts";
import type { Party, Policy, Port } from "../../replay/policy/model.ts";
import { NAMESPACE_NAME_LABEL } from "../../resources/core/namespace.ts";
import type { Pod } from "../../resources/core/pod.ts";
import { resourceOf } from "../../resources/index.ts";
import type { Direction } from "../../resources/policies/policy.ts";
import { type NonEmpty, unique, uniqueBy } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import type { Fault } from "../fault.ts";
import { type PodSelector, selectorFor } from "./pod-selector.ts";
import { MAX_PEERS } from "./sights.ts";
import { endName } from "./wording.ts";

export type Mending = Pick<Fault, "remedy" | "kubectl" | "manifest">;

/** One connection to allow. It has several peers if it can appear as any of them. */
interface Opening {
  readonly direction: Direction;
  readonly pod: Pod;
  readonly peers: readonly Party[];
  readonly port: Port;
  readonly name: string;
  readonly select: (pod: Pod) => PodSelector;
}

/** `rulings` all deny, one for each way in which the connection can appear. */
export function smallestRule(rulings: NonEmpty<Ruling>, guard: Guard, cluster: Snapshot): Mending {
  const [{ traffic, decision, reading }] = rulings;
  const { direction, subject, port } = traffic;
  const { ending } = decision;
  const peers = rulings.map((ruling) => ruling.traffic.peer);
  const isCilium = reading.dialect === "cilium";
  if (ending.by === "rule" && familyOf(ending.applied.policy.object) === "Cilium") {
    const remedy = `In Cilium a deny wins over every allow, so narrow ${ending.rule.field} of ${policyName(ending.applied.policy.object)}.`;
    return { remedy, kubectl: [kubectl("edit", ending.applied.policy.object)] };
  }
  if (!port || !subject.pod) return { remedy: "Give a port, to get the policy that would allow it." };
  const learnsNames = isCilium && appliedIn(reading.tiers).some(({ rules }) => rules.some((rule) => rule.watchesDNS));
  const isTold = (peer: Party): boolean =>
    peer.type === "pod" || peer.ip !== undefined || (peer.name === undefined ? peer.isPublic === true : learnsNames);
  const isAtPort = ({ traffic: { port: other } }: Ruling): boolean =>
    other?.number === port.number && other.protocol === port.protocol;
  const isOneRule = rulings.every((each) => isAtPort(each) && isSameEnding(each.decision.ending, ending));
  if (!peers.every(isTold))
    return { remedy: "Policies know only addresses. Trace the address, to get the policy that would allow it." };
  if (!isOneRule || peers.length > MAX_PEERS)
    return { remedy: "Allow each address from which, or to which, the connection can come." };

  const twins: Pod[] = [];
  const select = (pod: Pod): PodSelector => {
    const { selector, alsoMatches } = selectorFor(pod, isCilium, cluster);
    twins.push(...alsoMatches);
    return selector;
  };
  const opening = { direction, pod: subject.pod, peers, port, select, name: nameFor(rulings[0], port, cluster) };
  const guilty = guiltyPolicy(ending);
  if (guilty && isAdmin(guilty) && ending.by === "rule" && !guilty.order)
    return byPatch(opening, guilty, ending.rule.field);

  const needsCilium = peers.some(({ type, name, ip }) => type === "node" || (name !== undefined && !ip));
  const isOfCilium = isCilium && (needsCilium || guard.enforcer.enforces.NetworkPolicy !== true);
  const plain = (): object => (isOfCilium ? ciliumPolicy(opening, rulings[0]) : networkPolicy(opening));
  const manifest = guilty ? (isAdmin(guilty) ? adminPolicy : calicoPolicy)(opening, guilty) : plain();
  // A node's address is also that of its hostNetwork pods, and of every client that it masquerades.
  const sendingNodes = direction === "ingress" ? peers.filter(({ type }) => type === "node") : [];
  const further = [
    ...unique(twins.map((pod) => `${endName({ pod })}, which has the same labels`)),
    ...unique(sendingNodes.map(({ node }) => `all else that comes from ${node ? endName({ node }) : "its node"}`)),
    ...(isOfCilium && peers.some((peer) => isOwnNode(peer, traffic)) ? ["each replica's own node"] : []),
    ...(isOfCilium && peers.some((peer) => peer.type === "node" && !isOwnNode(peer, traffic))
      ? ["the other nodes"]
      : []),
  ];
  const extent =
    further.length > 0 ? `allows this connection, and also covers ${listed(further)}` : "allows just this connection";
  return { remedy: `Apply this policy, which ${extent}:`, manifest };
}

function isSameEnding(a: Ending, b: Ending): boolean {
  return a.by === "rule"
    ? b.by === "rule" && a.applied === b.applied
    : b.by === a.by && guiltyPolicy(a) === guiltyPolicy(b);
}

/** The policy before or beside which the new one has to stand. Undefined if a NetworkPolicy's place will do. */
function guiltyPolicy(ending: Ending): Policy | undefined {
  if (ending.by === "rule") return ending.applied.policy;
  return ending.by === "isolation" && ending.tier.name !== DEFAULT_TIER ? ending.isolating[0]?.policy : undefined;
}

function isAdmin({ object }: Policy): boolean {
  return familyOf(object) !== "Calico";
}

const MAX_NAME_PART = 40;

/** A name that no policy has, so that applying it replaces none. */
function nameFor({ traffic: { direction, subject, peer } }: Ruling, port: Port, cluster: Snapshot): string {
  const shortName = (party: Party): string => (endName(party).split(/[ /]/).at(-1) ?? "").slice(0, MAX_NAME_PART);
  const words = [shortName(subject), direction === "ingress" ? "from" : "to", shortName(peer), port.number];
  const text = [...words, ...(port.protocol === "TCP" ? [] : [port.protocol])].join("-");
  const base = text
    .toLowerCase()
    .replace(/[^a-z\d]+/g, "-")
    .replace(/^-/, "");
  const near = [subject.pod?.namespace, undefined].flatMap((namespace) => policiesIn(namespace, cluster));
  const taken = new Set(near.map(({ object }) => object.name.split(".").at(-1)));
  let name = base;
  for (let count = 2; taken.has(name); count++) name = `${base}-${count}`;
  return name;
}

const PRIVATE_RANGES = { IPv4: ["10.0.0.0/8", "100.64.0.0/10", "172.16.0.0/12", "192.168.0.0/16"], IPv6: ["fc00::/7"] };

/** A peer's own address or, for a client somewhere on the internet, all that are public. */
function blockOf({ ip, family = "IPv4" }: Party): { cidr: string; except?: string[] } {
  if (ip) return { cidr: cidrOf(ip).text };
  return { cidr: family === "IPv4" ? "0.0.0.0/0" : "::/0", except: PRIVATE_RANGES[family] };
}

function namespaceNamed({ namespace }: Pod): object {
  return { matchLabels: { [NAMESPACE_NAME_LABEL]: namespace } };
}

function distinct<T>(items: readonly T[]): T[] {
  return uniqueBy(items, (item) => JSON.stringify(item));
}

function networkPolicy({ direction, pod, peers, port, name, select }: Opening): object {
  const written = peers.map((peer) => {
    if (!peer.pod) return { ipBlock: blockOf(peer) };
    const scope = peer.pod.namespace === pod.namespace ? undefined : namespaceNamed(peer.pod);
    return { namespaceSelector: scope, podSelector: select(peer.pod) };
  });
  const rule = { [peersKey(direction)]: distinct(written), ports: [{ protocol: port.protocol, port: port.number }] };
  return {
    apiVersion: "networking.k8s.io/v1",
    kind: "NetworkPolicy",
    metadata: { name, namespace: pod.namespace },
    spec: { podSelector: select(pod), policyTypes: [typeOf(direction)], [direction]: [rule] },
  };
}

function peersKey(direction: Direction): string {
  return direction === "ingress" ? "from" : "to";
}

function typeOf(direction: Direction): string {
  return direction === "ingress" ? "Ingress" : "Egress";
}

function ciliumPolicy({ direction, pod, peers, port, name, select }: Opening, { traffic }: Ruling): object {
  const key = peersKey(direction);
  const peerOf = (peer: Party): object => {
    if (peer.type === "node") return { [`${key}Entities`]: [isOwnNode(peer, traffic) ? "host" : "remote-node"] };
    if (peer.name !== undefined && !peer.ip) return { toFQDNs: [{ matchName: peer.name }] };
    if (!peer.pod) return { [`${key}CIDRSet`]: [blockOf(peer)] };
    const selector = select(peer.pod);
    const matchLabels = { ...selector.matchLabels, [`k8s:${CILIUM_LABELS.namespace}`]: peer.pod.namespace };
    return { [`${key}Endpoints`]: [{ ...selector, matchLabels }] };
  };
  const toPorts = [{ ports: [{ port: String(port.number), protocol: port.protocol }] }];
  return {
    apiVersion: "cilium.io/v2",
    kind: "CiliumNetworkPolicy",
    metadata: { name, namespace: pod.namespace },
    spec: { endpointSelector: select(pod), [direction]: distinct(peers.map((peer) => ({ ...peerOf(peer), toPorts }))) },
  };
}

/** It stands in the tier that denies, before the policy that does. */
function calicoPolicy({ direction, pod, peers, port, name, select }: Opening, { object, tier, order }: Policy): object {
  const selectorOf = (some: Pod): string => {
    const { matchLabels = {}, matchExpressions = [] } = select(some);
    const terms = Object.entries(matchLabels).map(([key, value]) => `${key} == "${value}"`);
    // Without the last term, a set of addresses with these labels would match too.
    return [...terms, ...matchExpressions.map(({ key }) => `!has(${key})`), "has(projectcalico.org/orchestrator)"].join(
      " && ",
    );
  };
  const entityOf = (peer: Party): object => {
    if (peer.pod)
      return { selector: selectorOf(peer.pod), namespaceSelector: `projectcalico.org/name == "${peer.pod.namespace}"` };
    const { cidr, except } = blockOf(peer);
    return { nets: [cidr], notNets: except };
  };
  const ports = [port.number];
  const ruleOf = (peer: Party): object => ({
    action: "Allow",
    protocol: port.protocol,
    ...(direction === "ingress"
      ? { source: entityOf(peer), destination: { ports } }
      : { destination: { ...entityOf(peer), ports } }),
  });
  return {
    apiVersion: resourceOf(object).apiVersion,
    kind: "NetworkPolicy",
    metadata: { name: `${tier}.${name}`, namespace: pod.namespace },
    spec: {
      tier,
      order: (order ?? 1000) - 1,
      selector: selectorOf(pod),
      types: [typeOf(direction)],
      [direction]: distinct(peers.map(ruleOf)),
    },
  };
}

function adminPods(pod: Pod, { select }: Opening): object {
  return { pods: { namespaceSelector: namespaceNamed(pod), podSelector: select(pod) } };
}

function adminRule(opening: Opening, { object }: Policy): object {
  const { direction, peers, port } = opening;
  const written = peers.map((peer) => (peer.pod ? adminPods(peer.pod, opening) : { networks: [blockOf(peer).cidr] }));
  const ofPeers = { [peersKey(direction)]: distinct(written) };
  if (object.kind !== "ClusterNetworkPolicy") {
    return { action: "Allow", ...ofPeers, ports: [{ portNumber: { protocol: port.protocol, port: port.number } }] };
  }
  const protocols = [{ [port.protocol.toLowerCase()]: { destinationPort: { number: port.number } } }];
  return { action: "Accept", ...ofPeers, protocols };
}

function adminPolicy(opening: Opening, guilty: Policy): object {
  const { direction, pod, name } = opening;
  const { object, order = 0 } = guilty;
  const ofTier = guilty.tier === ADMIN_TIER ? "Admin" : "Baseline";
  return {
    apiVersion: resourceOf(object).apiVersion,
    kind: object.kind,
    metadata: { name },
    spec: {
      tier: object.kind === "ClusterNetworkPolicy" ? ofTier : undefined,
      priority: order - 1,
      subject: adminPods(pod, opening),
      [direction]: [adminRule(opening, guilty)],
    },
  };
}

/** No policy can stand before one of priority 0, and there is only one BaselineAdminNetworkPolicy. */
function byPatch(opening: Opening, guilty: Policy, field: string): Mending {
  const path = `/${field.replace(/[.[]/g, "/").replace("]", "")}`;
  const patch = JSON.stringify([{ op: "add", path, value: adminRule(opening, guilty) }]);
  return {
    remedy:
      "No policy can come before that one, so put this rule into it. It then holds for all the pods that it selects.",
    kubectl: [kubectl("patch", guilty.object, "--type=json", "-p", patch)],
  };
}
