// Compares where a node sends the connections to a Service with where its EndpointSlices say that they should go.
import { type Family, parsedIPs, socketText } from "../../address/ip.ts";
import { refTo } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap, Place } from "../../model/source.ts";
import {
  type Backend,
  type Choice,
  choiceAmong,
  frontendsOf,
  type ServiceFrontend,
} from "../../replay/kube-proxy/frontends.ts";
import { EndpointSlice, sliceLabelsOf } from "../../resources/core/endpoint-slice.ts";
import { Node } from "../../resources/core/node.ts";
import { Service } from "../../resources/core/service.ts";
import {
  ANY_PROTOCOL,
  type Cut,
  type Frontend,
  frontendAt,
  frontendText,
  type Outcome,
  type ServiceTable,
} from "../../resources/node-state/service-rules.ts";
import { NodeState } from "../../resources/node-state/state.ts";
import { flatMap, indexBy, present, unique, uniqueBy } from "../../util/collections.ts";
import { oncePerObject, oncePerSnapshot } from "../fact.ts";
import { type ServiceTables, serviceTablesOn } from "../nodes/service-tables.ts";
import { type Forwarding, knownForwardings } from "./forwarding.ts";
import { allEndpoints, isPlaceholder, mayLackSlices } from "./offers.ts";
import { allSlicesOf, placeOfSlices } from "./slices.ts";

/** One frontend of a Service, which every node should have. */
export interface Expected extends ServiceFrontend {
  readonly service: Service;
  readonly family: Family;
  readonly protocol: string;
  readonly at: string;
  readonly backends: readonly Backend[];
  /** Among the backends of all nodes. */
  readonly choice: Choice;
}

/** `pods` includes the clients on other machines. Without a client, a fault counts whomever it concerns. */
export interface Viewpoint {
  readonly client?: "pods" | "node";
  /** Whether the client is on the node, and so exempt from the external traffic policy. */
  readonly isInside?: boolean;
}

export interface Agreement {
  readonly type: "agrees";
  readonly table?: ServiceTable;
  readonly to: readonly string[];
}

/**
 * - `no rules`: the node has none for any Service of the family.
 * - `cut off`: no packet comes to the rules.
 * - `missing`: the rules lack this frontend.
 * - `dead end`: a chain on the way lacks its rules.
 * - `refused`: the node rejects or drops connections, as if there were no endpoints.
 * - `stale`: it uses a backend that it should not.
 * - `incomplete`: it uses only some of the backends.
 */
export const CAUSES = ["no rules", "cut off", "dead end", "stale", "refused", "missing", "incomplete"] as const;

export interface Difference {
  readonly type: "differs";
  readonly cause: (typeof CAUSES)[number];
  readonly node: Node;
  readonly expected: Expected;
  readonly table?: ServiceTable;
  readonly cut?: Cut;
  readonly outcome?: Outcome;
  readonly computed: readonly string[];
}

export type Comparison = Agreement | Difference | Gap;

const NOT_NEEDED: Agreement = { type: "agrees", to: [] };
const notApplicable = (reason: string): Gap => ({ code: "not-applicable", reason });
const unknown = (reason: string): Gap => ({ code: "unknown-fact", reason });
const OTHER_PROXY = notApplicable("the label service-proxy-name leaves a Service to another proxy");
const SHARED = notApplicable("several Services have the same address and port, and any of them may get it");
const NOT_IN_CILIUM = notApplicable("Cilium may leave node ports and outer addresses to another proxy");
const OWN_CHOICE = notApplicable("Cilium chooses a Service's backends by more than its EndpointSlices");
const UNSURE_NODE_PORT = notApplicable("IPVS may take node ports at other addresses than the node reports");
const TWO_TABLES = unknown("the node has two sets of rules for a Service that differ, and either may apply");
const MAY_LACK_SLICES: Gap = {
  code: "not-in-input",
  reason: "the input may lack some EndpointSlices; if it holds them all, pass --complete",
};

/** It is empty for a headless or an ExternalName Service. */
export const expectedOf = oncePerObject((service: Service, cluster): readonly Expected[] | Gap => {
  if (service.hasOtherProxy) return OTHER_PROXY;
  const gap = cluster.gap(EndpointSlice, service.namespace, sliceLabelsOf(service.name));
  if (gap) return gap;
  const hasHints = allSlicesOf(service, cluster).some((slice) => slice.hasHints);
  const all = flatMap(knownForwardings(service, cluster), (forwarding) => expectedFor(service, forwarding, hasHints));
  return all.some(({ family }) => mayLackSlices(service, family, cluster)) ? MAY_LACK_SLICES : all;
});

