// What to read for some traces. A connection shows only as it is followed which objects it passes, so this depends on
// how far the last attempt has come.
import { type IP, parseIP, texts } from "../../address/ip.ts";
import type { FaultRule } from "../../connections/fault.ts";
import { faultsAt, type Leg, stops } from "../../connections/leg.ts";
import { lastingLabels } from "../../connections/network-policy/pod-selector.ts";
import { suspectAddress } from "../../connections/service/unheld-endpoints.ts";
import { nodesListing } from "../../facts/ip-holders.ts";
import { nodesWithRangeHolding } from "../../facts/nodes/planned-ranges.ts";
import { servicesHolding } from "../../facts/services/service-allocations.ts";
import { AGENTS_OF_ALL_NODES } from "../../inputs/agents.ts";
import { podsMatchingElsewhere } from "../../inputs/backends.ts";
import { POD_CIDR_EVIDENCE } from "../../inputs/cni.ts";
import {
  CONNECTION_INPUTS,
  connectionPolicyInputs,
  FOR_NAMES,
  FOR_NODES,
  forRoutes,
} from "../../inputs/connections.ts";
import { type Input, listInput, MAX_NARROW_READS, type Progress } from "../../inputs/input.ts";
import { allNodes } from "../../inputs/nodes.ts";
import {
  ALL_PODS,
  nodeNamesOf,
  ownIPsOf,
  podsOnNodes,
  podsOnSameNode,
  podsWithIPs,
  systemPods,
} from "../../inputs/pods.ts";
import { CLUSTER_CIDR_EVIDENCE, SERVICE_RANGE_EVIDENCE } from "../../inputs/ranges.ts";
import { servicesOfAllNamespaces } from "../../inputs/services.ts";
import { FOR_WEBHOOKS } from "../../inputs/webhooks.ts";
import { type Scope } from "../../inspect/scope.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Query, queryKey } from "../../model/source.ts";
import type { ObjectOperand, TraceQuestion } from "../../model/trace.ts";
import { selects } from "../../replay/controllers/endpoints.ts";
import { canonicalName } from "../../replay/dns/names.ts";
import { WORKLOADS } from "../../resources/apps/workloads.ts";
import { Node } from "../../resources/core/node.ts";
import { Pod } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { objectKey } from "../../resources/reference.ts";
import type { Resource, SlimObject } from "../../resources/resource.ts";
import { RULES } from "../../rules/index.ts";
import { inputsOf } from "../../rules/rule.ts";
import { groupBy, type NonEmpty, unique, uniqueBy } from "../../util/collections.ts";

/** With no kind in scope, a run reads only what its inputs ask for. */
export const QUESTION: Scope = { resources: [], names: [], addresses: [] };

/** A fault is found in what the rule that reports it reads. */
function inputsOfRules(...ids: FaultRule[]): Input[] {
  return [...inputsOf(RULES.filter(({ id }) => ids.some((wanted) => wanted === id)))];
}

const FOR_SERVICE = [
  podsMatchingElsewhere,
  ...inputsOfRules(
    "service-apiserver-endpoint",
    "service-backend-omitted",
    "service-endpoint-stale",
    "service-endpoint-unheld",
    "service-load-balancer-pending",
    "service-load-balancer-unannounced",
    "service-selector-unmatched",
    "service-target-port",
  ),
];
/** `podsBeside` takes the place of the one input that is left out. */
const FOR_PODS = inputsOfRules("pod-ip-duplicate", "pod-ip-outside-cidr").filter((input) => input !== podsOnSameNode);
const FOR_UNHELD_ADDRESSES = [...SERVICE_RANGE_EVIDENCE, ...CLUSTER_CIDR_EVIDENCE, ...POD_CIDR_EVIDENCE];

/** For a run on all of a cluster's pods, nodes and Services. */
export const SWEEP_INPUTS: readonly Input[] = [
  ...CONNECTION_INPUTS,
  ...FOR_WEBHOOKS,
  ...FOR_SERVICE,
  ...FOR_PODS,
  ...FOR_UNHELD_ADDRESSES,
  servicesOfAllNamespaces,
];

