// How each engine sees the ends of a connection.
import type { Snapshot } from "../../model/snapshot.ts";
import type { Endpoint, Party } from "../../replay/policy/model.ts";
import { type Doubt, labelsOf, type LabelSource } from "../../replay/policy/selector.ts";
import { Namespace, NAMESPACE_NAME_LABEL } from "../../resources/core/namespace.ts";
import type { Pod } from "../../resources/core/pod.ts";
import { ServiceAccount } from "../../resources/core/service-account.ts";
import type { Resource, SlimObject } from "../../resources/resource.ts";
import { getOrMake } from "../../util/collections.ts";
import { oncePerSnapshot } from "../fact.ts";
import { ciliumSetting } from "../networks/cilium/settings.ts";
import type { Dialect } from "./enforcer.ts";

export const NO_LABELS: LabelSource = () => undefined;

export function partyOf(end: Endpoint, dialect: Dialect, cluster: Snapshot): Party {
  const { pod, node, ip, family, isPublic, name, isAnyone } = end;
  const isCilium = dialect === "cilium";
  const matchMode = isCilium ? ciliumSettings(cluster).cidrMatchMode : "nodes,pods";
  if (!pod || pod.hostNetwork) {
    const type = (pod ?? node) ? "node" : "outside";
    const isMatchedByAddress = type === "outside" || matchMode.includes("nodes");
    return { ...end, pod: undefined, type, labels: NO_LABELS, namespaceLabels: NO_LABELS, isMatchedByAddress };
  }
  const labels = dialect === "kubernetes" ? labelsOf(pod.labels) : LABELS_OF_ENGINE[dialect](pod, cluster);
  const namespaceLabels = labelsOfNamespace(pod.namespace, cluster);
  const isMatchedByAddress = matchMode.includes("pods");
  // This has to stay one object literal, as a spread would take longer than the decision.
  return { pod, node, ip, family, isPublic, name, isAnyone, type: "pod", labels, namespaceLabels, isMatchedByAddress };
}

const LABELS_OF_ENGINE = { calico: calicoLabels, cilium: ciliumLabels };

const labelsByNamespace = oncePerSnapshot(() => new Map<string, LabelSource>());

/** The label with a namespace's name is known even if the namespace was not read. */
function labelsOfNamespace(name: string, cluster: Snapshot): LabelSource {
  return getOrMake(labelsByNamespace(cluster), name, () => {
    const others = labelsOfObject(Namespace, name, undefined, cluster);
    return (key) => (key === NAMESPACE_NAME_LABEL ? name : others(key));
  });
}

function labelsOfObject(kind: Resource, name: string, namespace: string | undefined, cluster: Snapshot): LabelSource {
  const labels = cluster.get(kind, name, namespace)?.labels;
  if (labels) return labelsOf(labels);
  const reason = cluster.failureOf(kind)?.reason ?? "the input lacks it";
  return () => ({ because: `it depends on the labels of ${kind.singular} ${name}, and ${reason}` });
}

export const CALICO_LABELS = {
  name: "projectcalico.org/name",
  namespace: "projectcalico.org/namespace",
  account: "projectcalico.org/serviceaccount",
  ofNamespace: "pcns.",
  ofAccount: "pcsa.",
};

/** Calico adds labels of its own to a pod or a set of addresses, and those of its namespace and its service account. */
export function calicoLabels(
  object: SlimObject & Partial<Pick<Pod, "serviceAccount">>,
  cluster: Snapshot,
): LabelSource {
  const { namespace, serviceAccount, labels = {} } = object;
  const own = labelsOf(labels);
  if (namespace === undefined) return own;
  const { ofNamespace, ofAccount, name } = CALICO_LABELS;
  return (key) => {
    if (key === CALICO_LABELS.namespace) return namespace;
    if (key === ofNamespace + name) return namespace;
    if (key.startsWith(ofNamespace)) return labelsOfNamespace(namespace, cluster)(key.slice(ofNamespace.length));
    if (serviceAccount === undefined) return own(key);
    if (key === "projectcalico.org/orchestrator") return "k8s";
    if (key === CALICO_LABELS.account || key === ofAccount + name) return serviceAccount;
    if (!key.startsWith(ofAccount)) return own(key);
    return labelsOfObject(ServiceAccount, serviceAccount, namespace, cluster)(key.slice(ofAccount.length));
  };
}

export const CILIUM_LABELS = {
  namespace: "io.kubernetes.pod.namespace",
  account: "io.cilium.k8s.policy.serviceaccount",
  cluster: "io.cilium.k8s.policy.cluster",
  ofNamespace: "io.cilium.k8s.namespace.labels.",
};

/** The labels that hold a namespace's name. */
export const NAMESPACE_NAME_LABELS = [NAMESPACE_NAME_LABEL, CALICO_LABELS.name, CILIUM_LABELS.namespace];

/** Cilium leaves the labels whose keys start like this out of a pod's identity, unless it is set to keep others. */
const DROPPED_LABEL = new RegExp(
  String.raw`^(pod-template-(hash|generation)|controller-(revision-hash|uid)|annotation|etcd_node|k8s\.io|io\.kubernetes` +
    String.raw`|(beta\.|topology\.)?kubernetes\.io|statefulset\.kubernetes\.io/pod-name|apps\.kubernetes\.io/pod-index` +
    String.raw`|batch\.kubernetes\.io/(job-completion-index|controller-uid))`,
);

export function isDroppedByCilium(key: string): boolean {
  return DROPPED_LABEL.test(key);
}

const ciliumSettings = oncePerSnapshot((cluster) => ({
  cidrMatchMode: ciliumSetting("policy-cidr-match-mode", cluster) ?? "",
  clusterName: ciliumSetting("cluster-name", cluster),
  hasLabelFilter: ciliumSetting("labels", cluster) !== undefined,
}));

const UNKNOWN_CLUSTER: Doubt = { because: "it depends on Cilium's cluster-name, which the input does not show" };

function ciliumLabels({ labels, namespace, serviceAccount }: Pod, cluster: Snapshot): LabelSource {
  const { clusterName, hasLabelFilter } = ciliumSettings(cluster);
  const { ofNamespace } = CILIUM_LABELS;
  return (key) => {
    if (key === CILIUM_LABELS.namespace) return namespace;
    if (key === CILIUM_LABELS.account) return serviceAccount;
    if (key === CILIUM_LABELS.cluster) return clusterName ?? UNKNOWN_CLUSTER;
    if (key.startsWith(ofNamespace)) return labelsOfNamespace(namespace, cluster)(key.slice(ofNamespace.length));
    const value = labelsOf(labels)(key);
    if (value === undefined || key.startsWith("app.kubernetes.io/")) return value;
    if (hasLabelFilter) return { because: `Cilium's setting labels decides whether it sees the label ${key}` };
    return isDroppedByCilium(key) ? undefined : value;
  };
}
