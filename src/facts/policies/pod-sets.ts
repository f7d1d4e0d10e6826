// From a policy to the pods that its selectors match. Indexes keep that from costing a step for every pod.
import type { Snapshot } from "../../model/snapshot.ts";
import { matchesPeers } from "../../replay/policy/decide.ts";
import type { Condition, Party, Peer, Policy, Rule } from "../../replay/policy/model.ts";
import { conjunctsOf, type Doubt, requiredLabels } from "../../replay/policy/selector.ts";
import { BATCH_WORKLOADS, type Workload } from "../../resources/apps/workloads.ts";
import { Namespace } from "../../resources/core/namespace.ts";
import { Pod } from "../../resources/core/pod.ts";
import type { ServicePort } from "../../resources/core/service.ts";
import { labelTexts, sameLabels } from "../../resources/metadata.ts";
import { type Direction, DIRECTIONS } from "../../resources/policies/policy.ts";
import type { SlimObject } from "../../resources/resource.ts";
import type { Labels } from "../../resources/shapes/structures.ts";
import { getOrMake, unique } from "../../util/collections.ts";
import { oncePerObject, oncePerSnapshot } from "../fact.ts";
import { currentWorkloads } from "../services/workloads.ts";
import { enforcerOn } from "./enforcer.ts";
import { familyOf } from "./objects.ts";
import { CALICO_LABELS, CILIUM_LABELS, NAMESPACE_NAME_LABELS, partyOf } from "./parties.ts";
import { ADDED_LABEL, dialectFor, type Likeness, likenessOf, translated } from "./policies.ts";

/** The pods that a policy selects, or that one peer of a rule stands for. */
export interface PodSet {
  readonly policy: Policy;
  readonly peer: Peer;
  /** The rule whose peer it is. Absent for the policy's subject. */
  readonly of?: DirectedRule;
  /** Set if its pods can be only in this one. */
  readonly namespace?: string;
  /** What all its pods have, in a form that the apiserver can select by. */
  readonly labels?: Labels;
}

export interface DirectedRule {
  readonly rule: Rule;
  readonly direction: Direction;
}

export function rulesOf({ sides }: Policy): DirectedRule[] {
  return DIRECTIONS.flatMap((direction) => (sides[direction]?.rules ?? []).map((rule) => ({ rule, direction })));
}

export function subjectSet(policy: Policy): PodSet {
  return podSet(policy, policy.subject, undefined, policy.object.namespace);
}

const POD_ASPECTS: readonly Condition["aspect"][] = ["labels", "namespace", "account"];

/** Undefined if the peer can be something else than a pod. */
export function peerSet(policy: Policy, of: DirectedRule, peer: Peer): PodSet | undefined {
  const isOfPods = peer.length > 0 && peer.every(({ aspect }) => POD_ASPECTS.includes(aspect));
  return isOfPods ? podSet(policy, peer, of, undefined) : undefined;
}

/** The pods of the Services that a rule names. They follow from no selector of the policy, so `podSetsOf` leaves them out. */
export function setsBehindServices(policy: Policy, of: DirectedRule): PodSet[] {
  const peers = of.rule.peers.flat().flatMap(({ behindServices }) => behindServices?.pods ?? []);
  return peers.flatMap((peer) => peerSet(policy, of, peer) ?? []);
}

/** Where the Services are that a rule names. In the list, `undefined` stands for all namespaces. */
export function namespacesOfNamedServices({ rule }: DirectedRule): (string | undefined)[] {
  return rule.peers.flat().flatMap(({ behindServices }) => (behindServices ? [behindServices.namespace] : []));
}

/** The subjects of an object's policies, each before the peers of its rules. */
export const podSetsOf = oncePerObject((object: SlimObject, cluster): PodSet[] =>
  translated(object, cluster).flatMap((policy) => [
    subjectSet(policy),
    ...rulesOf(policy).flatMap((of) => of.rule.peers.flatMap((peer) => peerSet(policy, of, peer) ?? [])),
  ]),
);

/** A controller gives these to its pods, so a template does not show them. */
const CONTROLLERS_LABEL =
  /^((rollouts-)?pod-template-\w+|controller-(revision-hash|uid)|job-name|deployment(config)?|(statefulset|apps|batch)\.kubernetes\.io\/.*)$/;

