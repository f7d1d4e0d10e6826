import { texts } from "../../address/ip.ts";
import { sharedNodePort } from "../../connections/service/shared-addresses.ts";
import { servicesOfAllNamespaces } from "../../inputs/services.ts";
import { Service } from "../../resources/core/service.ts";
import { rule } from "../rule.ts";
import { otherServicesUnseen } from "../wording/unseen.ts";

export const serviceNodePortDuplicate = rule({
  id: "service-node-port-duplicate",
  subject: Service,
  summary: "Two Services hold one node port.",
  docs: {
    fires:
      "Another Service, in any namespace, has the same `nodePort` or `healthCheckNodePort`, whatever the protocol. " +
      "Each of them is reported.",
    severity: "Error.",
    quietOn: "One Service that uses a number for several protocols.",
    fix: "Give all but one of the Services another port.",
  },
  consults: [servicesOfAllNamespaces],
  unseen: otherServicesUnseen(({ nodePorts }) => nodePorts.length > 0),
  check(service, cluster) {
    const fault = sharedNodePort(service, cluster);
    if (!fault) return;
    const { message, remedy, kubectl, shared, others } = fault;
    return {
      severity: "error",
      field: "spec.ports[].nodePort",
      reported: texts(shared),
      computed: [],
      message,
      remedy,
      kubectl,
      evidence: shared.map(({ text, holders }) => `${holders.length} Services have port ${text}`),
      related: others,
      cause: texts(shared).join(),
    };
  },
});
