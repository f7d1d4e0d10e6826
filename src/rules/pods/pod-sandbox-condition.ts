import { kubectl, nodeRef } from "../../advice/kubectl.ts";
import { isPulling } from "../../facts/pods/events.ts";
import { nodeGap, nodeOf } from "../../facts/pods/liveness.ts";
import { podEvents } from "../../inputs/events.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { reportsSandboxBeforePull } from "../../replay/kubelet/sandbox-stages.ts";
import { Pod, podAddresses } from "../../resources/core/pod.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { sincePodDisturbed } from "../grace.ts";
import { type Discrepancy, rule, unknownFact } from "../rule.ts";

export const podSandboxCondition = rule({
  id: "pod-sandbox-condition",
  subject: Pod,
  summary: "A pod's sandbox condition contradicts the rest of its status.",
  docs: {
    fires:
      "`PodReadyToStartContainers` (before 1.28, `PodHasNetwork`) is False on a live pod that runs and is Ready, or " +
      "True on a pod-network pod without an IP (kubelets up to 1.35). Those kubelets also leave it False, " +
      "harmlessly, while a pod's first image is pulled. From 1.36 it should be True by then.",
    severity: "Warning; info during that pull, unless the kubelet is 1.36 or later.",
    computed: "`True` or `False`.",
    quietOn: "An absent condition, and False on finished or terminating pods.",
    fix: "Restart the kubelet, which rebuilds the status.",
  },
  consults: [allNodes, podEvents],
  grace: sincePodDisturbed,
  check(pod, cluster) {
    const { sandbox } = pod;
    if (!sandbox) return;
    if (sandbox.status === "True" && (pod.hostNetwork || podAddresses(pod).length > 0)) return;
    const name = qualifiedName(pod);
    const nodeName = nodeRef(pod).name;
    const contradiction = (computed: string, state: string): Discrepancy => ({
      severity: "warning",
      field: `status.conditions[${sandbox.type}]`,
      reported: [sandbox.status],
      computed: [computed],
      message: `${name} ${state}, yet ${sandbox.type} is ${sandbox.status}. Its status is stale, or the runtime has lost track of its sandbox.`,
      remedy: `Look for the pod in the kubelet's log on ${nodeName}. Restarting that kubelet rebuilds the status.`,
      evidence: [`the pod ${state}`],
      cause: `${nodeName} ${state}`,
    });

    if (sandbox.status === "False" && pod.hasRunningContainer && pod.isReady)
      return contradiction("True", "runs and is Ready");
    const node = nodeOf(pod, cluster);
    const isSetBeforePull = node && reportsSandboxBeforePull(node);
    if (sandbox.status === "False" && isPulling(pod, cluster)) {
      const falseDuringPull = contradiction("True", "is Pending, and its latest event is of an image pull");
      if (isSetBeforePull) return falseDuringPull;
      return {
        ...falseDuringPull,
        severity: "info",
        message: `${name} is pulling its image, so its network is set up. A kubelet before 1.36 writes ${sandbox.type} and the IP only after the pull.`,
        remedy: "None for the network. If the pull takes too long, check the image and its registry.",
        kubectl: [kubectl("describe", pod)],
        cause: "pulling",
      };
    }
    if (sandbox.status !== "True") return;
    if (!node) return nodeGap(pod, cluster);
    if (isSetBeforePull === undefined) return unknownFact("the release of a kubelet is unknown");
    return isSetBeforePull ? undefined : contradiction("False", "has no IP");
  },
});
