import { markedHeadless, noEndpoints, unpairedPort, unpairedPorts } from "../../connections/service/hand-written.ts";
import { servicePortText } from "../../connections/wording.ts";
import { allEndpoints, allOfferLists, isPlaceholder, lacksSelector, offersGap } from "../../facts/services/offers.ts";
import { placeOfSlices } from "../../facts/services/slices.ts";
import { endpointDetails } from "../../inputs/details.ts";
import { endpointSlices, savedEndpoints } from "../../inputs/services.ts";
import { isHeadless } from "../../replay/apiserver/service-families.ts";
import { usablePorts } from "../../replay/kube-proxy/endpoints.ts";
import { HEADLESS_LABEL } from "../../resources/core/endpoint-slice.ts";
import { Service } from "../../resources/core/service.ts";
import { unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { sinceCreation } from "../grace.ts";
import { rule } from "../rule.ts";
import { asFinding } from "../wording/finding.ts";

export const serviceSlicePorts = rule({
  id: "service-slice-ports",
  subject: Service,
  summary: "A Service without a selector has a port that its endpoints lack.",
  docs: {
    fires:
      "A Service without a selector has a port whose name and protocol none of its EndpointSlices has, or it has " +
      "no endpoints at all. kube-proxy pairs ports by name and protocol, and not by number. It ignores a slice with the label " +
      "`service.kubernetes.io/headless`. Where files hold no " +
      "EndpointSlices, the Service's Endpoints are used.",
    severity:
      "Error. Info if it has no endpoints at all, or if it is headless, as DNS then answers whatever the ports.",
    quietOn:
      "The placeholder endpoint of Cilium's ingress and gateway Services, Services that Cilium or Linkerd joins to other " +
      "clusters, and those that the label `service.kubernetes.io/service-proxy-name` leaves to another proxy.",
    fix: "Give the port the same name and protocol on both sides, or remove the label.",
  },
  needs: [endpointDetails],
  consults: [endpointSlices, savedEndpoints],
  grace: sinceCreation,
  check(service, cluster) {
    if (!lacksSelector(service) || service.ports.length === 0 || service.hasOtherProxy) return;
    const gap = offersGap(service, cluster);
    if (gap) return gap;
    const endpoints = allEndpoints(service, cluster);
    if (endpoints.some(({ ports }) => !ports)) return { code: "failed", reason: "an endpoint's ports are malformed" };
    const unpaired = unpairedPorts(service, endpoints);
    if (unpaired.length === 0 || endpoints.some(isPlaceholder)) return;

    const details = { field: "spec.ports[].name", reported: unpaired.map(servicePortText), computed: [] };
    const rereads = [placeOfSlices(service)];
    const effect = `has no backend for port ${listed(unpaired.map(({ port }) => String(port)))}`;
    const ignored = markedHeadless(service, cluster);
    if (ignored) {
      const [{ kind, name }] = ignored.lists;
      return {
        ...asFinding(service, effect, ignored),
        ...details,
        severity: "error",
        evidence: [`${kind} ${name} has the label ${HEADLESS_LABEL}`],
        related: ignored.lists,
        rereads,
      };
    }
    const empty = noEndpoints(service, cluster);
    if (empty) {
      if (service.clusterMesh) return;
      const evidence = ["no EndpointSlice lists an address for it"];
      return { ...asFinding(service, "has no backend", empty), ...details, severity: "info", evidence };
    }
    const lists = allOfferLists(service, cluster);
    const theirs = usablePorts(endpoints).map((each) => servicePortText({ ...each, port: each.number }));
    return {
      ...asFinding(service, effect, unpairedPort(unpaired, service, cluster)),
      ...details,
      severity: isHeadless(service) ? "info" : "error",
      evidence: [
        `the ports in ${listed(lists.map(({ kind, name }) => `${kind} ${name}`))} are ${listed(unique(theirs)) || "missing or without numbers"}`,
      ],
      related: lists,
      rereads,
    };
  },
});