/** What some legs pass. */
export interface Passed {
  readonly services: readonly Service[];
  readonly pods: readonly Pod[];
  /** Those of them that are looked for by their IPs on all nodes: the backends, and a single client. */
  readonly mainPods: readonly Pod[];
  /** Those of them for which a policy is suggested. */
  readonly deniedPods: readonly Pod[];
  readonly nodes: readonly Node[];
  /** The addresses that were dialled or that clients have, other than ClusterIPs. */
  readonly addresses: readonly IP[];
  /** Those of them for which no holder has been read. */
  readonly unheld: readonly IP[];
  readonly looksUpNames: boolean;
  /** Whether a client asks a DNS cache on its own node. */
  readonly asksCache: boolean;
  /** Whether the routes of all hosts are needed. */
  readonly mayBeRouted: boolean;
  /** Whether a client outside dials a Service, and so can come to any node. */
  readonly comesFromOutside: boolean;
}

/** Each attempt has a snapshot of its own, so one object can come as several values. */
function distinct<T extends SlimObject>(objects: readonly T[]): T[] {
  return uniqueBy(unique(objects), objectKey);
}

export function passedBy(own: readonly Leg[], cluster: Snapshot): Passed {
  const legs = [...own, ...own.flatMap(({ lookups = [] }) => lookups)];
  const ends = legs.flatMap(({ client, backends = [] }) => [client, ...backends]);
  const dialled = legs.filter(({ address }) => address && servicesHolding(address, cluster).length === 0);
  const unheld = dialled.filter(({ service, backends = [] }) => !service && !backends[0]?.pod && !backends[0]?.node);
  const ofClients = legs.flatMap(({ client }) => client.ip ?? []);
  const ownServers = legs.flatMap(({ client }) =>
    client.pod?.dns.dnsPolicy === "None" ? client.pod.dns.dnsConfig.nameservers : [],
  );
  const others = [...ofClients, ...ownServers.flatMap((text) => parseIP(text) ?? [])];
  const addressesOf = (some: readonly Leg[]): IP[] =>
    uniqueBy([...some.flatMap(({ address }) => address ?? []), ...others], ({ text }) => text);
  const addresses = addressesOf(dialled);
  const clients = distinct(own.flatMap(({ client }) => client.pod ?? []));
  const backends = own.flatMap((leg) => leg.backends ?? []).flatMap(({ pod }) => pod ?? []);
  return {
    services: distinct(legs.flatMap(({ service, onward }) => [service ?? [], onward?.alsoRead ?? []].flat())),
    pods: distinct(ends.flatMap(({ pod }) => pod ?? [])),
    mainPods: distinct([...backends, ...(clients.length === 1 ? clients : [])]),
    deniedPods: distinct(
      legs
        .filter(isDenied)
        .flatMap(({ client, backends = [] }) => [client, ...backends])
        .flatMap(({ pod }) => pod ?? []),
    ),
    nodes: distinct([
      ...ends.flatMap(({ node }) => node ?? []),
      ...addresses.flatMap((ip) => nodesListing(ip, cluster)),
    ]),
    addresses,
    unheld: addressesOf(unheld),
    looksUpNames: legs.some(({ client, steps }) => steps.name && !client.isOutside),
    asksCache: own.some(({ lookups = [] }) => lookups.some(({ client }) => !client.pod)),
    mayBeRouted: legs.some((leg) => leg.mayBeRouted && !isSettledByHost(leg)),
    comesFromOutside: legs.some(({ client, service }) => client.isOutside && service),
  };
}

/** For a URL from outside, the routes of its host were read at the start. */
function isSettledByHost({ client, onward }: Leg): boolean {
  return client.isOutside === true && !client.ip && onward?.isSettledByHost === true;
}

function isDenied(leg: Leg): boolean {
  return [...faultsAt(leg, "egress-policy"), ...faultsAt(leg, "ingress-policy")].some(stops);
}

/** Whether the pods with its labels have been read already, as by the selector of its workload or its Service. */
function hasLookAlikesOf(pod: Pod, cluster: Snapshot): boolean {
  const labels = lastingLabels(pod);
  const { selections = [] } = cluster.coverageOf(Pod);
  return selections.some((each) => each.namespace === pod.namespace && selects({ selector: each.labels }, { labels }));
}

/** A suggested policy has to leave out the other pods that have the labels by which it selects. */
function lookAlikesOf(pods: readonly Pod[]): Query[] {
  const queries = pods.map((pod): Query => {
    const labels = lastingLabels(pod);
    return { resource: Pod, namespace: pod.namespace, labels: Object.keys(labels).length > 0 ? labels : undefined };
  });
  return uniqueBy(queries, queryKey);
}

