// Translates Calico's own policies.
import type { CIDR } from "../../address/cidr.ts";
import type { Family } from "../../address/ip.ts";
import { parseCIDROrIP } from "../../address/span.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { parseCalicoSelector } from "../../replay/policy/calico-selector.ts";
import { inRanges, isIn, namespacesText, peerText } from "../../replay/policy/conditions.ts";
import { NO_PORT } from "../../replay/policy/decide.ts";
import {
  type Condition,
  type Peer,
  type Policy,
  type PortRange,
  PROTOCOLS,
  type Rule,
} from "../../replay/policy/model.ts";
import {
  allOf,
  anyOf,
  both,
  type Doubt,
  type LabelSource,
  matches,
  negated,
  rewritten,
  type Selector,
  selectorText,
} from "../../replay/policy/selector.ts";
import type { CalicoEntity, CalicoPolicy, CalicoRule, CalicoSpec } from "../../resources/calico/policies.ts";
import { CALICO_GLOBAL_SETS, CALICO_HOST_ENDPOINTS, CALICO_SETS } from "../../resources/calico/policy-parts.ts";
import { type Direction, DIRECTIONS, Unreadable } from "../../resources/policies/policy.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { listed, quoted } from "../../util/words.ts";
import { oncePerSnapshot } from "../fact.ts";
import { inEitherGroup } from "./objects.ts";
import { isEndpointOf } from "./other-peers.ts";
import { CALICO_LABELS, calicoLabels } from "./parties.ts";
import {
  DEFAULT_TIER,
  directionsNamed,
  PolicyFault,
  portName,
  portRange,
  rangeOf,
  rangesOfSet,
  type RuleBody,
  Translation,
  unreadDoubt,
} from "./translation.ts";

export function fromCalicoPolicy(object: CalicoPolicy, cluster: Snapshot): Policy {
  const { spec, namespace } = object;
  const translation = new Translation(object);
  if (spec instanceof Unreadable) return translation.unreadable("spec", spec);

  const subject = translation.subject("spec", spec, ({ selector, namespaceSelector, serviceAccountSelector }) => {
    const account = { names: [], selector: serviceAccountSelector };
    return onPod(testsOf({ selector, namespaceSelector, serviceAccounts: account }, undefined));
  });
  const sideOf = (direction: Direction): [Direction, object] => {
    const translate = (rule: CalicoRule): RuleBody[] => toRules(rule, direction, namespace, cluster);
    return [direction, { rules: translation.rules(`spec.${direction}`, spec[direction], translate), isolates: true }];
  };
  // Those two are applied only at a node's interfaces.
  const isOnlyForHosts = spec.preDNAT || spec.doNotTrack;
  const ofHosts = spec.applyOnForward || isOnlyForHosts ? "forwarded traffic too" : "their own traffic";
  const sides = Object.fromEntries(directionsOf(object, spec, translation).map(sideOf));
  return {
    object,
    subject,
    sides: isOnlyForHosts ? {} : sides,
    tier: spec.tier ?? DEFAULT_TIER,
    order: spec.order,
    flaws: translation.flaws,
    guardsHosts: namespace === undefined ? ofHosts : undefined,
  };
}

/** Only the v3 API fills in `types`. In an object that was written straight into the store, none means both. */
function directionsOf({ group }: CalicoPolicy, spec: CalicoSpec, translation: Translation): readonly Direction[] {
  if (spec.types.length > 0) return directionsNamed("spec.types", spec.types, translation);
  if (group !== "projectcalico.org") return DIRECTIONS;
  return spec.egress.length > 0 ? DIRECTIONS.filter((direction) => spec[direction].length > 0) : ["ingress"];
}

const ACTIONS = new Map<string, Rule["action"] | "log">([
  ["Allow", "allow"],
  ["Deny", "deny"],
  ["Pass", "pass"],
  ["Log", "log"],
]);

function toRules(rule: CalicoRule, direction: Direction, namespace: string | undefined, cluster: Snapshot): RuleBody[] {
  const action = ACTIONS.get(rule.action);
  if (!action) throw new PolicyFault(`has the action ${quoted(rule.action)}, which is not Allow, Deny, Pass or Log`);
  const { source, destination, ipVersion = 4, icmp, protocol = "" } = rule;
  if (ipVersion !== 4 && ipVersion !== 6) throw new PolicyFault(`has the ipVersion ${ipVersion}, which is not 4 or 6`);
  if (icmp && !/^(ICMP(v6)?|1|58)$/i.test(protocol)) throw new PolicyFault("has icmp, but not that protocol");
  const sources = peersOf(source, namespace, cluster, false);
  const destinations = peersOf(destination, namespace, cluster, true);
  const [peers, subjects] = direction === "ingress" ? [sources, destinations] : [destinations, sources];
  const family = rule.ipVersion === undefined ? [] : [ofFamily(rule.ipVersion === 6 ? "IPv6" : "IPv4")];
  const body = {
    ...portsOf(rule),
    peers: peers.map((peer) => [...peer, ...family]),
    subjects: subjects.every((peer) => peer.length === 0) ? undefined : subjects,
    proviso: provisoOf(rule),
  };
  // A rule that logs leaves the connection to the next one.
  return action === "log" ? [] : [{ action, ...body }];
}

