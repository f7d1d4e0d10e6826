import { kubectl } from "../../advice/kubectl.ts";
import { endFor } from "../../connections/network-policy/dns-denials.ts";
import { endName } from "../../connections/network-policy/wording.ts";
import { mayListen } from "../../connections/port/declared-ports.ts";
import { portText } from "../../connections/wording.ts";
import { oncePerObject, oncePerSnapshot } from "../../facts/fact.ts";
import { enforcersIn } from "../../facts/policies/enforcer.ts";
import { guardOf, ruleOn, type Ruling } from "../../facts/policies/guard.ts";
import {
  allowsPortNumber,
  type DirectedRule,
  isRead,
  mayChangeNumber,
  type Member,
  membersOf,
  namespacesOf,
  namespacesOfNamedServices,
  narrowsBy,
  peerSet,
  podGroups,
  type PodSet,
  rulesOf,
  setsBehindServices,
  subjectSet,
  writtenPorts,
} from "../../facts/policies/pod-sets.ts";
import { translated } from "../../facts/policies/policies.ts";
import { policyName } from "../../facts/policies/translation.ts";
import { type LabelGroup, selectionOf } from "../../facts/services/selection.ts";
import { podDetails, serviceDetails } from "../../inputs/details.ts";
import { SERVICES_FOR_POLICIES } from "../../inputs/policy-rules.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Gap, isReadFailure } from "../../model/source.ts";
import { isHeadless } from "../../replay/apiserver/service-families.ts";
import { targetOn } from "../../replay/controllers/endpoints.ts";
import { type Endpoint, type Policy, type Port, PROTOCOLS } from "../../replay/policy/model.ts";
import { isFinished, Pod } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { kindRef, qualifiedName } from "../../resources/reference.ts";
import type { SlimObject } from "../../resources/resource.ts";
import { getOrMake, present, unique } from "../../util/collections.ts";
import { sinceCreation } from "../grace.ts";
import { whyDenialIsUnsure } from "../policy-denial.ts";
import { policyRule } from "../policy-rule.ts";
import type { Discrepancy } from "../rule.ts";

export const policyServicePort = policyRule({
  id: "policy-service-port",
  summary: "A rule allows a Service's port, but policies see the port of its pods.",
  docs: {
    fires:
      "An ingress rule, or an egress rule whose peer is a Service or matches its pods, allows the number of the Service's " +
      "port. The Service sends connections on to another number, and no rule allows that one to the same peers.",
    severity: "Warning.",
    computed: "The target port.",
    quietOn:
      "A number that any of the rule's pods declares, probes, has in its arguments or gets from another Service. Port " +
      "ranges, headless Services, and egress rules on EKS or for all pods of the cluster. It is not checked unless the policies " +
      "are known to be enforced and were all read.",
    fix: "Write the target port in the rule, or the name of the container's port.",
  },
  needs: [podDetails, serviceDetails],
  consults: SERVICES_FOR_POLICIES,
  grace: sinceCreation,
  check(object, cluster) {
    const policies = translated(object, cluster).filter(({ flaws }) => flaws.length === 0);
    const rules = policies.flatMap((policy) => rulesOf(policy).map((of) => ({ policy, of })));
    const withPorts = rules.filter(({ of }) => allowsPortNumber(of));
    if (withPorts.length === 0) return;
    const slips = withPorts.flatMap(({ policy, of }) => slipsIn(policy, of, cluster));
    const gaps = slips.map(({ rulings }) => whyDenialIsUnsure(rulings, cluster));
    const [first, ...others] = slips.filter((_, index) => !gaps[index]);
    if (first) return discrepancyOf(object, first, others);
    return (
      gaps[0] ??
      unreadBackends(object, cluster) ??
      withPorts.map((each) => unreadNamedServices(each, cluster)).find(Boolean)
    );
  },
});

function unreadBackends({ namespace }: SlimObject, cluster: Snapshot): Gap | undefined {
  return [Service, Pod].flatMap((kind) => cluster.gap(kind, namespace) ?? []).find(isReadFailure);
}

