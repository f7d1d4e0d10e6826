import type { Node } from "../resources/core/node.ts";
import { isFinished, type Pod } from "../resources/core/pod.ts";
import type { Service } from "../resources/core/service.ts";
import { qualifiedName } from "../resources/reference.ts";
import { kubectl } from "./kubectl.ts";

export interface Advice {
  readonly remedy: string;
  /** Each command as the words that follow `kubectl`. */
  readonly kubectl?: readonly (readonly string[])[];
}

/** For every remedy that changes a node's addresses or the order of its pods' IPs. */
export const OLD_VARIABLES = "Running containers keep their old IP variables, which --exec finds.";

export function repairNodeAddress(node: Node): Advice {
  return {
    remedy: `Give node ${node.name} a routable address first: check its kubelet's --node-ip and its cloud controller. ${OLD_VARIABLES}`,
    kubectl: [kubectl("describe", node)],
  };
}

const REPLACES_PODS =
  /^(Deployment|DeploymentConfig|Rollout|ReplicaSet|ReplicationController|StatefulSet|DaemonSet|Job)\//;

/** Completes `lead` with the way to replace this pod. Deleting one is suggested only where it comes back. */
export function recreatePod(lead: string, pod: Pod): Advice {
  const name = qualifiedName(pod);
  if (isFinished(pod) || pod.isTerminating) return { remedy: `None for pod ${name}, which no longer runs.` };
  if (pod.isMirror) {
    return { remedy: `${lead} move the manifest of static pod ${name} out of the kubelet's manifest folder and back.` };
  }
  if (pod.owner === undefined) return { remedy: `${lead} recreate pod ${name} from its manifest; no controller will.` };
  if (!REPLACES_PODS.test(pod.owner))
    return {
      remedy: `${lead} restart pod ${name} through its owner, ${pod.owner}, which may not replace a deleted pod.`,
    };
  const cost = pod.owner.startsWith("Job/") ? " That interrupts its work and counts as a failure." : "";
  return {
    remedy: `${lead} delete pod ${name} so that ${pod.owner} replaces it.${cost}`,
    kubectl: [kubectl("delete", pod)],
  };
}

/** For a state that the apiserver refuses, so that it can only come from edited files or damaged storage. */
export function recreateDamagedService(service: Service): Advice {
  return {
    remedy:
      `Compare with the live Service ${qualifiedName(service)}. If it shows the same, the stored object is damaged: ` +
      "recreate it from its manifest, which interrupts its traffic.",
    kubectl: [kubectl("get", service, "-o", "yaml")],
  };
}

/** The one way to give a node other podCIDRs, as a clause. */
export function rejoinNode({ name, k3s }: Node): string {
  return `drain node ${name}, delete it and restart ${k3s ? "k3s there" : "its kubelet"} so that it joins again`;
}

/** The name of the program that hands out this node's podCIDRs. On k3s it is built into the server. */
export function controllerManager({ k3s }: Node): string {
  return `kube-controller-manager${k3s ? " (part of the k3s server)" : ""}`;
}
