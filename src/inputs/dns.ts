import { dnsCrashes } from "../connections/name/dns-server.ts";
import { coreDNSConfig, corefilePlace } from "../connections/name/dns-settings.ts";
import { aliasFault } from "../connections/name/external-name.ts";
import {
  dnsService,
  givenNameServers,
  kubeletSettings,
  mayAnswer,
  unansweredInSettings,
} from "../connections/name/name-servers.ts";
import { allEndpoints, offersGap } from "../facts/services/offers.ts";
import { selectedPodsGap } from "../facts/services/selection.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Query } from "../model/source.ts";
import { isExternalName } from "../replay/apiserver/service-families.ts";
import { ConfigMap } from "../resources/core/config-map.ts";
import {
  COREDNS_CONFIG,
  CUSTOM_DNS_CONFIG,
  OPENSHIFT_DNS_CONFIG,
  RKE2_DNS_CONFIG,
} from "../resources/core/corefile.ts";
import { LoggedLoop } from "../resources/core/dns-loop.ts";
import { EndpointSlice, sliceLabelsOf } from "../resources/core/endpoint-slice.ts";
import { DNS_CACHES } from "../resources/core/pod-component.ts";
import { Pod } from "../resources/core/pod.ts";
import { Service } from "../resources/core/service.ts";
import type { Named } from "../resources/reference.ts";
import { PODS_OF_SERVICES } from "./backends.ts";
import { type Input, listInput, objectInput, type Progress } from "./input.ts";
import { kubeletAnswers } from "./kubelets.ts";
import { allNodes } from "./nodes.ts";
import { systemPods } from "./pods.ts";
import { endpointSlices, servicesOfAllNamespaces } from "./services.ts";

type When = (progress: Progress) => boolean;

/** Without these reads, the usual settings are assumed. */
const onlyAddsEvidence = (): boolean => true;

const reportsOnDNS: When = ({ cluster, subjects }) =>
  subjects(Service).some((service) => service === dnsService(cluster));

/** The Service on which a finding about the cluster's DNS goes. Without a DNS Service, that is the apiserver's. */
export function dnsSubject(cluster: Snapshot): Service | undefined {
  return dnsService(cluster) ?? cluster.get(Service, "kubernetes", "default");
}

export const KUBELET_CONFIG: Named = { namespace: "kube-system", name: "kubelet-config" };

export function kubeletConfigInput(when: When, after: readonly Input[]): Input {
  return {
    ...objectInput({
      resource: ConfigMap,
      ...KUBELET_CONFIG,
      after,
      when,
      onlyAddsEvidence,
    }),
    // Files can hold it under an older name.
    keeps: (cluster) => [kubeletSettings(cluster) ?? []].flat(),
  };
}

export const kubeletConfig = kubeletConfigInput(
  ({ cluster, subjects }) => subjects(Service).some((service) => service === dnsSubject(cluster)),
  [servicesOfAllNamespaces],
);

/** Only the ConfigMap of the cluster's own distribution is fetched, and `coredns-custom` only if that imports it. */
function corefileInputs(when: When, after: readonly Input[]): Input[] {
  const common = { resource: ConfigMap, onlyAddsEvidence };
  const corefiles = [COREDNS_CONFIG, RKE2_DNS_CONFIG, OPENSHIFT_DNS_CONFIG].map((place) =>
    objectInput({
      ...common,
      ...place,
      after,
      when: (progress) => when(progress) && corefilePlace(progress.cluster) === place,
    }),
  );
  const isImported: When = (progress) => when(progress) && coreDNSConfig(progress.cluster)?.importsCustom === true;
  return [...corefiles, objectInput({ ...common, ...CUSTOM_DNS_CONFIG, after: corefiles, when: isImported })];
}

export const COREFILES = corefileInputs(reportsOnDNS, [servicesOfAllNamespaces]);

/** Replicas crash for the same reason, and a second one makes up for a log that is gone. */
const MAX_LOGS = 2;