export function labelsRequiredBy(peer: Peer, aspect: Condition["aspect"]): [key: string, value: string][] {
  return peer.flatMap((each) => (each.aspect === aspect && each.selector ? requiredLabels(each.selector) : []));
}

function isOwnLabel(key: string): boolean {
  return !ADDED_LABEL.test(key) && !key.includes(":");
}

function podSet(policy: Policy, peer: Peer, of: DirectedRule | undefined, within: string | undefined): PodSet {
  const byLabel = labelsRequiredBy(peer, "namespace").find(([key]) => NAMESPACE_NAME_LABELS.includes(key))?.[1];
  const namespace = within ?? peer.find((each) => each.namespace)?.namespace ?? byLabel;
  const own = labelsRequiredBy(peer, "labels").filter(([key]) => isOwnLabel(key));
  return { policy, peer, of, namespace, labels: own.length > 0 ? Object.fromEntries(own) : undefined };
}

/** Whether the set asks anything of a pod's labels, or of its namespace. */
export function narrowsBy({ peer }: PodSet, aspect: Condition["aspect"]): boolean {
  return peer.some((each) => each.aspect === aspect && each.selector !== undefined && each.selector.type !== "all");
}

/** Pods that no selector can tell apart, or the pods that a workload will make. */
export interface Member {
  /** It stands for them all. */
  readonly pod: Pod;
  /** It is empty for a workload's template. */
  readonly pods: readonly Pod[];
}

const BLANK_POD = Pod.decode({ metadata: { name: "template" } });

/** A pod of which nothing is known but this. */
export function standIn(namespace: string, labels: Labels = {}): Pod {
  return { ...BLANK_POD, namespace, labels };
}

export const podGroups = oncePerSnapshot((cluster): Member[] => {
  const groups = new Map<Likeness, Pod[]>();
  let last: { pod: Pod; group: Pod[] } | undefined;
  for (const pod of cluster.all(Pod)) {
    // The replicas of a workload follow each other in a list.
    if (!last || !areReplicas(last.pod, pod))
      last = { pod, group: getOrMake(groups, likenessOf(pod, cluster), () => []) };
    last.group.push(pod);
  }
  return [...groups].map(([{ pod }, pods]) => ({ pod, pods }));
});

function areReplicas(a: Pod, b: Pod): boolean {
  const haveSameSpec = a.serviceAccount === b.serviceAccount && a.hostNetwork === b.hostNetwork;
  return a.namespace === b.namespace && haveSameSpec && sameLabels(a.labels, b.labels);
}

export const templates = oncePerSnapshot((cluster): Member[] => {
  const workloads: Workload[] = [...currentWorkloads(cluster), ...BATCH_WORKLOADS.flatMap((kind) => cluster.all(kind))];
  return workloads.map(({ namespace, podLabels }) => ({ pod: standIn(namespace, podLabels), pods: [] }));
});

const ANY_LABELS = "";

/** By label, and then by namespace. */
const indexOf = oncePerObject((members: readonly Member[]) => {
  const index = new Map<string, Map<string, Member[]>>();
  for (const member of members) {
    for (const label of [ANY_LABELS, ...labelTexts(member.pod.labels)]) {
      const byNamespace = getOrMake(index, label, () => new Map<string, Member[]>());
      getOrMake(byNamespace, member.pod.namespace, () => []).push(member);
    }
  }
  return index;
});

/** Those among `podGroups` or `templates` that the set holds, or may hold. It finds them one by one, as they are asked for. */
export function* membersOf(set: PodSet, among: readonly Member[], cluster: Snapshot): Generator<Member, undefined> {
  const index = indexOf(among, cluster);
  const lasting = Object.entries(set.labels ?? {}).filter(([key]) => !CONTROLLERS_LABEL.test(key));
  const choices = lasting.length === 0 ? choicesOf(set) : [];
  if (choices.length > 0) {
    for (const labels of choices) yield* membersOf({ ...set, labels }, among, cluster);
    return;
  }
  const labels = lasting.length > 0 ? lasting.map((label) => label.join("=")) : [ANY_LABELS];
  const indexes = labels.map((label) => index.get(label));
  const namespaces = namespacesOf(set, cluster) ?? indexes[0]?.keys() ?? [];
  if (indexes.includes(undefined)) return;
  for (const namespace of namespaces) {
    const [fewest = []] = indexes.map((each) => each?.get(namespace) ?? []).sort((a, b) => a.length - b.length);
    for (const member of fewest) if (mayMatch(set.policy, set.peer, member, cluster)) yield member;
  }
}