function unreadNamedServices({ policy, of }: { policy: Policy; of: DirectedRule }, cluster: Snapshot): Gap | undefined {
  const ofAll = cluster.coversAllNamespaces(Service) ? undefined : cluster.failureOf(Service);
  const gaps = [
    ...namespacesOfNamedServices(of).map((namespace) =>
      namespace === undefined ? ofAll : cluster.gap(Service, namespace),
    ),
    ...setsBehindServices(policy, of).map(({ namespace, labels }) => cluster.gap(Pod, namespace, labels)),
  ];
  return present(gaps).find(isReadFailure);
}

/** A port of a Service, at one of its pods. */
interface Forward {
  readonly service: Service;
  readonly pod: Pod;
  readonly dialled: Port;
  readonly target: Port;
}

interface Slip extends Forward, DirectedRule {
  /** What becomes of the rule's clients at the target port. */
  readonly rulings: readonly Ruling[];
}

/** A rule can be for every pod of a cluster, and a few show whether it works. */
const MAX_SAMPLES = 10;

function slipsIn(policy: Policy, of: DirectedRule, cluster: Snapshot): Slip[] {
  const { rule, direction } = of;
  const ports = writtenPorts(rule).filter((number) => shiftedPorts(cluster).has(number));
  const maySeeService = direction === "egress" && enforcersIn(cluster).some(({ isOfEKS }) => isOfEKS);
  if (ports.length === 0 || maySeeService) return [];
  const subject = subjectSet(policy);
  const peers = [...rule.peers.flatMap((peer) => peerSet(policy, of, peer) ?? []), ...setsBehindServices(policy, of)];
  // A rule for all pods of the cluster is not about any one Service.
  const backends =
    direction === "ingress" ? [subject] : peers.filter((set) => narrowsBy(set, "labels") || namespacesOf(set, cluster));
  if (!backends.every((set) => isRead(set, cluster))) return [];

  return ports.flatMap((number) => {
    const forwards = backends.map((set) => forwardsFrom(number, set, cluster));
    if (forwards.includes("served")) return [];
    const isWritten = ({ dialled }: Forward): boolean =>
      rule.ports.some(({ first, protocols }) => first === number && protocols.includes(dialled.protocol));
    const candidates = forwards.flatMap((each) => (each === "served" ? [] : each.filter(isWritten)));
    return candidates.slice(0, MAX_SAMPLES).flatMap((forward) => {
      const denials = clientsOf(policy, of, forward, cluster).map((clients) =>
        denialsAt(forward, clients, of, cluster),
      );
      const rulings = denials.find((each) => each.length > 0);
      return rulings ? { ...forward, ...of, rulings } : [];
    });
  });
}

/** The numbers that some Service sends on to another, or may. */
const shiftedPorts = oncePerSnapshot((cluster) => {
  const ports = cluster.all(Service).flatMap((service) => service.ports);
  const shifted = ports.filter(mayChangeNumber);
  return new Set(shifted.map(({ port }) => port));
});

const servicesByPod = oncePerSnapshot((cluster) => {
  const byGroup = new Map<LabelGroup, Service[]>();
  for (const service of cluster.all(Service)) {
    for (const group of selectionOf(service, cluster)) getOrMake(byGroup, group, () => []).push(service);
  }
  const byPod = new Map<Pod, Service[]>();
  for (const [{ pods }, services] of byGroup) for (const pod of pods) byPod.set(pod, services);
  return byPod;
});

/** One pod for each set of ports. Policies do not select a pod with hostNetwork, and see only the tunnel of an ambient mesh. */
const samplesOf = oncePerObject(({ pods }: Member): Pod[] => {
  const plain = pods.filter((pod) => !isFinished(pod) && !pod.hostNetwork && !pod.isInAmbientMesh);
  return [...new Map(plain.map((pod) => [pod.ports, pod])).values()];
});

const forwardsTo = oncePerObject((pod: Pod, cluster): Forward[] =>
  (servicesByPod(cluster).get(pod) ?? []).flatMap((service) =>
    service.ports.flatMap((port) => {
      const { protocol, port: dialled } = port;
      const target = targetOn(pod, port);
      if (dialled === undefined || target === undefined) return [];
      return { service, pod, dialled: { number: dialled, protocol }, target: { number: target, protocol } };
    }),
  ),
);

