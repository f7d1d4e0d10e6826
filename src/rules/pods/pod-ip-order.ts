import { type Family, parsedIPs, texts } from "../../address/ip.ts";
import { nodeRef } from "../../advice/kubectl.ts";
import { OLD_VARIABLES } from "../../advice/remedies.ts";
import { asEvidence } from "../../facts/fact.ts";
import { kubeletFlagsGap, wereKubeletsAsked } from "../../facts/nodes/kubelet.ts";
import { nodeIPFlag } from "../../facts/nodes/node-ip.ts";
import { nodeGap, nodeOf } from "../../facts/pods/liveness.ts";
import {
  dependsOnOtherPodsOfNode,
  familyPreference,
  type FamilyPreference,
  leadingFamily,
} from "../../facts/pods/pod-order.ts";
import { kubeletAnswers } from "../../inputs/kubelets.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { podsOnSameNode } from "../../inputs/pods.ts";
import type { Severity } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Gap, isReadFailure } from "../../model/source.ts";
import { sortsStatusIPs } from "../../replay/kubelet/downward-api.ts";
import { sortPodIPs } from "../../replay/kubelet/pod-ips.ts";
import type { Node } from "../../resources/core/node.ts";
import { Pod, podAddresses } from "../../resources/core/pod.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { sincePodDisturbed } from "../grace.ts";
import { type Discrepancy, rule, unknownFact } from "../rule.ts";
import { otherPodsUnseen } from "../wording/unseen.ts";

export const podIPOrder = rule({
  id: "pod-ip-order",
  subject: Pod,
  summary: "A dual-stack pod does not list its node's preferred family first.",
  docs: {
    fires:
      "A live pod-network pod with IPs of both families starts with the other family than the first entry of its " +
      "kubelet's `--node-ip`, or with IPv6 if there is no such flag. `--kubelet` reads the flag (known). Otherwise the " +
      "first of these that exists stands in for it: " +
      "the `provided-node-ip` annotation or a k3s `--kubelet-arg` (known); k3s's own `--node-ip`, two InternalIPs on " +
      "a node without a cloud provider, or the majority where the node's pods disagree (inferred); the node's " +
      "primary host IP.",
    severity: "Error if the preference is known, warning if it is inferred, info if only the host IP suggests it.",
    computed: "The pod's IPs as the kubelet sorts them.",
    quietOn: "Single-stack and hostNetwork pods.",
    fix: "Check `--node-ip` on the node and restart its kubelet. A 1.20 kubelet keeps the CNI's order.",
  },
  consults: [allNodes, podsOnSameNode, kubeletAnswers],
  unseen(run) {
    const { cluster, subjects } = run;
    const isInDoubt = subjects(Pod).some(
      (pod) => !cluster.holdsAllPodsOn(pod.nodeName ?? "") && dependsOnOtherPodsOfNode(pod, cluster),
    );
    const effect = "pod-ip-order went by only some of a node's pods, and those of other namespaces could outvote them";
    if (!isInDoubt) return [];
    // This casts doubt on a finding, so it is said even where the report shows that pods were not read.
    return cluster.failureOf(Pod) ? [`${effect}.`] : otherPodsUnseen(run, effect);
  },
  grace: sincePodDisturbed,
  compares: ["pod IPs", "node addresses", "node IP"],
  check(pod, cluster) {
    const leading = leadingFamily(pod);
    const gap = whyFlagIsUnread(pod, cluster);
    // The flag does not matter to other pods, but a read that the user asked for must not fail unnoticed.
    if (!leading) return gap && isReadFailure(gap) ? gap : undefined;
    const preference = familyPreference(pod, cluster);
    if (!preference) {
      return (
        nodeGap(pod, cluster) ??
        gap ??
        unknownFact("the node shows neither its --node-ip nor a host IP; pass --kubelet")
      );
    }
    if (preference.family === leading) return gap;
    const node = nodeRef(pod);
    const discrepancy: Discrepancy = {
      severity: severityOf(preference),
      field: "status.podIPs",
      reported: texts(podAddresses(pod)),
      computed: texts(sortPodIPs(parsedIPs(podAddresses(pod)), preference.family)),
      message: `${qualifiedName(pod)} lists ${leading} first, but ${expectation(preference, node.name)}`,
      remedy: `${howToSettle(preference, cluster)}${remedy(preference, leading, node.name, nodeOf(pod, cluster))} ${OLD_VARIABLES}`,
      evidence: [asEvidence(preference)],
      related: [node],
      cause: node.name,
    };
    return [discrepancy, gap];
  },
});

/** Why `--kubelet` could not settle the order. It is left unsaid where another source makes the flag known. */
function whyFlagIsUnread(pod: Pod, cluster: Snapshot): Gap | undefined {
  const node = nodeOf(pod, cluster);
  const gap = node && kubeletFlagsGap(node, cluster);
  if (!gap) return undefined;
  return isReadFailure(gap) || nodeIPFlag(node, cluster)?.certainty !== "known" ? gap : undefined;
}

function howToSettle({ certainty }: FamilyPreference, cluster: Snapshot): string {
  return certainty === "known" || wereKubeletsAsked(cluster)
    ? ""
    : "Pass --kubelet to read the node's real --node-ip. ";
}

function severityOf({ basis, certainty }: FamilyPreference): Severity {
  if (basis === "host IP") return "info";
  return certainty === "known" ? "error" : "warning";
}

function expectation({ basis, family }: FamilyPreference, nodeName: string): string {
  const effect = "Whatever reads status.podIP gets the other family.";
  if (basis === "node-ip") return `the --node-ip of node ${nodeName} puts ${family} first. ${effect}`;
  if (basis === "no node-ip")
    return `the kubelet on ${nodeName} has no --node-ip, and so puts ${family} first. ${effect}`;
  if (basis === "other pods") return `other pods on node ${nodeName} list ${family} first. ${effect}`;
  return `the primary IP of node ${nodeName} is ${family}. This may be intended: only --node-ip decides the order.`;
}

function remedy(
  { basis, family, certainty }: FamilyPreference,
  leading: Family,
  nodeName: string,
  node?: Node,
): string {
  if (node && !sortsStatusIPs(node)) {
    return `The kubelet on ${nodeName} is too old to sort pod IPs. Upgrade it to 1.21 or later, or have the CNI return ${family} first.`;
  }
  if (basis === "host IP") {
    return `None if ${leading} should lead. Otherwise put an ${family} address first in the kubelet's --node-ip on ${nodeName} and restart it.`;
  }
  if (certainty === "known") {
    return `Restart the kubelet on ${nodeName}, which sorts the status again. If ${leading} should lead, first put an ${leading} address at the start of its --node-ip.`;
  }
  return `On ${nodeName}, check that the kubelet's --node-ip starts with ${family} and restart the kubelet, which sorts the status again.`;
}
