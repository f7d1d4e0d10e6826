import { texts } from "../../address/ip.ts";
import { dnsService } from "../../connections/name/name-servers.ts";
import { closestRule } from "../../connections/network-policy/closest-rule.ts";
import {
  type ClusterDNS,
  clusterDNS,
  DNS_PORT,
  type DNSDenial,
  dnsDenials,
} from "../../connections/network-policy/dns-denials.ts";
import { endName, policiesBehind } from "../../connections/network-policy/wording.ts";
import { objectNames } from "../../connections/object-names.ts";
import { oncePerObject } from "../../facts/fact.ts";
import { narrowsBy, subjectSet } from "../../facts/policies/pod-sets.ts";
import { translated } from "../../facts/policies/policies.ts";
import { policyName } from "../../facts/policies/translation.ts";
import { selectedPodsGap } from "../../facts/services/selection.ts";
import { clientDetails } from "../../inputs/details.ts";
import { DNS_FOR_POLICIES } from "../../inputs/policy-rules.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Gap, isReadFailure, mayLackSomeGap } from "../../model/source.ts";
import { Pod } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { labelTexts } from "../../resources/metadata.ts";
import { NetworkPolicy } from "../../resources/policies/network-policy.ts";
import { isOlder, kindRef, qualifiedName } from "../../resources/reference.ts";
import type { SlimObject } from "../../resources/resource.ts";
import { getOrMake, type NonEmpty, unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { sinceCreation } from "../grace.ts";
import { whyDenialIsUnsure } from "../policy-denial.ts";
import { policyRule } from "../policy-rule.ts";
import type { Discrepancy } from "../rule.ts";

export const policyBlocksDNS = policyRule({
  id: "policy-blocks-dns",
  summary: "A policy keeps pods from the cluster's DNS.",
  docs: {
    fires:
      "A pod that asks the cluster's DNS may connect to something, but its queries by UDP are denied for every DNS pod, " +
      "on its own egress side or on their ingress side. The finding stands on the policy that denies them. Of several " +
      "that isolate the pod, it stands on one that selects all pods, or else on the oldest.",
    severity: "Warning. The pods can still connect to addresses.",
    quietOn:
      "Pods that may connect to nothing, have hostNetwork, ask another server too, or may reach a node-local cache. " +
      "Queries that are denied only by TCP. It is not checked unless the policies are known to be enforced and were all read.",
    fix: "Allow UDP and TCP to the DNS pods, at their own port. The finding gives their labels, namespace and port.",
  },
  needs: [clientDetails],
  consults: DNS_FOR_POLICIES,
  grace: sinceCreation,
  check(policy, cluster, _isNamed, inScope) {
    const hasEgress = translated(policy, cluster).some(({ sides }) => sides.egress);
    const dns = clusterDNS(cluster);
    if (!dns) return hasEgress ? whyDNSIsUnknown(cluster) : undefined;

    const denials = denialsByPolicy(inScope, cluster).get(policy) ?? [];
    const gaps = denials.map(({ rulings }) => whyDenialIsUnsure(rulings, cluster));
    const [first, ...others] = denials.filter((_, index) => !gaps[index]);
    if (!first) return gaps[0] ?? (hasEgress ? unreadClients(policy, cluster) : undefined);
    const ofSameSide = others.filter(({ guard }) => guard.direction === first.guard.direction);
    return discrepancyOf(policy, [first, ...ofSameSide], dns, cluster);
  },
});

/** Undefined if the cluster has no DNS pods, which is for another rule to tell. */
function whyDNSIsUnknown(cluster: Snapshot): Gap | undefined {
  const service = dnsService(cluster);
  if (service) return selectedPodsGap(service, cluster) ?? (cluster.mayLackSome(Pod) ? mayLackSomeGap(Pod) : undefined);
  if (cluster.provesAbsence(Service, "kube-system")) return undefined;
  return cluster.failureOf(Service) ?? { code: "not-in-input", reason: "the input lacks the cluster's DNS Service" };
}

function unreadClients({ namespace }: SlimObject, cluster: Snapshot): Gap | undefined {
  const gap = cluster.gap(Pod, namespace);
  return gap && isReadFailure(gap) ? gap : undefined;
}

/** Each denial goes to one of the policies in scope that are behind it. */
const denialsByPolicy = oncePerObject((policies: readonly SlimObject[], cluster) => {
  const inScope = new Set(policies);
  const isBroad = (object: SlimObject): boolean =>
    translated(object, cluster).some((policy) => !narrowsBy(subjectSet(policy), "labels"));
  const byPolicy = new Map<SlimObject, DNSDenial[]>();
  for (const denial of dnsDenials(cluster).filter((each) => !isOutOfReach(each, cluster))) {
    const denying = denial.rulings[0].decision.endings.filter(({ isAllowed }) => !isAllowed);
    const behind = denying.flatMap(policiesBehind).filter((policy) => inScope.has(policy));
    const [blamed] = behind.sort((a, b) => Number(isBroad(b)) - Number(isBroad(a)) || (isOlder(a, b) ? -1 : 1));
    if (blamed) getOrMake(byPolicy, blamed, () => []).push(denial);
  }
  return byPolicy;
});

/** A run on one namespace also reads some pods of others, but not their policies. */
function isOutOfReach({ clients }: DNSDenial, cluster: Snapshot): boolean {
  const gap = cluster.gap(NetworkPolicy, clients[0]?.namespace);
  return cluster.supplied.isLiveRead === true && gap?.code === "not-in-input";
}

function discrepancyOf(
  policy: SlimObject,
  denials: NonEmpty<DNSDenial>,
  dns: ClusterDNS,
  cluster: Snapshot,
): Discrepancy {
  const [{ rulings, guard, pod }] = denials;
  const [ruling] = rulings;
  const { ending } = ruling.decision;
  const workloads = unique(denials.flatMap(({ clients }) => clients.map((client) => endName({ pod: client })))).sort();
  const ports = listed(unique(dns.backends.map(({ port }) => String(port.number))));
  const others = policiesBehind(ending).filter((each) => each !== policy);
  const isolated = guard.direction === "egress" ? "them for egress" : "the DNS pods for ingress";
  const closest = closestRule(ruling, { port: DNS_PORT }, cluster);
  const opening = openingFor(denials, dns, ports);
  return {
    severity: "warning",
    field: ending.by === "rule" ? ending.rule.field : `spec.${guard.direction}`,
    reported: [],
    computed: [],
    message: `${policyName(policy)} keeps ${listed(workloads)} from the cluster's DNS, so no name resolves there.`,
    remedy:
      ending.by === "rule" ? `Narrow ${ending.rule.field}, so that it lets through ${opening}.` : `Allow ${opening}.`,
    evidence: [
      ending.by === "rule"
        ? `${ending.rule.field} denies the queries`
        : `it isolates ${isolated}, and no rule allows the queries`,
      ...(others.length > 0 ? [`the same goes for ${objectNames(others)}`] : []),
      `Service ${qualifiedName(dns.service)} sends queries to port ${ports}/UDP of its pods`,
      ...(closest ? [closest.sentence.replace(/\.$/, "")] : []),
    ],
    rereads: [
      { ...kindRef(policy), namespace: policy.namespace },
      { ...NetworkPolicy.ref, namespace: pod.namespace },
    ],
  };
}

function openingFor(denials: NonEmpty<DNSDenial>, { service, otherServers }: ClusterDNS, ports: string): string {
  const dnsPods = `the pods with ${labelTexts(service.selector).join()} in namespace ${service.namespace}`;
  const atPorts = `at port ${ports}, by UDP and TCP`;
  if (denials[0].guard.direction === "ingress") {
    const namespaces = unique(denials.flatMap(({ clients }) => clients[0]?.namespace ?? [])).sort();
    return `ingress from ${namespaces.length === 1 ? "namespace" : "the namespaces"} ${listed(namespaces)} to ${dnsPods}, ${atPorts}`;
  }
  const addresses = listed(unique(texts(otherServers.filter((ip) => ip !== undefined)))) || "the node's DNS cache";
  const further = otherServers.length > 0 ? `, and to port 53 of ${addresses}, which pods ask first` : "";
  return `egress to ${dnsPods}, ${atPorts}${further}`;
}