/** It has no permission, because logs can hold secrets, and a role cannot narrow `pods/log` to the DNS pods. */
function logsInput(when: When, after: readonly Input[]): Input {
  return {
    description: "logs of crashed DNS pods (if allowed)",
    resource: LoggedLoop,
    after,
    onlyAddsEvidence,
    queries(progress) {
      const crashes = when(progress) ? dnsCrashes(progress.cluster) : [];
      if (crashes.some(({ stop }) => stop.loop)) return [];
      return crashes.slice(0, MAX_LOGS).map(({ pod: { namespace, name }, stop: { container, reason } }) => ({
        resource: LoggedLoop,
        namespace,
        // A container that waits can start again at any moment, and the run that crashed stays the previous one.
        log: { namespace, name, container, isPrevious: reason === "CrashLoopBackOff" },
      }));
    },
    gap: () => undefined,
    keeps: (cluster) =>
      dnsCrashes(cluster).flatMap(({ pod }) => cluster.get(LoggedLoop, pod.name, pod.namespace) ?? []),
  };
}

export const dnsLogs = logsInput(reportsOnDNS, [
  servicesOfAllNamespaces,
  ...PODS_OF_SERVICES,
  endpointSlices,
  allNodes,
]);

const doubtsAlias: When = ({ cluster, subjects }) =>
  subjects(Service).some((service) => isExternalName(service) && aliasFault(service, cluster));

/** Another domain, or a rule of the Corefile, can make a name resolve that no Service seems to have. */
export const SETTINGS_FOR_ALIASES = [
  kubeletConfigInput(doubtsAlias, [servicesOfAllNamespaces]),
  ...corefileInputs(doubtsAlias, [servicesOfAllNamespaces]),
];

/** A cache matters where pods are sent to an address that no Service has, or where it outlives the DNS pods. */
function cacheQueries(cluster: Snapshot): Query[] {
  const service = dnsService(cluster);
  const isServiceDown = service !== undefined && !allEndpoints(service, cluster).some(({ isReady }) => isReady);
  const isInDoubt =
    isServiceDown ||
    unansweredInSettings(cluster).length > 0 ||
    givenNameServers(cluster).some((ip) => !mayAnswer(ip, cluster));
  return isInDoubt ? systemPods(cluster, ["k8s-app"], DNS_CACHES) : [];
}

export const dnsCachePods = listInput({
  description: "node-local DNS pods",
  resource: Pod,
  after: [kubeletConfig, kubeletAnswers],
  queries: ({ cluster, subjects }) =>
    subjects(Service).some((service) => service === dnsSubject(cluster)) ? cacheQueries(cluster) : [],
});

/**
 * All that `resolveName` needs besides the Services, the nodes, the client, and the endpoints and pods of the Service that
 * the name leads to.
 */
export function nameInputs(when: When, after: readonly Input[]): Input[] {
  const afterServices = [...after, servicesOfAllNamespaces];
  const serviceOf = (progress: Progress): Service | undefined =>
    when(progress) ? dnsService(progress.cluster) : undefined;
  const settings = kubeletConfigInput(when, afterServices);
  const slices = listInput({
    description: "EndpointSlices of the DNS Service",
    resource: EndpointSlice,
    after: afterServices,
    onlyAddsEvidence,
    queries(progress) {
      const service = serviceOf(progress);
      if (!service || !offersGap(service, progress.cluster)) return [];
      return [{ resource: EndpointSlice, namespace: service.namespace, labels: sliceLabelsOf(service.name) }];
    },
  });
  const pods = listInput({
    description: "pods of the DNS Service",
    resource: Pod,
    after: afterServices,
    onlyAddsEvidence,
    queries(progress) {
      const service = serviceOf(progress);
      if (!service?.selector || !selectedPodsGap(service, progress.cluster)) return [];
      return [{ resource: Pod, namespace: service.namespace, labels: service.selector }];
    },
  });
  const caches = listInput({
    description: "node-local DNS pods",
    resource: Pod,
    after: [settings, slices, pods],
    onlyAddsEvidence,
    queries: (progress) => (when(progress) ? cacheQueries(progress.cluster) : []),
  });
  return [settings, ...corefileInputs(when, afterServices), slices, pods, caches, logsInput(when, [slices, pods])];
}
