import { natAddressOf } from "../facts/nodes/nat-address.ts";
import { Node } from "../resources/core/node.ts";
import { Pod } from "../resources/core/pod.ts";
import { listInput } from "./input.ts";
import { allNodes } from "./nodes.ts";
import { systemPods } from "./pods.ts";

export const apiServersOfNATNodes = listInput({
  description: "the apiservers' pods, if a node has the address of a NAT adapter",
  resource: Pod,
  after: [allNodes],
  queries: ({ cluster, subjects }) =>
    subjects(Node).some(natAddressOf) ? systemPods(cluster, ["component", "k8s-app"], ["kube-apiserver"]) : [],
});