/** Words for all that was passed, which show whether another attempt has come any further. */
export function marksOf(passed: Passed, cluster: Snapshot): string[] {
  const { services, pods, deniedPods, nodes, addresses, looksUpNames, mayBeRouted } = passed;
  const lookAlikes = lookAlikesOf(deniedPods.filter((pod) => !hasLookAlikesOf(pod, cluster)));
  const objects = [...[...services, ...pods, ...nodes].map(objectKey), ...lookAlikes.map(queryKey)];
  return [...objects, ...texts(addresses), ...(looksUpNames ? ["names"] : []), ...(mayBeRouted ? ["routes"] : [])];
}

/** The objects that the questions name. */
export function operandsOf(questions: readonly TraceQuestion[]): ObjectOperand[] {
  const operands = questions.flatMap(({ client, target }) => [client, target]).filter((each) => each.type === "object");
  return uniqueBy(operands, objectKey);
}

/** What it takes to start: the nodes, the Services, and the pods that the operands stand for. */
export function inputsToStart(questions: readonly TraceQuestion[]): Input[] {
  const operands = operandsOf(questions);
  const hasAPIServer = questions.some(({ client }) => client.type === "apiserver");
  return [
    allNodes,
    { ...servicesOfAllNamespaces, followUp: (progress) => servicesInstead(questions, progress) },
    ...operands.flatMap(inputsOfOperand),
    ...(hasAPIServer ? [podsInput(({ cluster }) => systemPods(cluster, ["component"], ["kube-apiserver"]))] : []),
    ...(hasAPIServer ? FOR_WEBHOOKS : []),
    ...(questions.some(({ client, target }) => target.type === "host" && client.type !== "outside") ? FOR_NAMES : []),
    ...(questions.some(({ client, isURL, via }) => via ?? (isURL && client.type === "outside"))
      ? forRoutes(onlyHostOf(questions))
      : []),
  ];
}

/** A single request from outside is first tried on the routes that may take its host, which on a large cluster are few. */
function onlyHostOf([question, ...others]: readonly TraceQuestion[]): string | undefined {
  const { client, target, http, via } = question ?? {};
  const isByHost = client?.type === "outside" && http && !http.headers.has("host") && !via && others.length === 0;
  return isByHost && target?.type === "host" ? canonicalName(target.host) : undefined;
}

/** A user who may not list all Services may still read those of the namespaces that the operands point to. */
function servicesInstead(questions: readonly TraceQuestion[], { cluster }: Progress): Query[] {
  if (cluster.failureOf(Service)?.code !== "forbidden") return [];
  const ofHosts = questions.flatMap(({ target }) => (target.type === "host" ? target.host.split(".").slice(1, 2) : []));
  const namespaces = unique([...operandsOf(questions).flatMap(({ namespace }) => namespace ?? []), ...ofHosts]);
  return namespaces.filter(Boolean).map((namespace) => ({ resource: Service, namespace }));
}

function podsInput(queries: Input["queries"], after: readonly Input[] = []): Input {
  return listInput({ description: "pods at the ends of a connection", resource: Pod, queries, after });
}

function inputsOfOperand({ kind, name, namespace }: ObjectOperand): Input[] {
  if (kind === Node.kind || kind === Service.kind) return [];
  if (kind === Pod.kind) return [podsInput(() => [{ resource: Pod, namespace, listedName: name }])];
  const resource = WORKLOADS.find((each) => each.kind === kind);
  // That leaves a Job, which marks its pods with its name.
  if (!resource) return [podsInput(() => [{ resource: Pod, namespace, labels: { "job-name": name } }])];

  // The workload only shows which pods to ask for, as their owners decide.
  const workload = listInput({
    description: "the workload at an end of a connection",
    resource,
    queries: () => [{ resource, namespace, listedName: name }],
    onlyAddsEvidence: () => true,
  });
  const podsOfWorkload = ({ cluster }: Progress): Query[] => {
    if (cluster.failureOf(resource)) return [{ resource: Pod, namespace }];
    const found = cluster.all(resource).filter((each) => each.name === name);
    return found.map(({ namespace, selectedLabels = {} }) => {
      const labels = Object.keys(selectedLabels).length > 0 ? selectedLabels : undefined;
      return { resource: Pod, namespace, labels };
    });
  };
  return [workload, podsInput(podsOfWorkload, [workload])];
}

