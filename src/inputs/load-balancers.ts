import { nodeIPsInUse } from "../facts/load-balancers/addresses.ts";
import { isPending, signOfLoadBalancer } from "../facts/load-balancers/pending.ts";
import { SERVICE_LB_LABEL, serviceLBPods } from "../facts/load-balancers/service-lb.ts";
import { Node } from "../resources/core/node.ts";
import { Pod } from "../resources/core/pod.ts";
import { Service } from "../resources/core/service.ts";
import { pendingServiceEvents } from "./events.ts";
import { listInput, type Progress } from "./input.ts";
import { proxyModeEvidence } from "./kube-proxy.ts";
import { allNodes } from "./nodes.ts";
import { ALL_PODS } from "./pods.ts";
import { servicesOfAllNamespaces } from "./services.ts";

const after = [allNodes, servicesOfAllNamespaces];

function usesNodeIP({ cluster, subjects }: Progress): boolean {
  return subjects(Service).some((service) => nodeIPsInUse(service, cluster).length > 0);
}

export const PROXY_MODE_FOR_LOAD_BALANCERS = proxyModeEvidence(after, usesNodeIP);

export const podsOfServiceLB = listInput({
  description: "pods of k3s's ServiceLB",
  resource: Pod,
  after,
  queries(progress) {
    const { cluster, subjects } = progress;
    const isInDoubt = subjects(Service).some(isPending) || usesNodeIP(progress);
    // RKE2 has ServiceLB too.
    const mayHaveIt = cluster
      .all(Node)
      .some(({ annotationDomains }) => annotationDomains.includes("k3s.io") || annotationDomains.includes("rke2.io"));
    if (!isInDoubt || !mayHaveIt || !cluster.gap(Pod, "kube-system")) return [];
    return [{ resource: Pod, namespace: "kube-system", labelSelector: SERVICE_LB_LABEL }];
  },
});

/** Without another sign of a load balancer, the name of any pod could be one. Any pod could hold ServiceLB's host port. */
export const podsBehindPendingService = listInput({
  description: "pods of all namespaces, if a named Service waits for no known load balancer",
  resource: Pod,
  after: [pendingServiceEvents, podsOfServiceLB],
  queries({ cluster, subjects, isQuestion }) {
    const isInDoubt = (service: Service): boolean =>
      isPending(service) && (!signOfLoadBalancer(service, cluster) || serviceLBPods(service, cluster).length > 0);
    return isQuestion && subjects(Service).some(isInDoubt) && !cluster.coversAllNamespaces(Pod) ? [ALL_PODS] : [];
  },
});
