import { kubectl } from "../../advice/kubectl.ts";
import { serviceLBOwner } from "../../facts/load-balancers/service-lb.ts";
import { hostPortClashes, mayClashWithNodePort } from "../../facts/services/host-ports.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { servicesWithNodePorts } from "../../inputs/services.ts";
import { Pod } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { rule } from "../rule.ts";

export const podHostPortClash = rule({
  id: "pod-host-port-clash",
  subject: Pod,
  summary: "A pod's host port is a Service's node port.",
  docs: {
    fires:
      "A live pod's `hostPort` is a Service's node port, in the same protocol. Neither the scheduler nor the " +
      "apiserver checks this, and on that node only one of the two gets the traffic. On a cluster, `pods` reads " +
      "the Services only if a host port lies in the usual range of node ports, 30000 to 32767. `all` always does.",
    severity: "Warning.",
    quietOn: "The pods of k3s's ServiceLB.",
    fix: "Change the host port or the node port.",
  },
  consults: [allNodes, servicesWithNodePorts],
  check(pod, cluster) {
    if (serviceLBOwner(pod)) return;
    const clashes = hostPortClashes(pod, cluster);
    const [clash] = clashes;
    if (!clash) return mayClashWithNodePort(pod) ? (cluster.failureOf(Service) ?? cluster.gap(Service)) : undefined;
    const { port, service } = clash;
    return {
      severity: "warning",
      field: "spec.containers[].ports[].hostPort",
      reported: clashes.map((each) => each.port),
      computed: [],
      message: `${qualifiedName(pod)} has the host port ${port}, which is also a node port of Service ${qualifiedName(service)}. On the pod's node, only one of them gets that traffic.`,
      remedy: `Give Service ${qualifiedName(service)} another nodePort, or the pod a host port outside the range of node ports.`,
      kubectl: [kubectl("edit", service)],
      evidence: [`the pod runs on node ${pod.nodeName ?? ""}, and kube-proxy claims a node port on every node`],
      related: clashes.map((each) => each.service),
      cause: port,
    };
  },
});
