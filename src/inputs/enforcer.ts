// What shows who enforces network policies. The DaemonSets stand for their pods, of which a large cluster has thousands.
import { sightingOf } from "../facts/policies/sightings.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Query } from "../model/source.ts";
import { DaemonSet } from "../resources/apps/workloads.ts";
import { ConfigMap } from "../resources/core/config-map.ts";
import { Node } from "../resources/core/node.ts";
import { Pod } from "../resources/core/pod.ts";
import { CNI_QUERIES } from "./agents.ts";
import { type Input, listInput, type Progress } from "./input.ts";
import { MAX_SYSTEM_PODS } from "./pods.ts";

const CILIUM_CONFIG = "cilium-config";

/** All that `enforcerOn` needs. It is read only if `when` holds once the inputs in `after` are there. */
export function enforcerInputs(after: readonly Input[], when: (progress: Progress) => boolean): Input[] {
  const asking =
    (queries: (cluster: Snapshot) => readonly Query[]) =>
    (progress: Progress): Query[] =>
      when(progress) ? [...queries(progress.cluster)] : [];
  // Whatever is missing leaves the enforcer unknown, and so shows in the answer.
  const optional = { onlyAddsEvidence: () => true, gap: () => undefined };

  const nodes = listInput({
    ...optional,
    description: "nodes",
    resource: Node,
    after,
    queries: asking(({ supplied }) => (supplied.enforcer ? [] : [{ resource: Node }])),
  });
  const daemonSets = listInput({
    ...optional,
    description: "DaemonSets",
    resource: DaemonSet,
    after,
    // With `--enforcer cilium`, they still show where its settings are.
    queries: asking(({ supplied: { enforcer = "cilium" } }) =>
      enforcer === "cilium" ? [{ resource: DaemonSet }] : [],
    ),
  });
  const pods = listInput({
    ...optional,
    description: "pods of the CNI, if its DaemonSet does not show enough",
    resource: Pod,
    after: [daemonSets],
    queries: asking(podQueries),
  });
  const ciliumConfig = listInput({
    ...optional,
    description: `ConfigMap ${CILIUM_CONFIG}`,
    resource: ConfigMap,
    after: [daemonSets],
    queries: asking(ciliumConfigQueries),
    // Without the DaemonSets, it takes the pods to find Cilium.
    followUp: asking(ciliumConfigQueries),
    permission: { resource: ConfigMap, object: { name: CILIUM_CONFIG } },
    keeps: (cluster) => cluster.all(ConfigMap).filter(({ name }) => name === CILIUM_CONFIG),
  });
  return [nodes, daemonSets, pods, ciliumConfig];
}

function podQueries(cluster: Snapshot): readonly Query[] {
  if (cluster.supplied.enforcer || cluster.coversAllNamespaces(Pod)) return [];
  const gap = cluster.gap(DaemonSet);
  if (gap) return gap.code === "failed" || cluster.failureOf(Pod) ? [] : CNI_QUERIES;
  // Kube-OVN's switch is a flag of its controller, which is a Deployment.
  const namespace = sightingOf(["kube-ovn"], cluster)?.namespace;
  if (namespace === undefined || sightingOf(["kube-ovn-controller"], cluster)) return [];
  return [{ resource: Pod, namespace, labelSelector: "app=kube-ovn-controller", limit: MAX_SYSTEM_PODS }];
}

function ciliumConfigQueries(cluster: Snapshot): Query[] {
  const { enforcer } = cluster.supplied;
  if (enforcer !== undefined && enforcer !== "cilium") return [];
  const namespace = sightingOf(["cilium", "anetd"], cluster)?.namespace ?? (enforcer && "kube-system");
  return namespace === undefined ? [] : [{ resource: ConfigMap, namespace, name: CILIUM_CONFIG }];
}
