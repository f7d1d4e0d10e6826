import {
  dnsService,
  kubeletSettings,
  unansweredInSettings,
  wrongNameServers,
} from "../connections/name/name-servers.ts";
import { ConfigMap } from "../resources/core/config-map.ts";
import { DNS_CACHES } from "../resources/core/pod-component.ts";
import { Pod } from "../resources/core/pod.ts";
import { Service } from "../resources/core/service.ts";
import { type Input, listInput, objectInput } from "./input.ts";
import { kubeletAnswers } from "./kubelets.ts";
import { systemPods } from "./pods.ts";
import { servicesOfAllNamespaces } from "./services.ts";

export const kubeletConfig: Input = {
  ...objectInput({
    resource: ConfigMap,
    namespace: "kube-system",
    name: "kubelet-config",
    after: [servicesOfAllNamespaces],
    when: ({ cluster, subjects }) => subjects(Service).some((service) => service === dnsService(cluster)),
    onlyAddsEvidence: () => true,
  }),
  // Files can hold it under an older name.
  keeps: (cluster) => [kubeletSettings(cluster) ?? []].flat(),
};

export const dnsCachePods = listInput({
  description: "node-local DNS pods",
  resource: Pod,
  after: [kubeletConfig, kubeletAnswers],
  queries({ cluster }) {
    const isInDoubt = wrongNameServers(cluster) !== undefined || unansweredInSettings(cluster).length > 0;
    return isInDoubt && dnsService(cluster) ? systemPods(cluster, ["k8s-app"], DNS_CACHES) : [];
  },
});
