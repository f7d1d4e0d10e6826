// What shows who enforces network policies.
import { ConfigMap } from "../resources/core/config-map.ts";
import { DaemonSet } from "../resources/apps/workloads.ts";
import { type Input, listInput, objectInput, onlyWhen, type Progress } from "./input.ts";
import { allNodes } from "./nodes.ts";

/** All that `enforcerOn` needs. It is read only if `when` holds once the inputs in `after` are there. */
export function enforcerInputs(after: readonly Input[], when: (progress: Progress) => boolean): Input[] {
  const daemonSets = listInput({
    description: "DaemonSets",
    resource: DaemonSet,
    queries: () => [{ resource: DaemonSet }],
  });
  const ciliumConfig = objectInput({
    resource: ConfigMap,
    namespace: "kube-system",
    name: "cilium-config",
    mayBeInAnyNamespace: true,
  });
  return [allNodes, daemonSets, ciliumConfig].map((input) => ({
    ...onlyWhen(input, after, when),
    onlyAddsEvidence: () => true,
  }));
}
