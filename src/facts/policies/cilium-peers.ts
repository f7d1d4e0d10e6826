// Whom an entry of one of Cilium's policies means.
import { parseCIDR } from "../../address/cidr.ts";
import { parseCIDROrIP } from "../../address/span.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { canonicalName } from "../../replay/dns/names.ts";
import { inNamespace, inRanges, namespacesText, podsWith } from "../../replay/policy/conditions.ts";
import { isOwnNode, matchesPeers } from "../../replay/policy/decide.ts";
import { type Condition, type Party, type Peer, type Traffic } from "../../replay/policy/model.ts";
import {
  anyOf,
  both,
  conjunction,
  conjunctsOf,
  fromLabelSelector,
  keysOf,
  labelsOf,
  type Match,
  matches,
  rewritten,
  type Selector,
  selectorText,
} from "../../replay/policy/selector.ts";
import type { SelectorObject } from "../../resources/add-on.ts";
import {
  CiliumCIDRGroup,
  type CiliumCIDRRule,
  type CiliumEntry,
  type CiliumName,
  type CiliumService,
} from "../../resources/cilium/policies.ts";
import { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { quoted } from "../../util/words.ts";
import { ciliumSetting } from "../networks/cilium/settings.ts";
import { servicesByNamespace } from "../services/by-name.ts";
import { isEndpointOf, namesAmong, nodesWith } from "./other-peers.ts";
import { CILIUM_LABELS } from "./parties.ts";
import { PolicyFault, rangeOf, rangesOfSet, unreadDoubt } from "./translation.ts";

export function peersOf(entry: CiliumEntry, namespace: string | undefined, cluster: Snapshot): Peer[] {
  const {
    toEndpoints = [],
    toNodes = [],
    toEntities = [],
    toCIDR = [],
    toCIDRSet = [],
    toServices = [],
    toFQDNs = [],
  } = entry;
  const conditions = [
    ...toNodes.map((selector) => remoteNodes(selectorOf(selector), cluster)),
    ...(toCIDR.length > 0 ? [inRanges(toCIDR.map((text) => rangeOf(text, parseCIDROrIP)))] : []),
    ...toCIDRSet.map((rule) => inSet(rule, cluster)),
    ...toServices.map((service) => behind(service, cluster)),
    ...(toFQDNs.length > 0 ? [named(toFQDNs)] : []),
    ...(entry.toGroups ? [IN_CLOUD_GROUP] : []),
  ];
  return [
    ...toEndpoints.map((selector) => endpointPeer(selectorOf(selector), namespace, cluster)),
    ...toEntities.map((entity) => entityPeer(entity, cluster)),
    ...conditions.map((condition) => [condition]),
  ];
}

/** A key without a source stands for any, and the labels of pods have the source `k8s`. */
export function selectorOf(written: SelectorObject): Selector {
  const selector = fromLabelSelector(written, (key) => /^\S+$/.test(key));
  return rewritten(selector, (term) => ("key" in term ? { ...term, key: term.key.replace(/^(k8s|any):/, "") } : term));
}

function isOfNamespace(key: string): boolean {
  return key === CILIUM_LABELS.namespace || key.startsWith(CILIUM_LABELS.ofNamespace);
}

/** The pods stay within `namespace` unless the selector speaks of namespaces itself. */
export function podPeer(selector: Selector, namespace: string | undefined): Peer {
  const parts = conjunctsOf(selector).filter(({ type }) => type !== "all");
  const ofNamespace = parts.filter((part) => keysOf(part).some(isOfNamespace));
  const ofPod = podsWith(conjunction(parts.filter((part) => !ofNamespace.includes(part))));
  if (ofNamespace.length === 0) return namespace === undefined ? [ofPod] : [ofPod, inNamespace(namespace)];
  const { holds, selector: scope } = podsWith(conjunction(ofNamespace));
  const text = namespacesText(conjunction(ofNamespace), CILIUM_LABELS.namespace);
  return [ofPod, { aspect: "namespace", text: text.replaceAll(CILIUM_LABELS.ofNamespace, ""), selector: scope, holds }];
}

const RESERVED = "reserved:";

function endpointPeer(selector: Selector, namespace: string | undefined, cluster: Snapshot): Peer {
  if (!keysOf(selector).some((key) => key.startsWith(RESERVED))) return podPeer(selector, namespace);
  const holds: Condition["holds"] = (party, traffic) =>
    matches(selector, (key) => {
      if (!key.startsWith(RESERVED)) return party.labels(key);
      const match = ENTITIES.get(key.slice(RESERVED.length))?.(party, traffic, cluster) ?? false;
      return typeof match === "boolean" ? (match ? "" : undefined) : match;
    });
  return [{ aspect: "address", text: `endpoints with ${selectorText(selector)}`, holds, services: [API_SERVER] }];
}

type EntityTest = (party: Party, traffic: Traffic, cluster: Snapshot) => Match;

const API_SERVER = { namespace: "default", name: "kubernetes" };

const isAPIServer: EntityTest = (party, _, cluster) => party.type !== "pod" && isEndpointOf(API_SERVER, party, cluster);
const isWorld =
  (family?: string): EntityTest =>
  (party) =>
    party.type === "outside" && (family === undefined || (party.ip?.family ?? party.family) === family);
const nobody: EntityTest = () => false;

const ENTITIES = new Map<string, EntityTest>([
  ["host", isOwnNode],
  ["remote-node", (party, traffic) => party.type === "node" && !isOwnNode(party, traffic)],
  ["kube-apiserver", isAPIServer],
  // A managed cluster's apiserver is outside. Where its endpoints are unread, no connection to it has been followed.
  ["cluster", (party, traffic, cluster) => party.type !== "outside" || isAPIServer(party, traffic, cluster) === true],
  ["world", isWorld()],
  ["world-ipv4", isWorld("IPv4")],
  ["world-ipv6", isWorld("IPv6")],
  ...["none", "init", "health", "ingress", "unmanaged"].map((name) => [name, nobody] as const),
]);

function entityPeer(entity: string, cluster: Snapshot): Peer {
  if (entity === "all") return [];
  const test = ENTITIES.get(entity);
  if (!test) throw new PolicyFault(`has the unknown entity ${quoted(entity)}`);
  const services = entity === "kube-apiserver" || entity === "cluster" ? [API_SERVER] : undefined;
  return [
    {
      aspect: "entity",
      text: `the entity ${entity}`,
      holds: (party, traffic) => test(party, traffic, cluster),
      services,
    },
  ];
}

function remoteNodes(written: Selector, cluster: Snapshot): Condition {
  const selector = rewritten(written, (term) =>
    "key" in term ? { ...term, key: term.key.replace(/^node:/, "") } : term,
  );
  const { holds, ...condition } = nodesWith(selector, cluster);
  const isEnabled = ciliumSetting("enable-node-selector-labels", cluster) === "true" || {
    because: "a rule selects nodes by their labels, which Cilium does only with enable-node-selector-labels",
  };
  return {
    ...condition,
    holds: (party, traffic) => both(!isOwnNode(party, traffic), holds(party, traffic), isEnabled),
  };
}

function inSet({ cidr, cidrGroupRef, cidrGroupSelector, except }: CiliumCIDRRule, cluster: Snapshot): Condition {
  const exceptions = except.map((text) => rangeOf(text));
  if ([cidr, cidrGroupRef, cidrGroupSelector].filter(Boolean).length !== 1) {
    throw new PolicyFault("needs exactly one of cidr, cidrGroupRef and cidrGroupSelector");
  }
  if (cidr !== undefined) return inRanges([rangeOf(cidr)], exceptions);

  const selector = cidrGroupSelector && selectorOf(cidrGroupSelector);
  const written = cluster
    .all(CiliumCIDRGroup)
    .filter(({ name, labels }) => (selector ? matches(selector, labelsOf(labels)) : name === cidrGroupRef))
    .flatMap(({ cidrs }) => cidrs);
  const { ranges, doubt: ofRanges } = rangesOfSet("a CiliumCIDRGroup", written, parseCIDR);
  const { holds } = inRanges(ranges, exceptions);
  const doubt = unreadDoubt([CiliumCIDRGroup], cluster) ?? ofRanges ?? false;
  return {
    aspect: "address",
    text: selector ? `the CIDR groups with ${selectorText(selector)}` : `the CIDR group ${cidrGroupRef ?? ""}`,
    holds: (party, traffic) => holds(party, traffic) || (party.isMatchedByAddress && doubt),
  };
}

/** A Service stands for the pods that it selects or, without a selector, for the addresses of its endpoints. */
function behind({ k8sService, k8sServiceSelector }: CiliumService, cluster: Snapshot): Condition {
  const { namespace } = k8sService ?? k8sServiceSelector ?? {};
  const selector = k8sServiceSelector && selectorOf(k8sServiceSelector.selector);
  const candidates = namespace === undefined ? cluster.all(Service) : servicesByNamespace(cluster).get(namespace);
  const services = (candidates ?? []).filter(({ name, labels }) =>
    selector ? matches(selector, labelsOf(labels)) : name === k8sService?.serviceName,
  );
  const handWritten = services.filter((service) => !service.selector);
  const pods = services.flatMap((service): Peer[] => {
    if (!service.selector) return [];
    const terms = Object.entries(service.selector).map(([key, value = ""]): Selector => ({
      type: "in",
      key,
      values: [value],
    }));
    return [[podsWith(conjunction(terms)), inNamespace(service.namespace)]];
  });
  const isBehind: Condition["holds"] = (party, traffic) => {
    const isEndpoint = (service: Service): Match => party.isMatchedByAddress && isEndpointOf(service, party, cluster);
    return anyOf([matchesPeers(pods, party, traffic), anyOf(handWritten, isEndpoint)], (match) => match);
  };
  const doubt = !cluster.provesAbsence(Service, namespace) && { because: "a rule names Services that were not read" };
  const which = selector
    ? `Services with ${selectorText(selector)}`
    : `Service ${qualifiedName({ namespace, name: k8sService?.serviceName ?? "" })}`;
  return {
    aspect: "address",
    text: `the backends of ${which}`,
    holds: (party, traffic) => isBehind(party, traffic) || doubt,
    services: handWritten,
    behindServices: { namespace, pods },
  };
}

function named(entries: readonly CiliumName[]): Condition {
  const written = entries.map(({ matchName, matchPattern }) => matchName ?? matchPattern ?? "");
  return namesAmong(written, (name) => written.some((each) => fitsPattern(name, canonicalName(each))));
}

/** Alone, `*` is any name. Otherwise it stays within a label, and a leading `**.` stands for one label or more. */
function fitsPattern(name: string, pattern: string): boolean {
  if (/^\*+$/.test(pattern)) return true;
  const [first = "", ...rest] = pattern.split(".");
  const labels = name.split(".");
  const isDeep = /^\*{2,}$/.test(first);
  if (isDeep ? labels.length <= rest.length : labels.length !== rest.length + 1) return false;
  const wanted = isDeep ? rest : [first, ...rest];
  return labels.slice(labels.length - wanted.length).every((label, index) => fitsLabel(label, wanted[index] ?? ""));
}

/** It takes each piece at its first place, so that no pattern can make it backtrack. */
function fitsLabel(label: string, pattern: string): boolean {
  const [start = "", ...pieces] = pattern.split("*");
  const end = pieces.pop();
  if (end === undefined) return label === start;
  let at = start.length;
  for (const piece of pieces) {
    const found = label.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return label.startsWith(start) && label.endsWith(end) && at <= label.length - end.length;
}

const IN_CLOUD_GROUP: Condition = {
  aspect: "address",
  text: "a cloud's security groups",
  holds: ({ isMatchedByAddress }) =>
    isMatchedByAddress && { because: "a rule names a cloud's security groups, whose members no object shows" },
};
