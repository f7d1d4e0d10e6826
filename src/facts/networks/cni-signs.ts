import type { ConfigMap } from "../../resources/core/config-map.ts";
import type { Node } from "../../resources/core/node.ts";
import type { Pod } from "../../resources/core/pod.ts";
import { domainOf } from "../../resources/metadata.ts";

/** The `k8s-app` labels of the pods that show which CNI is installed. */
export const CNI_APPS = ["aws-node", "azure-cns", "calico-node", "canal", "cilium"];

export interface Surroundings {
  readonly nodes: readonly Node[];
  readonly pods: readonly Pod[];
  readonly ciliumConfig?: ConfigMap;
  /** Whether the CiliumNodes repeat the nodes' podCIDRs. It counts only without Cilium's ConfigMap. */
  readonly ciliumCopiesThem?: boolean;
  /** Set if there is a sign that Calico leaves the addresses to host-local IPAM. */
  readonly excusesCalico?: boolean;
}

export interface Signs {
  /** The network that assigns pod IPs by itself, if there is any sign of one. */
  readonly ignoredBy?: string;
  /** The sign of a network that uses podCIDRs, as a clause. */
  readonly usedBecause?: string;
}

/**
 * Looks for signs of the installed CNI. Annotations and condition reasons stay behind when the CNI is replaced, so
 * both fields can be set. `ignoredBy` should then win.
 */
export function cniSigns({ nodes, pods, ciliumConfig, ciliumCopiesThem = false, excusesCalico }: Surroundings): Signs {
  const annotated = new Set(nodes.flatMap((node) => node.annotationDomains));
  const labelled = new Set(nodes.flatMap((node) => Object.keys(node.labels).map(domainOf)));
  const reasons = new Set(nodes.map((node) => node.networkUnavailable?.reason));
  const apps = new Set(pods.map((pod) => pod.labels["k8s-app"]));

  const hasCalico =
    annotated.has("projectcalico.org") ||
    reasons.has("CalicoIsUp") ||
    reasons.has("CalicoIsDown") ||
    apps.has("calico-node");
  const hasCilium = ciliumConfig !== undefined || reasons.has("CiliumIsUp") || apps.has("cilium");
  const ciliumUsesThem = ciliumConfig ? ciliumConfig.settings.ciliumIPAM === "kubernetes" : ciliumCopiesThem;
  return {
    ignoredBy: firstThatHolds({
      Calico: hasCalico && !apps.has("canal") && !excusesCalico,
      Cilium: hasCilium && !ciliumUsesThem,
      "the AWS VPC CNI": apps.has("aws-node") || labelled.has("eks.amazonaws.com"),
      "Azure CNI": apps.has("azure-cns") || (labelled.has("kubernetes.azure.com") && !reasons.has("RouteCreated")),
      "OVN-Kubernetes": annotated.has("k8s.ovn.org"),
      "Kube-OVN": annotated.has("ovn.kubernetes.io"),
      Weave: reasons.has("WeaveIsUp"),
    }),
    usedBecause: firstThatHolds({
      "Flannel runs here": annotated.has("flannel.alpha.coreos.com") || reasons.has("FlannelIsUp"),
      "the cloud has routes for them": reasons.has("RouteCreated"),
      "Cilium has ipam: kubernetes": ciliumUsesThem && ciliumConfig !== undefined,
      "the CiliumNodes repeat them": ciliumUsesThem,
    }),
  };
}

function firstThatHolds(signs: Record<string, boolean>): string | undefined {
  return Object.keys(signs).find((name) => signs[name]);
}