function expectedFor(service: Service, { family, port, targets }: Forwarding, hasHints: boolean): Expected[] {
  if (!port || (family !== "IPv4" && family !== "IPv6")) return [];
  const backends = present(
    targets.map(({ address: { ip }, port = 0, nodeName, isDraining }) => {
      return ip && { socket: socketText(ip, port), nodeName, isDraining };
    }),
  );
  const choice = choiceAmong(backends, hasHints);
  const { protocol } = port;
  return frontendsOf(service, port, family).map(({ ip, port, isExternal }) => {
    return { ip, port, isExternal, service, family, protocol, at: frontendText(ip, port, protocol), backends, choice };
  });
}

/** What the node does with the connections to one frontend. */
export function compare(expected: Expected, node: Node, cluster: Snapshot, from: Viewpoint = {}): Comparison {
  const tables = serviceTablesOn(node, cluster);
  if ("code" in tables) return tables;
  const found = inTables(tables[expected.family], expected, node, from);
  if (!isDifference(found)) return found;
  if (found.table?.ruleset === "cilium" && isOwnChoiceOfCilium(expected, cluster)) return OWN_CHOICE;
  if ((claimsByFrontend(cluster).get(claimOf(expected))?.length ?? 0) > 1) return SHARED;
  // What only the later of two reads shows is a change that is under way.
  const { disputedBefore } = cluster.supplied;
  const isNew = disputedBefore !== undefined && !disputedBefore.has(disputeOf(found));
  return isNew ? { type: "agrees", table: found.table, to: found.outcome?.to ?? [] } : found;
}

export function isDifference(comparison: Comparison): comparison is Difference {
  return "cause" in comparison;
}

export function isOfAllServices({ cause }: Difference): boolean {
  return cause === "no rules" || cause === "cut off";
}

/** It stays the same from one read to the next only if the node has not touched the frontend in between. */
export function disputeOf(difference: Difference): string {
  const { node, expected, cause, cut, outcome } = difference;
  if (isOfAllServices(difference)) return [node.name, expected.family, cause, cut?.from].join(" ");
  return [node.name, expected.service.uid, claimOf(expected), outcome?.rest, outcome?.to].join(" ");
}

const MAX_SERVICES_READ_BY_NAME = 50;

/** What has to be read again to confirm these differences. No change of a Service can explain that all rules are gone. */
export function placesOf({ name }: Node, differences: readonly Difference[]): Place[] {
  const ofNode = { ...NodeState.ref, name };
  const services = unique(differences.filter((each) => !isOfAllServices(each)).map(({ expected }) => expected.service));
  const areMany = services.length > MAX_SERVICES_READ_BY_NAME;
  const ofService = (service: Service): Place[] =>
    areMany
      ? [Service, EndpointSlice].map(({ ref }) => ({ ...ref, namespace: service.namespace }))
      : [refTo(service), placeOfSlices(service)];
  return [ofNode, ...flatMap(areMany ? uniqueBy(services, ({ namespace }) => namespace) : services, ofService)];
}

export const nodesWithState = oncePerSnapshot((cluster): Node[] =>
  cluster.all(NodeState).flatMap(({ name }) => cluster.get(Node, name) ?? []),
);

const claimOf = ({ family, at }: Expected): string => `${family} ${at}`;

const claimsByFrontend = oncePerSnapshot((cluster) =>
  indexBy(cluster.all(Service), (service) => {
    const expected = expectedOf(service, cluster);
    return "code" in expected ? [] : expected.map(claimOf);
  }),
);

function inTables(tables: ServiceTables, expected: Expected, node: Node, from: Viewpoint): Comparison {
  const { ofCilium, needsNoProxy } = tables;
  if (!ofCilium) return needsNoProxy ? NOT_NEEDED : inProxyTables(tables, expected, node, from);
  const frontend = lookUp(ofCilium, expected, node);
  if (!frontend && !needsNoProxy) return inProxyTables(tables, expected, node, from);
  if (!frontend && expected.isExternal) return NOT_IN_CILIUM;
  const found = inTable(ofCilium, expected, node, from);
  if (isDifference(found)) return found;
  // Unless Cilium replaces kube-proxy wholly, the node's own connections still go by kube-proxy's rules.
  if (needsNoProxy || from.client === "pods") return found;
  return isDifference(inProxyTables(tables, expected, node, from)) ? TWO_TABLES : found;
}

/** Cilium leaves out a backend that is shutting down even if it is published as ready, and SCTP unless that is turned on. */
function isOwnChoiceOfCilium({ service, protocol }: Expected, cluster: Snapshot): boolean {
  if (service.clusterMesh !== undefined || service.isNarrowedByCilium) return true;
  return service.publishesNotReady || protocol === "SCTP" || allEndpoints(service, cluster).some(isPlaceholder);
}

