// Translates AdminNetworkPolicies, their baseline, and ClusterNetworkPolicies.
import type { Snapshot } from "../../model/snapshot.ts";
import { canonicalName } from "../../replay/dns/names.ts";
import { inNamespacesWith, inRanges, podsWith } from "../../replay/policy/conditions.ts";
import {
  ALL_PORTS,
  type Condition,
  type Peer,
  type Policy,
  type PortRange,
  PROTOCOLS,
  type Rule,
} from "../../replay/policy/model.ts";
import { EVERYTHING, fromLabelSelector, type Selector } from "../../replay/policy/selector.ts";
import type { AdminPeer, AdminPolicy, AdminPort, AdminProtocol, AdminRule } from "../../resources/policies/admin.ts";
import { type Direction, DIRECTIONS, Unreadable } from "../../resources/policies/policy.ts";
import { quoted } from "../../util/words.ts";
import { protocolNamed } from "./kubernetes.ts";
import { namesAmong, nodesWith } from "./other-peers.ts";
import {
  ADMIN_TIER,
  BASELINE_TIER,
  PolicyFault,
  portName,
  portRange,
  rangeOf,
  type RuleBody,
  Translation,
} from "./translation.ts";

const ACTIONS: Readonly<Partial<Record<string, ReadonlyMap<string, Rule["action"]>>>> = {
  AdminNetworkPolicy: new Map([
    ["Allow", "allow"],
    ["Deny", "deny"],
    ["Pass", "pass"],
  ]),
  BaselineAdminNetworkPolicy: new Map([
    ["Allow", "allow"],
    ["Deny", "deny"],
  ]),
  ClusterNetworkPolicy: new Map([
    ["Accept", "allow"],
    ["Deny", "deny"],
    ["Pass", "pass"],
  ]),
};

const MAX_PRIORITY = 1000;

export function fromAdminPolicy(object: AdminPolicy, cluster: Snapshot): Policy {
  const { kind, name, spec } = object;
  const translation = new Translation(object);
  if (spec instanceof Unreadable) return translation.unreadable("spec", spec);

  const isTheBaseline = kind === "BaselineAdminNetworkPolicy";
  const { priority = NaN, tier = "" } = spec;
  if (isTheBaseline && name !== "default") translation.reject("metadata.name", "is not default");
  if (!isTheBaseline && !(priority >= 0 && priority <= MAX_PRIORITY)) {
    translation.reject("spec.priority", `is not a number from 0 to ${MAX_PRIORITY}`);
  }
  if (kind === "ClusterNetworkPolicy" && tier !== "Admin" && tier !== "Baseline") {
    translation.reject("spec.tier", "is neither Admin nor Baseline");
  }
  const subject = translation.subject("spec.subject", spec.subject, (written) => onlyOne(podPeers(written), "subject"));
  const sideOf = (direction: Direction): [Direction, object] => {
    const translate = (rule: AdminRule): RuleBody[] => [toRule(rule, direction, kind, cluster)];
    return [direction, { rules: translation.rules(`spec.${direction}`, spec[direction], translate), isolates: false }];
  };
  return {
    object,
    subject,
    // These policies isolate nothing, so they bear only on the directions for which they have rules.
    sides: Object.fromEntries(DIRECTIONS.filter((direction) => spec[direction].length > 0).map(sideOf)),
    tier: isTheBaseline || tier === "Baseline" ? BASELINE_TIER : ADMIN_TIER,
    order: spec.priority,
    flaws: translation.flaws,
  };
}

function toRule(rule: AdminRule, direction: Direction, kind: string, cluster: Snapshot): RuleBody {
  const action = ACTIONS[kind]?.get(rule.action);
  if (!action) throw new PolicyFault(`has the action ${quoted(rule.action)}, which its kind does not know`);
  const peers = direction === "ingress" ? rule.from : rule.to;
  if (peers.length === 0) throw new PolicyFault("has no peer");
  const foreign = kind === "ClusterNetworkPolicy" ? "ports" : "protocols";
  if (rule[foreign]) throw new PolicyFault(`has the field ${foreign}, which its kind does not know`);
  if (direction === "ingress" && peers.some((peer) => egressPeers(peer, cluster).length > 0)) {
    throw new PolicyFault("has a peer that only egress rules can have");
  }
  const ports = rule.ports?.map(ofPort) ?? rule.protocols?.map(ofProtocol) ?? ALL_PORTS;
  if (ports.length === 0) throw new PolicyFault("has an empty list of ports");
  const formsOf = (peer: AdminPeer): Peer[] => [...podPeers(peer), ...egressPeers(peer, cluster)];
  return { action, peers: peers.map((peer) => onlyOne(formsOf(peer), "peer")), ports };
}

function onlyOne<T>([first, ...others]: readonly T[], noun: string): T {
  if (first === undefined || others.length > 0) throw new PolicyFault(`has a ${noun} that is not of exactly one form`);
  return first;
}

function podPeers({ namespaces, pods }: Pick<AdminPeer, "namespaces" | "pods">): Peer[] {
  const peerOf = (ofPods: Selector, ofNamespaces: Selector): Peer => [podsWith(ofPods), inNamespacesWith(ofNamespaces)];
  return [
    ...(namespaces ? [peerOf(EVERYTHING, fromLabelSelector(namespaces))] : []),
    ...(pods ? [peerOf(fromLabelSelector(pods.podSelector), fromLabelSelector(pods.namespaceSelector))] : []),
  ];
}

function egressPeers({ nodes, networks, domainNames }: AdminPeer, cluster: Snapshot): Peer[] {
  const conditions: (Condition | false | undefined)[] = [
    nodes && nodesWith(fromLabelSelector(nodes), cluster),
    networks.length > 0 && inRanges(networks.map((text) => rangeOf(text))),
    domainNames.length > 0 && namesAmong(domainNames, (name) => domainNames.some((each) => isOfDomain(name, each))),
  ];
  return conditions.flatMap((condition) => (condition ? [[condition]] : []));
}

/** A leading `*` stands for one label or more. */
function isOfDomain(name: string, written: string): boolean {
  const domain = canonicalName(written);
  return domain.startsWith("*.") ? name.endsWith(domain.slice(1)) : name === domain;
}

function ofPort({ portNumber, portRange: range, namedPort }: AdminPort): PortRange {
  const forms = [
    portNumber && { protocols: protocolNamed(portNumber.protocol), ...portRange(portNumber.port) },
    range && { protocols: protocolNamed(range.protocol), ...portRange(range.start, range.end) },
    namedPort === undefined ? undefined : { protocols: PROTOCOLS, ...portName(namedPort) },
  ];
  return onlyOne(
    forms.filter((form) => form !== undefined),
    "port",
  );
}

function ofProtocol({ destinationNamedPort: name, ...byProtocol }: AdminProtocol): PortRange {
  const numbered = Object.entries(byProtocol).flatMap(([protocol, written]): PortRange[] => {
    if (!written) return [];
    const { number, range } = written.destinationPort;
    const numbers = number === undefined ? range && portRange(range.start, range.end) : portRange(number);
    return [{ protocols: [protocol.toUpperCase()], ...numbers }];
  });
  return onlyOne([...numbered, ...(name === undefined ? [] : [{ protocols: PROTOCOLS, ...portName(name) }])], "port");
}
