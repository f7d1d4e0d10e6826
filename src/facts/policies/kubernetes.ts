// Translates NetworkPolicies.
import { isWithin } from "../../address/span.ts";
import { inNamespace, inNamespacesWith, inRanges, podsWith } from "../../replay/policy/conditions.ts";
import { ALL_PORTS, EVERYONE, type Peer, type Policy, type PortRange, PROTOCOLS } from "../../replay/policy/model.ts";
import { EVERYTHING, fromLabelSelector } from "../../replay/policy/selector.ts";
import type {
  NetworkPolicy,
  NetworkPolicyPeer,
  NetworkPolicyPort,
  NetworkPolicySpec,
} from "../../resources/policies/network-policy.ts";
import { type Direction, Unreadable } from "../../resources/policies/policy.ts";
import { quoted } from "../../util/words.ts";
import {
  DEFAULT_TIER,
  directionsNamed,
  PolicyFault,
  portName,
  portRange,
  rangeOf,
  type RuleBody,
  Translation,
} from "./translation.ts";

/** Calico gives them this place among its own policies. To other engines their order means nothing. */
const ORDER_IN_CALICO = 1000;

export function fromNetworkPolicy(object: NetworkPolicy): Policy {
  const { spec, namespace } = object;
  const translation = new Translation(object);
  if (spec instanceof Unreadable) return translation.unreadable("spec", spec, ["allow"]);

  const subject = translation.subject("spec.podSelector", spec.podSelector, (selector) => [
    podsWith(fromLabelSelector(selector)),
  ]);
  const rules = {
    ingress: translation.rules("spec.ingress", spec.ingress, (it) => allowing(it.from, it.ports, namespace), ["allow"]),
    egress: translation.rules("spec.egress", spec.egress, (it) => allowing(it.to, it.ports, namespace), ["allow"]),
  };
  const directions = directionsOf(spec, translation);
  const sides = Object.fromEntries(directions.map((each) => [each, { rules: rules[each], isolates: true }]));
  return { object, subject, sides, tier: DEFAULT_TIER, order: ORDER_IN_CALICO, flaws: translation.flaws };
}

/** The apiserver's default includes Ingress even if there are only egress rules. */
function directionsOf({ policyTypes, egress }: NetworkPolicySpec, translation: Translation): Direction[] {
  if (policyTypes.length > 0) return directionsNamed("spec.policyTypes", policyTypes, translation);
  return egress.length > 0 ? ["ingress", "egress"] : ["ingress"];
}

/** An empty list of peers or of ports matches everything. */
function allowing(
  peers: readonly NetworkPolicyPeer[],
  ports: readonly NetworkPolicyPort[],
  namespace: string,
): RuleBody[] {
  return [
    {
      action: "allow",
      peers: peers.length > 0 ? peers.map((peer) => toPeer(peer, namespace)) : EVERYONE,
      ports: ports.length > 0 ? ports.map(toPorts) : ALL_PORTS,
    },
  ];
}

function toPeer({ podSelector, namespaceSelector, ipBlock }: NetworkPolicyPeer, namespace: string): Peer {
  const hasSelector = (podSelector ?? namespaceSelector) !== undefined;
  if (ipBlock && hasSelector) throw new PolicyFault("has a peer with both an ipBlock and a selector");
  if (ipBlock) return toBlock(ipBlock);
  if (!hasSelector) throw new PolicyFault("has an empty peer");
  return [
    podsWith(podSelector ? fromLabelSelector(podSelector) : EVERYTHING),
    namespaceSelector ? inNamespacesWith(fromLabelSelector(namespaceSelector)) : inNamespace(namespace),
  ];
}

function toBlock({ cidr, except }: NonNullable<NetworkPolicyPeer["ipBlock"]>): Peer {
  const range = rangeOf(cidr);
  const exceptions = except.map((text) => rangeOf(text));
  const stray = exceptions.find((each) => !isWithin(each, range) || each.length === range.length);
  if (stray) throw new PolicyFault(`excepts ${stray.text}, which is not a part of ${range.text}`);
  return [inRanges([range], exceptions)];
}

function toPorts({ protocol, port, endPort }: NetworkPolicyPort): PortRange {
  const protocols = protocolNamed(protocol);
  if (port === 0) throw new PolicyFault("has 0, which is no port");
  if (typeof port === "number") return { protocols, ...portRange(port, endPort) };
  if (endPort !== undefined) throw new PolicyFault("has an endPort without a port's number");
  return port === undefined ? { protocols } : { protocols, ...portName(port) };
}

export function protocolNamed(protocol: string = "TCP"): string[] {
  if (PROTOCOLS.includes(protocol)) return [protocol];
  throw new PolicyFault(`has the protocol ${quoted(protocol)}, which is not TCP, UDP or SCTP`);
}