function provisoOf({ http, source }: CalicoRule): Doubt | undefined {
  if (http) return { because: "a rule of Calico's also looks at the HTTP request" };
  const hasSourcePorts = source.ports.length + source.notPorts.length > 0;
  return hasSourcePorts ? { because: "a rule of Calico's also looks at the client's own port" } : undefined;
}

const PROTOCOL_NUMBERS = new Map([
  ["6", "TCP"],
  ["17", "UDP"],
  ["132", "SCTP"],
]);

function protocolOf(written: string): string {
  const protocol = PROTOCOL_NUMBERS.get(written) ?? written.toUpperCase();
  if (/^(TCP|UDP|SCTP|UDPLITE|ICMP(V6)?|\d{1,3})$/.test(protocol)) return protocol;
  throw new PolicyFault(`has the unknown protocol ${quoted(written)}`);
}

function portsOf({ protocol, notProtocol, destination }: CalicoRule): Pick<Rule, "ports" | "exceptPorts"> {
  const protocols = PROTOCOLS.filter((each) => protocol === undefined || protocolOf(protocol) === each).filter(
    (each) => notProtocol === undefined || protocolOf(notProtocol) !== each,
  );
  const toRange = (written: string = ""): PortRange => {
    const [, first, last = first] = /^(\d+)(?::(\d+))?$/.exec(written) ?? [];
    if (first === undefined) return { protocols, ...portName(written) };
    if (protocol === undefined) throw new PolicyFault("has a port's number, but no protocol");
    return { protocols, ...portRange(Number(first), Number(last)) };
  };
  const ports = destination.ports.length > 0 ? destination.ports.map(toRange) : [{ protocols }];
  return { ports: protocols.length > 0 ? ports : [], exceptPorts: destination.notPorts.map(toRange) };
}

/** A test of the labels that Calico gives to pods, sets of addresses and the interfaces of nodes alike. */
interface LabelTest extends Pick<Condition, "aspect" | "text" | "selector"> {
  readonly ofCalicoLabels: Selector;
}

type Selecting = Partial<Pick<CalicoEntity, "selector" | "notSelector" | "namespaceSelector" | "serviceAccounts">>;

/** In a namespaced policy, any selector stays within that namespace unless there is one for namespaces. */
function testsOf(entity: Selecting, namespace: string | undefined): LabelTest[] {
  const { selector, notSelector, namespaceSelector, serviceAccounts } = entity;
  const ofLabels = [
    ...(selector === undefined ? [] : [parseCalicoSelector(selector)]),
    ...(notSelector === undefined ? [] : [{ type: "not", operand: parseCalicoSelector(notSelector) } as const]),
  ].map((each, index): LabelTest => {
    const text = each.type === "all" ? "all pods" : `${index === 0 ? "pods" : "and"} with ${selectorText(each)}`;
    return { aspect: "labels", text, selector: each, ofCalicoLabels: each };
  });
  const ofAccount = serviceAccounts ? accountTests(serviceAccounts) : [];
  const isScoped = namespace !== undefined && ofLabels.length + ofAccount.length > 0;
  const ownNamespace = isScoped ? `${CALICO_LABELS.name} == "${namespace}"` : undefined;
  const scope = namespaceSelector ?? ownNamespace;
  return [...ofLabels, ...ofAccount, ...(scope === undefined ? [] : [namespaceTest(parseCalicoSelector(scope))])];
}

function namespaceTest(selector: Selector): LabelTest {
  const isNamespaced: Selector = { type: "has", key: CALICO_LABELS.namespace };
  const ofCalicoLabels = rewritten(selector, (term) => {
    if ("key" in term) return { ...term, key: CALICO_LABELS.ofNamespace + term.key };
    return term.type === "all" ? isNamespaced : { type: "not", operand: isNamespaced };
  });
  const text = selector.type === "global" ? "outside any namespace" : namespacesText(selector, CALICO_LABELS.name);
  return { aspect: "namespace", text, selector, ofCalicoLabels };
}

function accountTests({ names, selector: written }: NonNullable<CalicoEntity["serviceAccounts"]>): LabelTest[] {
  const tests: LabelTest[] = [];
  if (names.length > 0) {
    const ofCalicoLabels = { type: "in", key: CALICO_LABELS.account, values: names } as const;
    tests.push({ aspect: "account", text: `of the service account ${names.join(" or ")}`, ofCalicoLabels });
  }
  if (written !== undefined) {
    const selector = parseCalicoSelector(written);
    const ofCalicoLabels = rewritten(selector, (term) =>
      "key" in term ? { ...term, key: CALICO_LABELS.ofAccount + term.key } : term,
    );
    tests.push({ aspect: "account", text: `of service accounts with ${selectorText(selector)}`, ofCalicoLabels });
  }
  return tests;
}

