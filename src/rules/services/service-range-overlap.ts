import { type IP, texts } from "../../address/ip.ts";
import { asEvidence } from "../../facts/fact.ts";
import { liveNodesHolding, livePodsHolding } from "../../facts/ip-holders.ts";
import { describeOwn, nodePlan, ownAddressesAt, unreadPodNetwork } from "../../facts/networks/index.ts";
import { plannedRangesWith } from "../../facts/nodes/planned-ranges.ts";
import { isAuthoritative, podCIDRAuthority, undecidedAuthority } from "../../facts/nodes/pod-cidr-authority.ts";
import { authoritativeCIDRsWith } from "../../facts/nodes/pod-cidrs.ts";
import { PODS_OF_SERVICES } from "../../inputs/backends.ts";
import { POD_CIDR_EVIDENCE } from "../../inputs/cni.ts";
import { allNodes } from "../../inputs/nodes.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { clusterIPs } from "../../replay/apiserver/service-families.ts";
import { Node } from "../../resources/core/node.ts";
import { Service, serviceAddresses } from "../../resources/core/service.ts";
import { resourceOf } from "../../resources/index.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { type Discrepancy, rule } from "../rule.ts";
import { otherPodsUnseen } from "../wording/unseen.ts";
import { podCIDREvidence } from "../wording/evidence.ts";
import { planEvidenceOf, recordsOf } from "../wording/pools.ts";

export const serviceRangeOverlap = rule({
  id: "service-range-overlap",
  subject: Service,
  summary: "A ClusterIP is a pod's or node's IP, or lies in a node's range.",
  docs: {
    fires:
      "A ClusterIP equals the IP of a live pod, a node or a CNI's tunnel or router. Or it lies in a podCIDR that the CNI uses, or in a range that the CNI gives a node by its own plan. The apiserver never " +
      "compares the Service range with the others.",
    severity: "Error if the IP is held twice; warning if it only lies in a range.",
    quietOn: "`externalIPs` and load balancer IPs that are a node's, and podCIDRs that the CNI ignores.",
    fix: "Recreate the Service with an IP outside the overlap, and separate the ranges.",
  },
  consults: [allNodes, ...PODS_OF_SERVICES, ...POD_CIDR_EVIDENCE],
  unseen(run) {
    const { cluster, subjects } = run;
    // Where the pods' ranges are known, a pod can hold a ClusterIP only inside one of them, which the check finds.
    const lacksRange = (node: Node): boolean =>
      !nodePlan(node, cluster) && !isAuthoritative(podCIDRAuthority(node, cluster));
    const lacksHolders = (service: Service): boolean => {
      const ips = clusterIPs(service);
      return ips.length > 0 && !ips.some(({ text }) => cluster.holdsAllPodsWith(text));
    };
    const isInDoubt = subjects(Service).some(lacksHolders) && cluster.all(Node).some(lacksRange);
    return isInDoubt ? otherPodsUnseen(run, "A pod of another namespace could hold one of these IPs too") : [];
  },
  compares: ["ClusterIPs"],
  check(service, cluster) {
    const ips = clusterIPs(service);
    if (ips.length === 0) return;
    const [found] = [heldElsewhere, heldByCNI, inPodCIDR, inPlannedRange].flatMap((test) =>
      ips.flatMap((ip) => test(ip, cluster) ?? []),
    );
    if (!found) return cluster.gap(Node) ?? undecidedAuthority(cluster) ?? unreadPodNetwork(cluster);
    const name = qualifiedName(service);
    const separate = "The lasting fix is a --service-cluster-ip-range apart from the pod and node networks.";
    return {
      ...found,
      field: "spec.clusterIPs",
      reported: texts(serviceAddresses(service)),
      computed: [],
      message: `${name} holds ${found.message}`,
      remedy:
        name === "default/kubernetes"
          ? `This Service cannot take another IP, so move the other party. ${separate}`
          : `Recreate ${name} with a spec.clusterIP outside the overlap. ${separate}`,
    };
  },
});

type Overlap = Pick<Discrepancy, "severity" | "message" | "evidence" | "related" | "cause">;

function heldElsewhere(ip: IP, cluster: Snapshot): Overlap | undefined {
  const holder = liveNodesHolding(ip, cluster)[0] ?? livePodsHolding(ip, cluster)[0];
  if (!holder) return undefined;
  const { singular } = resourceOf(holder);
  return {
    severity: "error",
    message: `${ip.text}, which is also the IP of ${singular} ${qualifiedName(holder)}. The proxy takes over traffic that is meant for that ${singular}.`,
    evidence: [`the status of ${singular} ${qualifiedName(holder)} lists ${ip.text}`],
    related: [holder],
  };
}

function inPodCIDR(ip: IP, cluster: Snapshot): Overlap | undefined {
  const [owned] = authoritativeCIDRsWith(ip, cluster);
  if (!owned) return undefined;
  const authority = podCIDRAuthority(owned.node, cluster);
  return {
    severity: "warning",
    message: `${ip.text}, inside the podCIDR of node ${owned.node.name}. A pod there can be given the same IP.`,
    evidence: [podCIDREvidence(owned.node), ...(isAuthoritative(authority) ? [asEvidence(authority)] : [])],
    related: [owned.node],
    cause: "podCIDR",
  };
}

function heldByCNI(ip: IP, cluster: Snapshot): Overlap | undefined {
  const [own] = ownAddressesAt(ip, cluster);
  if (!own) return undefined;
  return {
    severity: "error",
    message: `${ip.text}, which is also the IP of ${describeOwn(own)}. The proxy takes over traffic that is meant for that.`,
    evidence: [`${describeOwn(own)} has ${ip.text}`],
    related: [{ ...Node.ref, name: own.node }],
  };
}

function inPlannedRange(ip: IP, cluster: Snapshot): Overlap | undefined {
  const [owned] = plannedRangesWith(ip, cluster);
  const plan = owned && nodePlan(owned.node, cluster);
  if (!owned || !plan) return undefined;
  return {
    severity: "warning",
    message: `${ip.text}, inside the range ${owned.cidr.text} that ${plan.network.system} gives node ${owned.node.name}. A pod can be given the same IP.`,
    evidence: [planEvidenceOf(owned.node, plan), asEvidence(plan.network)],
    related: [owned.node, ...recordsOf(plan)],
    cause: "range",
  };
}