/** What bears on the objects that were passed. */
export function inputsOn(passed: Passed): Input[] {
  const { services, pods, nodes, addresses, unheld } = passed;
  const ofService = (service: Service): Input[] => {
    const { namespace, name } = service;
    return about(FOR_SERVICE, [service], { resources: [Service], namespace, names: [name], service });
  };
  const ofPods = (some: NonEmpty<Pod>): Input[] =>
    about(FOR_PODS, some, { resources: [Pod], namespace: some[0].namespace, names: some.map(({ name }) => name) });
  return [
    ...services.flatMap(ofService),
    ...groupBy(pods, ({ namespace }) => namespace).flatMap(ofPods),
    podsBeside(passed),
    ...about(FOR_NODES, [...services, ...nodes]),
    ...connectionPolicyInputs(() => pods.map(({ namespace }) => namespace)),
    podsInput(() => lookAlikesOf(passed.deniedPods)),
    ...(addresses.length > 0 ? [podsInput(({ cluster }) => podsAround(passed, cluster), [allNodes])] : []),
    ...(unheld.length > 0 ? about(FOR_UNHELD_ADDRESSES, services) : []),
    ...(passed.looksUpNames ? FOR_NAMES : []),
    ...(passed.mayBeRouted ? forRoutes() : []),
    ...(passed.comesFromOutside ? AGENTS_OF_ALL_NODES : []),
  ];
}

/**
 * The pods that could have the IP of one on the way. A search by IP makes the apiserver scan every pod, whereas it has
 * an index of those on each node.
 */
function podsBeside({ pods, mainPods, asksCache }: Passed): Input {
  const nodeNames = nodeNamesOf(pods);
  // On many nodes, decoding the pods that have other IPs would take longer than all the rest.
  const mentions = nodeNames.length > MAX_NARROW_READS && !asksCache ? texts(ownIPsOf(pods)) : undefined;
  const queries = ({ cluster }: Progress): Query[] =>
    podsWithIPs(ownIPsOf(mainPods), cluster, nodeNames).map((query) =>
      query.nodeName === undefined ? query : { ...query, mentions: mentions && mentionsOn(query.nodeName) },
    );
  const mentionsOn = (nodeName: string): string[] => {
    const own = texts(ownIPsOf(pods.filter((pod) => pod.nodeName === nodeName)));
    return own.length > 0 ? own : (mentions ?? []);
  };
  // The CNI's own plan has been read by the time of the follow-up, and can point to further nodes.
  return { ...podsInput(queries, [allNodes]), followUp: queries };
}

/** The pods that could have one of the addresses, or a port of the node that has it. */
function podsAround({ addresses, unheld, pods }: Passed, cluster: Snapshot): Query[] {
  if (cluster.coversAllNamespaces(Pod)) return [];
  const nodes = [
    ...addresses.flatMap((ip) => nodesListing(ip, cluster)),
    ...unheld.flatMap((ip) => suspectAddress(ip, cluster)?.node ?? []),
  ];
  // No selector finds a pod by its second IP, so where no node's range holds that, only the whole list does.
  const mayBeSecond = (ip: IP): boolean =>
    pods.some(({ podIPs }) => podIPs[1]?.ip?.family === ip.family) && nodesWithRangeHolding([ip], cluster).length === 0;
  if (nodes.length > MAX_NARROW_READS || unheld.some(mayBeSecond)) return [ALL_PODS];
  return [...podsOnNodes(unique(nodes.map(({ name }) => name))), ...podsWithIPs(unheld, cluster)];
}

/** The same inputs, as a run on just these objects would read them. */
function about(inputs: readonly Input[], objects: readonly SlimObject[], scope?: Progress["scope"]): Input[] {
  const subjects = <T extends SlimObject>({ kind }: Resource<T>): T[] =>
    objects.filter((object) => object.kind === kind) as T[];
  const narrowed = (progress: Progress): Progress => ({
    ...progress,
    scope: scope ?? progress.scope,
    picksObjects: true,
    subjects,
  });
  return inputs.map(({ queries, followUp, onlyAddsEvidence, ...input }) => ({
    ...input,
    queries: (progress) => queries(narrowed(progress)),
    followUp: followUp && ((progress) => followUp(narrowed(progress))),
    onlyAddsEvidence: onlyAddsEvidence && ((progress) => onlyAddsEvidence(narrowed(progress))),
  }));
}
