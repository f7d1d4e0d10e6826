import { kubectl } from "../../advice/kubectl.ts";
import { servicesWithNodePort } from "../../facts/services/service-allocations.ts";
import { servicesOfAllNamespaces } from "../../inputs/services.ts";
import { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { rule } from "../rule.ts";
import { othersAmong } from "../wording/evidence.ts";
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
    const clashes = service.nodePorts.flatMap((port) => {
      const others = othersAmong(servicesWithNodePort(port, cluster), service);
      return others ? { port: String(port), ...others } : [];
    });
    if (clashes.length === 0) return;
    const ports = clashes.map(({ port }) => port);
    return {
      severity: "error",
      field: "spec.ports[].nodePort",
      reported: ports,
      computed: [],
      message: `${qualifiedName(service)} shares node port ${listed(clashes.map(({ port, names }) => `${port} with ${names}`))}. Traffic to that port can reach the wrong Service.`,
      remedy: `Keep the port on the Service whose clients depend on it. On each other holder of ${listed(ports)}, change that nodePort to a free one. Only a healthCheckNodePort cannot be changed in place.`,
      kubectl: [kubectl("get", service, "-o", "yaml")],
      evidence: ports.map((port) => `${servicesWithNodePort(Number(port), cluster).length} Services have port ${port}`),
      related: unique(clashes.flatMap(({ some }) => some)),
      cause: ports.join(),
    };
  },
});
