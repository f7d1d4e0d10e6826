import { contains } from "../../address/cidr.ts";
import { holdsIP, type IP, texts } from "../../address/ip.ts";
import { kubectl } from "../../advice/kubectl.ts";
import { asEvidence } from "../../facts/fact.ts";
import { type ServiceRanges, serviceRanges } from "../../facts/ranges/service-ranges.ts";
import { SERVICE_RANGE_EVIDENCE } from "../../inputs/ranges.ts";
import { isReadFailure } from "../../model/source.ts";
import { firstServiceIP, isAllocatable } from "../../replay/apiserver/service-allocation.ts";
import { clusterIPs } from "../../replay/apiserver/service-families.ts";
import { ServiceCIDR } from "../../resources/core/service-cidr.ts";
import { Service, serviceAddresses } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { listed } from "../../util/words.ts";
import { type Discrepancy, rule, unknownFact } from "../rule.ts";

export const serviceClusterIPRange = rule({
  id: "service-cluster-ip-range",
  subject: Service,
  summary: "A ClusterIP lies outside the Service ranges.",
  docs: {
    fires:
      "A ClusterIP is in no Service range, or is a range's network or IPv4 broadcast address; or " +
      "`default/kubernetes` lacks the first IP of the primary range. The ranges come from the first of these that " +
      "exists: `--service-cidr` or the ServiceCIDR objects (known); `--service-cluster-ip-range` on the " +
      "kube-apiserver or controller manager pods, or the `kubeadm-config` ConfigMap (inferred); OpenShift's Network (known); the flags of k3s, RKE2 or MicroK8s (inferred).",
    severity: "Error if the ranges are known, warning if they are inferred.",
    computed: "For `default/kubernetes` that first IP, otherwise nothing.",
    quietOn: "Overlapping ServiceCIDRs, and one that is being deleted.",
    fix: "Restore a range that covers the IP, or recreate the Service to get a new one.",
  },
  consults: SERVICE_RANGE_EVIDENCE,
  compares: ["ClusterIPs"],
  check(service, cluster) {
    const ips = clusterIPs(service);
    if (ips.length === 0) return;
    const ranges = serviceRanges(cluster);
    const gap = cluster.gap(ServiceCIDR);
    const unread = gap && isReadFailure(gap) ? { ...gap, nextStep: "Pass --service-cidr" } : undefined;
    if (!ranges) return unread ?? unknownFact("the Service range is unknown; pass --service-cidr");

    const misplaced = qualifiedName(service) === "default/kubernetes" ? lacksFirstIP(service, ranges) : undefined;
    const outside = ips.filter((ip) => !ranges.ranges.some((range) => isAllocatable(range, ip)));
    if (!misplaced && outside.length === 0) return;
    // A ServiceCIDR that could not be read may add the very range that is missing.
    if (!misplaced && unread && ranges.certainty === "inferred") return unread;
    const explanation = misplaced ?? outsideRanges(service, outside, ranges);
    const caution = cluster.supplied.serviceCIDRs
      ? "First check that --service-cidr is exact and lists every range. "
      : "";
    return {
      severity: ranges.certainty === "known" ? "error" : "warning",
      field: "spec.clusterIPs",
      reported: texts(serviceAddresses(service)),
      evidence: [asEvidence(ranges)],
      rereads: gap ? [] : [{ kind: "ServiceCIDR" }],
      // Another ServiceCIDR could cover the IP.
      restsOn:
        !misplaced && !cluster.supplied.serviceCIDRs && cluster.holdsAny(ServiceCIDR)
          ? {
              absenceOf: ServiceCIDR,
              what: `a ServiceCIDR that covers ${listed(texts(outside))} of Service ${qualifiedName(service)}`,
            }
          : undefined,
      ...explanation,
      remedy: caution + explanation.remedy,
    };
  },
});

type Explanation = Pick<Discrepancy, "computed" | "message" | "remedy" | "kubectl" | "cause">;

function lacksFirstIP(service: Service, { primaries }: ServiceRanges): Explanation | undefined {
  const candidates = primaries.map(firstServiceIP);
  if (candidates.some((ip) => holdsIP(serviceAddresses(service), ip))) return undefined;
  const expected = candidates.find((ip) => ip.family === clusterIPs(service)[0]?.family) ?? candidates[0];
  if (!expected) return undefined;
  return {
    computed: [expected.text],
    message: `default/kubernetes should hold ${expected.text}, the first IP of the primary Service range. The apiserver never readdresses it after the range changes, and its certificate may no longer cover the old IP.`,
    remedy: `If the change of range was a mistake, undo it. Otherwise check that the apiserver's certificate covers ${expected.text}, delete default/kubernetes (the apiserver recreates it) and restart the pods that call the API.`,
  };
}

function outsideRanges(service: Service, outside: readonly IP[], { ranges }: ServiceRanges): Explanation {
  const isReserved = outside.every((ip) => ranges.some((range) => contains(range, ip)));
  const where = isReserved
    ? "which its range reserves as network or broadcast address"
    : "which is in no Service range";
  return {
    computed: [],
    message: `${qualifiedName(service)} holds ${listed(texts(outside))}, ${where}. The network may not route it, and the apiserver does not repair this.`,
    remedy: `Add a ServiceCIDR or --service-cluster-ip-range that covers it, or recreate ${qualifiedName(service)} without clusterIP and clusterIPs, which gives it a new IP.`,
    kubectl: [kubectl("get", service, "-o", "yaml")],
    cause: where,
  };
}
