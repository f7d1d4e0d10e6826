import { texts } from "../../address/ip.ts";
import { kubectl } from "../../advice/kubectl.ts";
import { recreateDamagedService } from "../../advice/remedies.ts";
import { aliasFault } from "../../connections/name/external-name.ts";
import { isOfFormerService, slicesOf } from "../../facts/services/slices.ts";
import { SETTINGS_FOR_ALIASES } from "../../inputs/dns.ts";
import { endpointSlices, servicesOfAllNamespaces } from "../../inputs/services.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isExternalName } from "../../replay/apiserver/service-families.ts";
import { EndpointSlice } from "../../resources/core/endpoint-slice.ts";
import { Service, serviceAddresses } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { unique } from "../../util/collections.ts";
import { listed, quoted } from "../../util/words.ts";
import { type Discrepancy, rule } from "../rule.ts";

export const serviceExternalName = rule({
  id: "service-external-name",
  subject: Service,
  summary: "An ExternalName Service names no Service, or keeps a ClusterIP, families or endpoints.",
  docs: {
    fires:
      "An ExternalName Service has `clusterIP`, `clusterIPs`, `ipFamilies` or `ipFamilyPolicy`, which the " +
      "apiserver wipes when the type changes, or an address in an EndpointSlice that a Kubernetes controller " +
      "made. It also fires if `externalName` is a name in the cluster that no Service has, or leads round in a " +
      "circle. No other rule judges an ExternalName Service.",
    severity:
      "Warning. An info for a short name such as `ledger.data`, which DNS does not complete but some proxies do.",
    quietOn: "A selector, ports, a name that looks like an IP, empty slices and other managers' slices.",
    fix: "Give `externalName` the full name of a Service that exists. Remove the selector and delete the leftover slices. Recreate a Service that keeps the fields.",
  },
  judges: isExternalName,
  consults: [endpointSlices, servicesOfAllNamespaces, ...SETTINGS_FOR_ALIASES],
  check(service, cluster) {
    // The garbage collector removes the slices of an earlier Service, and no proxy uses them meanwhile.
    const slices = slicesOf(service, cluster).filter(
      (slice) => slice.endpoints.length > 0 && !isOfFormerService(slice, service),
    );
    return (
      keptFields(service) ??
      keptEndpoints(service, slices) ??
      missingTarget(service, cluster) ??
      cluster.gap(EndpointSlice)
    );
  },
});

function missingTarget(service: Service, cluster: Snapshot): Discrepancy | undefined {
  const fault = aliasFault(service, cluster);
  if (!fault) return undefined;
  const { because, remedy, kubectl, restsOn, isShort } = fault;
  return {
    severity: isShort ? "info" : "warning",
    field: "spec.externalName",
    reported: [service.externalName ?? ""],
    computed: [],
    message: `The name of ${qualifiedName(service)} does not resolve: ${because}.`,
    remedy,
    kubectl,
    restsOn,
    evidence: [`spec.externalName is ${quoted(service.externalName ?? "")}`],
    rereads: restsOn && [Service.ref],
  };
}

function keptFields(service: Service): Discrepancy | undefined {
  const kept = Object.entries({
    "spec.clusterIPs": texts(serviceAddresses(service)),
    "spec.ipFamilies": service.ipFamilies,
    "spec.ipFamilyPolicy": service.ipFamilyPolicy === undefined ? [] : [service.ipFamilyPolicy],
  }).filter(([, values]) => values.length > 0);
  if (!kept[0]) return undefined;
  const [field, reported] = kept[0];
  return {
    severity: "warning",
    field,
    reported,
    computed: [],
    message: `${qualifiedName(service)} is an ExternalName Service, yet it keeps ${listed(kept.map(([name]) => name))}. The apiserver refuses this, so the data was edited or damaged.`,
    ...recreateDamagedService(service),
    evidence: kept.map(([name, values]) => `${name} is ${listed(values.map(quoted))}`),
  };
}

function keptEndpoints(service: Service, slices: readonly EndpointSlice[]): Discrepancy | undefined {
  if (slices.length === 0) return undefined;
  const name = qualifiedName(service);
  const first = service.selector ? `Remove the selector from Service ${name}, then delete` : "Delete";
  return {
    severity: "warning",
    field: "endpoints[].addresses",
    reported: unique(slices.flatMap((slice) => slice.endpoints.map(({ address }) => address.text))),
    computed: [],
    message: `${name} is an ExternalName Service, yet its EndpointSlices list addresses. Whatever reads slices, such as an ingress controller, can still send traffic to them.`,
    remedy: `${first} the leftover slices of ${name}.`,
    kubectl: slices.slice(0, 4).map((slice) => kubectl("delete", slice)),
    evidence: [`the addresses are in EndpointSlice ${listed(slices.map((slice) => slice.name))}`],
    related: slices,
  };
}
