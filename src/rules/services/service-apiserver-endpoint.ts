import { texts } from "../../address/ip.ts";
import { strayAPIServers } from "../../connections/service/apiserver-endpoints.ts";
import { nodesListing } from "../../facts/ip-holders.ts";
import { allOfferLists, isAPIServerService, offersGap } from "../../facts/services/offers.ts";
import { podDetails } from "../../inputs/details.ts";
import { apiServerPods } from "../../inputs/hand-written.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { endpointSlices, savedEndpoints } from "../../inputs/services.ts";
import { Node } from "../../resources/core/node.ts";
import { Service } from "../../resources/core/service.ts";
import { unique } from "../../util/collections.ts";
import { rule } from "../rule.ts";
import { addressEvidence } from "../wording/evidence.ts";
import { asFinding } from "../wording/finding.ts";

export const serviceAPIServerEndpoint = rule({
  id: "service-apiserver-endpoint",
  subject: Service,
  summary: "The kubernetes Service lists an apiserver that no node has.",
  docs: {
    fires:
      "`default/kubernetes` lists the address of a control plane node, and also one by which no node is known. " +
      "A node is known by its addresses, the one at which its CNI reaches it, a `--node-ip` in its annotations, and the " +
      "`--advertise-address` of its apiserver.",
    severity: "Warning.",
    computed: "The listed addresses of control plane nodes.",
    quietOn: "Clusters where none of the addresses is a control plane node's, as on managed ones.",
    fix: "Correct or stop the apiserver that advertises the address, or remove its lease.",
  },
  needs: [podDetails],
  consults: [endpointSlices, savedEndpoints, allNodes, apiServerPods],
  compares: ["endpoints"],
  judges: isAPIServerService,
  check(service, cluster) {
    const gap = offersGap(service, cluster) ?? cluster.gap(Node);
    if (gap) return gap;
    const fault = strayAPIServers(service, cluster);
    if (!fault) return;
    const { current, strays } = fault;
    const nodes = unique(current.flatMap((ip) => nodesListing(ip, cluster)));
    return {
      ...asFinding(service, "sends some requests of pods astray", fault),
      severity: "warning",
      field: "endpoints[].addresses",
      reported: texts([...strays, ...current]),
      computed: texts(current),
      evidence: nodes.slice(0, 3).map(addressEvidence),
      related: allOfferLists(service, cluster),
      rereads: [Node.ref],
      disputed: texts(strays),
    };
  },
});