function inProxyTables({ ofProxy, doubt }: ServiceTables, expected: Expected, node: Node, from: Viewpoint): Comparison {
  const all = ofProxy.map((table) => inTable(table, expected, node, from));
  const [first] = all;
  if (!first) return doubt ?? withoutRules(expected, node);
  const differences = all.filter(isDifference);
  const [likeliest] = differences;
  // Rules that were left behind still act while their hook leads to them, and nothing shows which set comes first.
  const astray = differences.find(({ cause }) => cause === "stale");
  if (likeliest && differences.length === all.length) return doubt ?? astray ?? likeliest;
  if (astray) return TWO_TABLES;
  const sending = all.find((each) => "to" in each && each.to.length > 0);
  return sending ?? all.find((each) => !isDifference(each)) ?? first;
}

function withoutRules(expected: Expected, node: Node): Comparison {
  const { sockets, needs } = choiceOn(node, expected);
  return needs === "none" ? NOT_NEEDED : { type: "differs", cause: "no rules", node, expected, computed: [...sockets] };
}

function isLocal({ service, isExternal }: Expected): boolean {
  return isExternal ? service.isExternallyLocal : service.isInternallyLocal;
}

function choiceOn({ name }: Node, expected: Expected): Choice {
  if (!isLocal(expected)) return expected.choice;
  return choiceAmong(
    expected.backends.filter(({ nodeName }) => nodeName === name),
    false,
  );
}

function lookUp(table: ServiceTable, { at, ip, port, protocol }: Expected, node: Node): Frontend | undefined {
  const frontend = frontendAt(table, at);
  if (frontend) return frontend;
  if (table.ruleset === "cilium") return frontendAt(table, frontendText(ip, port, ANY_PROTOCOL));
  if (table.ruleset !== "ipvs" || ip) return undefined;
  // IPVS has a node port once for each address of the node.
  return present(parsedIPs(node.addresses).map((own) => frontendAt(table, frontendText(own, port, protocol))))[0];
}

function inTable(table: ServiceTable, expected: Expected, node: Node, from: Viewpoint): Comparison {
  const frontend = lookUp(table, expected, node);
  if (!frontend && !expected.ip && table.ruleset === "ipvs") return UNSURE_NODE_PORT;
  const cut = table.cuts.find((each) => concerns(each, expected, node, from));
  const judge = (outcome: Outcome | undefined, choice: Choice): Comparison => {
    if (!cut && outcome?.rest === "unknown") return unfamiliar(table, outcome);
    const cause = cut ? (choice.needs === "none" ? undefined : "cut off") : causeOf(outcome, choice);
    if (!cause) return { type: "agrees", table, to: cut ? [] : (outcome?.to ?? []) };
    return { type: "differs", cause, node, expected, table, cut, outcome, computed: [...choice.sockets] };
  };
  if (!isLocal(expected)) return judge(frontend, expected.choice);

  const inside = expected.isExternal && frontend?.inside ? judge(frontend.inside, expected.choice) : undefined;
  if (inside && from.isInside) return inside;
  const found = judge(frontend, choiceOn(node, expected));
  if (!isDifference(found)) return inside && isDifference(inside) && !from.client ? inside : found;
  // IPVS and Cilium can list the backends of all nodes, and apply the policy only to each packet.
  const mayListAll = table.ruleset === "ipvs" || table.ruleset === "cilium";
  const ofAllNodes = mayListAll && frontend?.to.length ? judge(frontend, expected.choice) : found;
  return isDifference(ofAllNodes) ? found : ofAllNodes;
}

function concerns({ of }: Cut, { ip, family }: Expected, node: Node, { client }: Viewpoint): boolean {
  if (of !== "node ports") return of === (client ?? of);
  // kube-proxy can be told to take node ports only at the addresses that the node reports.
  return !ip && parsedIPs(node.addresses).some((own) => own.family === family);
}

function unfamiliar({ ruleset }: ServiceTable, { chain }: Outcome): Gap {
  if (ruleset === "cilium") return OWN_CHOICE;
  return unknown(`a rule ${chain === undefined ? "for a Service" : `in ${chain}`} is not as kube-proxy writes it`);
}

/** A Service without endpoints fails anyway, so it does not matter how the node turns its connections away. */
function causeOf(outcome: Outcome | undefined, { sockets, needs }: Choice): Difference["cause"] | undefined {
  if (outcome?.to.some((socket) => !sockets.has(socket))) return "stale";
  if (needs === "none") return undefined;
  if (!outcome) return "missing";
  if (outcome.rest) return outcome.rest === "lost" ? "dead end" : "refused";
  return outcome.to.length < (needs === "all" ? sockets.size : 1) ? "incomplete" : undefined;
}

/** Every comparison for these Services on one node, other than those that agree. */
export function disagreementsOn(node: Node, services: readonly Service[], cluster: Snapshot): (Difference | Gap)[] {
  const found: (Difference | Gap)[] = [];
  for (const service of services) {
    const all = expectedOf(service, cluster);
    if ("code" in all) found.push(all);
    for (const expected of "code" in all ? [] : all) {
      const comparison = compare(expected, node, cluster);
      if (!("to" in comparison)) found.push(comparison);
    }
  }
  return found;
}