/** For a selector such as `app in (web, api)`, the labels of which each of its pods has one. */
function choicesOf({ peer }: PodSet): Labels[] {
  const parts = peer.flatMap(({ aspect, selector }) => (aspect === "labels" && selector ? conjunctsOf(selector) : []));
  const terms = parts.filter((part) => part.type === "in");
  const term = terms.find(({ key }) => isOwnLabel(key) && !CONTROLLERS_LABEL.test(key));
  return term ? unique(term.values).map((value) => ({ [term.key]: value })) : [];
}

export function hasMember(set: PodSet, among: readonly Member[], cluster: Snapshot): boolean {
  return membersOf(set, among, cluster).next().done !== true;
}

const NOT_IN_TEMPLATE: Doubt = { because: "a workload's template does not show that" };

function isUnknownInTemplate(key: string): boolean {
  const isOfAccount = key === CILIUM_LABELS.account || key === CALICO_LABELS.account;
  return isOfAccount || key.startsWith(CALICO_LABELS.ofAccount) || CONTROLLERS_LABEL.test(key);
}

/** Engines differ on a pod with hostNetwork, so it counts by its labels like any other. */
function mayMatch(policy: Policy, peer: Peer, { pod, pods }: Member, cluster: Snapshot): boolean {
  return enforcerOn(undefined, cluster).dialects.some((dialect) => {
    const end = { pod: pod.hostNetwork ? { ...pod, hostNetwork: false } : pod };
    const seen = partyOf(end, dialectFor(policy, dialect), cluster);
    const party: Party =
      pods.length > 0
        ? seen
        : { ...seen, labels: (key) => (isUnknownInTemplate(key) ? NOT_IN_TEMPLATE : seen.labels(key)) };
    return matchesPeers([peer], party, { direction: "ingress", subject: party, peer: party }) !== false;
  });
}

export const knownNamespaces = oncePerSnapshot((cluster): ReadonlySet<string> => {
  const inhabited = [...podGroups(cluster), ...templates(cluster)].map(({ pod }) => pod.namespace);
  return new Set([...cluster.all(Namespace).map(({ name }) => name), ...inhabited].sort());
});

const namespacesBySelector = oncePerSnapshot(() => new Map<string, string[]>());

/** The known namespaces in which the set can have pods. Undefined if that is any. */
export function namespacesOf(set: PodSet, cluster: Snapshot): readonly string[] | undefined {
  const { policy, peer, namespace } = set;
  if (namespace !== undefined) return [namespace];
  if (!narrowsBy(set, "namespace")) return undefined;
  const conditions = peer.filter(({ aspect }) => aspect === "namespace");
  const key = JSON.stringify([familyOf(policy.object), conditions.map(({ selector }) => selector)]);
  return getOrMake(namespacesBySelector(cluster), key, () =>
    [...knownNamespaces(cluster)].filter((name) =>
      mayMatch(policy, conditions, { pod: standIn(name), pods: [] }, cluster),
    ),
  );
}

/** Whether every pod that the set could hold was read. */
export function isRead(set: PodSet, cluster: Snapshot): boolean {
  if (cluster.coversAllNamespaces(Pod)) return true;
  const { labels } = set;
  const { selections = [] } = cluster.coverageOf(Pod);
  if (labels && selections.some((each) => each.namespace === undefined && sameLabels(each.labels ?? {}, labels)))
    return true;
  const namespaces = namespacesOf(set, cluster);
  if (!namespaces || (set.namespace === undefined && !cluster.coversAllNamespaces(Namespace))) return false;
  return namespaces.every((namespace) => !cluster.gap(Pod, namespace, labels));
}

/** The port numbers that a rule writes out one by one. */
export function writtenPorts({ ports }: Rule): number[] {
  return unique(ports.flatMap(({ first, last }) => (first !== undefined && first === last ? first : [])));
}

export function allowsPortNumber({ rule }: DirectedRule): boolean {
  return rule.action === "allow" && writtenPorts(rule).length > 0;
}

/** Whether policies may see another number than the one that a client dials. */
export function mayChangeNumber({ port, targetName, targetNumber = port }: ServicePort): boolean {
  return targetName !== undefined || targetNumber !== port;
}
