// A made-up client that a rule's peer means. What becomes of it shows whether other rules leave anything of that rule.
import { fromNumber } from "../../address/ip.ts";
import { hear, type Hearing } from "../../facts/policies/guard.ts";
import { CALICO_LABELS, CILIUM_LABELS, NAMESPACE_NAME_LABELS } from "../../facts/policies/parties.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Decision, matchesPeers } from "../../replay/policy/decide.ts";
import type { Condition, Endpoint, Peer } from "../../replay/policy/model.ts";
import type { Selector } from "../../replay/policy/selector.ts";
import { Namespace } from "../../resources/core/namespace.ts";
import { Node } from "../../resources/core/node.ts";
import type { Pod } from "../../resources/core/pod.ts";

/** No real namespace can have this name. */
const MADE_UP = "made up";
const NAME_LABELS = [...NAMESPACE_NAME_LABELS, CALICO_LABELS.namespace];

const ON_INTERNET: Endpoint = { family: "IPv4", isPublic: true };

/** What becomes of a client that the peer means, where `hearing` is for anyone. Undefined if none could be made up. */
export function fateOfSample(peer: Peer, hearing: Hearing, cluster: Snapshot): Decision | undefined {
  const { pod: own } = hearing.traffic.subject;
  if (!own) return undefined;
  const labels = labelsFor(peer, "labels");
  const ofNamespace = labelsFor(peer, "namespace");
  const named = NAME_LABELS.flatMap((key) => ofNamespace[key] ?? labels[key] ?? []);
  const namespaces = [...peer.flatMap(({ namespace }) => namespace ?? []), ...named, MADE_UP];
  const world = withNamespace(ofNamespace, cluster);
  const pods = namespaces.map((namespace) => podLike(own, namespace, labels));
  const addresses = peer.flatMap(({ ranges = [] }) =>
    ranges.map(({ family, last }) => ({ ip: fromNumber(family, last) })),
  );
  const nodes = cluster
    .all(Node)
    .filter(({ name }) => name !== own.nodeName)
    .slice(0, 1)
    .map((node) => ({ node }));
  const heard = [...pods, ...addresses, ON_INTERNET, ...nodes].map((end) => hearFrom(end, hearing, world));
  return heard.find(({ traffic }) => matchesPeers([peer], traffic.peer, traffic) === true)?.decision;
}

/** The same for the clients that no rule is likely to name: a pod without labels in a new namespace, and one outside. */
export function fatesOfStrangers(hearing: Hearing, cluster: Snapshot): { inside?: Decision; outside: Decision } {
  const { pod: own } = hearing.traffic.subject;
  const inside = own && hearFrom(podLike(own, MADE_UP, {}), hearing, withNamespace({}, cluster)).decision;
  return { inside, outside: hearFrom(ON_INTERNET, hearing, cluster).decision };
}

function hearFrom(peer: Endpoint, { reading, traffic: { subject, port } }: Hearing, cluster: Snapshot): Hearing {
  return hear(reading, "ingress", { subject: { pod: subject.pod, ip: subject.ip }, peer, port }, cluster);
}

/** It has no address, so a rule on addresses may or may not match it. */
function podLike(model: Pod, namespace: string, labels: Pod["labels"]): Endpoint {
  return {
    pod: { ...model, namespace, labels, serviceAccount: labels[CILIUM_LABELS.account] ?? "default" },
    family: "IPv4",
  };
}

function withNamespace(written: Readonly<Record<string, string>>, cluster: Snapshot): Snapshot {
  const entries = Object.entries(written).map(
    ([key, value]) => [key.replace(CILIUM_LABELS.ofNamespace, ""), value] as const,
  );
  const namespace = { kind: Namespace.kind, name: MADE_UP, labels: Object.fromEntries(entries) };
  return cluster.with([{ resource: Namespace, objects: [namespace], covers: [] }]);
}

function labelsFor(peer: Peer, aspect: Condition["aspect"]): Record<string, string> {
  const selectors = peer.flatMap((condition) => (condition.aspect === aspect && condition.selector) || []);
  return Object.fromEntries(selectors.flatMap(sampleLabels));
}

function sampleLabels(selector: Selector): [string, string][] {
  if ("operands" in selector)
    return selector.operands.slice(0, selector.type === "or" ? 1 : undefined).flatMap(sampleLabels);
  if (selector.type === "in") return [[selector.key, selector.values[0] ?? ""]];
  return "key" in selector ? [[selector.key, "value" in selector ? selector.value : ""]] : [];
}
