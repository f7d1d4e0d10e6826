// The cluster's objects, as its DNS server would see them.
import { oncePerSnapshot } from "../../facts/fact.ts";
import { podsListing } from "../../facts/ip-holders.ts";
import { shouldServe } from "../../facts/services/backends.ts";
import { listsOf, mayLackSlices, offersGap } from "../../facts/services/offers.ts";
import { selectedPods, selectedPodsGap } from "../../facts/services/selection.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { mayLackSomeGap } from "../../model/source.ts";
import { backendIPs } from "../../replay/controllers/endpoints.ts";
import type { Directory } from "../../replay/dns/records.ts";
import { type Endpoint, EndpointSlice } from "../../resources/core/endpoint-slice.ts";
import { isFinished, Pod } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { isUsualTopLevelDomain } from "./public-names.ts";

const namespacesWithServices = oncePerSnapshot(
  (cluster) => new Set(cluster.all(Service).map(({ namespace }) => namespace)),
);
const namespacesWithPods = oncePerSnapshot((cluster) => new Set(cluster.all(Pod).map(({ namespace }) => namespace)));

export function showsNamespace(namespace: string, cluster: Snapshot): boolean {
  return namespacesWithServices(cluster).has(namespace) || namespacesWithPods(cluster).has(namespace);
}

export const directoryOf = oncePerSnapshot((cluster): Directory => ({
  service(namespace, name) {
    const service = cluster.get(Service, name, namespace);
    if (service || cluster.hasLookedFor(Service, { namespace, name })) return service;
    // Plain files never prove an absence. The fault of a name that is missing says so, and names the flag.
    if (cluster.mayLackSome(Service) && cluster.holdsAny(Service) && !cluster.failureOf(Service)) return undefined;
    // The search list makes example.com a Service in namespace com. That must not leave every public name in doubt.
    return isUsualTopLevelDomain(namespace) ? undefined : cluster.gap(Service, namespace);
  },
  endpoints(service) {
    const gap = offersGap(service, cluster);
    if (gap) return service.selector && !selectedPodsGap(service, cluster) ? endpointsOfPods(service, cluster) : gap;
    const lists = listsOf(service, cluster);
    const mayLack = lists.length === 0 && mayLackSlices(service, service.ipFamilies[0] ?? "IPv4", cluster);
    return mayLack ? mayLackSomeGap(EndpointSlice) : lists.flatMap(({ endpoints }) => endpoints);
  },
  showsNamespace: (namespace) => showsNamespace(namespace, cluster),
  hasPodAt(ip, namespace) {
    if (podsListing(ip.text, cluster).some((pod) => pod.namespace === namespace && !isFinished(pod))) return true;
    if (cluster.mayLackSome(Pod)) return mayLackSomeGap(Pod);
    return cluster.holdsAllPodsWith(ip.text) ? false : (cluster.gap(Pod, namespace) ?? false);
  },
}));

/** What the controller would list, for an input without EndpointSlices. */
function endpointsOfPods(service: Service, cluster: Snapshot): Endpoint[] {
  return selectedPods(service, cluster).flatMap((pod) =>
    backendIPs(service, pod).map((ip) => ({
      address: { text: ip.text, ip },
      podName: pod.name,
      hostname: pod.dns.subdomain === service.name ? pod.hostname : undefined,
      isReady: shouldServe(service, pod, cluster),
      isDraining: false,
      ports: [],
    })),
  );
}
