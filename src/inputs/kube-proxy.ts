import { ConfigMap } from "../resources/core/config-map.ts";
import { Pod } from "../resources/core/pod.ts";
import { Service } from "../resources/core/service.ts";
import { type Input, listInput, objectInput, onlyWhen, type Progress } from "./input.ts";
import { systemPods } from "./pods.ts";
import { servicesOfAllNamespaces } from "./services.ts";

export const kubeProxyPods = listInput({
  description: "kube-proxy pods",
  resource: Pod,
  queries: ({ cluster }) => systemPods(cluster, ["component", "k8s-app"], ["kube-proxy"]),
});

export const kubeProxyConfig = objectInput({ resource: ConfigMap, namespace: "kube-system", name: "kube-proxy" });

/** What shows kube-proxy's mode. That matters to few Services, so each rule says when a run has to read it. */
export function proxyModeEvidence(after: readonly Input[], when: (progress: Progress) => boolean): Input[] {
  return [kubeProxyPods, kubeProxyConfig].map((input) => onlyWhen(input, after, when));
}

export const PROXY_MODE_FOR_EXTERNAL_IPS = proxyModeEvidence([servicesOfAllNamespaces], ({ subjects }) =>
  subjects(Service).some(({ externalIPs }) => externalIPs.length > 0),
);
