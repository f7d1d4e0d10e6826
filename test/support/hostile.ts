import { balanced, calicoBlock, calicoNode, calicoPool, heldByPod } from "./networks.ts";
import { backend, CNI_FAILED, event, node, pod, service, waitingPod } from "./objects.ts";

/** Markup, entities, and characters that XML cannot hold. */
export const XML_NAME = `a"'<b>&amp;]]>\u0000\u001b\uffff\ud800`;

/** A cluster that has this text in every place that a report, a map or an explanation shows. */
export function clusterWith(text) {
  const stuck = waitingPod("stuck", { on: text });
  const inNamespace = (object) => ({ ...object, metadata: { ...object.metadata, name: text, namespace: text } });
  return [
    calicoNode(text, { peer: "192.0.2.1", addresses: ["192.0.2.1"], nodeIP: text }),
    node("n2", [text]),
    { ...calicoPool("pool", "10.244.0.0/24"), metadata: { name: text } },
    calicoBlock("10.244.0.0/26", text, { "10.244.0.1": "web-1", "10.244.0.2": heldByPod("gone", { node: text }) }),
    backend("web-1", ["10.244.0.1"], { on: text }),
    inNamespace(pod("agent", ["192.0.2.99"], { on: text, hostNetwork: true })),
    stuck,
    event(stuck, "FailedCreatePodSandBox", CNI_FAILED + text),
    service("web", ["10.96.0.5"], { selector: { app: text } }),
    inNamespace(balanced("door", undefined, { spec: { clusterIP: "10.96.0.6", clusterIPs: ["10.96.0.6"] } })),
  ];
}
