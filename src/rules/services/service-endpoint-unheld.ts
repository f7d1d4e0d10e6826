import { unheldEndpoint, unheldEndpoints } from "../../connections/service/unheld-endpoints.ts";
import { isAPIServerService, lacksSelector, offersGap } from "../../facts/services/offers.ts";
import { placeOfSlices } from "../../facts/services/slices.ts";
import { PODS_OF_SERVICES } from "../../inputs/backends.ts";
import { UNHELD_ENDPOINT_EVIDENCE } from "../../inputs/hand-written.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { endpointSlices, savedEndpoints } from "../../inputs/services.ts";
import { Node } from "../../resources/core/node.ts";
import { Pod } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { unique } from "../../util/collections.ts";
import { latest } from "../../util/time.ts";
import { sinceGiven } from "../grace.ts";
import { rule } from "../rule.ts";
import { asFinding } from "../wording/finding.ts";

export const serviceEndpointUnheld = rule({
  id: "service-endpoint-unheld",
  subject: Service,
  summary: "A hand-written endpoint is a pod address that no pod holds.",
  docs: {
    fires:
      "A ready endpoint of a Service without a selector lies in a podCIDR that the CNI uses, or in a range or block that it gives a node, and no " +
      "unfinished pod and no node has the address. On a cluster, the pods of that node are read to make sure.",
    severity: "Warning.",
    quietOn:
      "`default/kubernetes`, addresses outside those ranges even if they are in a pool, and the first two of a podCIDR, which CNIs give to " +
      "the node itself.",
    fix: "Give the Service a selector, or correct the address.",
  },
  consults: [endpointSlices, savedEndpoints, allNodes, ...PODS_OF_SERVICES, ...UNHELD_ENDPOINT_EVIDENCE],
  grace: sinceGiven("the later of the Service's creation and that of its EndpointSlice"),
  check(service, cluster) {
    if (!lacksSelector(service) || isAPIServerService(service)) return;
    const gap = offersGap(service, cluster) ?? cluster.gap(Node);
    if (gap) return gap;
    const found = unheldEndpoints(service, cluster);
    if ("code" in found) return found;
    const inRange = found.filter(({ isInGap }) => !isInGap);
    const shown = inRange.filter(({ wasHeld }) => wasHeld || !cluster.mayLackSome(Pod));
    const unheld = shown.length > 0 ? shown : inRange;
    const [first, ...rest] = unheld;
    if (!first) return;
    const addresses = unique(unheld.map(({ ip }) => ip.text));
    return {
      ...asFinding(service, "sends connections nowhere", unheldEndpoint([first, ...rest], service)),
      severity: "warning",
      field: "endpoints[].addresses",
      reported: addresses,
      computed: [],
      evidence: [
        `${first.ip.text} is ready in ${first.list.kind} ${first.list.name}, and lies in the range ${first.cidr.text} of node ${first.node.name}`,
      ],
      related: unique(unheld.map(({ list }) => list)),
      rereads: [placeOfSlices(service), { ...Pod.ref, namespace: service.namespace }],
      disputed: addresses,
      since: latest(service.created, first.list.created),
    };
  },
});