const knownForwards = oncePerSnapshot(() => new Map<string, Forward[] | "served">());

/** Where Services send this number on to among the set's pods, unless one of those serves the number itself. */
function forwardsFrom(number: number, set: PodSet, cluster: Snapshot): Forward[] | "served" {
  const key = JSON.stringify([number, kindRef(set.policy.object), set.namespace, set.peer.map(({ text }) => text)]);
  return getOrMake(knownForwards(cluster), key, () => {
    const found: Forward[] = [];
    for (const member of membersOf(set, podGroups(cluster), cluster)) {
      for (const pod of samplesOf(member, cluster)) {
        const forwards = forwardsTo(pod, cluster);
        const listens = PROTOCOLS.some((protocol) => mayListen(pod, number, protocol));
        if (listens || forwards.some(({ target }) => target.number === number)) return "served";
        found.push(...forwards.filter(({ service, dialled }) => dialled.number === number && !isHeadless(service)));
      }
    }
    return found;
  });
}

/** Some clients for each peer of an ingress rule, or for the subject of an egress rule. */
function clientsOf(policy: Policy, of: DirectedRule, { service }: Forward, cluster: Snapshot): Endpoint[][] {
  const podsIn = (set: PodSet): Endpoint[] => {
    const ends: Endpoint[] = [];
    for (const member of membersOf(set, podGroups(cluster), cluster)) {
      ends.push(...samplesOf(member, cluster).map((pod) => endFor(pod, service, cluster)));
      if (ends.length >= MAX_SAMPLES) break;
    }
    return ends;
  };
  if (of.direction === "egress") return [podsIn(subjectSet(policy))];
  return of.rule.peers.map((peer) => {
    const set = peerSet(policy, of, peer);
    const pods = set ? podsIn(set) : [];
    if (pods.length > 0) return pods;
    // An end of which nothing is known is some address outside.
    return peer.every(({ aspect, services }) => aspect === "address" && !services) ? [{}] : [{ isAnyone: true }];
  });
}

/** It is empty unless the clients would get through at the Service's number, and none of them does at the target. */
function denialsAt(
  forward: Forward,
  clients: readonly Endpoint[],
  { direction }: DirectedRule,
  cluster: Snapshot,
): Ruling[] {
  const backend = endFor(forward.pod, forward.service, cluster);
  const rulings: Ruling[] = [];
  for (const client of clients) {
    const [subject, peer] = direction === "ingress" ? [backend, client] : [client, backend];
    if (!subject.pod) continue;
    const guard = guardOf(subject.pod, direction, cluster);
    const ruling = ruleOn(guard, { subject, peer, port: forward.target }, cluster);
    if (ruling.outcome === "allowed" || ruling.decision.outcome !== "denied") return [];
    if (ruleOn(guard, { subject, peer, port: forward.dialled }, cluster).decision.outcome !== "denied")
      rulings.push(ruling);
  }
  return rulings;
}

function textOf({ number, protocol }: Port): string {
  return portText(number, protocol);
}

function discrepancyOf(policy: SlimObject, slip: Slip, others: readonly Slip[]): Discrepancy {
  const { service, pod, rule } = slip;
  const dialled = textOf(slip.dialled);
  const target = textOf(slip.target);
  const further = others
    .filter(
      (each) => each.rule.field !== rule.field || textOf(each.dialled) !== dialled || textOf(each.target) !== target,
    )
    .map(
      (each) =>
        `${each.rule.field} also has ${textOf(each.dialled)} in place of ${textOf(each.target)}, for Service ${qualifiedName(each.service)}`,
    );
  return {
    severity: "warning",
    field: rule.field,
    reported: [dialled],
    computed: [target],
    message:
      `${policyName(policy)} allows port ${dialled} of Service ${qualifiedName(service)}, but policies see the ` +
      `port of its pods, ${target}, which is denied.`,
    remedy: `In ${rule.field}, change port ${dialled} to ${target}.`,
    kubectl: [kubectl("edit", policy)],
    evidence: [`nothing shows that ${endName({ pod })} listens on port ${dialled}`, ...unique(further)],
    related: [service],
    rereads: [{ ...kindRef(policy), namespace: policy.namespace }],
  };
}