function onPod(tests: readonly LabelTest[]): Peer {
  const conditions = tests.map(({ ofCalicoLabels, ...test }): Condition => ({
    ...test,
    holds: ({ type, labels }) => type === "pod" && matches(ofCalicoLabels, labels),
  }));
  const lacksNoun = conditions.length > 0 && conditions[0]?.aspect !== "labels";
  return lacksNoun
    ? [{ aspect: "labels", text: "all pods", holds: ({ type }) => type === "pod" }, ...conditions]
    : conditions;
}

/** A selector matches a pod by its labels, and any address by the labels of a set that holds it. */
function peersOf(entity: CalicoEntity, namespace: string | undefined, cluster: Snapshot, isTarget: boolean): Peer[] {
  const further = [...addressConditions(entity), ...serviceConditions(entity, namespace, cluster, isTarget)];
  const positive = testsOf({ ...entity, notSelector: undefined }, namespace);
  if (entity.notSelector !== undefined && positive.length === 0 && namespace === undefined) {
    const excluded = selectedBy(testsOf({ selector: entity.notSelector }, namespace), cluster);
    return [[noneOf(excluded), ...further]];
  }
  const tests = testsOf(entity, namespace);
  return tests.length === 0 ? [further] : selectedBy(tests, cluster).map((peer) => [...peer, ...further]);
}

function noneOf(peers: readonly Peer[]): Condition {
  return {
    aspect: peers.length > 1 ? "address" : "entity",
    text: `anyone but ${listed(peers.map(peerText))}`,
    holds: (party, traffic) => negated(anyOf(peers, (peer) => allOf(peer, ({ holds }) => holds(party, traffic)))),
  };
}

function selectedBy(tests: readonly LabelTest[], cluster: Snapshot): Peer[] {
  const { sets, doubt } = labelledAddresses(cluster);
  const selected = sets
    .map((set) => ({ ...set, match: allOf(tests, ({ ofCalicoLabels }) => matches(ofCalicoLabels, set.labels)) }))
    .filter(({ match }) => match !== false);
  if (selected.length === 0 && !doubt) return [onPod(tests)];
  const inSets: Condition = {
    aspect: "address",
    text: listed(selected.map(({ name }) => name)) || "network sets that were not read",
    holds: (party) =>
      anyOf(selected, (set) => both(isIn(set.ranges, party) || (set.doubt ?? false), set.match)) || (doubt ?? false),
  };
  return [onPod(tests), [inSets]];
}

interface LabelledAddresses {
  readonly name: string;
  readonly ranges: readonly CIDR[];
  readonly doubt?: Doubt;
  readonly labels: LabelSource;
}

const SET_KINDS = [CALICO_SETS, CALICO_GLOBAL_SETS, CALICO_HOST_ENDPOINTS];

const labelledAddresses = oncePerSnapshot((cluster): { sets: LabelledAddresses[]; doubt?: Doubt } => ({
  sets: SET_KINDS.flatMap((kind) => inEitherGroup(kind, cluster)).map((set) => ({
    name: `${set.kind} ${qualifiedName(set)}`,
    ...rangesOfSet(`${set.kind} ${qualifiedName(set)}`, set.nets, parseCIDROrIP),
    labels: calicoLabels(set, cluster),
  })),
  doubt: SET_KINDS.map((kind) => unreadDoubt(kind, cluster)).find(Boolean),
}));

function addressConditions({ nets, notNets }: CalicoEntity): Condition[] {
  const rangesOf = (texts: readonly string[]): CIDR[] => texts.map((text) => rangeOf(text, parseCIDROrIP));
  const exceptions = rangesOf(notNets);
  if (nets.length > 0) return [inRanges(rangesOf(nets), exceptions)];
  // Calico leaves a rule out of a family in which it has none of its ranges, even if those are exceptions.
  const families = new Set(exceptions.map(({ family }) => family));
  const everything = rangesOf(["0.0.0.0/0", "::/0"]).filter(({ family }) => families.has(family));
  return exceptions.length > 0 ? [inRanges(everything, exceptions)] : [];
}

function ofFamily(family: Family): Condition {
  return { ...inRanges([rangeOf(family === "IPv6" ? "::/0" : "0.0.0.0/0")]), text: `over ${family}` };
}

/** As a destination, a Service stands for the ports of its endpoints too. */
function serviceConditions(
  { services }: CalicoEntity,
  ofPolicy: string | undefined,
  cluster: Snapshot,
  isTarget: boolean,
): Condition[] {
  if (!services) return [];
  const { name, namespace = ofPolicy } = services;
  if (namespace === undefined) throw new PolicyFault("names a Service without its namespace");
  const holds: Condition["holds"] = (party, { port }) =>
    isEndpointOf({ name, namespace }, party, cluster, ({ ports = [] }) => {
      if (!isTarget) return true;
      if (!port) return NO_PORT;
      return ports.some(({ number, protocol }) => number === port.number && protocol === port.protocol);
    });
  return [
    { aspect: "address", text: `the backends of Service ${namespace}/${name}`, holds, services: [{ name, namespace }] },
  ];
}
