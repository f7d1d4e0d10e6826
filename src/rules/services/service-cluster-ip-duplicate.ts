import { holdsIP, texts } from "../../address/ip.ts";
import { servicesHolding } from "../../facts/services/service-allocations.ts";
import { servicesOfAllNamespaces } from "../../inputs/services.ts";
import { clusterIPs } from "../../replay/apiserver/service-families.ts";
import { Service, serviceAddresses } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { rule } from "../rule.ts";
import { otherServicesUnseen } from "../wording/unseen.ts";
import { othersAmong } from "../wording/evidence.ts";

export const serviceClusterIPDuplicate = rule({
  id: "service-cluster-ip-duplicate",
  subject: Service,
  summary: "Two Services hold one ClusterIP.",
  docs: {
    fires: "Another Service, in any namespace, has the same ClusterIP in any spelling. Each of them is reported.",
    severity: "Error.",
    quietOn: "Headless Services.",
    fix: "Recreate all but one of the Services, so that they get new IPs.",
  },
  consults: [servicesOfAllNamespaces],
  unseen: otherServicesUnseen((service) => clusterIPs(service).length > 0),
  compares: ["ClusterIPs"],
  check(service, cluster) {
    const clashes = clusterIPs(service).flatMap((ip) => {
      const holders = servicesHolding(ip, cluster);
      const others = othersAmong(holders, service);
      return others ? { ip, holders, ...others } : [];
    });
    if (clashes.length === 0) return;
    const shares = clashes.map(({ ip, names }) => `${ip.text} with ${names}`);
    const shared = listed(clashes.map(({ ip }) => ip.text));
    const apiService = cluster.get(Service, "kubernetes", "default");
    const involvesAPI = apiService && clashes.some(({ ip }) => holdsIP(serviceAddresses(apiService), ip));
    return {
      severity: "error",
      field: "spec.clusterIPs",
      reported: texts(serviceAddresses(service)),
      computed: [],
      message: `${qualifiedName(service)} shares ${shares.join(", and ")}. Traffic to a port that they have in common reaches only one of them.`,
      remedy: `Keep ${involvesAPI ? "default/kubernetes" : `one of them, such as ${qualifiedName(clashes[0]?.holders[0] ?? service)}`}. Recreate each other holder of ${shared} without clusterIP and clusterIPs, which gives it a new IP.`,
      evidence: clashes.map(({ ip, holders }) => `${holders.length} Services have ${ip.text} in spec.clusterIPs`),
      related: unique(clashes.flatMap(({ some }) => some)),
      cause: shared,
    };
  },
});
