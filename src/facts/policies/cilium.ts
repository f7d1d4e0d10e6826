// Translates Cilium's own policies.
import type { Snapshot } from "../../model/snapshot.ts";
import {
  ALL_PORTS,
  EVERYONE,
  type Peer,
  type Policy,
  type PortRange,
  PROTOCOLS,
  type Rule,
  type Side,
} from "../../replay/policy/model.ts";
import { type Doubt } from "../../replay/policy/selector.ts";
import {
  type CiliumEntry,
  type CiliumPolicy,
  type CiliumPortRule,
  type CiliumSpec,
} from "../../resources/cilium/policies.ts";
import { type Direction, DIRECTIONS, Unreadable } from "../../resources/policies/policy.ts";
import { quoted, quotedMessage } from "../../util/words.ts";
import { ciliumSetting } from "../networks/cilium/settings.ts";
import { peersOf, podPeer, selectorOf } from "./cilium-peers.ts";
import { CILIUM_LABELS } from "./parties.ts";
import { DEFAULT_TIER, PolicyFault, portName, portRange, type RuleBody, Translation } from "./translation.ts";

/** Cilium takes or refuses an object whole, so its specs share their flaws. */
export function fromCiliumPolicy(object: CiliumPolicy, cluster: Snapshot): Policy[] {
  const { specs, rejection } = object;
  const translation = new Translation(object);
  if (rejection !== undefined) {
    translation.reject(
      "status.conditions",
      `say that Cilium has refused it${rejection && `: ${quotedMessage(rejection)}`}`,
    );
  }
  if (specs.length === 0) {
    translation.reject("spec", "is missing");
    return [{ object, subject: [], sides: {}, tier: DEFAULT_TIER, flaws: translation.flaws }];
  }
  return specs.map(([field, spec]) =>
    spec instanceof Unreadable ? translation.unreadable(field, spec) : fromSpec(field, spec, translation, cluster),
  );
}

function fromSpec(field: string, spec: CiliumSpec, translation: Translation, cluster: Snapshot): Policy {
  const { object, flaws } = translation;
  const subject = translation.subject(field, spec, (written) => subjectOf(written, object.namespace));
  const mayWithdraw = ciliumSetting("enable-non-default-deny-policies", cluster) !== "false";
  const sideOf = (direction: Direction): [Direction, Side] => {
    const rulesIn = (list: Direction | `${Direction}Deny`, action: Rule["action"]): Rule[] => {
      const translate = (entry: CiliumEntry): RuleBody[] => toRules(entry, action, object.namespace, cluster);
      return translation.rules(`${field}.${list}`, spec[list], translate, [action]);
    };
    const rules = [...rulesIn(`${direction}Deny`, "deny"), ...rulesIn(direction, "allow")];
    return [direction, { rules, isolates: !mayWithdraw || spec.enableDefaultDeny[direction] !== false }];
  };
  const directions = DIRECTIONS.filter((each) => spec[each].length + spec[`${each}Deny`].length > 0);
  if (directions.length === 0) translation.reject(field, "has no entry for ingress or egress");
  const sides = Object.fromEntries(directions.map(sideOf));
  const policy = { object, subject, tier: DEFAULT_TIER, flaws };
  return spec.nodeSelector ? { ...policy, sides: {}, guardsHosts: "their own traffic" } : { ...policy, sides };
}

function subjectOf({ endpointSelector, nodeSelector }: CiliumSpec, namespace: string | undefined): Peer {
  if (nodeSelector && namespace !== undefined) throw new PolicyFault("has a nodeSelector, but is not clusterwide");
  if (nodeSelector && !endpointSelector) return [];
  if (!endpointSelector || nodeSelector) throw new PolicyFault("needs either an endpointSelector or a nodeSelector");
  // Cilium writes the policy's own namespace over this label.
  const isKept = ([key]: [string, unknown]): boolean =>
    namespace === undefined || key !== `k8s:${CILIUM_LABELS.namespace}`;
  const matchLabels = Object.fromEntries(Object.entries(endpointSelector.matchLabels).filter(isKept));
  return podPeer(selectorOf({ ...endpointSelector, matchLabels }), undefined);
}

const PEER_FIELDS = ["toEndpoints", "toNodes", "toEntities", "toCIDR", "toCIDRSet", "toServices", "toFQDNs"] as const;

function toRules(
  entry: CiliumEntry,
  action: Rule["action"],
  namespace: string | undefined,
  cluster: Snapshot,
): RuleBody[] {
  const { toPorts, icmps, authentication, toGroups, toRequires } = entry;
  const lists = PEER_FIELDS.flatMap((field) => (entry[field] ? [entry[field]] : []));
  if (lists.filter((list) => list.length > 0).length > 1) throw new PolicyFault("has two kinds of peer");
  if (icmps && toPorts.length > 0) throw new PolicyFault("has both icmps and toPorts");
  const hasPeers = lists.length > 0 || toGroups;
  const peers = hasPeers ? peersOf(entry, namespace, cluster) : EVERYONE;
  const { mode = "disabled" } = authentication;
  const ofEntry = mode === "disabled" ? undefined : { because: "Cilium also authenticates the two ends" };
  const atPorts = toPorts.map((rule) => ({
    action,
    peers,
    ports: portsOf(rule),
    proviso: layer7(rule) ?? ofEntry,
    isOnLayer7: layer7(rule) !== undefined,
    watchesDNS: rule.rules.dns.length > 0,
  }));
  // Unlike in a NetworkPolicy, an empty entry and an empty list of peers match nothing.
  const atAllPorts =
    toPorts.length === 0 && hasPeers && !icmps ? [{ action, peers, ports: ALL_PORTS, proviso: ofEntry }] : [];
  const matching = lists.some((list) => list.length === 0) ? [] : [...atPorts, ...atAllPorts];
  return toRequires ? [NARROWING, ...matching] : matching;
}

const NARROWING: RuleBody = {
  action: "deny",
  peers: EVERYONE,
  ports: ALL_PORTS,
  proviso: { because: "a policy has fromRequires or toRequires, which older releases of Cilium add to other rules" },
};

function portsOf({ ports }: CiliumPortRule): readonly PortRange[] {
  if (ports.length === 0) return ALL_PORTS;
  return ports.flatMap(({ port = "0", endPort, protocol: written = "ANY" }): PortRange[] => {
    const protocol = written.toUpperCase();
    if (!/^(TCP|UDP|SCTP|ANY|VRRP|IGMP|GRE|IPIP|IPV6|ESP|AH)$/.test(protocol)) {
      throw new PolicyFault(`has the unknown protocol ${quoted(written)}`);
    }
    const protocols = PROTOCOLS.filter((each) => protocol === "ANY" || protocol === each);
    if (protocols.length === 0) return [];
    if (!/^\d+$/.test(port)) return [{ protocols, ...portName(port.toLowerCase()) }];
    return [
      Number(port) === 0 && endPort === undefined ? { protocols } : { protocols, ...portRange(Number(port), endPort) },
    ];
  });
}

function layer7({ rules, serverNames, terminatingTLS, originatingTLS, listener }: CiliumPortRule): Doubt | undefined {
  const { dns, ...ofRequests } = rules;
  if ([...Object.values(ofRequests), serverNames, terminatingTLS, originatingTLS, listener].includes(true)) {
    return { because: "a rule of Cilium's also looks at the request, on layer 7" };
  }
  const takesAllNames = dns.length === 0 || dns.some(({ matchPattern }) => matchPattern === "*");
  return takesAllNames ? undefined : { because: "a rule of Cilium's allows DNS queries only for some names" };
}
