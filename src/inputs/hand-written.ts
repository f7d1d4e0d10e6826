import { strayAPIServers } from "../connections/service/apiserver-endpoints.ts";
import { suspectEndpoints } from "../connections/service/unheld-endpoints.ts";
import { podNetwork } from "../facts/networks/index.ts";
import { isAPIServerService, lacksSelector } from "../facts/services/offers.ts";
import { Pod } from "../resources/core/pod.ts";
import { Service } from "../resources/core/service.ts";
import { unique } from "../util/collections.ts";
import { podsOfNamespaceInDoubt } from "./backends.ts";
import { ciliumConfig, cniPods } from "./cni.ts";
import { type Input, listInput, MAX_NARROW_READS, onlyWhen, type Progress } from "./input.ts";
import { POD_NETWORK_PLAN } from "./networks.ts";
import { allNodes } from "./nodes.ts";
import { podsOnNodes, systemPods } from "./pods.ts";
import { endpointSlices } from "./services.ts";

// What a run reads only because a hand-written endpoint looks wrong.

const after = [allNodes, endpointSlices, podsOfNamespaceInDoubt];

const planForEndpoints = POD_NETWORK_PLAN.map((input) =>
  onlyWhen(input, [], ({ subjects }) =>
    subjects(Service).some((service) => lacksSelector(service) && !isAPIServerService(service)),
  ),
);

function nodesOfSuspects({ cluster, subjects }: Progress): string[] {
  return unique(
    subjects(Service).flatMap((service) => suspectEndpoints(service, cluster).map(({ node }) => node.name)),
  );
}

const podsNearEndpoints = listInput({
  description: "pods of the node in whose podCIDR an endpoint lies",
  resource: Pod,
  after: [...after, ...planForEndpoints],
  queries(progress) {
    const nodeNames = progress.cluster.coversAllNamespaces(Pod) ? [] : nodesOfSuspects(progress);
    const mayBeBorrowed = nodeNames.length > 0 && podNetwork(progress.cluster)?.layout === "borrowing";
    return nodeNames.length <= MAX_NARROW_READS && !mayBeBorrowed ? podsOnNodes(nodeNames) : [{ resource: Pod }];
  },
});

/** What shows whether such an address comes from the podCIDR, and whether a pod of another namespace has it. */
export const UNHELD_ENDPOINT_EVIDENCE: readonly Input[] = [
  podsNearEndpoints,
  ...planForEndpoints,
  ...[cniPods, ciliumConfig].map((input) => onlyWhen(input, after, (progress) => nodesOfSuspects(progress).length > 0)),
];

export const apiServerPods = listInput({
  description: "kube-apiserver pods",
  resource: Pod,
  after,
  queries: ({ cluster, subjects }) =>
    subjects(Service).some((service) => strayAPIServers(service, cluster))
      ? systemPods(cluster, ["component", "k8s-app"], ["kube-apiserver"])
      : [],
});
