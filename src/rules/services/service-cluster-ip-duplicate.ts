import { texts } from "../../address/ip.ts";
import { sharedClusterIP } from "../../connections/service/shared-addresses.ts";
import { servicesOfAllNamespaces } from "../../inputs/services.ts";
import { clusterIPs } from "../../replay/apiserver/service-families.ts";
import { Service, serviceAddresses } from "../../resources/core/service.ts";
import { listed } from "../../util/words.ts";
import { rule } from "../rule.ts";
import { otherServicesUnseen } from "../wording/unseen.ts";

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
    const fault = sharedClusterIP(service, cluster);
    if (!fault) return;
    const { message, remedy, shared, others } = fault;
    return {
      severity: "error",
      field: "spec.clusterIPs",
      reported: texts(serviceAddresses(service)),
      computed: [],
      message,
      remedy,
      evidence: shared.map(({ text, holders }) => `${holders.length} Services have ${text} in spec.clusterIPs`),
      related: others,
      cause: listed(texts(shared)),
    };
  },
});
