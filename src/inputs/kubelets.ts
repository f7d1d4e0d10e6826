import { dnsService } from "../connections/name/name-servers.ts";
import { unreachableByDesign } from "../facts/nodes/kubelet-reach.ts";
import { nodeOf } from "../facts/pods/liveness.ts";
import type { Query } from "../model/source.ts";
import { isReadyMachine, Node } from "../resources/core/node.ts";
import { Pod } from "../resources/core/pod.ts";
import { Service } from "../resources/core/service.ts";
import { KubeletAnswer } from "../resources/kubelet/answer.ts";
import { spreadSample, unique } from "../util/collections.ts";
import type { Input, Progress } from "./input.ts";
import { allNodes } from "./nodes.ts";
import { servicesOfAllNamespaces } from "./services.ts";

/** How many kubelets outside the scope are asked, to learn whether the apiserver reaches any at all. */
const MAX_COMPARED = 16;

/** It has no permission, because `nodes/proxy` is too powerful for the read-only role. */
export const kubeletAnswers: Input = {
  description: "kubelets (with `--kubelet`)",
  resource: KubeletAnswer,
  after: [allNodes, servicesOfAllNamespaces],
  // Asking a node that is not Ready would mostly cost a timeout.
  queries: (progress) =>
    progress.asksKubelets ? [askingKubeletsOf(nodesInScope(progress).filter(isReadyMachine))] : [],
  followUp({ cluster }) {
    if (!unreachableByDesign(cluster)) return [];
    const others = cluster.all(Node).filter((node) => isReadyMachine(node) && !cluster.get(KubeletAnswer, node.name));
    return others.length > 0 ? [askingKubeletsOf(spreadSample(others, MAX_COMPARED))] : [];
  },
  gap: () => undefined,
};

/** The nodes to report on, and those of the pods to report on. Every kubelet sends its pods to the DNS Service. */
function nodesInScope({ cluster, subjects }: Progress): Node[] {
  if (subjects(Service).some((service) => service === dnsService(cluster))) return cluster.all(Node);
  return unique([...subjects(Node), ...subjects(Pod).flatMap((pod) => nodeOf(pod, cluster) ?? [])]);
}

function askingKubeletsOf(nodes: readonly Node[]): Query {
  return { resource: KubeletAnswer, kubeletsOf: nodes.map(({ name }) => name).sort() };
}
