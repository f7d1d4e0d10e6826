import type { Labels } from "../shapes/structures.ts";

/** The parts of a node that can show it to be virtual. A snapshot keeps them all, but not the annotations' values. */
export interface NodeMarks {
  readonly labels: Labels;
  readonly annotationKeys: readonly string[];
  readonly taintKeys: readonly (string | undefined)[];
  readonly hostnames: readonly (string | undefined)[];
  readonly providerID?: string;
}

const VIRTUAL_KUBELET_KEY = "virtual-kubelet.io/provider";
const KWOK_KEY = "kwok.x-k8s.io/node";

/** Real nodes can join a vcluster too, so only the keys that it writes on a copy of a host's node count. */
const VCLUSTER_COPY_ANNOTATIONS = [
  "vcluster.loft.sh/managed-labels",
  "vcluster.loft.sh/managed-annotations",
  "vcluster.loft.sh/original-taints",
];

/** Whether a program other than a kubelet writes the node's status, so that the kubelet's logic does not apply. */
export function isVirtualNode(marks: NodeMarks): boolean {
  return isVirtualKubelet(marks) || isKwok(marks) || isVcluster(marks);
}

function isVirtualKubelet({ labels, taintKeys }: NodeMarks): boolean {
  return (
    labels.type === "virtual-kubelet" ||
    labels["liqo.io/type"] === "virtual-node" ||
    labels[VIRTUAL_KUBELET_KEY] !== undefined ||
    taintKeys.includes(VIRTUAL_KUBELET_KEY)
  );
}

function isKwok({ labels, annotationKeys, taintKeys, providerID = "" }: NodeMarks): boolean {
  return (
    labels.type === "kwok" ||
    labels[KWOK_KEY] !== undefined ||
    annotationKeys.includes(KWOK_KEY) ||
    taintKeys.includes(KWOK_KEY) ||
    providerID.startsWith("kwok:")
  );
}

/** vcluster either makes nodes up or copies those of its host. Older releases give a copy no Hostname. */
function isVcluster({ labels, annotationKeys, hostnames }: NodeMarks): boolean {
  return (
    labels["vcluster.loft.sh/fake-node"] === "true" ||
    annotationKeys.some((key) => VCLUSTER_COPY_ANNOTATIONS.includes(key)) ||
    hostnames.some((hostname) => hostname?.endsWith(".nodes.vcluster.com"))
  );
}
