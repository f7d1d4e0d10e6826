// The pods that bear on Services. A sweep lists its namespace. A question reads the pods that its Services select, and
// more only where those leave a doubt.
import { type IP, parsedIPs } from "../address/ip.ts";
import { podsListing } from "../facts/ip-holders.ts";
import { allEndpoints } from "../facts/services/offers.ts";
import { selectedPods, selectedPodsGap } from "../facts/services/selection.ts";
import { selectsNoPod } from "../facts/services/workloads.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Query } from "../model/source.ts";
import { clusterIPs, isExternalName } from "../replay/apiserver/service-families.ts";
import { selects } from "../replay/controllers/endpoints.ts";
import type { Endpoint } from "../resources/core/endpoint-slice.ts";
import { Pod } from "../resources/core/pod.ts";
import { Service } from "../resources/core/service.ts";
import { labelTexts } from "../resources/metadata.ts";
import { type Input, listInput, MAX_NARROW_READS, type Progress } from "./input.ts";
import { allNodes } from "./nodes.ts";
import { nodeNamesOf, ownIPsOf, podsOfNamespaceInstead, podsWithIPs } from "./pods.ts";
import { endpointSlices, namedServices, servicesOfAllNamespaces } from "./services.ts";

const MAX_MATCHES_ELSEWHERE = 100;
const DESCRIPTION = "pods of the namespace";

const podsOfNamespace = listInput({
  description: DESCRIPTION,
  resource: Pod,
  queries: (progress) => (namedServices(progress) ? [] : [{ resource: Pod, namespace: progress.scope.namespace }]),
});

export const podsSelected = listInput({
  description: DESCRIPTION,
  resource: Pod,
  after: [servicesOfAllNamespaces],
  queries: (progress) =>
    askedAbout(progress)
      .filter((service) => service.selector && selectedPodsGap(service, progress.cluster))
      .map(({ namespace, selector }) => ({ resource: Pod, namespace, labels: selector })),
});

/** The other pods of the namespace show what a selector was meant to match, and what became of an endpoint's pod. */
export const podsOfNamespaceInDoubt = listInput({
  description: DESCRIPTION,
  resource: Pod,
  after: [podsSelected, endpointSlices],
  queries(progress) {
    const { cluster, scope } = progress;
    const isInDoubt = (service: Service): boolean =>
      selectsNoPod(service, cluster) ||
      strayEndpoints(service, cluster).some(({ podName }) => podName !== undefined || service.selector !== undefined);
    const isWanted = askedAbout(progress).some(isInDoubt) && cluster.gap(Pod, scope.namespace) !== undefined;
    return isWanted ? [{ resource: Pod, namespace: scope.namespace }] : [];
  },
  // By then it is known whether pods could be looked up by their addresses.
  followUp: (progress) => (namedServices(progress) ? podsOfNamespaceInstead(progress) : []),
});

/** Once these are read, `selectedPods` is complete, and no other pod of the namespace would change a finding. */
export const PODS_OF_SERVICES: readonly Input[] = [podsOfNamespace, podsSelected, podsOfNamespaceInDoubt];

/** Shows whether a pod of another namespace has the Service's own IP, or that of one of its backends or endpoints. */
export const podsAtServiceAddresses = listInput({
  description: "other pods that have the address of a Service or of its backends",
  resource: Pod,
  after: [endpointSlices, allNodes],
  queries: nearServiceAddresses,
  // By then the pods that a named Service selects have been read too.
  followUp: nearServiceAddresses,
});

function nearServiceAddresses({ cluster, subjects }: Progress): Query[] {
  if (cluster.coversAllNamespaces(Pod)) return [];
  const services = subjects(Service).filter((service) => !isExternalName(service));
  const backends = services.flatMap((service) => selectedPods(service, cluster));
  const strays = services.flatMap((service) => strayEndpoints(service, cluster).map(({ address }) => address));
  const isServed = ({ family }: IP): boolean =>
    services.some(({ ipFamilies }) => ipFamilies.length === 0 || ipFamilies.includes(family));
  const ofBackends = ownIPsOf(backends).filter(isServed);
  // Any one node has a pod of each DaemonSet, which shows the CNI.
  const oneNode = nodeNamesOf(backends).slice(0, 1);
  return podsWithIPs([...services.flatMap(clusterIPs), ...ofBackends, ...parsedIPs(strays)], cluster, oneNode);
}

/** Shows whether a Service that selects no pod was created in the wrong namespace. */
export const podsMatchingElsewhere = listInput({
  description: "pods of other namespaces that a Service's selector would match",
  resource: Pod,
  after: [podsSelected],
  queries({ cluster, subjects }) {
    if (cluster.coversAllNamespaces(Pod)) return [];
    const unmatched = subjects(Service).filter((service) => selectsNoPod(service, cluster));
    return unmatched.slice(0, MAX_NARROW_READS).map(({ selector }) => ({
      resource: Pod,
      labelSelector: labelTexts(selector).join(),
      limit: MAX_MATCHES_ELSEWHERE,
    }));
  },
});

function askedAbout(progress: Progress): Service[] {
  return namedServices(progress) ? progress.subjects(Service) : [];
}

/** The endpoints whose address is not that of a selected pod, or of the pod that they name. */
function strayEndpoints(service: Service, cluster: Snapshot): Endpoint[] {
  return allEndpoints(service, cluster).filter(({ address: { ip }, podName }) => {
    const holders = ip ? podsListing(ip.text, cluster) : [];
    return !holders.some((pod) => selects(service, pod) && (podName ?? pod.name) === pod.name);
  });
}
