import { ConfigMap } from "../resources/core/config-map.ts";
import { Pod } from "../resources/core/pod.ts";
import { Service } from "../resources/core/service.ts";
import { listInput, objectInput, type Progress } from "./input.ts";
import { systemPods } from "./pods.ts";
import { servicesOfAllNamespaces } from "./services.ts";

export const kubeProxyPods = listInput({
  description: "kube-proxy pods",
  resource: Pod,
  after: [servicesOfAllNamespaces],
  queries: (progress) =>
    hasExternalIPs(progress) ? systemPods(progress.cluster, ["component", "k8s-app"], ["kube-proxy"]) : [],
});

export const kubeProxyConfig = objectInput({
  resource: ConfigMap,
  namespace: "kube-system",
  name: "kube-proxy",
  after: [servicesOfAllNamespaces],
  when: hasExternalIPs,
});

/** kube-proxy's mode matters only to Services with external IPs. */
function hasExternalIPs({ subjects }: Progress): boolean {
  return subjects(Service).some(({ externalIPs }) => externalIPs.length > 0);
}
